// The tile of one radix pass, in registers and in workgroup memory. The host adds rank_plain or rank_subgroup.

#import sort/radix/state

// First a counter for each team and digit, then each word of the tile's elements in turn. Workgroup memory is what
// limits the tiles in flight, so the elements live in registers and only pass through here.
var<workgroup> words: array<atomic<u32>, max(RANKING_WORDS, TILE)>;
// For each digit, what to add to a place in the tile to get the place in the list.
var<workgroup> shifts: array<u32, RADIX>;

// The two words of a key, and a value.
var<private> own: array<vec3u, ITEMS>;

fn own_key(item: u32) -> SortKey {
    return narrow_key(own[item].xy);
}

fn digit_of(key: SortKey) -> u32 {
    return digit_at(key, sort_parameters.size);
}

fn clear_words(thread: u32, count: u32) {
    for (var word = thread; word < count; word += THREADS) {
        atomicStore(&words[word], 0u);
    }
}

fn counter_of(thread: u32, digit: u32) -> u32 {
    return thread / LANES * RADIX + digit;
}
