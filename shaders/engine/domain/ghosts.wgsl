// Chooses the ghosts, once the particles have migrated. Only their anchors go now, and their positions before each step.
//
// The order of a message varies from run to run, and the sort undoes that.

#import engine/domain/arrivals
#import engine/groups/common

fn is_everywhere(tag: u32) -> bool {
    return HAS_VARIABLES && member_word(LEADER, tag) >= EVERYWHERE;
}

fn is_wanted(peer: u32, place: vec3u, tag: u32) -> bool {
    return lies_in(place, peers[peer].halo_start, peers[peer].halo_last) || is_everywhere(tag);
}

fn count_centre(tag: u32) {
#if GROUPS
    if is_centre(tag) {
        atomicAdd(&traffic[CENTRE_COUNT], 1u);
    }
#end
}

@compute @workgroup_size(WORKGROUP)
fn find_boundary(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = thread_number(group, groups, local);
    if slot >= settings.unsorted || unsorted_anchor[slot].w == NONE {
        return;
    }
    let tag = unsorted_anchor[slot].w;
    let place = unsorted_anchor[leader_of(slot, tag)].xyz;
    count_centre(tag);
    if lies_in(place, domain.interior_start, domain.interior_last) && HAS_INTERIOR && !is_everywhere(tag) {
        return;
    }
    unsorted_anchor[slot].w = tag | BOUNDARY;
    atomicAdd(&traffic[BOUNDARY_COUNT], 1u);
    for (var peer = 0u; peer < domain.peers; peer++) {
        if is_wanted(peer, place, tag) {
            atomicAdd(&traffic[FIRST_PEER + peer], 1u);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn pack_ghosts(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = thread_number(group, groups, local);
    if slot >= settings.unsorted {
        return;
    }
    let start = unsorted_anchor[slot];
    if (start.w & (GHOST | BOUNDARY)) != BOUNDARY {
        return;
    }
    let place = unsorted_anchor[leader_of(slot, tag_in(start))].xyz;
    for (var peer = 0u; peer < domain.peers; peer++) {
        if is_wanted(peer, place, tag_in(start)) {
            let number = atomicAdd(&traffic[FIRST_PEER + peer], 1u);
            sent_slots[number] = slot;
            open_record(number);
            pack_identity(start);
        }
    }
}

@compute @workgroup_size(WORKGROUP)
fn unpack_ghosts(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, groups, local);
    if number >= domain.arriving {
        return;
    }
    open_record(number);
    let slot = arrival_slot(number);
    let start = unpack_identity();
    if start.w != NONE {
        let label = member_word(LABEL, start.w);
        unsorted_anchor[slot] = vec4u(start.xyz, start.w | GHOST);
        next_position[slot] = vec4u(start.xyz, label);
        received_slots[number] = vec2u(slot, label);
        count_centre(start.w);
    }
}

// After the sort.
@compute @workgroup_size(WORKGROUP)
fn follow_sort(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, groups, local);
    if number < domain.sent {
        sent_slots[number] = cell_value[sent_slots[number]];
    }
    if number < domain.received {
        received_slots[number].x = cell_value[received_slots[number].x];
    }
}

// A bonded term may have stretched past the halo.
@compute @workgroup_size(WORKGROUP)
fn check_partners(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let slot = thread_number(group, groups, local);
    if slot >= settings.count || !is_owned(slot) {
        return;
    }
    let tag = tag_of(slot);
    for (var place = member_word(PARTNERS_START, tag); place < member_word(PARTNERS_START, tag + 1u); place++) {
        let partner = member_word(PARTNERS_START, settings.tags + 1u + place);
        if !select(owns_tag(partner), is_present(partner), anchor[slot].w >= BOUNDARY) {
            status.outgrown = 1u;
        }
    }
}
