// The rest of a step, once the last one is closed.

#import engine/dynamics/drift
#import engine/dynamics/held

// Opens the next step, and drifts unless a later pass is to do that.
fn go_on(me: Particle, properties: Properties, closed: Motion, forces: Forces) {
    var opened = Motion();
    if !is_frozen(properties) {
        opened = open_step(me.slot, properties, closed, forces);
    }
#if DRIFTS_LATER
    write_motion(me.slot, opened);
#else
    drift(me, properties, opened);
#end
}

// The same from what an earlier dispatch has left.
fn go_on_from_held(slot: u32) {
    let me = load_particle(slot);
    go_on(me, properties_of(me), read_next_motion(slot), recall_forces(slot));
}

// Only for a stage in which a pass always lies between the forces and the integration.
@compute @workgroup_size(WORKGROUP)
fn integrate(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + local;
    if !idle() && slot < settings.count && is_owned(slot) {
        go_on_from_held(slot);
    }
}
