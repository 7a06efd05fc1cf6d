// Finds the slots that may hold a particle's neighbors, and hands them to `scan_slots`. A row of cells along x is one
// range of slots, of which only the part that the particle's sphere reaches is scanned.

#import engine/clock
#import engine/neighbors/cells

var<storage> cell_start: array<u32>;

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
    let tilt = select(vec3f(0.0), vec3f(clock.tilt) / per_edge.yzz, TILTED);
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
            var lean = vec2f(0.0);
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
        write_full_chunks();
    }
}
