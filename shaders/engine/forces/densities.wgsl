// The first pass of the embedded-atom method. Here `pair` adds densities where it would add energies.

#import engine/forces/eam
#import engine/forces/gather
#define WALKS_GHOSTS

@compute @workgroup_size(WORKGROUP)
fn embed(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = first_thread(group, groups);
    if lanes_are_idle(local) {
        return;
    }
    if first >= segment.end {
        return;
    }
    let thread = first + local;
    let share = share_of(thread);
    let me = load_particle(share.slot);
    if share.present {
        gather(me, thread);
    }
    var densities = sums.energies;
    for (var row = 0u; row < ENERGY_ROWS; row++) {
        densities[row] = lanes_sum(densities[row], local);
    }
    sums.energies = densities;
    if share.leads {
        store_embeddings(me);
    }
}
