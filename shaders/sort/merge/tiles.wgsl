// Sorts each tile: every thread sorts its own share, then the shares are merged in pairs until one run is left.

var<private> own_keys: array<SortKey, ITEMS>;
var<private> own_tokens: array<u32, ITEMS>;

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

fn stage_own_keys(start: u32, stride: u32) {
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        staged_keys[start + item * stride] = own_keys[item];
    }
    workgroupBarrier();
}

// The tokens borrow the keys' memory, which makes room for a tile twice as long.
fn stage_own_tokens(start: u32, stride: u32) {
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        staged_keys[start + item * stride] = SortKey(own_tokens[item]);
    }
    workgroupBarrier();
}

// Deals the tile out afresh: from the places `old.x + item * old.y` to the places `fresh.x + item * fresh.y`.
fn deal_again(old: vec2u, fresh: vec2u) {
    stage_own_keys(old.x, old.y);
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        own_keys[item] = staged_keys[fresh.x + item * fresh.y];
    }
    if HAS_VALUES {
        stage_own_tokens(old.x, old.y);
        for (var item = 0u; item < ITEMS; item++) { // unrolled
            own_tokens[item] = widen_key(staged_keys[fresh.x + item * fresh.y]).x;
        }
    }
}

// Merges runs of `shares` shares in pairs.
fn merge_shares(thread: u32, shares: u32) {
    stage_own_keys(thread * ITEMS, 1u);
    let start = (thread & ~(2u * shares - 1u)) * ITEMS;
    var cursor = seek_rank(start, start + shares * ITEMS, start + 2u * shares * ITEMS, thread * ITEMS - start);
    var origins: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let pick = pick_next(&cursor);
        own_keys[item] = pick.key;
        origins[item] = pick.origin;
    }
    if HAS_VALUES {
        stage_own_tokens(thread * ITEMS, 1u);
        for (var item = 0u; item < ITEMS; item++) { // unrolled
            own_tokens[item] = widen_key(staged_keys[origins[item]]).x;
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
    let interleaved = vec2(thread, THREADS);
    let consecutive = vec2(thread * ITEMS, 1u);
    deal_again(interleaved, consecutive);
    sort_share();
    let filled = min(sort_parameters.count - start, TILE);
    for (var shares = 1u; shares * ITEMS < filled; shares *= 2u) {
        merge_shares(thread, shares);
    }
    deal_again(consecutive, interleaved);

    var values: array<SortValue, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        values[item] = redeem_token(own_tokens[item]);
    }
    // The tile may be written over itself.
    storageBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let place = thread + item * THREADS;
        if place < filled {
            store_key(start + place, own_keys[item]);
            store_value(start + place, values[item]);
        }
    }
}
