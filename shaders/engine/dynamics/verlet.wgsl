// Velocity Verlet, which with constraints is RATTLE.

#import engine/dynamics/tally

// The motion at the present positions, given their forces.
fn close_step(me: Particle, properties: Properties, forces: Forces) -> Motion {
    return kick(read_motion(me.slot), properties, forces, 0.5 * clock.pending_dt);
}

#if REDUCES
// Carries out what was decided for all particles.
fn rescale(slot: u32, properties: Properties, closed: Motion) -> Motion {
    let rescaling = clock_after().states.rescaling;
    var motion = closed;
#if !REMOVES_DRIFT_ITSELF
    motion = accelerate(motion, -rescaling.drift, real3());
#end
    if is_thermostatted(properties) {
        var spin_change = real3();
#if SHAPED
        spin_change = rotate(read_attribute(ORIENTATION, slot), rescaling.growth * turning_spin(slot, properties, motion.spin));
#end
        motion = accelerate(motion, rescaling.growth * motion.velocity.high * heated_axes(), spin_change);
    }
    return accelerate(motion, rescaling.squeeze * motion.velocity.high, real3());
}
#end

// The motion with which a particle that is not frozen drifts.
fn open_step(slot: u32, properties: Properties, closed: Motion, forces: Forces) -> Motion {
    var motion = closed;
#if REDUCES
    if has_decided() {
        motion = rescale(slot, properties, motion);
    }
#end
#each before_kick
    motion = before_kick(slot, properties, motion);
    return kick(motion, properties, forces, 0.5 * settings.stepping.dt);
}

// The orientation after the drift. Free rotation is taken as exact turns about one body axis at a time (Dullweber,
// Leimkuhler and McLachlan, 1997).
fn orientation_after(start: real4, properties: Properties, spin: real3) -> real4 {
    var turn = start;
    for (var part = 0; part < 5; part++) {
        let axis = real3(vec3(0, 1, 2) == vec3(2 - abs(part - 2)));
        let rate = dot(axis, rotate_back(turn, spin) * properties.inverse_moments);
        turn = turned(turn, turn_about(axis, rate * settings.stepping.dt * select(real(0.5), real(1.0), part == 2)));
    }
    return turn;
}

// The motion to store after the drift.
fn motion_after(slot: u32, properties: Properties, motion: Motion) -> Motion {
    return motion;
}

// A particle's part in the sums, from its closed motion.
fn tally_of(slot: u32, properties: Properties, motion: Motion) -> Tally {
    return kinetic_tally(slot, properties, motion);
}

// What must have no part along a constraint once the step is closed.
fn constrained_rate(slot: u32) -> real3 {
    return read_next_attribute(VELOCITY, slot).xyz;
}

// Adds a constraint's correction to that.
fn correct_rate(slot: u32, change: real3) {
    // Velocities that no step has touched yet stay as they were given.
    if clock.pending_dt != 0.0 {
        correct_velocity(slot, change);
    }
}
