// The force kernel of a step or an observation. It always closes the last step, and if `FUSED` it takes the next too.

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

@compute @workgroup_size(WORKGROUP)
fn find_forces(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = first_thread(group, groups);
    let thread = first + local;
#if !OBSERVES
#if FUSED
    let is_idle = lanes_are_idle(local);
#else
    let is_idle = workgroup_is_idle(local);
#end
    if is_idle {
        if thread == 0u {
            next_clock.live = 0u;
        }
        return;
    }
#end
    if first >= segment.end {
        return;
    }
    let me = load_particle(min(thread / LANES, settings.count - 1u));
    let present = thread / LANES < settings.count;
    let leads = present && thread % LANES == 0u;
    if present {
        gather(me, thread);
#each after_gather
        after_gather(me);
    }
    var force = lanes_sum3(sums.force + sums.drag, local);
#if DRAGS
    let undragged = lanes_sum3(sums.force, local);
#end
    var torque = real3();
#if SHAPED
    torque = lanes_sum3(sums.torque, local);
#end
#if OBSERVES
    if !is_finite(real3(own_energy()) + sums.virial_normal) {
        fail(NOT_FINITE, tag_of(me.slot), NONE);
    }
#if ATOM_RESULTS
    store_atom_results(me.slot, leads, lanes_sum3(sums.force, local), torque, local);
#end
#end
    var tally = Tally();
    if leads {
        if !is_finite(force + torque) {
            fail(NOT_FINITE, tag_of(me.slot), NONE);
            force = real3();
            torque = real3();
        }
        let properties = properties_of(me);
        let forces = moving_forces(me, properties, force, torque);
        let closed = close_step(me, properties, forces);
#if FUSED
        go_on(me, properties, closed, forces);
#else
        write_motion(me.slot, closed);
#if HOLDS_FORCES
        hold_forces(me.slot, forces);
#end
#if DRAGS
        held_forces[UNDRAGGED_COLUMN * settings.count + me.slot] = real4(moving_forces(me, properties, undragged, torque).force, 0.0);
#end
        tally = tally_of(me.slot, properties, closed);
#end
    }
#if FUSED
    if thread == 0u {
        next_clock = ticked_clock();
    }
#end
#if !FUSED && !TALLIES_LATER
    store_tally(tally, thread / WORKGROUP, local);
#end
#if WANTS_VIRIAL
    store_force_sums(thread / WORKGROUP, local);
#end
}
