// One rank's part of a system that is divided in space.
//
// Tags count the rank's *members*: the particles that may come near its brick before space is next divided. Only those that
// it owns and its ghosts are *present*, with a slot. Particles that must stay on one rank form a *unit*, and go by the anchor
// of one of them, its *leader*.

#import engine/store

// A block of space reaches from its `_start` to `_last` units further along each edge, and may wrap.
#shared
struct Domain {
    brick_start: vec3u,
    brick_last: vec3u,
    // No particle whose leader is in here has a ghost in reach.
    interior_start: vec3u,
    interior_last: vec3u,
    // How far a particle may be from its leader.
    spread: vec3u,
    peers: u32,
    // The particles that have come so far in this rebuild, and those in the present message.
    arrived: u32,
    arriving: u32,
    // The length of `sent_slots`, and of `received_slots`.
    sent: u32,
    received: u32,
}
var<uniform> domain: Domain;

// A rank that this one exchanges with: its brick, and that with its halo.
#shared
struct Peer {
    brick_start: vec3u,
    brick_last: vec3u,
    halo_start: vec3u,
    halo_last: vec3u,
}
var<storage> peers: array<Peer>;

// What a rebuild tells the host. From `FIRST_PEER` on, each word counts the particles for a peer, or is where the next goes.
var<storage, read_write> traffic: array<atomic<u32>>;
// Whether space has to be divided anew.
const OUTGROWN = 0u;
const BOUNDARY_COUNT = 1u;
const CENTRE_COUNT = 2u;
const FIRST_PEER = 3u;

// Three columns by tag. The last has one more entry, and says where in the rest each member's bonded partners are.
var<storage> members: array<u32>;
const LABEL = 0u;
const LEADER = 1u;
const PARTNERS_START = 2u;
// Beside the leader: whether all ranks have the particle, and whether some of its bonded partners are no members.
const EVERYWHERE = 0x80000000u;
const INCOMPLETE = 0x40000000u;

fn member_word(column: u32, tag: u32) -> u32 {
    return members[column * settings.tags + tag];
}

// They ascend with the tags.
fn global_tag(tag: u32) -> u32 {
    return indices[settings.global_tags_start + tag];
}

// The member with this global tag, or NONE.
fn member_tag(global: u32) -> u32 {
    var low = 0u;
    for (var left = settings.tags; left > 1u; left -= left / 2u) {
        low += select(0u, left / 2u, global_tag(low + left / 2u) <= global);
    }
    return select(NONE, low, global_tag(low) == global);
}

// The slot of the leader of the particle with this slot and tag.
fn leader_of(slot: u32, tag: u32) -> u32 {
#if HAS_UNITS
    return slot_of(member_word(LEADER, tag) & ~(EVERYWHERE | INCOMPLETE));
#else
    return slot;
#end
}

fn lies_in(place: vec3u, start: vec3u, last: vec3u) -> bool {
    return all(place - start <= last);
}

fn thread_number(group: vec3u, groups: vec3u, local: u32) -> u32 {
    return flat_workgroup(group, groups) * WORKGROUP + local;
}
