// The merge sort in its own right.

const GROUP_FOR_EACH_TILE = true;

fn merge_is_needed() -> bool {
    return true;
}
