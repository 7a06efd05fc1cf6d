// One merge pass. Each workgroup writes one tile of the output, and finds by rank which keys belong in it.

#import sort/merge/condition
#import sort/merge/shares

// For the tile's start and its end: bounds on how many of the keys before it come from the left run.
var<workgroup> fewest_from_left: array<atomic<u32>, 2>;
var<workgroup> most_from_left: array<atomic<u32>, 2>;

// How many of the first `ranks.x` and `ranks.y` outputs come from `start..middle` and not from `middle..end`.
// PROBES threads share each search, which cuts the chain of dependent loads to a few.
fn split_at_ranks(thread: u32, start: u32, middle: u32, end: u32, ranks: vec2u) -> vec2u {
    let side = thread / PROBES % 2u;
    let rank = select(ranks.x, ranks.y, side == 1u);
    var low = max(rank, end - middle) - (end - middle);
    var high = min(rank, middle - start);
    atomicStore(&fewest_from_left[side], low);
    atomicStore(&most_from_left[side], high);
    workgroupBarrier();
    for (var span = end - middle; span > 0u; span /= PROBES) {
        let spacing = (high - low) / PROBES + 1u;
        let probe = low + (thread % PROBES + 1u) * spacing - 1u;
        if thread < 2u * PROBES && probe < high {
            if precedes(load_key(middle + rank - 1u - probe), load_key(start + probe)) {
                atomicMin(&most_from_left[side], probe);
            } else {
                atomicMax(&fewest_from_left[side], probe + 1u);
            }
        }
        workgroupBarrier();
        low = atomicLoad(&fewest_from_left[side]);
        high = atomicLoad(&most_from_left[side]);
        workgroupBarrier();
    }
    return vec2(atomicLoad(&fewest_from_left[0]), atomicLoad(&fewest_from_left[1]));
}

// The two ranges of the list that make up a tile.
struct MergeInputs {
    left_count: u32,
    // What to add to a place in the tile to get the index in the list, for each range.
    left_shift: u32,
    right_shift: u32,
    filled: u32,
}

fn find_inputs(thread: u32, first: u32) -> MergeInputs {
    let run = sort_parameters.size;
    let start = first - first % (2u * run);
    let middle = min(start + run, sort_parameters.count);
    let end = min(middle + run, sort_parameters.count);
    let filled = min(end - first, TILE);
    let rank = first - start;
    let from_left = split_at_ranks(thread, start, middle, end, vec2(rank, rank + filled));
    return MergeInputs(from_left.y - from_left.x, start + from_left.x, middle + rank - from_left.y, filled);
}

fn merge_tile(thread: u32, tile: u32) {
    let inputs = find_inputs(thread, tile * TILE);
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let place = thread + item * THREADS;
        let index = within_list(place + select(inputs.right_shift, inputs.left_shift, place < inputs.left_count));
        own_keys[item] = load_key(index);
        own_tokens[item] = load_token(index);
    }
    merge_in_tile(thread, interleaved(thread), 0u, inputs.left_count, inputs.filled);
    store_tile(thread, tile * TILE, inputs.filled);
}

@compute @workgroup_size(THREADS)
fn merge_runs(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    if !merge_is_needed() {
        return;
    }
    let tiles = (sort_parameters.count + TILE - 1u) / TILE;
    for (var tile = group_index(group); tile < tiles; tile += group_count(group)) {
        // Each pass starts at the end where the last one stopped, which is still in the cache.
        merge_tile(thread, select(tile, tiles - 1u - tile, sort_parameters.round % 2u == 0u));
        if GROUP_FOR_EACH_TILE {
            break;
        }
    }
}
