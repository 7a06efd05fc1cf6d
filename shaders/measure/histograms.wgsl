// Histograms, in integers, so that the order of the threads does not matter.

// The low and the high word of each count.
var<storage, read_write> counts: array<atomic<u32>>;

// The first bins are gathered in the workgroup, which spares most atomics on `counts`.
const NEAR_BINS = 2048u;
var<workgroup> near_counts: array<atomic<u32>, NEAR_BINS>;

fn add_count(bin: u32, count: u32) {
    if atomicAdd(&counts[2u * bin], count) > NONE - count {
        atomicAdd(&counts[2u * bin + 1u], 1u);
    }
}

fn open_histogram(thread: Thread) {
    for (var bin = thread.lane; bin < NEAR_BINS; bin += WORKGROUP) {
        atomicStore(&near_counts[bin], 0u);
    }
    workgroupBarrier();
}

// Counts a value that is `fraction` of the way through the bins of one column, if it is in any.
fn count_value(column: u32, fraction: f32) {
    if fraction >= 0.0 && fraction < 1.0 {
        let bin = column * parameters.bins + min(u32(fraction * f32(parameters.bins)), parameters.bins - 1u);
        if bin < NEAR_BINS {
            atomicAdd(&near_counts[bin], 1u);
        } else {
            add_count(bin, 1u);
        }
    }
}

fn close_histogram(thread: Thread) {
    workgroupBarrier();
    for (var bin = thread.lane; bin < NEAR_BINS; bin += WORKGROUP) {
        let count = atomicLoad(&near_counts[bin]);
        if count != 0u {
            add_count(bin, count);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn speeds(thread: Thread) {
    open_histogram(thread);
    let item = item_at(thread_index(thread));
    if item.x != NONE {
        count_value(item.y, length(particles[item.x].velocity) / parameters.range);
    }
    close_histogram(thread);
}

@compute @workgroup_size(WORKGROUP)
fn slabs(thread: Thread) {
    open_histogram(thread);
    let item = item_at(thread_index(thread));
    if item.x != NONE {
        let fractions = parameters.inverse * particles[item.x].position;
        // Rounding must not push a wrapped particle out of the box.
        let inside = select(fractions, clamp(fractions, vec3f(), vec3f(0.9999999)), parameters.periodic != vec3f());
        count_value(item.y, inside[parameters.axis]);
    }
    close_histogram(thread);
}

// A pair is met once: within a cell from its earlier resident, else in the 13 cells that follow the home cell.
const HALF_SHELL = 14u;

// A thread takes one resident and one cell, which keeps loops short enough for every driver.
@compute @workgroup_size(WORKGROUP)
fn distances(thread: Thread) {
    open_histogram(thread);
    let own_place = group_index(thread) / HALF_SHELL * WORKGROUP + thread.lane;
    let number = 13u + group_index(thread) % HALF_SHELL;
    if own_place < parameters.items {
        let own = residents[own_place];
        let own_species = items[own.item].y;
        let others = nearby(cell_of(own.position), number);
        for (var place = select(others.start, own_place + 1u, number == 13u); place < others.end; place++) {
            let other = residents[place];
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
