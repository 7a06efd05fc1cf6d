// What happens to one particle in a step.
//
// Between steps a velocity lacks the half kick that ends velocity Verlet, since that needs the forces at the new
// positions. So a step finds the forces, *closes* the last step, lets the thermostat act, *opens* the next, and drifts.

struct Motion {
    velocity: Wide,
    spin: real3,
}

// The force and the torque that move a particle.
struct Load {
    force: real3,
    torque: real3,
}

fn is_frozen(kind: Kind) -> bool {
    return FREEZES && (kind.selections & settings.frozen) != 0u;
}

fn is_bathed(kind: Kind) -> bool {
    return !is_frozen(kind) && (kind.selections & settings.bathed) == settings.bathed;
}

// The weight with which a particle yields to a constraint.
fn lightness(kind: Kind) -> real {
    return select(select(kind.inverse_mass, real(1.0), MINIMIZES || BROWNIAN), real(0.0), is_frozen(kind));
}

// The clock at the end of this step, as far as the box and the bath's verdict go.
fn coming() -> Clock {
#if GLOBAL
    return next_clock;
#else
    return clock;
#end
}

// Whether the box changes around a particle without carrying it along.
fn is_pinned(kind: Kind) -> bool {
    return PINS && is_frozen(kind);
}

// From the box's origin to the image of a pinned particle that stays where it is.
fn pinned_place(me: Particle) -> real3 {
    var offset = from_origin(me) - settings.pin;
    offset -= real3(clock.tilt.yz, clock.lengths.z) * round(offset.z / clock.lengths.z) * real(settings.periodic.z);
    offset -= real3(clock.tilt.x, clock.lengths.y, 0.0) * round(offset.y / clock.lengths.y) * real(settings.periodic.y);
    offset.x -= clock.lengths.x * round(offset.x / clock.lengths.x) * real(settings.periodic.x);
    return settings.pin + offset;
}

// Positions are fractions of the edges, so a pinned particle stays where it is by moving against this step's strain.
fn against_strain(me: Particle) -> real3 {
    let after = coming();
    let lengths = opaque(after.lengths - clock.lengths) + opaque(after.lengths_low - clock.lengths_low);
    let tilt = opaque(after.tilt - clock.tilt) + opaque(after.tilt_low - clock.tilt_low);
    return -along_edges(fractions_of(pinned_place(me), clock.lengths, clock.tilt), lengths, tilt);
}

fn thermal_energy() -> real {
    return settings.thermal + settings.thermal_rise * progress();
}

fn load_motion(slot: u32) -> Motion {
    var motion = Motion(unpack_velocity(velocity[slot]), real3());
#if ORIENTED
    motion.spin = spin[slot].xyz;
#end
    return motion;
}

// The motion as an earlier kernel of this step left it.
fn reload_motion(slot: u32) -> Motion {
    var motion = Motion(unpack_velocity(next_velocity[slot]), real3());
#if ORIENTED
    motion.spin = next_spin[slot].xyz;
#end
    return motion;
}

fn store_motion(slot: u32, motion: Motion) {
    next_velocity[slot] = pack_velocity(motion.velocity);
#if ORIENTED
    next_spin[slot] = real4(motion.spin, 0.0);
#end
}

fn accelerate(motion: Motion, change: real3, spin_change: real3) -> Motion {
#if MIXED
    return Motion(wide_add(motion.velocity, change), motion.spin + spin_change);
#else
    return Motion(Wide(motion.velocity.high + change, real3()), motion.spin + spin_change);
#end
}

fn kick(motion: Motion, kind: Kind, load: Load, dt: real) -> Motion {
    return accelerate(motion, load.force * (dt * kind.inverse_mass), load.torque * select(real(0.0), dt, kind.inverse_moments.x > 0.0));
}

// Takes the forces that a thread gathered down to those that may move its particle.
fn moving_load(me: Particle, kind: Kind, force: real3, torque: real3) -> Load {
    var load = Load(force, torque);
#if SPRING
    if tag_of(me.slot) == settings.spring_particle {
        load.force += settings.spring_stiffness * nearest_separation(Particle(0u, settings.spring_target, vec3u(), 0u, 0u), me);
    }
#end
#if FLAT
    load = Load(real3(load.force.xy, 0.0), real3(0.0, 0.0, load.torque.z));
#end
    if is_frozen(kind) {
        return Load();
    }
    return load;
}

// Angular momentum about the axes that a thermostat acts on, in the body frame.
fn turning_spin(slot: u32, kind: Kind, spin: real3) -> real3 {
    return rotate_back(orientation[slot], spin) * real3(kind.turning_axes);
}

// The exact Ornstein-Uhlenbeck update.
fn langevin(slot: u32, kind: Kind, motion: Motion) -> Motion {
    let tag = tag_of(slot);
    let spread = settings.noise * sqrt(thermal_energy());
    let noise = gaussians(FOR_VELOCITY, tag) * settings.moving * (spread * sqrt(kind.inverse_mass));
    var spin_change = real3();
#if SHAPED
    if kind.inverse_moments.x > 0.0 {
        let jolt = gaussians(FOR_SPIN, tag) * spread * inverseSqrt(kind.inverse_moments) * real3(kind.turning_axes);
        spin_change = rotate(orientation[slot], jolt - settings.forgetting * turning_spin(slot, kind, motion.spin));
    }
#end
    return accelerate(motion, noise - settings.forgetting * motion.velocity.high, spin_change);
}

// Carries out what the bath decided for all particles.
fn rescale(slot: u32, kind: Kind, closed: Motion) -> Motion {
    let verdict = coming();
    var motion = accelerate(closed, -verdict.drift, real3());
    if LANGEVIN {
        // This drift is that of the velocities with their fresh noise, and goes once they have it.
        motion = closed;
    }
    if is_bathed(kind) {
        var spin_change = real3();
#if SHAPED
        spin_change = rotate(orientation[slot], verdict.growth * turning_spin(slot, kind, motion.spin));
#end
        motion = accelerate(motion, verdict.growth * motion.velocity.high, spin_change);
    }
    return accelerate(motion, verdict.squeeze * motion.velocity.high, real3());
}

// Overdamped motion, as the velocity and the angular velocity that would make this step's move.
fn brownian(slot: u32, kind: Kind, load: Load) -> Motion {
    let tag = tag_of(slot);
    let thermal = thermal_energy();
    let shaken = real(is_bathed(kind));
    var speed = settings.mobility * load.force;
    speed += gaussians(FOR_DISPLACEMENT, tag) * sqrt(2.0 * shaken * thermal * settings.mobility / settings.dt);
    var turning = real3();
#if ORIENTED
    speed += settings.propulsion * rotate(orientation[slot], real3(1.0, 0.0, 0.0));
    turning = load.torque * select(real(0.0), settings.turn_diffusion / thermal, thermal > 0.0);
    turning += gaussians(FOR_TURN, tag) * sqrt(2.0 * shaken * settings.turn_diffusion / settings.dt);
    turning *= real3(settings.moving.zz, 1.0);
#end
    return Motion(Wide(speed * settings.moving, real3()), turning);
}

fn close_step(me: Particle, kind: Kind, load: Load) -> Motion {
#if MINIMIZES
    return downhill_push(me, kind, load);
#else
    return kick(load_motion(me.slot), kind, load, 0.5 * clock.pending_dt);
#end
}

fn open_step(slot: u32, kind: Kind, closed: Motion, load: Load) -> Motion {
    if is_frozen(kind) {
        return Motion();
    }
#if MINIMIZES
    return next_move(slot, closed);
#else
#if BROWNIAN
    return brownian(slot, kind, load);
#else
    var motion = closed;
#if GLOBAL
    motion = rescale(slot, kind, motion);
#end
#if LANGEVIN
    if is_bathed(kind) {
        motion = langevin(slot, kind, motion);
    }
    if REMOVES_DRIFT {
        motion = accelerate(motion, -coming().drift, real3());
    }
#end
    return kick(motion, kind, load, 0.5 * settings.dt);
#end
#end
}
