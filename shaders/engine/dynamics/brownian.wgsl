// Overdamped motion. Velocities are drawn afresh in each step, and move nothing.

#import engine/dynamics/heat_bath
#import engine/dynamics/tally
#define EQUAL_WEIGHTS

#shared
struct Brownian {
    // Velocity per force.
    mobility: real,
    propulsion: real,
    turn_diffusion: real,
}

fn close_step(me: Particle, properties: Properties, forces: Forces) -> Motion {
    return kick(read_motion(me.slot), properties, forces, 0.5 * clock.pending_dt);
}

// The velocity and the angular velocity that would make this step's move.
fn open_step(slot: u32, properties: Properties, closed: Motion, forces: Forces) -> Motion {
    let tag = global_tag_of(slot);
    let thermal = thermal_energy();
    let shaken = real(is_thermostatted(properties));
    var speed = settings.methods.brownian.mobility * forces.force;
    speed += gaussians(FOR_DISPLACEMENT, tag) * sqrt(2.0 * shaken * thermal * settings.methods.brownian.mobility / settings.stepping.dt);
    var turning = real3();
#if ORIENTED
    speed += settings.methods.brownian.propulsion * rotate(read_attribute(ORIENTATION, slot), real3(1.0, 0.0, 0.0));
    turning = forces.torque * select(real(0.0), settings.methods.brownian.turn_diffusion / thermal, thermal > 0.0);
    turning += gaussians(FOR_TURN, tag) * sqrt(2.0 * shaken * settings.methods.brownian.turn_diffusion / settings.stepping.dt);
    turning *= real3(settings.stepping.moving.zz, 1.0);
#end
    return Motion(Wide(speed * settings.stepping.moving, real3()), turning);
}

fn orientation_after(start: real4, properties: Properties, spin: real3) -> real4 {
    return turn_by(start, spin * settings.stepping.dt);
}

fn motion_after(slot: u32, properties: Properties, moved: Motion) -> Motion {
    var motion = read_motion(slot);
    if is_thermostatted(properties) {
        motion = thermalize(slot, properties, Motion());
#if SHAPED
        // The spin belongs to the body as it has now turned.
        motion.spin = rotate(read_next_attribute(ORIENTATION, slot), rotate_back(read_attribute(ORIENTATION, slot), motion.spin));
#end
    }
    return motion;
}

fn tally_of(slot: u32, properties: Properties, motion: Motion) -> Tally {
    return kinetic_tally(slot, properties, motion);
}

fn constrained_rate(slot: u32) -> real3 {
    return read_next_attribute(VELOCITY, slot).xyz;
}

fn correct_rate(slot: u32, change: real3) {
    correct_velocity(slot, change);
}
