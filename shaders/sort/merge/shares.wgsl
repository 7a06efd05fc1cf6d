// A tile's elements live in the registers of its threads. Workgroup memory is what limits the tiles in flight, so keys
// and tokens take turns to pass through the same array.

#import sort/merge/path

var<private> own_keys: array<SortKey, ITEMS>;
var<private> own_tokens: array<u32, ITEMS>;

// A thread's items lie at the places `start + item * stride` of the tile.
struct TileShare {
    start: u32,
    stride: u32,
}

// The share that suits loads and stores.
fn interleaved(thread: u32) -> TileShare {
    return TileShare(thread, THREADS);
}

// The share that suits merging.
fn consecutive(thread: u32) -> TileShare {
    return TileShare(thread * ITEMS, 1u);
}

fn write_own_keys(share: TileShare) {
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        tile_keys[share.start + item * share.stride] = own_keys[item];
    }
    workgroupBarrier();
}

fn write_own_tokens(share: TileShare) {
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        tile_keys[share.start + item * share.stride] = SortKey(own_tokens[item]);
    }
    workgroupBarrier();
}

fn change_shares(held: TileShare, wanted: TileShare) {
    write_own_keys(held);
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        own_keys[item] = tile_keys[wanted.start + item * wanted.stride];
    }
    workgroupBarrier();
    if HAS_VALUES {
        write_own_tokens(held);
        for (var item = 0u; item < ITEMS; item++) { // unrolled
            own_tokens[item] = widen_key(tile_keys[wanted.start + item * wanted.stride]).x;
        }
        workgroupBarrier();
    }
}

// Merges `start..middle` and `middle..end` of the tile, and leaves each thread with its consecutive share.
fn merge_in_tile(thread: u32, held: TileShare, start: u32, middle: u32, end: u32) {
    write_own_keys(held);
    var cursor = seek_rank(start, middle, end, min(thread * ITEMS, end) - start);
    var origins: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let pick = pick_next(&cursor);
        own_keys[item] = pick.key;
        origins[item] = pick.origin;
    }
    workgroupBarrier();
    if HAS_VALUES {
        write_own_tokens(held);
        for (var item = 0u; item < ITEMS; item++) { // unrolled
            own_tokens[item] = widen_key(tile_keys[origins[item]]).x;
        }
        workgroupBarrier();
    }
}

// Writes the first `filled` elements of the tile, from consecutive shares, to the list at `first`.
fn store_tile(thread: u32, first: u32, filled: u32) {
    change_shares(consecutive(thread), interleaved(thread));
    var values: array<SortValue, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        values[item] = redeem_token(own_tokens[item]);
    }
    // The tile may be written over itself.
    if TOKENS_POINT_INTO_LIST {
        storageBarrier();
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let place = thread + item * THREADS;
        if place < filled {
            store_key(first + place, own_keys[item]);
            store_value(first + place, values[item]);
        }
    }
}
