// The merge sort as the bucket sort's way out: it runs only if a bucket has overflowed.

var<storage, read> bucket_overflowed: u32;

// A pass has few workgroups, so that skipping it is quick.
const GROUP_FOR_EACH_TILE = false;

fn merge_is_needed() -> bool {
    return bucket_overflowed != 0u;
}
