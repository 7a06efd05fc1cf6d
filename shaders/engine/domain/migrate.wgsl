// The start of a rebuild on a rank: the ghosts go, and units whose leaders have left the brick go to their new owners.

#import engine/domain/arrivals
#import engine/neighbors/stash

fn anchor_to_come(slot: u32) -> vec3u {
    // Lists that are built again with no step between, because they were full or a run is resumed, must be the same.
    if clock_at_rebuild().age == 0u {
        return anchor[slot].xyz;
    }
    var high: vec3u;
    if clock.tick >= next_clock.tick {
        high = position[slot].xyz;
    } else {
        high = next_position[slot].xyz;
    }
#if LEADS
    return own_anchor(slot, high, anchor[slot]);
#else
    return high;
#end
}

fn vacate(slot: u32, tag: u32) {
    unsorted_anchor[slot] = vec4u(NONE);
    if TRACKS_SLOTS && !OWN_HALOS {
        indices[settings.slots_start + tag] = NONE;
    }
}

// Finds the new anchors, and leaves in `cell_key` the peer that each particle goes to.
@compute @workgroup_size(WORKGROUP)
fn find_emigrants(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = thread_number(group, groups, local);
    if slot == 0u {
        status.rebuilding = 1u;
    }
    if slot >= settings.count {
        return;
    }
    let old = anchor[slot];
    let tag = tag_in(old);
    cell_key[slot] = NONE;
    if old.w >= GHOST {
        vacate(slot, tag);
        return;
    }
    let high = anchor_to_come(slot);
    var place = high;
#if HAS_UNITS
    place = anchor_to_come(leader_of(slot, tag));
    if !lies_in(high, place - domain.spread, 2u * domain.spread) {
        atomicStore(&traffic[OUTGROWN], 1u);
    }
#end
    if clock.tick >= next_clock.tick {
        stash_particle(slot);
    }
    let crossed = crossings(old.xyz, high);
    if any(crossed != vec3i()) {
        set_anchor_image(tag, anchor_image(tag) + crossed);
    }
    anchor[slot] = vec4u(high, tag);
    unsorted_anchor[slot] = vec4u(high, tag);
    if lies_in(place, domain.brick_start, domain.brick_last) {
        return;
    }
    for (var peer = 0u; peer < domain.peers; peer++) {
        if lies_in(place, peers[peer].brick_start, peers[peer].brick_last) {
            cell_key[slot] = peer;
            atomicAdd(&traffic[FIRST_PEER + peer], 1u);
            return;
        }
    }
    atomicStore(&traffic[OUTGROWN], 1u);
}

@compute @workgroup_size(WORKGROUP)
fn pack_emigrants(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = thread_number(group, groups, local);
    if slot >= settings.count || cell_key[slot] == NONE {
        return;
    }
    let start = unsorted_anchor[slot];
    open_record(atomicAdd(&traffic[FIRST_PEER + cell_key[slot]], 1u));
    pack_identity(start);
    put_words(next_position[slot].xyz);
#if LOW_BITS
    put_pair(next_position_low[slot]);
#end
    for (var column = 0u; column != ATTRIBUTES; column++) {
        put_row(read_next_attribute(column, slot));
    }
    vacate(slot, start.w);
}

@compute @workgroup_size(WORKGROUP)
fn unpack_immigrants(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, groups, local);
    if number >= domain.arriving {
        return;
    }
    open_record(number);
    let slot = arrival_slot(number);
    let start = unpack_identity();
    unsorted_anchor[slot] = start;
    if start.w == NONE {
        return;
    }
#if TRACKS_SLOTS
    indices[settings.slots_start + start.w] = slot;
#end
    next_position[slot] = vec4u(take_words(), member_word(LABEL, start.w));
#if LOW_BITS
    next_position_low[slot] = take_pair();
#end
    for (var column = 0u; column != ATTRIBUTES; column++) {
        write_next_attribute(column, slot, take_row());
    }
}
