// What the dispatches of a radix sort share.

#import sort/common

const RADIX = 1u << DIGIT_BITS;
const TILE = THREADS * ITEMS;
const BINS = PASSES * RADIX;

struct RadixState {
    // Successive sorts count into alternate histograms, so that each can clear the other one without a dispatch.
    this_histogram: u32,
    next_histogram: u32,
    tickets: array<atomic<u32>, PASSES>,
    histograms: array<atomic<u32>, 2u * BINS>,
}

var<storage, read_write> state: RadixState;
// One word for each tile and digit: see look_back.wgsl.
var<storage, read_write> progress: array<atomic<u32>>;

fn digit_at(key: SortKey, shift: u32) -> u32 {
    return key_window(ordinal(key), shift) % RADIX;
}
