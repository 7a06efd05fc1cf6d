// Sorts each tile: every thread sorts its own share, then the shares are merged in pairs until one run is left.

#import sort/merge/condition
#import sort/merge/shares

// Exchanging only neighbours keeps equal keys in order.
fn sort_share() {
    for (var sweep = 0u; sweep < ITEMS; sweep++) { // unrolled
        for (var pair = 0u; pair < PAIRS; pair++) { // unrolled
            let low = 2u * pair + sweep % 2u;
            let keys = array(own_keys[low], own_keys[low + 1u]);
            let tokens = vec2(own_tokens[low], own_tokens[low + 1u]);
            let exchanged = precedes(keys[1], keys[0]);
            own_keys[low] = select(keys[0], keys[1], exchanged);
            own_keys[low + 1u] = select(keys[1], keys[0], exchanged);
            own_tokens[low] = select(tokens.x, tokens.y, exchanged);
            own_tokens[low + 1u] = select(tokens.y, tokens.x, exchanged);
        }
    }
}

@compute @workgroup_size(THREADS)
fn sort_tiles(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    let start = group_index(group) * TILE;
    if start >= sort_parameters.count || !merge_is_needed() {
        return;
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        own_keys[item] = load_padded_key(start + thread + item * THREADS);
        own_tokens[item] = load_token(within_list(start + thread + item * THREADS));
    }
    change_shares(interleaved(thread), consecutive(thread));
    sort_share();
    let filled = min(sort_parameters.count - start, TILE);
    for (var shares = 1u; shares * ITEMS < filled; shares *= 2u) {
        let left = (thread & ~(2u * shares - 1u)) * ITEMS;
        merge_in_tile(thread, consecutive(thread), left, left + shares * ITEMS, left + 2u * shares * ITEMS);
    }
    store_tile(thread, start, filled);
}
