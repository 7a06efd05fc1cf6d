// Moves and turns a particle, and notes when the neighbor lists may have gone stale.

fn turned(turn: real4, by: real4) -> real4 {
    return real4(turn.w * by.xyz + by.w * turn.xyz + cross(turn.xyz, by.xyz), turn.w * by.w - dot(turn.xyz, by.xyz));
}

fn turn_about(axis: real3, angle: real) -> real4 {
    let half = real_sin_cos(0.5 * angle);
    return real4(axis * half.x, half.y);
}

// Free rotation, as exact turns about one body axis at a time (Dullweber, Leimkuhler and McLachlan, 1997).
fn rotate_freely(start: real4, kind: Kind, spin: real3) -> real4 {
    var turn = start;
    for (var part = 0; part < 5; part++) {
        let axis = real3(vec3(0, 1, 2) == vec3(2 - abs(part - 2)));
        let rate = dot(axis, rotate_back(turn, spin) * kind.inverse_moments);
        turn = turned(turn, turn_about(axis, rate * settings.dt * select(real(0.5), real(1.0), part == 2)));
    }
    return turn;
}

fn turn_by(start: real4, angles: real3) -> real4 {
    let angle = sqrt(dot(angles, angles));
    return select(start, turned(turn_about(angles / angle, angle), start), angle > 0.0);
}

fn drift_orientation(slot: u32, kind: Kind, spin: real3) {
#if MINIMIZES
    let turn = turn_by(orientation[slot], spin * turn_per_move(kind));
#else
#if BROWNIAN
    let turn = turn_by(orientation[slot], spin * settings.dt);
#else
    let turn = rotate_freely(orientation[slot], kind, spin);
#end
#end
    next_orientation[slot] = turn / sqrt(dot(turn, turn));
}

// Adds fractions of the edges to a position, and gives its high words.
fn shift_position(slot: u32, fractions: real3) -> vec3u {
    let words = position[slot];
    let units = fractions / UNIT;
#if LOW_BITS
    let whole = floor(units);
    let low = unpack_low(position_low[slot]) + vec3u(round((units - whole) * LOW_UNITS));
    let high = words.xyz + bitcast<vec3u>(vec3i(whole)) + (low >> vec3u(21u));
    next_position_low[slot] = pack_low(low & vec3u(0x1fffffu));
#else
    let high = words.xyz + bitcast<vec3u>(vec3i(round(units)));
#end
    next_position[slot] = vec4u(high, words.w);
    return high;
}

fn drift(me: Particle, kind: Kind, opened: Motion) {
    var motion = opened;
    var shift = motion.velocity.high * settings.dt;
#if PINS
    if is_pinned(kind) {
        shift = against_strain(me);
    }
#end
#if REFLECTS
    if !is_frozen(kind) {
        let beyond = overshoot(me, shift);
        let sense = select(real3(1.0), real3(select(-1.0, 0.0, MINIMIZES)), beyond != real3());
        shift -= beyond * select(real(2.0), real(1.0), MINIMIZES);
        motion.velocity = Wide(motion.velocity.high * sense, motion.velocity.low * sense);
    }
#end
    let after = coming();
    let fractions = fractions_of(shift, after.lengths, after.tilt);
    if !is_finite(fractions + motion.spin) || dot(shift, shift) > settings.squared_farthest || any(abs(fractions) > real3(0.25)) {
        fail(TOO_FAST, tag_of(me.slot), NONE);
    }
    let high = shift_position(me.slot, fractions);
    let moved = along_edges(real3(bitcast<vec3i>(high - anchor[me.slot].xyz)) * UNIT, after.lengths, after.tilt);
    if dot(moved, moved) > after.squared_leeway {
        status.stale = clock.tick + 1u;
    }
#if DEFORMS
    // The particle has moved to where the flow is another, and keeps its velocity in the laboratory. Doing this before
    // the move would skew the move, and lower a viscosity by density × kT × dt.
    let flow = along_edges(fractions_of(motion.velocity.high, after.lengths, after.tilt), settings.length_rates, settings.tilt_rates);
    motion = accelerate(motion, -settings.dt * flow, real3());
#end
#if ORIENTED
    drift_orientation(me.slot, kind, motion.spin);
#end
#if BROWNIAN
    motion = load_motion(me.slot);
    if is_bathed(kind) {
        motion = langevin(me.slot, kind, Motion());
#if SHAPED
        // The spin belongs to the body as it has now turned.
        motion.spin = rotate(next_orientation[me.slot], rotate_back(orientation[me.slot], motion.spin));
#end
    }
#end
#if MINIMIZES
    if after.retreating != 0u {
        motion = Motion(Wide(-motion.velocity.high, real3()), -motion.spin);
    }
#end
    store_motion(me.slot, motion);
}
