// The particle arrays that a step writes, and how velocities are packed.

var<storage, read_write> next_position: array<vec4u>;
var<storage, read_write> next_position_low: array<vec2u>;
// In mixed precision the fourth word holds nine more bits of each component.
var<storage> velocity: array<real4>;
var<storage, read_write> next_velocity: array<real4>;
// A quaternion as x, y, z, w, from the body frame to the lab's.
var<storage> orientation: array<real4>;
var<storage, read_write> next_orientation: array<real4>;
// Angular momentum in the lab frame, in energy × time.
var<storage> spin: array<real4>;
var<storage, read_write> next_spin: array<real4>;

#if MIXED
// A 512th of the last place of each component.
fn velocity_grain(high: vec3f) -> vec3f {
    return max(bitcast<vec3f>(bitcast<vec3u>(high) & vec3u(0x7f800000u)) * UNIT, vec3f(1e-37));
}

fn unpack_velocity(words: vec4f) -> Wide {
    let grains = (vec3u(bitcast<u32>(words.w)) >> vec3u(0u, 9u, 18u)) & vec3u(511u);
    return Wide(words.xyz, (vec3f(grains) - 256.0) * velocity_grain(words.xyz));
}

fn pack_velocity(wide: Wide) -> vec4f {
    let grains = vec3u(clamp(round(wide.low / velocity_grain(wide.high)) + 256.0, vec3f(), vec3f(511.0)));
    // The high bit makes the word a normal number, which no copy may flush or quieten.
    return vec4f(wide.high, bitcast<f32>(0x40000000u | grains.x | (grains.y << 9u) | (grains.z << 18u)));
}
#else
fn unpack_velocity(words: real4) -> Wide {
    return Wide(words.xyz, real3());
}

fn pack_velocity(wide: Wide) -> real4 {
    return real4(wide.high, 0.0);
}
#end

var<storage, read_write> writable_position: array<vec4u>;
var<storage, read_write> writable_position_low: array<vec2u>;
var<storage, read_write> writable_velocity: array<real4>;
var<storage, read_write> writable_orientation: array<real4>;
var<storage, read_write> writable_spin: array<real4>;

// A rebuild moves the state to the `next_` buffers, unless it is there, and brings it back in cell order.
fn stash_particle(slot: u32) {
    next_position[slot] = position[slot];
    next_velocity[slot] = velocity[slot];
#if LOW_BITS
    next_position_low[slot] = position_low[slot];
#end
#if ORIENTED
    next_orientation[slot] = orientation[slot];
    next_spin[slot] = spin[slot];
#end
}

fn restore_particle(old_slot: u32, slot: u32) {
    writable_position[slot] = next_position[old_slot];
    writable_velocity[slot] = next_velocity[old_slot];
#if LOW_BITS
    writable_position_low[slot] = next_position_low[old_slot];
#end
#if ORIENTED
    writable_orientation[slot] = next_orientation[old_slot];
    writable_spin[slot] = next_spin[old_slot];
#end
}

fn rotate(turn: real4, vector: real3) -> real3 {
    let twice = 2.0 * cross(turn.xyz, vector);
    return vector + turn.w * twice + cross(turn.xyz, twice);
}

fn rotate_back(turn: real4, vector: real3) -> real3 {
    return rotate(real4(-turn.xyz, turn.w), vector);
}
