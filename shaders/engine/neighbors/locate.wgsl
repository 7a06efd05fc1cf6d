// Finds each particle's cell and counts the cells, and then lists the members of each.

#import engine/groups/common
#import engine/neighbors/anchors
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

#if LEADS
fn own_anchor(slot: u32, high: vec3u, old: vec4u) -> vec3u {
    var leader = slot;
    var share = real(1.0);
#if GROUPS
    // A group's members all go by their centre's velocity, which keeps their distances.
    let group = group_table[group_of[old.w] / 4u];
    leader = slot_of(group.members.x);
    // One that is bonded to others vibrates.
    share = select(real(0.4), share, group.bonded.x == group.bonded.y);
#end
    let both = array(read_attribute(VELOCITY, leader).xyz, read_next_attribute(VELOCITY, leader).xyz);
    let is_first = clock.tick >= next_clock.tick;
    let change = select(select(both[1] - both[0], both[0] - both[1], is_first), real3(), GROUPS);
    return new_anchor(high, old.xyz, select(both[1], both[0], is_first), change, share);
}
#end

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
    let start = anchor[slot];
    let is_first = clock.tick >= next_clock.tick;
    var words: vec4u;
    if is_first {
        words = position[slot];
    } else {
        words = next_position[slot];
    }
#if LEADS
    let high = own_anchor(slot, words.xyz, start);
#else
    let high = words.xyz;
#end
    if is_first {
        stash_particle(slot);
    }
    let crossed = crossings(start.xyz, high);
    if any(crossed != vec3i()) {
        set_anchor_image(start.w, anchor_image(start.w) + crossed);
    }
    unsorted_anchor[slot] = vec4u(high, start.w);
    let key = own_cell(high, words.w);
    cell_key[slot] = key;
#if GROUPS
    if is_centre(start.w) {
        atomicAdd(&cell_count[centre_table().start + key], 1u);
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
