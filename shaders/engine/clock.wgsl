// The scalars that evolve on the device, and the words through which it reports to the host.

#import engine/common

// Everything but the particles that a step reads and hands on to the next.
#shared
struct Clock {
    // The reduced box. Each `_low` holds what f32 rounds off.
    lengths: real3,
    tilt: real3,
    lengths_low: real3,
    tilt_low: real3,
    // The same at the last rebuild.
    anchor_lengths: real3,
    anchor_tilt: real3,
    // The time step whose closing half kick the velocities still lack.
    pending_dt: real,
    // How far a particle may be from its anchor before the lists are stale.
    squared_leeway: real,
    step: vec2u,
    // Steps since the host last looked, from 1.
    tick: u32,
    // What the next turn is to do: one of the constants below.
    turn: u32,
    // The tick of the next observation, and the observations before it since the host last looked.
    observation_tick: u32,
    observations: u32,
    // Steps since the last rebuild.
    age: u32,
    // How long the latest lists lasted with anchors at the particles, and with anchors ahead of them.
    lifetimes: vec2u,
    // Which of the two the present lists have, and the rebuilds so far: see `neighbors/anchors.wgsl`.
    leads: u32,
    rebuilds: u32,
    // While this is not zero, a fault only asks the integrator to try a shorter move.
    retries_left: u32,
#if HAS_STATES
    // What the integrator and the thermostats remember. Other kernels only copy it.
    @align(32) states: States,
#end
}
#if WRITES_CLOCK
var<storage, read_write> clock: Clock;
#else
var<uniform> clock: Clock;
#end
var<storage, read_write> next_clock: Clock;

// The host records the same dispatches, a *turn*, over and over, and the clock says what they do. Most steps take one
// turn. One in which a thermostat or a barostat acts on all particles may take three: see `dynamics/step.wgsl`.
const SKIPPED = 0u;
const FIND_FORCES = 1u;
const DECIDE = 2u;
const INTEGRATE = 3u;

#if HAS_STATES && !INTEGRATES
alias States = array<vec4u, STATE_ROWS>;
#end

// Whoever writes one of the plain words in a step writes the same value, and one that does not affect that step, so
// they need no atomics.
#shared
struct Status {
    // The tick from which the neighbor lists may miss a pair.
    stale: u32,
    // The tick at which to stop.
    stop: u32,
    // The tick at which steps wait for an observation, and the ticks from one to the next.
    pause: u32,
    observation_interval: u32,
    // The observations that have begun, and whether the last of them has failed.
    observations: u32,
    observation_failed: u32,
    rebuilding: u32,
    rebuilds: u32,
    // Whether the layout no longer suits the box or the particles.
    outgrown: u32,
    // Whether a neighbor was too far away in the order for a short list entry.
    entry_overflow: u32,
    converged: u32,
    failed: u32,
    // Whether the last move caused a fault, and a shorter one is to be tried.
    retry: u32,
    // Whether the present state has been tried and causes none.
    accepted: u32,
    // Whether a rank has packed a move that its bits cannot hold: see `domain/pack.wgsl`.
    long_move: u32,
    // Sums over the lists' lifetimes in steps, from which the host judges how often to check for a rebuild.
    ages: u32,
    squared_ages: u32,
    // The most chunks that a full list wanted.
    wanted_chunks: atomic<u32>,
    // The largest radius of a group at this rebuild, in its units.
    widest_group: atomic<u32>,
    fault_count: atomic<u32>,
    // The first few, each as tick, cause and two tags.
    faults: array<vec4u, 8>,
#if TAKES_TURNS
    // The next clock, from the turn that decides until the one that integrates.
    @align(32) decided: Clock,
#end
}
var<storage, read_write> status: Status;

// Whether global thermostats and the barostat act in this step, if there are any.
fn couples() -> bool {
    return ((clock.step.x - settings.stage_start.x) & (settings.coupling_interval - 1u)) == 0u;
}

// Whether the forces are not to be found in this turn. A step waits for an observation that is due, and both wait for a
// rebuild.
fn idle() -> bool {
    if clock_says_idle() {
        return true;
    }
    return clock.tick >= min(min(status.stale, status.stop), select(status.pause, NONE, is_observation()));
}

// What can be told with no load from memory.
//
// The first test never holds. Lavapipe 22 can compile a kernel anew for each value of the first uniform buffer that
// decides a branch, so that must be the settings and not the clock.
fn clock_says_idle() -> bool {
    return settings.capacity == NONE || clock.turn != FIND_FORCES || (is_observation() && clock.tick != clock.observation_tick);
}

fn is_observation() -> bool {
#if SERVES_BOTH
    return settings.observes != 0u;
#else
    return OBSERVES;
#end
}

// The same, for a kernel that has barriers.
fn workgroup_is_idle(local: u32) -> bool {
    if clock_says_idle() {
        return true;
    }
    return workgroup_flag(idle(), local);
}

// Voids this step. It has written only `next_` buffers, so the state before it still stands.
// The causes are listed in `faults.rs`.
fn fail(cause: u32, first_tag: u32, second_tag: u32) {
    if clock.retries_left != 0u {
        status.retry = 1u;
        return;
    }
    status.failed = 1u;
    if is_observation() {
        status.observation_failed = 1u;
    }
    status.stop = min(status.stop, clock.tick + 1u);
    let place = atomicAdd(&status.fault_count, 1u);
    if place < 8u {
        status.faults[place] = vec4u(clock.tick, cause, first_tag, second_tag);
    }
}

// How far the stage's ramps have come, from 0 to 1.
fn progress() -> real {
    let borrow = u32(clock.step.x < settings.stage_start.x);
    let done = clock.step - settings.stage_start - vec2u(0u, borrow);
    return min((real(done.y) * 4294967296.0 + real(done.x)) / settings.stage_steps, real(1.0));
}
