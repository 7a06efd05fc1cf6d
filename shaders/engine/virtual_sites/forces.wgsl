// Finds the force on each virtual site, with all the force code.

#import engine/partial_sums
#import engine/forces/gather
#import engine/store

@compute @workgroup_size(WORKGROUP)
fn gather_on_sites(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = first_thread(group, groups);
    if lanes_are_idle(local) {
        return;
    }
    if first >= segment.end {
        return;
    }
    let share = share_of(first + local);
    let me = load_particle(share.slot);
    if share.present && properties_of(me).inverse_mass == 0.0 {
        gather(me, first + local);
    }
    let force = lanes_sum3(sums.force + select(sums.drag, real3(), OBSERVES), local);
    if share.leads {
        partial_sums[FORCES_START + me.slot] = real4(force, 0.0);
    }
}
