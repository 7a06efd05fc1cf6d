// Keys of one word.

alias SortKey = u32;
const KEY_WORDS = 1u;

fn widen_key(key: SortKey) -> vec2u {
    return vec2(key, 0u);
}

fn narrow_key(words: vec2u) -> SortKey {
    return words.x;
}

fn key_is_negative(key: SortKey) -> bool {
    return key >= 0x80000000u;
}

fn key_is_less(left: SortKey, right: SortKey) -> bool {
    return left < right;
}

// The 32 bits that start at bit `shift`.
fn key_window(key: SortKey, shift: u32) -> u32 {
    return key >> shift;
}
