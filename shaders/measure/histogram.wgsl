// Histograms, in integers, so that the order of the threads does not matter.

#import measure/common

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
