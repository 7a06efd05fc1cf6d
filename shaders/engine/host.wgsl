// Finds the forces for a host, and moves nothing. Each particle gathers its own share of a pair or a term, and a ghost
// gathers nothing, so a pair with a ghost counts half.

#import engine/forces/results

@compute @workgroup_size(WORKGROUP)
fn serve(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = first_thread(group, groups);
    if first >= segment.end {
        return;
    }
    let thread = first + local;
    let share = share_of(thread);
    let me = load_particle(share.slot);
    if share.present && gathers(me.slot) {
        gather(me, thread);
    }
    let force = lanes_sum3(sums.force, local);
    var torque = real3();
#if SHAPED
    torque = lanes_sum3(sums.torque, local);
#end
    var finite = !share.leads || is_finite(force + torque);
#if OBSERVES
    finite &= is_finite(real3(own_energy()) + sums.virial_normal);
    store_force_sums(thread / WORKGROUP, local);
#end
    store_atom_results(me.slot, share.leads, force, torque, local);
    if !finite {
        fail(NOT_FINITE, tag_of(me.slot), NONE);
    }
}
