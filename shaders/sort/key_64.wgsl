// Keys of two words, the low one first. They need no 64-bit arithmetic from the device.

alias SortKey = vec2u;
const KEY_WORDS = 2u;

fn widen_key(key: SortKey) -> vec2u {
    return key;
}

fn narrow_key(words: vec2u) -> SortKey {
    return words;
}

fn key_is_negative(key: SortKey) -> bool {
    return key.y >= 0x80000000u;
}

fn key_is_less(left: SortKey, right: SortKey) -> bool {
    return select((left.y < right.y), (left.x < right.x), left.y == right.y);
}

// The 32 bits that start at bit `shift`.
fn key_window(key: SortKey, shift: u32) -> u32 {
    let within = shift % 32u;
    // Two shifts, because one by 32 would shift by nothing.
    let straddling = (key.x >> within) | ((key.y << 1u) << (31u - within));
    return select(straddling, key.y >> within, shift >= 32u);
}
