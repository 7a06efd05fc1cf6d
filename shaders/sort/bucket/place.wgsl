// The last two passes of the bucket sort: copy each element to its slot, then sort each bucket back into the list.

#import sort/bucket/assign
#import sort/merge/condition

var<storage, read_write> bucket_records: array<SortRecord>;
// Read-only views of what the earlier passes wrote.
var<storage, read> settled_map: BucketMap;
var<storage, read> settled_offsets: array<u32>;

const NOWHERE = 0xffffffffu;

// The workgroups go over the list SWEEPS times, and each time copy to one band of the buckets.
@compute @workgroup_size(THREADS)
fn copy_to_buckets(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    if merge_is_needed() {
        return;
    }
    let tiles = (sort_parameters.count + TILE - 1u) / TILE;
    let sweep = group_index(group) / tiles;
    let first = group_index(group) % tiles * TILE + thread;
    let band = (sort_parameters.size + SWEEPS - 1u) / SWEEPS;
    var records: array<SortRecord, ITEMS>;
    var assigned: array<u32, ITEMS>;
    var places: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let index = within_list(first + item * THREADS);
        assigned[item] = assignments[index];
        records[item] = load_record(index);
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let bucket = assigned[item] / CAPACITY;
        places[item] = NOWHERE;
        if first + item * THREADS < sort_parameters.count && bucket - sweep * band < band {
            places[item] = settled_offsets[bucket];
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        if places[item] != NOWHERE {
            bucket_records[places[item] + assigned[item] % CAPACITY] = records[item];
        }
    }
}

// Slots are drawn in no fixed order, so ties go by the index in the unsorted list. That makes the sort stable.
struct BucketEntry {
    key_ordinal: SortKey,
    origin: u32,
}

const MARGIN = CAPACITY - 1u;
// A tile of the records, and on either side the rest of the buckets that its ends cut through.
var<workgroup> bucket_entries: array<BucketEntry, TILE + 2u * MARGIN>;
var<workgroup> entries_start: u32;
var<workgroup> entries_end: u32;

fn entry_of(record: SortRecord) -> BucketEntry {
    return BucketEntry(ordinal(record_key(record)), record_origin(record));
}

fn rank_among(entry: BucketEntry, start: u32, end: u32) -> u32 {
    var rank = 0u;
    for (var slot = start; slot < end; slot++) {
        let other = bucket_entries[slot];
        let ties = all(widen_key(other.key_ordinal) == widen_key(entry.key_ordinal));
        rank += u32(key_is_less(other.key_ordinal, entry.key_ordinal) | (ties & (other.origin < entry.origin)));
    }
    return rank;
}

// Buckets are so short that counting the entries before each one beats moving them about.
@compute @workgroup_size(THREADS)
fn sort_buckets(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    let start = group_index(group) * TILE;
    if start >= sort_parameters.count || merge_is_needed() {
        return;
    }
    let to_slot = MARGIN - start;
    var records: array<SortRecord, ITEMS>;
    var bounds: array<vec2u, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        records[item] = bucket_records[within_list(start + thread + item * THREADS)];
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let entry = entry_of(records[item]);
        let bucket = bucket_of(settled_map, entry.key_ordinal);
        bounds[item] = vec2(settled_offsets[bucket], settled_offsets[bucket + 1u]);
        bucket_entries[MARGIN + thread + item * THREADS] = entry;
    }
    if thread == 0u {
        entries_start = bounds[0].x;
    }
    if thread == THREADS - 1u {
        entries_end = bounds[ITEMS - 1u].y;
    }
    workgroupBarrier();
    for (var index = entries_start + thread; index < start; index += THREADS) {
        bucket_entries[index + to_slot] = entry_of(bucket_records[index]);
    }
    for (var index = start + TILE + thread; index < entries_end; index += THREADS) {
        bucket_entries[index + to_slot] = entry_of(bucket_records[index]);
    }
    workgroupBarrier();

    for (var item = 0u; item < ITEMS; item++) { // unrolled
        if start + thread + item * THREADS < sort_parameters.count {
            let bucket = bounds[item];
            let place = bucket.x + rank_among(entry_of(records[item]), bucket.x + to_slot, bucket.y + to_slot);
            store_key(place, record_key(records[item]));
            store_value(place, record_value(records[item]));
        }
    }
}
