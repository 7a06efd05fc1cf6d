// What every kernel of the engine shares: the clock, the status words, and the arithmetic of positions.
//
// A particle's *tag* is its index on the host, which never changes. Its *slot* is its place in cell order.

var<uniform> settings: Settings;
var<uniform> clock: Clock;
var<storage, read_write> next_clock: Clock;

// Steps are counted in *ticks* since the host last looked. Whoever writes one of these words in a step writes the
// same value, and one that does not affect that step, so plain stores suffice.
struct Status {
    // The tick from which the neighbor lists may miss a pair.
    stale: u32,
    // The tick at which to stop.
    stop: u32,
    rebuilding: u32,
    rebuilds: u32,
    // Whether the layout no longer suits the box or the particles.
    outgrown: u32,
    // Whether a neighbor was too far away in the order for a short list entry.
    entry_overflow: u32,
    converged: u32,
    failed: u32,
    // Whether the minimiser's last move broke something, and is to be taken half back.
    retreat: u32,
    // Whether the minimiser has found that the present state breaks nothing.
    sound: u32,
    // Of the lists' lifetimes in steps, from which the host judges when to offer rebuilds.
    ages: u32,
    squared_ages: u32,
}
var<storage, read_write> status: Status;

struct Faults {
    // The most chunks that a full list wanted.
    wanted_chunks: atomic<u32>,
    count: atomic<u32>,
    // The first few, each as tick, cause and two tags.
    records: array<vec4u, 8>,
}
var<storage, read_write> faults: Faults;

// Fractions of the frame's edges, and the label: species and kind.
var<storage> position: array<vec4u>;
// 21 more bits of each fraction.
var<storage> position_low: array<vec2u>;
// The position at the last rebuild, and the tag.
var<storage> anchor: array<vec4u>;
// By tag, three words each: the image of the frame that the anchor stands for.
var<storage> image: array<i32>;
var<storage> slot_of: array<u32>;
var<storage> kinds: array<Kind>;

const NONE = 0xffffffffu;
// The fraction of an edge that one unit of a position stands for.
const UNIT = 1.0 / 4294967296.0;
const LOW_UNITS = 2097152.0;

// Whether this step is to do nothing, because an earlier one called for a rebuild or a stop.
fn idle() -> bool {
    return clock.live == 0u || clock.tick >= min(status.stale, status.stop);
}

// Voids this step. It has written only `next_` buffers, so the state before it still stands.
// The causes are listed in `faults.rs`.
fn fail(cause: u32, first_tag: u32, second_tag: u32) {
#if RETREATS
    if clock.retreats_left != 0u {
        status.retreat = 1u;
        return;
    }
#end
    status.failed = 1u;
    status.stop = min(status.stop, clock.tick + 1u);
    let place = atomicAdd(&faults.count, 1u);
    if place < 8u {
        faults.records[place] = vec4u(clock.tick, cause, first_tag, second_tag);
    }
}

// Compilers may assume that no float is NaN, so the test is on the bits.
fn is_finite(value: real3) -> bool {
    return all((bitcast<vec3u>(vec3f(value)) & vec3u(0x7f800000u)) != vec3u(0x7f800000u));
}

fn flat_workgroup(group: vec3u, groups: vec3u) -> u32 {
    return group.y * groups.x + group.x;
}

struct Particle {
    slot: u32,
    high: vec3u,
    // Zero unless forces read the low bits.
    low: vec3u,
    species: u32,
    kind: u32,
}

fn unpack_low(words: vec2u) -> vec3u {
    return vec3u(words.x, (words.x >> 21u) | (words.y << 11u), words.y >> 10u) & vec3u(0x1fffffu);
}

fn pack_low(low: vec3u) -> vec2u {
    return vec2u(low.x | (low.y << 21u), (low.y >> 11u) | (low.z << 10u));
}

fn load_particle(slot: u32) -> Particle {
    let words = position[slot];
    var low = vec3u();
#if WIDE
    low = unpack_low(position_low[slot]);
#end
    return Particle(slot, words.xyz, low, words.w & ((1u << SPECIES_BITS) - 1u), select(words.w >> SPECIES_BITS, 0u, ONE_KIND));
}

fn tag_of(slot: u32) -> u32 {
    return anchor[slot].w;
}

// Edges are a = (lx, 0, 0), b = (xy, ly, 0), c = (xz, yz, lz), with `tilt` as xy, xz, yz.
fn along_edges(fractions: real3, lengths: real3, tilt: real3) -> real3 {
    var vector = fractions * lengths;
#if TILTED
    vector.x += tilt.x * fractions.y + tilt.y * fractions.z;
    vector.y += tilt.z * fractions.z;
#end
    return vector;
}

fn fractions_of(vector: real3, lengths: real3, tilt: real3) -> real3 {
#if TILTED
    let z = vector.z / lengths.z;
    let y = (vector.y - tilt.z * z) / lengths.y;
    return real3((vector.x - tilt.x * y - tilt.y * z) / lengths.x, y, z);
#else
    return vector / lengths;
#end
}

// The difference in streaming velocity across a separation, in a box that deforms.
fn flow_across(apart: real3) -> real3 {
#if DEFORMS
    return along_edges(fractions_of(apart, clock.lengths, clock.tilt), settings.length_rates, settings.tilt_rates);
#else
    return real3();
#end
}

// From `second` to `first`, within half an edge along each. It is exactly the negative of the other way round.
fn separation(first: Particle, second: Particle) -> real3 {
    if OBSERVES && !DOUBLE {
        return unbiased_separation(first, second);
    }
    var units = real3(bitcast<vec3i>(first.high - second.high));
#if WIDE
    units += real3(bitcast<vec3i>(first.low - second.low)) * (1.0 / LOW_UNITS);
#end
    return along_edges(units, clock.lengths * UNIT, clock.tilt * UNIT);
}

// The same without the rounding of the edges, which stretches all separations alike and so shows in a steep law's
// energy. That correction is under half the last place, so it joins the fine part of the difference, where it survives.
fn unbiased_separation(first: Particle, second: Particle) -> real3 {
    let units = bitcast<vec3i>(first.high - second.high);
    let coarse = units / 4096 * 4096;
    let fine = real3(units - coarse) + real3(bitcast<vec3i>(first.low - second.low)) * (1.0 / LOW_UNITS);
    let rest = along_edges(fine, clock.lengths, clock.tilt) + along_edges(real3(coarse), clock.lengths_low, clock.tilt_low);
    return (along_edges(real3(coarse), clock.lengths, clock.tilt) + opaque(rest)) * UNIT;
}

// The same by the convention of bonded terms, which differs only in a tilted box: shortest along z, then y, then x.
fn nearest_separation(first: Particle, second: Particle) -> real3 {
    var vector = separation(first, second);
#if TILTED
    vector -= real3(clock.tilt.x, clock.lengths.y, 0.0) * round(vector.y / clock.lengths.y) * real(settings.periodic.y);
    vector.x -= clock.lengths.x * round(vector.x / clock.lengths.x) * real(settings.periodic.x);
#end
    return vector;
}

// The faces crossed on the short way from one position to another.
fn crossings(start: vec3u, end: vec3u) -> vec3i {
    let forward = bitcast<vec3i>(end - start) >= vec3i();
    return vec3i(forward & (end < start)) - vec3i(!forward & (end > start));
}

fn image_of(slot: u32, high: vec3u) -> vec3i {
    let start = anchor[slot];
    return vec3i(image[3u * start.w], image[3u * start.w + 1u], image[3u * start.w + 2u]) + crossings(start.xyz, high);
}

// From the box's origin to where the particle would be if it had never been wrapped.
fn from_origin(particle: Particle) -> real3 {
    // Counting from the middle keeps the digits along an open edge, where the particles are.
    let units = real3(bitcast<vec3i>(particle.high - vec3u(0x80000000u))) + real3(particle.low) * (1.0 / LOW_UNITS);
    let fractions = units * UNIT + (settings.middle + real3(image_of(particle.slot, particle.high)));
    return along_edges(fractions, clock.lengths, clock.tilt);
}

// Coordinates in the user's frame of reference.
fn unwrapped(particle: Particle) -> real3 {
    return settings.origin + from_origin(particle);
}

// The difference of two particles' coordinates, with the digits of a separation.
fn unwrapped_separation(first: Particle, second: Particle) -> real3 {
    let edges = image_of(first.slot, first.high) - image_of(second.slot, second.high) - crossings(second.high, first.high);
    return separation(first, second) + along_edges(real3(edges), clock.lengths, clock.tilt);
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

// How far the stage's ramps have come, from 0 to 1.
fn progress() -> real {
    let borrow = u32(clock.step.x < settings.stage_start.x);
    let done = clock.step - settings.stage_start - vec2u(0u, borrow);
    return min((real(done.y) * 4294967296.0 + real(done.x)) / settings.stage_steps, real(1.0));
}

// The clock after this step, before a thermostat or a barostat has had its say.
fn ticked_clock() -> Clock {
    var next = clock;
    next.tick += 1u;
    next.age += 1u;
    next.step += vec2u(1u, u32(clock.step.x == 0xffffffffu));
    next.pending_dt = settings.pending_dt;
    return next;
}
