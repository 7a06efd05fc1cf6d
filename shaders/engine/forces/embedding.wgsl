// The first pass of the embedded-atom method. Here `pair` adds densities where it would add energies.
@compute @workgroup_size(WORKGROUP)
fn embed(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let thread = segment.first + flat_workgroup(group, groups) * WORKGROUP + local;
    if idle() || thread >= segment.end {
        return;
    }
    let me = load_particle(min(thread / LANES, settings.count - 1u));
    let present = thread / LANES < settings.count;
    if present {
        gather(me, thread);
    }
    for (var row = 0u; row < ENERGY_ROWS; row++) {
        sums.energies[row] = lanes_sum(sums.energies[row], local);
    }
    if present && thread % LANES == 0u {
        store_embeddings(me);
    }
}
