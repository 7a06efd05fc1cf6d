// Counts the digits of all passes in one reading of the keys, and resets what the passes use.

#import sort/radix/state

var<workgroup> bins: array<atomic<u32>, BINS>;

fn count_tile(first: u32) {
    var keys: array<SortKey, ITEMS>;
    var values: array<SortValue, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        keys[item] = load_key(within_list(first + item * THREADS));
        values[item] = load_if_copied(within_list(first + item * THREADS));
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let index = first + item * THREADS;
        if index < sort_parameters.count {
            for (var round = 0u; round < PASSES; round++) { // unrolled
                atomicAdd(&bins[round * RADIX + digit_at(keys[item], sort_parameters.size + round * DIGIT_BITS)], 1u);
            }
            if COPIES {
                store_key(index, keys[item]);
                store_value(index, values[item]);
            }
        }
    }
}

// An odd number of passes must start from the scratch list to end in the caller's.
const COPIES = PASSES % 2u == 1u;

fn load_if_copied(index: u32) -> SortValue {
    if COPIES {
        return load_value(index);
    }
    return SortValue();
}

@compute @workgroup_size(THREADS)
fn count_digits(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    let histogram = state.next_histogram;
    for (var bin = thread; bin < BINS; bin += THREADS) {
        atomicStore(&bins[bin], 0u);
    }
    workgroupBarrier();

    // Backwards, which leaves in the cache what the first pass reads first.
    let tiles = (sort_parameters.count + TILE - 1u) / TILE;
    for (var tile = group_index(group); tile < tiles; tile += group_count(group)) {
        count_tile((tiles - 1u - tile) * TILE + thread);
    }
    let stride = group_count(group) * THREADS;
    for (var word = group_index(group) * THREADS + thread; word < arrayLength(&progress); word += stride) {
        atomicStore(&progress[word], 0u);
    }
    workgroupBarrier();

    for (var bin = thread; bin < BINS; bin += THREADS) {
        let count = atomicLoad(&bins[bin]);
        if count > 0u {
            atomicAdd(&state.histograms[histogram * BINS + bin], count);
        }
        if group_index(group) == 0u {
            atomicStore(&state.histograms[(1u - histogram) * BINS + bin], 0u);
            atomicStore(&state.tickets[bin / RADIX], 0u);
        }
    }
    if group_index(group) == 0u && thread == 0u {
        state.this_histogram = histogram;
    }
}
