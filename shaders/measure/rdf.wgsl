// Counts the distances between pairs, for the radial distribution function.

#import measure/cells
#import measure/histogram

// A pair is met once: within a cell from its earlier entry, else in the 13 cells that follow the home cell.
const HALF_SHELL = 14u;

// A thread takes one entry and one cell, which keeps loops short enough for every driver.
@compute @workgroup_size(WORKGROUP)
fn distances(thread: Thread) {
    open_histogram(thread);
    let own_place = group_index(thread) / HALF_SHELL * WORKGROUP + thread.lane;
    let number = 13u + group_index(thread) % HALF_SHELL;
    if own_place < parameters.items {
        let own = entries[own_place];
        let own_species = items[own.item].y;
        let others = nearby(cell_of(own.position), number);
        for (var place = select(others.start, own_place + 1u, number == 13u); place < others.end; place++) {
            let other = entries[place];
            let separation = (other.position - own.position) + others.shift;
            let square = dot(separation, separation);
            if square < parameters.range * parameters.range {
                let low = min(own_species, items[other.item].y);
                let high = max(own_species, items[other.item].y);
                count_value(high * (high + 1u) / 2u + low, sqrt(square) / parameters.range);
            }
        }
    }
    close_histogram(thread);
}
