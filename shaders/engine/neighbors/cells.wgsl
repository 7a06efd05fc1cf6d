// The tables of cells. Each repeats `folds` times along each edge of the reduced box.
//
// With size classes the large particles have a coarse table of their own, which comes first, so that their long lists
// are begun first. With groups, a second table counts their centres.

#import engine/common

struct Table {
    cells: vec3u,
    folds: vec3u,
    // The id of its first cell.
    start: u32,
}

fn coarse_table() -> Table {
    return Table(settings.coarse_cells, settings.coarse_folds, 0u);
}

fn main_table() -> Table {
    return Table(settings.cells, settings.folds, select(0u, table_end(coarse_table()), SIZE_CLASSES));
}

fn centre_table() -> Table {
    return Table(settings.cells, settings.folds, table_end(main_table()));
}

fn table_end(table: Table) -> u32 {
    return table.start + table.cells.x * table.cells.y * table.cells.z;
}

// The place in the table along each edge, in 65,536ths of a cell.
fn cell_place(table: Table, high: vec3u) -> vec3u {
    let folded = high * table.folds;
    return (folded >> vec3u(16u)) * table.cells + (((folded & vec3u(0xffffu)) * table.cells) >> vec3u(16u));
}

fn cell_id(table: Table, high: vec3u) -> u32 {
    let cell = cell_place(table, high) >> vec3u(16u);
    return table.start + (cell.z * table.cells.y + cell.y) * table.cells.x + cell.x;
}

// The cell of a particle with this label.
fn own_cell(high: vec3u, label: u32) -> u32 {
#if SIZE_CLASSES
    let species = label & ((1u << SPECIES_BITS) - 1u);
    if ((settings.large_species[species / 32u] >> (species % 32u)) & 1u) != 0u {
        return cell_id(coarse_table(), high);
    }
#end
    return cell_id(main_table(), high);
}
