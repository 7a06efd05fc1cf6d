// The force kernel of a step or an observation. It always closes the last step, and if `FUSED` it takes the next too.
//
// The host cannot tell at which of the turns that it records a coupling falls due, since steps are skipped while the
// lists are stale. So if `TAKES_TURNS`, this one kernel takes such a step in three turns: it finds the forces, decides,
// and integrates. The first and the last have the same parity, and the second touches no particle.

#import engine/forces/results
#import engine/dynamics/integrate
#import engine/dynamics/tally

// Takes the forces that a thread gathered down to those that may move its particle.
fn moving_forces(me: Particle, properties: Properties, force: real3, torque: real3) -> Forces {
    var forces = Forces(force, torque);
#each with_extra_force
    forces.force = with_extra_force(me, forces.force);
#if FLAT
    forces = Forces(real3(forces.force.xy, 0.0), real3(0.0, 0.0, forces.torque.z));
#end
    if is_frozen(properties) {
        return Forces();
    }
    return forces;
}

// What a thread has of its particle once the forces are found. Only the first of its lanes, which `leads`, has it all.
struct Closed {
    me: Particle,
    leads: bool,
    properties: Properties,
    forces: Forces,
    motion: Motion,
}

// Finds the forces and closes the last step. Every thread must call it.
fn close(thread: u32, local: u32) -> Closed {
    let share = share_of(thread);
    let me = load_particle(share.slot);
    var closed = Closed(me, share.leads, Properties(), Forces(), Motion());
    if share.present {
        gather(me, thread);
#each after_gather
        after_gather(me, share.lane);
    }
#if DIVIDED && WANTS_VIRIAL
    // All ranks know the virial that belongs to no particle, and only one may count it.
    if settings.rank == 0u {
#each on_first_rank
        on_first_rank(thread);
    }
#end
    var force = lanes_sum3(sums.force + sums.drag, local);
#if SHAPED
    sums.torque = lanes_sum3(sums.torque, local);
#end
    if closed.leads {
        if !is_finite(force + sums.torque) {
            fail(NOT_FINITE, tag_of(me.slot), NONE);
            force = real3();
            sums.torque = real3();
        }
        closed.properties = properties_of(me);
        closed.forces = moving_forces(me, closed.properties, force, sums.torque);
        closed.motion = close_step(me, closed.properties, closed.forces);
    }
    return closed;
}

#if !FUSED || TAKES_TURNS
// Leaves the motion, the forces and their sums for later dispatches. Every thread must call it.
fn hand_on(closed: Closed, thread: u32, local: u32) {
    let me = closed.me;
#if DRAGS
    let undragged = lanes_sum3(sums.force, local);
#end
    var tally = Tally();
    if closed.leads {
        write_motion(me.slot, closed.motion);
#if HOLDS_FORCES
        hold_forces(me.slot, closed.forces);
#end
#if DRAGS
        held_forces[UNDRAGGED_COLUMN * settings.count + me.slot] = real4(moving_forces(me, closed.properties, undragged, sums.torque).force, 0.0);
#end
        tally = tally_of(me.slot, closed.properties, closed.motion);
    }
#if !TALLIES_LATER
    store_tally(tally, thread / WORKGROUP, local);
#end
#if WANTS_VIRIAL
    store_force_sums(thread / WORKGROUP, local);
#end
}
#end

#if OBSERVES
// The clock at each observation, by its copy of `partial_sums`.
var<storage, read_write> observed_clocks: array<Clock>;

fn observe(first: u32, local: u32) {
    if workgroup_is_idle(local) {
        return;
    }
    let thread = first + local;
    let closed = close(thread, local);
    if !is_finite(real3(own_energy()) + sums.virial_normal) {
        fail(NOT_FINITE, tag_of(closed.me.slot), NONE);
    }
#if ATOM_RESULTS
    store_atom_results(closed.me.slot, closed.leads, lanes_sum3(sums.force, local), sums.torque, local);
#end
    hand_on(closed, thread, local);
    if thread == 0u {
        observed_clocks[clock.observations % settings.sums_copies] = clock;
        status.pause = clock.tick + status.observation_interval;
        status.observations = clock.observations + 1u;
    }
}
#else
// The other clock is the older one, so the turn that reads it must be skipped too.
fn skip_turn(thread: u32) {
    if thread == 0u && clock.turn != SKIPPED {
        next_clock.turn = SKIPPED;
    }
}
#end

#if FUSED
fn take_step(first: u32, local: u32) {
    let thread = first + local;
    if lanes_are_idle(local) {
        skip_turn(thread);
        return;
    }
    let closed = close(thread, local);
    if closed.leads {
        go_on(closed.me, closed.properties, closed.motion, closed.forces);
    }
    if thread == 0u {
        next_clock = ticked_clock();
    }
}
#end

#if !FUSED && !OBSERVES || TAKES_TURNS
fn begin_step(first: u32, local: u32) {
    let thread = first + local;
    if workgroup_is_idle(local) {
        skip_turn(thread);
        return;
    }
    hand_on(close(thread, local), thread, local);
#if TAKES_TURNS
    if thread == 0u {
        var waiting = clock;
        waiting.turn = DECIDE;
        next_clock = waiting;
    }
#end
}
#end

#if TAKES_TURNS
fn take_turn(first: u32, local: u32) {
    let thread = first + local;
    if clock.turn == DECIDE {
        if first == 0u {
            let decided = decided_clock(local);
            if local == 0u {
                status.decided = decided;
                next_clock.turn = INTEGRATE;
            }
        }
    } else if clock.turn == INTEGRATE {
        let share = share_of(thread);
        if share.leads {
            go_on_from_held(share.slot);
        }
        if thread == 0u {
            next_clock = status.decided;
        }
    } else if couples() {
        begin_step(first, local);
    } else {
        take_step(first, local);
    }
}
#end

@compute @workgroup_size(WORKGROUP)
fn find_forces(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
#if DIVIDED
    let first = first_thread(group, groups) + max(settings.threads.x, segment.first) - segment.first;
    let end = min(settings.threads.y, segment.end);
#else
    let first = first_thread(group, groups);
    let end = segment.end;
#end
    if first < end {
#if OBSERVES
        observe(first, local);
#end
#if TAKES_TURNS
        take_turn(first, local);
#end
#if FUSED && !TAKES_TURNS
        take_step(first, local);
#end
#if !FUSED && !OBSERVES
        begin_step(first, local);
#end
    }
}
