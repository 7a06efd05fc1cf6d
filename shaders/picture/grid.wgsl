// Lists every shape in each cell of a uniform grid that it touches: count, allocate, fill.

#import picture/parts

struct Cell {
    start: u32,
    end: atomic<u32>,
}

var<storage> spheres: array<vec4f>;
var<storage> sticks: array<Stick>;
var<storage, read_write> cells: array<Cell>;
var<storage, read_write> entries: array<u32>;
var<storage, read_write> entry_count: atomic<u32>;

// A stick whose bounding box holds more cells than this is left out.
const MOST_CELLS = 8000;

fn cell_of(point: vec3f) -> vec3i {
    return vec3i(floor((point - parameters.grid_origin) / parameters.cell_width));
}

fn enter(shape: u32, filling: bool) {
    var start: vec3f;
    var reach = vec3f();
    var radius = 0.0;
    if shape < parameters.particle_count {
        start = spheres[shape].xyz;
        radius = spheres[shape].w;
    } else if shape < parameters.particle_count + parameters.stick_count {
        let stick = sticks[shape - parameters.particle_count];
        start = spheres[stick.owner].xyz;
        reach = stick.reach;
        radius = select(0.0, parameters.stick_radius, any(reach != vec3f()));
    }
    let low = max(cell_of(min(start, start + reach) - radius), vec3i());
    let high = min(cell_of(max(start, start + reach) + radius), vec3i(parameters.grid_size) - 1);
    let span = high - low + 1;
    let is_stick = shape >= parameters.particle_count;
    if radius == 0.0 || any(high < low) || (is_stick && span.x * span.y * span.z > MOST_CELLS) {
        return;
    }
    for (var z = low.z; z <= high.z; z++) {
        for (var y = low.y; y <= high.y; y++) {
            for (var x = low.x; x <= high.x; x++) {
                let offset = parameters.grid_origin + (vec3f(vec3i(x, y, z)) + 0.5) * parameters.cell_width - start;
                var gap = length(max(abs(offset) - 0.5 * parameters.cell_width, vec3f()));
                if is_stick {
                    let along = saturate(dot(offset, reach) / dot(reach, reach));
                    gap = length(offset - along * reach) - 0.867 * parameters.cell_width;
                }
                if gap <= radius {
                    let slot = atomicAdd(&cells[cell_index(vec3i(x, y, z))].end, 1u);
                    if filling && slot < parameters.entry_capacity {
                        entries[slot] = shape;
                    }
                }
            }
        }
    }
}

@compute @workgroup_size(GROUP)
fn count_cells(thread: Thread) {
    enter(thread_index(thread), false);
}

// The order of the cells' ranges does not matter, which spares a scan.
@compute @workgroup_size(GROUP)
fn allocate_cells(thread: Thread) {
    let index = thread_index(thread);
    if index >= parameters.grid_size.x * parameters.grid_size.y * parameters.grid_size.z {
        return;
    }
    let held = atomicLoad(&cells[index].end);
    if held > 0u {
        let start = atomicAdd(&entry_count, held);
        cells[index].start = start;
        atomicStore(&cells[index].end, start);
    }
}

@compute @workgroup_size(GROUP)
fn fill_cells(thread: Thread) {
    enter(thread_index(thread), true);
}
