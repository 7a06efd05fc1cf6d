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
    // Whether a step wrote this clock, rather than being skipped.
    live: u32,
    // Steps since the last rebuild.
    age: u32,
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
}
var<storage, read_write> status: Status;

// Whether this step is to be skipped, because an earlier one called for a rebuild or a stop.
fn idle() -> bool {
    return clock.live == 0u || clock.tick >= min(status.stale, status.stop);
}

// The same, for a kernel that has barriers.
fn workgroup_is_idle(local: u32) -> bool {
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
