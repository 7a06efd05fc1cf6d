// Finds what may be within a sphere. A row of cells along x is one range of slots, of which only the part that the sphere
// reaches has to be scanned.

#import engine/clock
#import engine/neighbors/cells

var<storage> cell_start: array<u32>;

fn wrap_cell(cell: i32, cells: i32) -> i32 {
    return cell + select(0, cells, cell < 0) - select(0, cells, cell >= cells);
}

// The starts and ends of two ranges of `cell_start`'s values, for the cells of a row from `span.x` to `span.y`. The
// second is empty unless the span passes an end of the row.
fn row_ranges(table: Table, row: i32, span: vec2f) -> vec4u {
    let cells = i32(table.cells.x);
    var first = i32(floor(span.x));
    var count = i32(floor(span.y)) + 1 - first;
    if count >= cells || first < -cells || first >= 2 * cells {
        first = 0;
        count = cells;
    }
    first = wrap_cell(first, cells);
    let start = i32(table.start) + row * cells;
    var ranges = vec4u(cell_start[start + first], cell_start[start + min(first + count, cells)], 0u, 0u);
    if first + count > cells {
        ranges = vec4u(ranges.xy, cell_start[start], cell_start[start + first + count - cells]);
    }
    return ranges;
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

// A sphere, in units of cells.
struct Sphere {
    table: Table,
    place: vec3f,
    // A cell's edges.
    size: vec3f,
    tilt: vec3f,
    squared_radius: f32,
    reach_y: f32,
    reach_z: f32,
    rows: Layers,
    planes: Layers,
}

fn sphere_around(table: Table, high: vec3u, radius: f32, squared_radius: f32) -> Sphere {
    let place = vec3f(cell_place(table, high)) / 65536.0;
    let per_edge = vec3f(table.cells * table.folds);
    let size = vec3f(clock.lengths) / per_edge;
    let tilt = select(vec3f(0.0), vec3f(clock.tilt) / per_edge.yzz, TILTED);
    let reach_y = radius * sqrt(1.0 + tilt.z * tilt.z / (size.z * size.z)) / size.y;
    let reach_z = radius / size.z;
    let rows = layers(place.y, reach_y, table.cells.y);
    return Sphere(table, place, size, tilt, squared_radius, reach_y, reach_z, rows, layers(place.z, reach_z, table.cells.z));
}

// The two ranges, as `row_ranges` gives them, that the sphere reaches of one of its rows.
fn ranges_within(sphere: Sphere, y: i32, z: i32) -> vec4u {
    let along_z = layer_interval(sphere.planes, z, sphere.place.z, sphere.reach_z);
    let gap_z = gap(along_z) * sphere.size.z;
    let along_y = layer_interval(sphere.rows, y, sphere.place.y, sphere.reach_y);
    var heights = along_y * sphere.size.y;
    var lean = vec2f(0.0);
#if TILTED
    heights += scaled(along_z, sphere.tilt.z);
    lean = scaled(along_y, sphere.tilt.x) + scaled(along_z, sphere.tilt.y);
#end
    let left = sphere.squared_radius - gap_z * gap_z - gap(heights) * gap(heights);
    if left > 0.0 {
        let span = (vec2f(-1.0, 1.0) * sqrt(left) - lean.yx) / sphere.size.x + vec2f(-CELL_SLACK, CELL_SLACK);
        let cells = vec3i(sphere.table.cells);
        return row_ranges(sphere.table, wrap_cell(z, cells.z) * cells.y + wrap_cell(y, cells.y), sphere.place.x + span);
    }
    return vec4u();
}
