// What all integrators, thermostats and constraints share.
//
// Between steps a velocity lacks the half kick that ends velocity Verlet, since that needs the forces at the new
// positions. So a step finds the forces, *closes* the last step, lets the thermostat act, *opens* the next, and drifts.
//
// A module has the file of exactly one integrator, which defines `close_step`, `open_step`, `orientation_after`,
// `motion_after`, `tally_of`, `constrained_rate` and `correct_rate`. `verlet.wgsl` describes them.

#import engine/positions
#import engine/rotation
#import engine/dynamics/velocity
#define INTEGRATES

#shared
struct Stepping {
    // 1 along each axis on which particles move.
    moving: real3,
    dt: real,
    // What a step leaves in `clock.pending_dt`.
    pending_dt: real,
    // A longer move is a blow-up.
    squared_farthest: real,
    // kT at the start of the stage, and its rise over the stage.
    thermal: real,
    thermal_rise: real,
    // The bit of a selection, or none.
    frozen: u32,
    thermostatted: u32,
    // Where the tallies start in `partial_sums`, and their number.
    tallies_start: u32,
    tally_rows: u32,
}

// What the thermostat and the barostat have decided for this step. Factors near 1 are kept less that 1, since f32 would
// round most of them away.
#shared
struct Rescaling {
    // The velocity of the centre of mass.
    drift: real3,
    // The barostat's factor on velocities, and the thermostat's.
    squeeze: real3,
    growth: real,
}

struct Motion {
    velocity: Wide,
    // Angular momentum in the lab, in energy × time.
    spin: real3,
}

// What moves a particle.
struct Forces {
    force: real3,
    torque: real3,
}

fn is_frozen(properties: Properties) -> bool {
    return FREEZES && ((properties.selections & settings.stepping.frozen) != 0u || properties.inverse_mass == 0.0);
}

fn is_thermostatted(properties: Properties) -> bool {
    return !is_frozen(properties) && (properties.selections & settings.stepping.thermostatted) == settings.stepping.thermostatted;
}

// 1 for each component of a velocity that the thermostat acts on.
fn heated_axes() -> real3 {
#if HEATS_SOME_AXES
    return settings.methods.heated_axes;
#else
    return real3(1.0);
#end
}

// The time for which the methods that act on all particles at once do so.
fn coupling_dt() -> real {
    return settings.stepping.dt * real(settings.coupling_interval);
}

// Whether they have come to their decisions for this step.
fn has_decided() -> bool {
#if TAKES_TURNS
    return clock.turn == INTEGRATE;
#else
    return REDUCES;
#end
}

// The clock at the end of this step, as far as the box and the methods' states go.
fn clock_after() -> Clock {
#if TAKES_TURNS
    if has_decided() {
        return status.decided;
    }
#end
#if REDUCES && !TAKES_TURNS
    return next_clock;
#else
    return clock;
#end
}

// The clock after this step, before a thermostat or a barostat has changed it.
fn ticked_clock() -> Clock {
    var next = clock;
    next.tick += 1u;
    next.age += 1u;
    next.turn = FIND_FORCES;
    if clock.tick == clock.observation_tick {
        next.observation_tick += status.observation_interval;
        next.observations += 1u;
    }
    next.step += vec2u(1u, u32(clock.step.x == 0xffffffffu));
    next.pending_dt = settings.stepping.pending_dt;
    return next;
}

fn thermal_energy() -> real {
    return settings.stepping.thermal + settings.stepping.thermal_rise * progress();
}

fn read_motion(slot: u32) -> Motion {
    var motion = Motion(unpack_velocity(read_attribute(VELOCITY, slot)), real3());
#if ORIENTED
    motion.spin = read_attribute(SPIN, slot).xyz;
#end
    return motion;
}

// The motion as an earlier kernel of this step left it.
fn read_next_motion(slot: u32) -> Motion {
    var motion = Motion(unpack_velocity(read_next_attribute(VELOCITY, slot)), real3());
#if ORIENTED
    motion.spin = read_next_attribute(SPIN, slot).xyz;
#end
    return motion;
}

fn write_motion(slot: u32, motion: Motion) {
    write_next_attribute(VELOCITY, slot, pack_velocity(motion.velocity));
#if ORIENTED
    write_next_attribute(SPIN, slot, real4(motion.spin, 0.0));
#end
}

fn accelerate(motion: Motion, change: real3, spin_change: real3) -> Motion {
#if MIXED
    return Motion(wide_add(motion.velocity, change), motion.spin + spin_change);
#else
    return Motion(Wide(motion.velocity.high + change, real3()), motion.spin + spin_change);
#end
}

fn kick(motion: Motion, properties: Properties, forces: Forces, dt: real) -> Motion {
    return accelerate(motion, forces.force * (dt * properties.inverse_mass), forces.torque * select(real(0.0), dt, properties.inverse_moments.x > 0.0));
}

fn correct_velocity(slot: u32, change: real3) {
    write_next_attribute(VELOCITY, slot, pack_velocity(accelerate(read_next_motion(slot), change, real3()).velocity));
}

#if SHAPED
// Angular momentum about those of the body's axes that a thermostat acts on.
fn turning_spin(slot: u32, properties: Properties, spin: real3) -> real3 {
    return rotate_back(read_attribute(ORIENTATION, slot), spin) * real3(properties.turning_axes);
}
#end
