// The table of cells, which repeats `settings.folds` times along each edge of the reduced box.

#import engine/common

// The place in the table along each edge, in 65,536ths of a cell.
fn cell_place(high: vec3u) -> vec3u {
    let folded = high * settings.folds;
    return (folded >> vec3u(16u)) * settings.cells + (((folded & vec3u(0xffffu)) * settings.cells) >> vec3u(16u));
}

fn cell_id(high: vec3u) -> u32 {
    let cell = cell_place(high) >> vec3u(16u);
    return (cell.z * settings.cells.y + cell.y) * settings.cells.x + cell.x;
}

// With groups, a second table for their centres starts here.
fn cell_total() -> u32 {
    return settings.cells.x * settings.cells.y * settings.cells.z;
}
