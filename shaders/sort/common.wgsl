// What every sort kernel is told, and how it compares keys.
// The host adds key_32 or key_64, and of the folder `list` either keys or elements and either values or no_values.

#shared
struct SortParameters {
    count: u32,
    // Which radix or merge pass this is, from 0.
    round: u32,
    // For radix, the lowest bit of the digit. For merge, the length of the sorted runs. For bucket, how many buckets.
    size: u32,
}

var<uniform> sort_parameters: SortParameters;

struct SortGroup {
    @builtin(workgroup_id) id: vec3u,
    @builtin(num_workgroups) grid: vec3u,
}

fn group_index(group: SortGroup) -> u32 {
    return group.id.y * group.grid.x + group.id.x;
}

fn group_count(group: SortGroup) -> u32 {
    return group.grid.x * group.grid.y;
}

// Turns a key of any type, direction and range of bits into an unsigned number that ascends.
fn ordinal(key: SortKey) -> SortKey {
    return (key ^ KEY_FLIP ^ select(SortKey(0u), KEY_FLIP_IF_NEGATIVE, key_is_negative(key))) & KEY_MASK;
}

fn precedes(left: SortKey, right: SortKey) -> bool {
    return key_is_less(ordinal(left), ordinal(right));
}

// An index that can be read in place of one past the end, which spares a branch around each load.
fn within_list(index: u32) -> u32 {
    return min(index, sort_parameters.count - 1u);
}

// Past the end lie keys that a stable sort leaves there.
fn load_padded_key(index: u32) -> SortKey {
    return select(KEY_LAST, load_key(within_list(index)), index < sort_parameters.count);
}
