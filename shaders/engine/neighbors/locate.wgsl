// Finds each particle's cell and counts the cells, and then lists the members of each.

#import engine/groups/common
#import engine/neighbors/keys
#define WRITES_INDICES

// The sort reads the state from the `next_` buffers.
fn stash_particle(slot: u32) {
    next_position[slot] = position[slot];
#if LOW_BITS
    next_position_low[slot] = position_low[slot];
#end
    for (var column = 0u; column != ATTRIBUTES; column++) {
        write_next_attribute(column, slot, read_attribute(column, slot));
    }
}

@compute @workgroup_size(WORKGROUP)
fn locate(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    let due = max(clock.tick, next_clock.tick) >= status.stale && status.failed == 0u;
    if slot == 0u {
        status.rebuilding = u32(due);
    }
    if !due || slot >= settings.count {
        return;
    }
    if clock.tick >= next_clock.tick {
        stash_particle(slot);
    }
    let high = next_position[slot].xyz;
    let start = anchor[slot];
    let crossed = crossings(start.xyz, high);
    if any(crossed != vec3i()) {
        set_anchor_image(start.w, anchor_image(start.w) + crossed);
    }
    old_tag[slot] = start.w;
    let key = cell_id(high);
    cell_key[slot] = key;
#if GROUPS
    if is_centre(start.w) {
        atomicAdd(&cell_count[cell_total() + key], 1u);
    }
#end
    cell_value[slot] = select(atomicAdd(&cell_count[key], 1u), slot, LIBRARY_SORT);
}

@compute @workgroup_size(WORKGROUP)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if status.rebuilding != 0u && slot < settings.count {
        cell_member[cell_start[cell_key[slot]] + cell_value[slot]] = slot;
    }
}
