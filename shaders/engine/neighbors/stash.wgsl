// The first things that a rebuild does to a particle.

#import engine/groups/common
#import engine/neighbors/anchors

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
    let group = group_table[group_of[tag_in(old)] / 4u];
    leader = slot_of(group.members.x);
    // One that is bonded to others vibrates.
    share = select(real(0.4), share, group.bonded.x == group.bonded.y);
#end
    let both = array(read_attribute(VELOCITY, leader).xyz, read_next_attribute(VELOCITY, leader).xyz);
    let is_first = clock.tick >= next_clock.tick;
    // On a rank, a step that was begun in vain may have overwritten the older one.
    let change = select(select(both[1] - both[0], both[0] - both[1], is_first), real3(), GROUPS || DIVIDED);
    return new_anchor(high, old.xyz, select(both[1], both[0], is_first), change, share);
}
#end
