// The first two passes of the bucket sort: find the range of the keys, and give each key a bucket and a slot in it.

#import sort/common

const TILE = THREADS * ITEMS;

// Spreads ordinals evenly over the buckets, and never puts a larger one in an earlier bucket.
// Whole f32 keys are spread by value, since evenly spread floats are far from even as bits.
#shared
struct BucketMap {
    low: vec2u,
    high: vec2u,
    shift: u32,
    scale: f32,
}

// The greatest of each word of the ordinals, then of their complements. That bounds two-word keys with 32-bit atomics,
// and makes zero the empty range.
var<storage, read_write> key_extremes: array<atomic<u32>, 4>;
var<storage, read_write> overflow_flag: atomic<u32>;
var<storage, read_write> published_map: BucketMap;
var<storage, read_write> bucket_counts: array<atomic<u32>>;
// For each element: its bucket times CAPACITY, plus its slot.
var<storage, read_write> assignments: array<u32>;

var<workgroup> group_extremes: array<atomic<u32>, 4>;

// Ordinals of the floats of magnitude up to 2^120, whose differences are finite. The rest join the outer buckets.
const MODERATE_FLOATS = vec2(0x047fffffu, 0xfb800000u);

fn float_of_ordinal(word: u32) -> f32 {
    return bitcast<f32>(select(~word, word ^ 0x80000000u, word >= 0x80000000u));
}

fn wide_difference(high: vec2u, low: vec2u) -> vec2u {
    return high - low - vec2(0u, u32(high.x < low.x));
}

fn distance_from_low(map: BucketMap, words: vec2u) -> f32 {
    if KEY_IS_WHOLE_F32 {
        return float_of_ordinal(clamp(words.x, map.low.x, map.high.x)) - float_of_ordinal(map.low.x);
    }
    return f32(key_window(narrow_key(wide_difference(words, map.low)), map.shift));
}

fn bucket_of(map: BucketMap, key_ordinal: SortKey) -> u32 {
    return min(u32(distance_from_low(map, widen_key(key_ordinal)) * map.scale), sort_parameters.size - 1u);
}

fn make_bucket_map() -> BucketMap {
    var map: BucketMap;
    map.high = vec2(atomicLoad(&key_extremes[0]), atomicLoad(&key_extremes[1]));
    map.low = ~vec2(atomicLoad(&key_extremes[2]), atomicLoad(&key_extremes[3]));
    if KEY_IS_WHOLE_F32 {
        map.low.x = clamp(map.low.x, MODERATE_FLOATS.x, MODERATE_FLOATS.y);
        map.high.x = clamp(map.high.x, map.low.x, MODERATE_FLOATS.y);
    } else {
        map.shift = 32u - countLeadingZeros(wide_difference(map.high, map.low).y);
    }
    map.scale = f32(sort_parameters.size) / max(distance_from_low(map, map.high), 1e-30);
    return map;
}

@compute @workgroup_size(THREADS)
fn find_range(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    if thread < 4u {
        atomicStore(&group_extremes[thread], 0u);
    }
    workgroupBarrier();
    var extremes = vec4(0u);
    for (var start = group_index(group) * TILE; start < sort_parameters.count; start += group_count(group) * TILE) {
        for (var item = 0u; item < ITEMS; item++) { // unrolled
            let words = widen_key(ordinal(load_key(within_list(start + thread + item * THREADS))));
            let is_extreme = KEY_IS_WHOLE_F32 && (words.x < MODERATE_FLOATS.x || words.x > MODERATE_FLOATS.y);
            extremes = max(extremes, select(vec4(words, ~words), vec4(0u), is_extreme));
        }
    }
    for (var word = 0u; word < 4u; word++) {
        atomicMax(&group_extremes[word], extremes[word]);
    }
    workgroupBarrier();
    if thread < 4u {
        atomicMax(&key_extremes[thread], atomicLoad(&group_extremes[thread]));
        atomicStore(&overflow_flag, 0u);
    }
}

var<workgroup> group_map: BucketMap;
var<workgroup> group_gives_up: bool;

@compute @workgroup_size(THREADS)
fn assign_buckets(@builtin(local_invocation_index) thread: u32, group: SortGroup) {
    let first = group_index(group) * TILE + thread;
    var slots: array<u32, ITEMS>;
    var ordinals: array<SortKey, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        ordinals[item] = ordinal(load_key(within_list(first + item * THREADS)));
    }
    if thread == 0u {
        group_map = make_bucket_map();
        // Once a bucket has overflowed the counts are of no use, and they are slow to take when keys pile up.
        group_gives_up = atomicLoad(&overflow_flag) != 0u;
        if first == 0u {
            published_map = group_map;
        }
    }
    workgroupBarrier();
    if group_gives_up {
        return;
    }
    let map = group_map;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        if first + item * THREADS < sort_parameters.count {
            slots[item] = atomicAdd(&bucket_counts[bucket_of(map, ordinals[item])], 1u);
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        if first + item * THREADS < sort_parameters.count {
            assignments[first + item * THREADS] = bucket_of(map, ordinals[item]) * CAPACITY + slots[item];
        }
        if slots[item] == CAPACITY {
            atomicStore(&overflow_flag, 1u);
        }
    }
}
