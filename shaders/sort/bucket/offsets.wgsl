// Turns the buckets' counts into offsets, a chunk of buckets to each workgroup, and resets the counts and the range.
// The counts are padded to whole chunks, with at least one spare, so that the offsets end with the list's length.

#import sort/bucket/assign
#import sort/scan

var<storage, read_write> chunk_totals: array<u32>;
var<storage, read_write> bucket_offsets: array<u32>;

var<workgroup> group_total: atomic<u32>;

fn sum_over_group(term: u32) -> u32 {
    atomicStore(&group_total, 0u);
    workgroupBarrier();
    atomicAdd(&group_total, term);
    workgroupBarrier();
    return atomicLoad(&group_total);
}

@compute @workgroup_size(THREADS)
fn total_chunks(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    let chunk = group_index(group);
    if chunk >= arrayLength(&chunk_totals) {
        return;
    }
    var sum = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        sum += atomicLoad(&bucket_counts[chunk * TILE + thread + item * THREADS]);
    }
    let total = sum_over_group(sum);
    if thread == 0u {
        chunk_totals[chunk] = total;
    }
}

@compute @workgroup_size(THREADS)
fn find_offsets(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    let chunk = group_index(group);
    if chunk >= arrayLength(&chunk_totals) {
        return;
    }
    let first = chunk * TILE + thread * ITEMS;
    var counts: array<u32, ITEMS>;
    var sum = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        counts[item] = atomicExchange(&bucket_counts[first + item], 0u);
        sum += counts[item];
    }
    var in_earlier_chunks = 0u;
    for (var earlier = thread; earlier < chunk; earlier += THREADS) {
        in_earlier_chunks += chunk_totals[earlier];
    }
    var offset = sum_over_group(in_earlier_chunks) + sum_before(thread, vec2(sum, 0u)).x;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        bucket_offsets[first + item] = offset;
        offset += counts[item];
    }
    if chunk == 0u && thread < 4u {
        atomicStore(&key_extremes[thread], 0u);
    }
}
