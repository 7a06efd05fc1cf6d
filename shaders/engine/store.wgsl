// The particles' arrays. A step reads these and writes their `next_` twins, and the two trade places for the next step.

#import engine/common

// What particles that are alike have in common. Masses and moments are in energy per velocity².
#shared
struct Properties {
    semi_axes: real3,
    charge: real,
    // Zero for a point.
    inverse_moments: real3,
    mass: real,
    // 1 for each body axis that a thermostat acts on.
    turning_axes: vec3u,
    selections: u32,
    inverse_mass: real,
}
var<storage> property_table: array<Properties>;

// `position` holds fractions of the reduced box's edges and the label: the species, and the row of `property_table`.
// `position_low` holds 21 more bits of each fraction, and `anchor` what the lists were built from, with the tag.
// With groups, `anchor` has a second column: see `groups/common.wgsl`.
// `attributes` has a column of `settings.capacity` for each attribute that was registered.
#if WRITES_STORE
var<storage, read_write> position: array<vec4u>;
var<storage, read_write> position_low: array<vec2u>;
var<storage, read_write> anchor: array<vec4u>;
var<storage, read_write> attributes: array<real4>;
#else
var<storage> position: array<vec4u>;
var<storage> position_low: array<vec2u>;
var<storage> anchor: array<vec4u>;
var<storage> attributes: array<real4>;
#end
var<storage, read_write> next_position: array<vec4u>;
var<storage, read_write> next_position_low: array<vec2u>;
var<storage, read_write> next_attributes: array<real4>;

// Several arrays of words that only a rebuild changes, in one buffer since a kernel may bind only so many.
#if WRITES_STORE || WRITES_INDICES
var<storage, read_write> indices: array<u32>;
#else
var<storage> indices: array<u32>;
#end

// The fraction of an edge that one unit of a position stands for.
const UNIT = 1.0 / 4294967296.0;
const LOW_UNITS = 2097152.0;

struct Particle {
    slot: u32,
    high: vec3u,
    // Zero unless forces read the low bits.
    low: vec3u,
    species: u32,
    // Of `property_table`. With `VALUE_IN_LABEL` that has one row, and this holds the bits of the first value.
    row: u32,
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
    return Particle(slot, words.xyz, low, words.w & ((1u << SPECIES_BITS) - 1u), select(words.w >> SPECIES_BITS, 0u, ALL_ALIKE && !VALUE_IN_LABEL));
}

// On a rank, an anchor's last word also says whether its particle is a ghost, or may have one in its list.
const GHOST = 0x80000000u;
const BOUNDARY = 0x40000000u;

fn tag_in(start: vec4u) -> u32 {
    return select(start.w, start.w & ~(GHOST | BOUNDARY), DIVIDED);
}

fn tag_of(slot: u32) -> u32 {
    return tag_in(anchor[slot]);
}

// The particle's tag in the whole system, by which it draws its noise.
fn global_tag_of(slot: u32) -> u32 {
#if DIVIDED
    return indices[settings.global_tags_start + tag_of(slot)];
#else
    return tag_of(slot);
#end
}

// On a rank, some tags have no slot.
fn is_present(tag: u32) -> bool {
    return !DIVIDED || indices[settings.slots_start + tag] != NONE;
}

// For a particle that is not present, it is any slot.
fn slot_of(tag: u32) -> u32 {
    return select(0u, indices[settings.slots_start + tag], is_present(tag));
}

// Where a column of `src/engine/store/values.rs` has the value of a slot. The columns by tag follow those by slot.
fn value_index(column: u32, slot: u32) -> u32 {
    return settings.values_start + column * settings.capacity + slot;
}

fn stored_value(column: u32, slot: u32) -> f32 {
    return bitcast<f32>(indices[value_index(column, slot)]);
}

// One of the attributes that pair formulas read.
fn value_of(particle: Particle, number: u32) -> real {
#if DOUBLE
    return real(stored_value(2u * number, particle.slot)) + real(stored_value(2u * number + 1u, particle.slot));
#else
    if VALUE_IN_LABEL && number == 0u {
        return bitcast<f32>(particle.row);
    }
    return stored_value(number, particle.slot);
#end
}

fn properties_of(particle: Particle) -> Properties {
    return property_table[select(particle.row, 0u, ALL_ALIKE)];
}

// Whether the particle is this engine's own. A ghost exerts forces, and feels none.
fn is_owned(slot: u32) -> bool {
#if GHOSTS
    return tag_of(slot) < settings.owned;
#end
#if DIVIDED
    return anchor[slot].w < GHOST;
#end
#if !GHOSTS && !DIVIDED
    return true;
#end
}

fn owns_tag(tag: u32) -> bool {
    return is_present(tag) && is_owned(slot_of(tag));
}

// The image of the reduced box that a particle's anchor stands for.
fn anchor_image(tag: u32) -> vec3i {
    return bitcast<vec3i>(vec3u(indices[3u * tag], indices[3u * tag + 1u], indices[3u * tag + 2u]));
}

#if WRITES_STORE || WRITES_INDICES
fn set_anchor_image(tag: u32, image: vec3i) {
    indices[3u * tag] = bitcast<u32>(image.x);
    indices[3u * tag + 1u] = bitcast<u32>(image.y);
    indices[3u * tag + 2u] = bitcast<u32>(image.z);
}
#end

// `column` is the constant that an attribute was registered under, such as `VELOCITY`.
fn attribute_index(column: u32, slot: u32) -> u32 {
    return column * settings.capacity + slot;
}

fn read_attribute(column: u32, slot: u32) -> real4 {
    return attributes[attribute_index(column, slot)];
}

// The value that an earlier kernel of this step has written.
fn read_next_attribute(column: u32, slot: u32) -> real4 {
    return next_attributes[attribute_index(column, slot)];
}

fn write_next_attribute(column: u32, slot: u32, value: real4) {
    next_attributes[attribute_index(column, slot)] = value;
}
