// FIRE (Bitzek, Koskinen, Gähler, Moseler and Gumbsch, 2006), with equal masses and a cap on each particle's move.
// The velocities hold the last moves, and the spins the last turns as moves of a particle's tip.

#import engine/dynamics/held
#import engine/dynamics/reduce
#define EQUAL_WEIGHTS
#define STOPS_AT_WALLS
#define TALLIES_NORMAL
#define TALLIES_LARGEST

#shared
struct Fire {
    // Move per force, at a pace of 1.
    mobility: real,
    longest_move: real,
    tolerance: real,
}

#shared
struct FireState {
    // The weights of the last move and of the push in the next move.
    blend: real3,
    // The time step, relative to the first.
    pace: real,
    mixing: real,
    // Steps since the last one that went uphill.
    downhill: u32,
    // Whether this step takes half of the last move back, since that caused a fault.
    backtracking: u32,
}

// By tag, the velocities that the minimisation has set aside. Molecules that turn still pull on their constraints.
var<storage> resting_velocities: array<real4>;

const FIRST_MIXING = 0.25;

fn capped(vector: real3, cap: real) -> real3 {
    // An overlap's force can be too large to square.
    let largest = max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
    if largest < 0.5 * cap {
        return vector;
    }
    let direction = vector / largest;
    return direction * min(largest, cap * inverseSqrt(dot(direction, direction)));
}

fn turn_per_move(properties: Properties) -> real {
    let radius = max(properties.semi_axes.x, max(properties.semi_axes.y, properties.semi_axes.z));
    return select(real(0.0), 1.0 / radius, radius > 0.0);
}

fn move_per_force() -> real {
    return settings.methods.fire.mobility * clock.states.fire.pace * clock.states.fire.pace;
}

// The push downhill, as a move.
fn close_step(me: Particle, properties: Properties, forces: Forces) -> Motion {
    // A capped push must never pass for a force that is under the tolerance.
    let cap = max(settings.methods.fire.longest_move, 2.0 * settings.methods.fire.tolerance * move_per_force());
    var push = capped(forces.force * move_per_force(), cap);
#if HAS_WALLS
    // A wall bears the force on a particle that rests against it.
    let probe = sign(push) * (1e-3 * settings.methods.fire.longest_move);
    push = select(push, real3(), overshoot(me, probe) * probe > real3());
#end
    return Motion(Wide(push, real3()), capped(forces.torque * turn_per_move(properties) * move_per_force(), cap));
}

fn open_step(slot: u32, properties: Properties, push: Motion, forces: Forces) -> Motion {
    let last = read_motion(slot);
    let blend = next_clock.states.fire.blend;
    if next_clock.states.fire.backtracking != 0u {
        return Motion(Wide(-0.5 * last.velocity.high, real3()), -0.5 * last.spin);
    }
    let shift = capped(blend.x * last.velocity.high + blend.y * push.velocity.high, settings.methods.fire.longest_move);
    return Motion(Wide(shift, real3()), capped(blend.x * last.spin + blend.y * push.spin, settings.methods.fire.longest_move));
}

fn orientation_after(start: real4, properties: Properties, spin: real3) -> real4 {
    return turn_by(start, spin * turn_per_move(properties));
}

// After going half back, the move that stands is the half that is left.
fn motion_after(slot: u32, properties: Properties, motion: Motion) -> Motion {
    if next_clock.states.fire.backtracking != 0u {
        return Motion(Wide(-motion.velocity.high, real3()), -motion.spin);
    }
    return motion;
}

// push·move, move² and push², and the largest push².
fn tally_of(slot: u32, properties: Properties, motion: Motion) -> Tally {
    let speed = motion.velocity.high;
    let last = read_motion(slot);
    let before = last.velocity.high;
    let squares = real2(dot(speed, speed), dot(motion.spin, motion.spin));
    let power = dot(speed, before) + dot(motion.spin, last.spin);
    let normal = real4(power, dot(before, before) + dot(last.spin, last.spin), squares.x + squares.y, 0.0);
    return Tally(normal, real4(max(squares.x, squares.y)), real4());
}

// In a step it is the force that constraints bear. An observation is of the velocities that were set aside.
fn constrained_rate(slot: u32) -> real3 {
#if OBSERVES
    return resting_velocities[tag_of(slot)].xyz;
#else
    return held_forces[slot].xyz;
#end
}

fn correct_rate(slot: u32, change: real3) {
    var forces = recall_forces(slot);
    forces.force += change;
    let me = load_particle(slot);
    write_motion(slot, close_step(me, properties_of(me), forces));
}

#provides decide
fn steer() {
    var sums = totals.tally.normal.xyz;
    let largest_squared_push = totals.tally.shear.x;
    next.states.fire.backtracking = status.retry;
    status.retry = 0u;
    if next.states.fire.backtracking != 0u {
        next.step = clock.step;
        next.retries_left = max(clock.retries_left, 1u) - 1u;
        next.states.fire.downhill = 0u;
#if RELAXES_BOX
        take_half_back();
#end
        return;
    }
    // The last tick only tries the state, so that the host never sees one that is about to be taken back.
    var converged = sqrt(largest_squared_push) < settings.methods.fire.tolerance * move_per_force();
#if RELAXES_BOX
    converged = converged && box_has_converged();
    sums += box_sums();
#end
    if (converged || clock.tick + 1u == status.stop) && status.failed == 0u {
        status.converged = u32(converged);
        status.accepted = 1u;
        status.stop = clock.tick;
        next = Clock();
        return;
    }
    next.retries_left = 24u;
    next.states.fire.downhill += 1u;
    var kept = real(1.0);
    if sums.x < 0.0 {
        next.states.fire.pace = max(0.5 * clock.states.fire.pace, real(1e-4));
        next.states.fire.mixing = FIRST_MIXING;
        next.states.fire.downhill = 0u;
        kept = 0.0;
    } else if next.states.fire.downhill > 5u {
        next.states.fire.pace = min(1.1 * clock.states.fire.pace, real(100.0));
        next.states.fire.mixing *= 0.99;
        kept = next.states.fire.pace / clock.states.fire.pace;
    }
    let quickening = next.states.fire.pace / clock.states.fire.pace;
    let steering = select(real(0.0), sqrt(sums.y / sums.z), sums.z > 0.0);
    next.states.fire.blend = real3(kept * (1.0 - next.states.fire.mixing), kept * next.states.fire.mixing * steering + quickening * quickening, 0.0);
#if RELAXES_BOX
    move_box(next.states.fire.blend);
#end
}
