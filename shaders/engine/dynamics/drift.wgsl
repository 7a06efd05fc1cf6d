// Moves and turns a particle, and notes when the neighbor lists may have gone stale.

#import engine/dynamics/motion

struct Displacement {
    shift: real3,
    motion: Motion,
}

// Puts a particle so many fractions of the edges from a position, and gives its high words.
fn write_position(slot: u32, from_high: vec3u, from_low: vec3u, fractions: real3) -> vec3u {
    let units = fractions / UNIT;
#if LOW_BITS
    let whole = floor(units);
    let low = from_low + vec3u(round((units - whole) * LOW_UNITS));
    let high = from_high + bitcast<vec3u>(vec3i(whole)) + (low >> vec3u(21u));
    next_position_low[slot] = pack_low(low & vec3u(0x1fffffu));
#else
    let high = from_high + bitcast<vec3u>(vec3i(round(units)));
#end
    next_position[slot] = vec4u(high, position[slot].w);
    return high;
}

fn shift_position(slot: u32, fractions: real3) -> vec3u {
#if LOW_BITS
    return write_position(slot, position[slot].xyz, unpack_low(position_low[slot]), fractions);
#else
    return write_position(slot, position[slot].xyz, vec3u(), fractions);
#end
}

fn drift(me: Particle, properties: Properties, opened: Motion) {
    var displacement = Displacement(opened.velocity.high * settings.stepping.dt, opened);
#each before_drift
    displacement = before_drift(me, properties, displacement);
    let shift = displacement.shift;
    var motion = displacement.motion;
    let after = clock_after();
    let fractions = fractions_of(shift, after.lengths, after.tilt);
    if !is_finite(fractions + motion.spin) || dot(shift, shift) > settings.stepping.squared_farthest || any(abs(fractions) > real3(0.25)) {
        fail(TOO_FAST, tag_of(me.slot), NONE);
    }
    let high = shift_position(me.slot, fractions);
    if has_left_its_lists(me.slot, high, after) {
        status.stale = clock.tick + 1u;
    }
#each after_drift
    motion = after_drift(motion);
#if ORIENTED
    let turn = orientation_after(read_attribute(ORIENTATION, me.slot), properties, motion.spin);
    write_next_attribute(ORIENTATION, me.slot, turn / sqrt(dot(turn, turn)));
#end
    write_motion(me.slot, motion_after(me.slot, properties, motion));
}
