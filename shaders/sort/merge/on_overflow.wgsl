// The merge sort as the bucket sort's way out: it runs only if a bucket has overflowed.

var<storage, read> bucket_overflowed: u32;

fn merge_is_needed() -> bool {
    return bucket_overflowed != 0u;
}
