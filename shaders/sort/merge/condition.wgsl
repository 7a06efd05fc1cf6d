// Whether the merge sort runs: always, or as the bucket sort's fallback only if a bucket has overflowed.

var<storage, read> bucket_overflowed: u32;

// A pass of the fallback has few workgroups, so that skipping it is quick.
const GROUP_FOR_EACH_TILE = !MERGES_ON_OVERFLOW;

fn merge_is_needed() -> bool {
#if MERGES_ON_OVERFLOW
    return bucket_overflowed != 0u;
#else
    return true;
#end
}
