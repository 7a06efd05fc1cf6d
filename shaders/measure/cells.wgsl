// A grid of cells at least `parameters.range` wide. The order within a cell, and of the cells, is left to chance.

#import measure/common

#shared
struct Cell {
    start: u32,
    count: u32,
}

#shared
struct CellEntry {
    position: vec3f,
    item: u32,
}

// One more than there are cells: the last counts the entries that have been given room.
var<storage, read_write> cell_counts: array<atomic<u32>>;
var<storage, read_write> cells: array<Cell>;
var<storage, read_write> entries: array<CellEntry>;

fn grid_length() -> u32 {
    return u32(parameters.cells.x * parameters.cells.y * parameters.cells.z);
}

// A particle's position in the grid's box, which is less tilted than a sheared one.
fn wrapped(particle: u32) -> vec3f {
    let position = particles[particle].position;
    return position - parameters.edges * (floor(parameters.inverse * position) * parameters.periodic);
}

// Particles beyond an open face belong to the outermost cells.
fn cell_of(position: vec3f) -> vec3i {
    let counts = vec3f(parameters.cells);
    return vec3i(clamp(floor((parameters.inverse * position) * counts), vec3f(), counts - 1.0));
}

fn cell_index(cell: vec3i) -> u32 {
    return u32((cell.z * parameters.cells.y + cell.y) * parameters.cells.x + cell.x);
}

struct Nearby {
    start: u32,
    end: u32,
    // What to add to a position there to get the image beside the home cell.
    shift: vec3f,
}

// The entries of one of the 27 cells around `home`, of which number 13 is `home` itself.
fn nearby(home: vec3i, number: u32) -> Nearby {
    let cell = home + vec3i(vec3u(number % 3u, number / 3u % 3u, number / 9u)) - 1;
    let image = vec3i(cell >= parameters.cells) - vec3i(cell < vec3i());
    if any(vec3f(image) * (1.0 - parameters.periodic) != vec3f()) {
        return Nearby();
    }
    let found = cells[cell_index(cell - image * parameters.cells)];
    return Nearby(found.start, found.start + found.count, parameters.edges * vec3f(image));
}

@compute @workgroup_size(WORKGROUP)
fn count_cells(thread: Thread) {
    let item = item_at(thread_index(thread));
    if item.x != NONE {
        atomicAdd(&cell_counts[cell_index(cell_of(wrapped(item.x)))], 1u);
    }
}

@compute @workgroup_size(WORKGROUP)
fn allocate_cells(thread: Thread) {
    let index = thread_index(thread);
    if index < grid_length() {
        let count = atomicExchange(&cell_counts[index], 0u);
        cells[index] = Cell(atomicAdd(&cell_counts[grid_length()], count), count);
    }
}

@compute @workgroup_size(WORKGROUP)
fn fill_cells(thread: Thread) {
    let item = item_at(thread_index(thread));
    if item.x != NONE {
        let position = wrapped(item.x);
        let index = cell_index(cell_of(position));
        entries[cells[index].start + atomicAdd(&cell_counts[index], 1u)] = CellEntry(position, thread_index(thread));
    }
}
