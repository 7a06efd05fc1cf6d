// Runs whichever generated `pass_columns` this module has.

#import engine/pme/columns

@compute @workgroup_size(WORKGROUP)
fn columns(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    batch = flat_workgroup(group, groups);
    if !workgroup_is_idle(thread) {
        pass_columns(thread);
    }
}
