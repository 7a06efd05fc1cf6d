// Builds the neighbor lists. A row of cells along x is one run of slots, of which a particle scans only the part
// that its sphere reaches. All of this is f32: the radius allows for the rounding.

var<storage> cell_start: array<u32>;
var<storage, read_write> neighbors: array<vec4u>;
var<storage, read_write> neighbor_chunks: array<u32>;

// By tag: where its links and its far special partners start, and which tags are special.
struct Ties {
    links: u32,
    far: u32,
    // Bit 16 + d stands for the tag d further on.
    near_mask: u32,
    // The largest difference of tags among the far ones.
    far_span: u32,
}
var<storage> ties: array<Ties>;
var<storage> far_specials: array<u32>;
var<storage, read_write> links: array<vec4u>;
var<storage, read_write> link_range: array<vec2u>;

struct Search {
    slot: u32,
    lane: u32,
    me: vec4u,
    ties: Ties,
    far_end: u32,
    // The frame's edges for one unit of a position.
    lengths: vec3f,
    tilt: vec3f,
    squared_radius: f32,
    chunk: vec4u,
    filled: u32,
    place: u32,
    end: u32,
}
var<private> search: Search;

fn within_radius(units: vec3f) -> bool {
    var vector = units * search.lengths;
#if TILTED
    vector.x += search.tilt.x * units.y + search.tilt.y * units.z;
    vector.y += search.tilt.z * units.z;
#end
    return dot(vector, vector) < search.squared_radius;
}

fn is_near(other: vec3u) -> bool {
    let units = vec3f(bitcast<vec3i>(other - search.me.xyz));
#if IMAGES
    for (var index = 0u; index < IMAGE_COUNT; index++) {
        if within_radius(units + vec3f(image_offset(index)) / UNIT) {
            return true;
        }
    }
    return false;
#else
    return within_radius(units);
#end
}

// Special pairs are left out of the lists, and come back as links with their weights.
fn is_left_out(tag: u32) -> bool {
#if SPECIAL_PAIRS
    let bit = tag - search.me.w + 16u;
#if FAR_SPECIALS
    if bit >= 32u && max(tag, search.me.w) - min(tag, search.me.w) <= search.ties.far_span {
        var low = search.ties.far;
        var high = search.far_end;
        while high - low > 1u {
            let middle = (low + high) / 2u;
            if far_specials[middle] <= tag {
                low = middle;
            } else {
                high = middle;
            }
        }
        return far_specials[low] == tag;
    }
#end
    return (bit < 32u) & (((search.ties.near_mask >> bit) & 1u) != 0u);
#else
    return tag == search.me.w;
#end
}

fn append(other: u32) {
    let entry = entry_of(other, search.slot);
#if RELATIVE_ENTRIES
    if entry > ENTRY_MASK {
        status.entry_overflow = 1u;
        status.stop = clock.tick;
    }
#end
    search.chunk = push_entry(search.chunk, entry);
    search.filled += 1u;
}

fn store_full_chunk() {
    if search.filled == CHUNK_ENTRIES {
        // A list that overflows is built again, so its last chunk may be overwritten.
        neighbors[min(search.place, search.end - BUNDLE)] = search.chunk;
        search.place += BUNDLE;
        search.filled = 0u;
    }
}

fn consider(other: u32, candidate: vec4u) {
    let near = is_near(candidate.xyz);
    // Only a search among far partners is worth a branch.
    if near & !((near || !FAR_SPECIALS) && is_left_out(candidate.w)) {
        append(other);
    }
    store_full_chunk();
}

fn scan_slots(first: u32, end: u32) {
    // Lanes take turns, and the turns carry on from row to row so that their lists come out equally long.
    var other = first + search.lane;
    for (; other + LANES < end; other += 2u * LANES) {
        let one = anchor[other];
        let two = anchor[other + LANES];
        consider(other, one);
        consider(other + LANES, two);
    }
    if other < end {
        consider(other, anchor[other]);
        other += LANES;
    }
    search.lane = (other - end) % LANES;
}

fn wrap_cell(cell: i32, cells: i32) -> i32 {
    return cell + select(0, cells, cell < 0) - select(0, cells, cell >= cells);
}

// Scans the cells of a row from `span.x` to `span.y`, which may pass either of its ends.
fn scan_row(row: i32, span: vec2f) {
    let cells = i32(settings.cells.x);
    var first = i32(floor(span.x));
    var count = i32(floor(span.y)) + 1 - first;
    if count >= cells || first < -cells || first >= 2 * cells {
        first = 0;
        count = cells;
    }
    first = wrap_cell(first, cells);
    var slots = vec2u(cell_start[row * cells + first], cell_start[row * cells + min(first + count, cells)]);
    var wraps = first + count > cells;
    loop {
        scan_slots(slots.x, slots.y);
        if !wraps {
            break;
        }
        slots = vec2u(cell_start[row * cells], cell_start[row * cells + first + count - cells]);
        wraps = false;
    }
}

fn gap(interval: vec2f) -> f32 {
    return max(max(interval.x, -interval.y), 0.0);
}

fn scaled(interval: vec2f, factor: f32) -> vec2f {
    return select(interval, interval.yx, factor < 0.0) * factor;
}

// The layers of cells to visit along y or z.
struct Layers {
    first: i32,
    last: i32,
    // Whether the reach goes all the way round the table, so that each layer may be at any distance.
    whole: bool,
}

fn layers(place: f32, reach: f32, cells: u32) -> Layers {
    let either_way = i32(ceil(reach));
    if 2 * either_way + 1 > i32(cells) {
        return Layers(0, i32(cells) - 1, true);
    }
    return Layers(i32(place) - either_way, i32(place) + either_way, false);
}

// How far, in cells, the particles of a layer can be from `place`.
fn layer_interval(layers: Layers, layer: i32, place: f32, reach: f32) -> vec2f {
    return select(f32(layer) - place + vec2f(-CELL_SLACK, 1.0 + CELL_SLACK), vec2f(-reach, reach), layers.whole);
}

// Covers the rounding of a place in the largest table.
const CELL_SLACK = 0.005;

fn scan_cells() {
    let place = vec3f(cell_place(search.me.xyz)) / 65536.0;
    let per_edge = vec3f(settings.cells * settings.folds);
    let size = vec3f(clock.lengths) / per_edge;
    let tilt = select(vec3f(), vec3f(clock.tilt) / per_edge.yzz, TILTED);
    let radius = f32(settings.radius);
    let reach_y = radius * sqrt(1.0 + tilt.z * tilt.z / (size.z * size.z)) / size.y;
    let reach_z = radius / size.z;
    let rows = layers(place.y, reach_y, settings.cells.y);
    let planes = layers(place.z, reach_z, settings.cells.z);
    for (var z = planes.first; z <= planes.last; z++) {
        let along_z = layer_interval(planes, z, place.z, reach_z);
        let gap_z = gap(along_z) * size.z;
        let plane = wrap_cell(z, i32(settings.cells.z)) * i32(settings.cells.y);
        for (var y = rows.first; y <= rows.last; y++) {
            let along_y = layer_interval(rows, y, place.y, reach_y);
            var heights = along_y * size.y;
            var lean = vec2f();
#if TILTED
            heights += scaled(along_z, tilt.z);
            lean = scaled(along_y, tilt.x) + scaled(along_z, tilt.y);
#end
            let left = search.squared_radius - gap_z * gap_z - gap(heights) * gap(heights);
            if left > 0.0 {
                let span = (vec2f(-1.0, 1.0) * sqrt(left) - lean.yx) / size.x + vec2f(-CELL_SLACK, CELL_SLACK);
                scan_row(plane + wrap_cell(y, i32(settings.cells.y)), place.x + span);
            }
        }
    }
}

fn build_list(thread: u32) {
    search.lengths = vec3f(clock.lengths * UNIT);
    search.tilt = vec3f(clock.tilt * UNIT);
    search.squared_radius = f32(settings.radius * settings.radius);
    let first = first_chunk(thread);
    search.place = first;
    search.end = first + BUNDLE * settings.list_chunks;
    scan_cells();
    while search.filled != 0u {
        append(search.slot);
        store_full_chunk();
    }
    let chunks = (search.place - first) / BUNDLE;
    neighbor_chunks[thread] = min(chunks, settings.list_chunks);
    if chunks > settings.list_chunks {
        atomicMax(&faults.wanted_chunks, chunks);
        status.stop = clock.tick;
    }
}

@compute @workgroup_size(WORKGROUP)
fn build(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let thread = segment.first + flat_workgroup(group, groups) * WORKGROUP + local;
    if status.rebuilding == 0u || thread >= segment.end {
        return;
    }
    if thread == 0u {
        status.stale = NONE;
    }
    search.slot = thread / LANES;
    search.lane = thread % LANES;
    if search.slot >= settings.count {
        return;
    }
    search.me = anchor[search.slot];
#if LINKED
    search.ties = ties[search.me.w];
    let next = ties[search.me.w + 1u];
    search.far_end = next.far;
    link_range[search.slot] = vec2u(search.ties.links, next.links);
    for (var link = search.ties.links + search.lane; link < next.links; link += LANES) {
        links[link].x = slot_of[links[link].y];
    }
#end
#if PAIRS
    build_list(thread);
#end
}
