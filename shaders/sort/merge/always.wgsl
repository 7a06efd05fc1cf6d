// The merge sort in its own right.

fn merge_is_needed() -> bool {
    return true;
}
