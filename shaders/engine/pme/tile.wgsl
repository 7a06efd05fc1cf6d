// A charge touches ORDER³ points of the grid. The particles of a workgroup are near each other, so the block of points
// around them, their *tile*, is kept in workgroup memory and the grid sees each point once, in runs along x.
// A particle that the tile has no room for works on the grid directly.

#import engine/pme/mesh
#import engine/pme/site

struct Tile {
    corner: vec3u,
    size: vec3u,
    // This thread's particle, and whether it has one that lies inside.
    slot: u32,
    has_particle: bool,
    site: Site,
    inside: bool,
    // Where that particle's block starts in the tile.
    start: u32,
}

var<workgroup> reach: array<atomic<i32>, 6>;

// This many threads share the layers of a particle's block, since workgroup memory has room for only a few tiles.
const SHARERS = WORKGROUP / PARTICLES;

fn takes_layer(thread: u32, layer: u32) -> bool {
    return layer % SHARERS == thread / PARTICLES;
}

// A rank leaves some slots empty.
fn is_past_particles(group: u32) -> bool {
    return DIVIDED && group * PARTICLES >= settings.count;
}

// Every thread must call it.
fn find_tile(group: u32, thread: u32) -> Tile {
    let first = group * PARTICLES;
    let slot = first + thread % PARTICLES;
    let has_particle = slot < settings.count && is_owned(slot);
    let middle = min(first + PARTICLES / 2u, settings.count - 1u);
    let centre = site_of(middle).corner;
    let site = site_of(select(middle, slot, has_particle));
    let offset = vec3i((site.corner + GRID + GRID / 2u - centre) % GRID) - vec3i(GRID / 2u);
    if thread < 6u {
        atomicStore(&reach[thread], 0);
    }
    workgroupBarrier();
    if has_particle && thread < PARTICLES {
        for (var axis = 0u; axis < 3u; axis++) {
            atomicMax(&reach[axis], -offset[axis]);
            atomicMax(&reach[axis + 3u], offset[axis]);
        }
    }
    workgroupBarrier();
    let below = vec3i(atomicLoad(&reach[0]), atomicLoad(&reach[1]), atomicLoad(&reach[2]));
    let above = vec3i(atomicLoad(&reach[3]), atomicLoad(&reach[4]), atomicLoad(&reach[5]));
    var size = vec3u(below + above) + ORDER;
    size.x = min(min(size.x, WORKGROUP), TILE / (size.y * size.z));
    if size.x < ORDER || size.y > LONGEST_TILE_Y {
        size = vec3u(1u, 1u, 0u);
    }
    let place = vec3u(offset + below);
    let start = (place.z * size.y + place.y) * size.x + place.x;
    return Tile((centre + GRID - vec3u(below)) % GRID, size, slot, has_particle, site, place.x + ORDER <= size.x, start);
}

// A thread's part in moving the tile: one x, in every `stride`th row from `first` to before `end`.
struct Sweep {
    x: u32,
    first: u32,
    stride: u32,
    end: u32,
    // 2²⁰ over the rows in a layer, which spares a division for each point.
    inverse_rows: u32,
}

// Up to here, dividing by `inverse_rows` is exact.
const LONGEST_TILE_Y = 128u;

fn sweep_of(tile: Tile, thread: u32) -> Sweep {
    let first = thread / tile.size.x;
    let stride = WORKGROUP / tile.size.x;
    let end = select(0u, tile.size.y * tile.size.z, first < stride);
    return Sweep(thread % tile.size.x, first, stride, end, (1u << 20u) / tile.size.y + 1u);
}

fn swept_point(tile: Tile, sweep: Sweep, row: u32) -> u32 {
    let z = (row * sweep.inverse_rows) >> 20u;
    return point_index(tile.corner.x + sweep.x, tile.corner.y + row - z * tile.size.y, tile.corner.z + z);
}
