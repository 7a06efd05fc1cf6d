// The settings that every kernel of the engine shares, and a few tools.
//
// A particle's *tag* is its index on the host, which never changes. Its *slot* is its place in cell order.
// The *reduced box* is the user's, with its tilts reduced and its open edges made far longer than the particles reach.

// What stays the same from step to step, and changes with no recompilation. What every step reads comes first, since
// each further cache line delays a small kernel.
#shared
struct Settings {
    // The slots in use, and those that the arrays have room for.
    count: u32,
    capacity: u32,
    // A zero that the compiler cannot see.
    zero: u32,
    // The room in each thread's neighbor list.
    list_chunks: u32,
    // Where each part of `indices` starts. The images come first.
    slots_start: u32,
    chunk_counts_start: u32,
    link_ranges_start: u32,
    terms_start: u32,
    seed: vec2u,
    stage_start: vec2u,
    // The steps from one coupling to the next, a power of two.
    coupling_interval: u32,
    // Whether these are the settings of an observation, which shares the kernels of PME with the steps.
    observes: u32,
    groups: u32,
    // The room in each group's list.
    group_room: u32,
    cutoff: real,
    // How far a particle may move from its anchor, and the reach of the lists, each with room for rounding.
    leeway: real,
    radius: real,
    stage_steps: real,
    // The particles whose links have workgroups of their own.
    linked: u32,
    // With size classes, the large particles and the threads that they take.
    large: u32,
    large_threads: u32,
    // The first tag of a ghost. On a rank, the number of particles that are none.
    owned: u32,
    // The workgroups of the force kernel.
    force_rows: u32,
    // The length of one copy of `partial_sums`, and the copies for observations.
    sums_len: u32,
    sums_copies: u32,
    // The origin of the user's box, and the middle of the reduced box from there, in the reduced box's edges.
    origin: real3,
    middle: real3,
    // What f32 rounds off each.
    origin_low: real3,
    middle_low: real3,
    // The reduced box's edges in terms of the user's.
    basis_a: real3,
    basis_b: real3,
    basis_c: real3,
    periodic: vec3u,
    cells: vec3u,
    scan_tiles: u32,
    folds: vec3u,
    // With size classes, the table of the large particles, and a bit for each species that is large.
    coarse_cells: vec3u,
    coarse_folds: vec3u,
    large_species: vec4u,
    // The reach of the lists among small particles, between the classes, and among large ones.
    class_radii: real3,
    // No group counts as narrower than the first, and one that is wider than the second calls for a new layout.
    least_group_radius: u32,
    most_group_radius: u32,
    // How far ahead in time the anchors lie, for each step that the lists would last without that.
    lead: real,
    // Where the particles' values start in `indices`.
    values_start: u32,
    // The length of the arrays that go by tag. Only on a rank does it differ from `capacity`.
    tags: u32,
    // The rest is for ranks: see `domain/common.wgsl`. Where `indices` has the order of the threads, and each
    // member's tag in the whole system.
    order_start: u32,
    global_tags_start: u32,
    // The slots that a rebuild sorts from, of which some are empty.
    unsorted: u32,
    // The threads that this dispatch of the force kernel takes, from the first to before the second.
    threads: vec2u,
    rank: u32,
#if INTEGRATES
    // Only kernels that move particles see the rest.
    @align(32) stepping: Stepping,
#if HAS_PARAMETERS
    @align(32) methods: Parameters,
#end
#end
}
var<uniform> settings: Settings;

const NONE = 0xffffffffu;

// Compilers may assume that no float is NaN, so the test is on the bits, and they are hidden from it.
fn is_finite(value: real3) -> bool {
    return all(((bitcast<vec3u>(vec3f(value)) ^ vec3u(settings.zero)) & vec3u(0x7f800000u)) != vec3u(0x7f800000u));
}

fn flat_workgroup(group: vec3u, groups: vec3u) -> u32 {
    return group.y * groups.x + group.x;
}

var<workgroup> first_threads_flag: u32;

// The first thread's `flag`. Compilers accept a barrier after a branch on this, since they know that all threads agree.
fn workgroup_flag(flag: bool, local: u32) -> bool {
    if local == 0u {
        first_threads_flag = u32(flag);
    }
    return workgroupUniformLoad(&first_threads_flag) != 0u;
}

// A number with about twice the digits of a `real`, as the sum of two.
struct Wide {
    high: real3,
    low: real3,
}

// Hides a value from the compiler, which would otherwise simplify the rounding error of a sum to zero.
fn opaque(value: real3) -> real3 {
#if DOUBLE
    return value;
#else
    return bitcast<vec3f>(bitcast<vec3u>(value) ^ vec3u(settings.zero));
#end
}

fn wide_add(sum: Wide, increment: real3) -> Wide {
#if DOUBLE
    return Wide(sum.high + increment, real3());
#else
    let carried = opaque(increment + sum.low);
    let high = opaque(sum.high + carried);
    return Wide(high, carried - opaque(high - sum.high));
#end
}
