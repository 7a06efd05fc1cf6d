// Runs whichever generated `pass_columns` this module has.

@compute @workgroup_size(WORKGROUP)
fn columns(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    batch = flat_workgroup(group, groups);
    if !idle() {
        pass_columns(thread);
    }
}
