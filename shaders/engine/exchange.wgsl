// Takes in what the host has written by tag, and finds whether the neighbor lists still hold.

#import engine/positions
#import engine/neighbors/links
#define WRITES_STORE

// Three words for each tag, and likewise for the image.
var<storage> inbox_position: array<u32>;
var<storage> inbox_low: array<vec2u>;
var<storage> inbox_image: array<i32>;
var<storage> inbox_orientation: array<real4>;
var<storage> inbox_label: array<u32>;

// One of a few particles that are sent in ascending tag.
#shared
struct Moved {
    high: vec3u,
    tag: u32,
    image: vec3i,
    // How many are sent.
    count: u32,
    low: vec2u,
    velocity: real4,
    orientation: real4,
}
var<storage> inbox_moved: array<Moved>;

// Gives each of a new set of particles the slot of its tag. Under the host's own list it stays there.
@compute @workgroup_size(WORKGROUP)
fn assign_slots(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if slot >= settings.count {
        return;
    }
    position[slot] = vec4u(vec3u(), inbox_label[slot]);
    anchor[slot] = vec4u(vec3u(), slot);
#if GIVEN_LIST && LINKED
    let range = vec2u(partners[slot].links, partners[slot + 1u].links);
    indices[settings.slots_start + slot] = slot;
    set_link_range(slot, range.x, range.y);
    for (var link = range.x; link < range.y; link++) {
        links[link].x = links[link].y;
    }
#end
}

// Puts a particle at `high`, and so many images further on.
fn put(slot: u32, high: vec3u, image: vec3i) {
    let start = anchor[slot];
    let old = position[slot];
    position[slot] = vec4u(high, old.w);
#if SENDS_IMAGES
    // The stored image is the anchor's, so it leaves out the faces between the anchor and the particle.
    let kept = select(vec3i(), anchor_image(start.w) + crossings(start.xyz, old.xyz), KEEPS_IMAGES);
    set_anchor_image(start.w, kept + image - crossings(start.xyz, high));
#end
    if !GIVEN_LIST && has_left_its_lists(slot, high, clock) {
        status.stale = clock.tick;
    }
}

@compute @workgroup_size(WORKGROUP)
fn place(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if slot >= settings.count {
        return;
    }
    let tag = anchor[slot].w;
    let first = 3u * tag;
#if SENDS_LOW
    position_low[slot] = inbox_low[tag];
#end
#if SENDS_ORIENTATIONS
    attributes[attribute_index(ORIENTATION, slot)] = inbox_orientation[tag];
#end
    var image = vec3i();
#if SENDS_IMAGES
    image = vec3i(inbox_image[first], inbox_image[first + 1u], inbox_image[first + 2u]);
#end
    put(slot, vec3u(inbox_position[first], inbox_position[first + 1u], inbox_position[first + 2u]), image);
}

#if SENDS_SOME
// The host does not know the slots, so each particle looks for its tag among those that were sent.
@compute @workgroup_size(WORKGROUP)
fn place_some(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if slot >= settings.count {
        return;
    }
    let tag = anchor[slot].w;
    var first = 0u;
    for (var left = inbox_moved[0].count; left > 1u; left -= left / 2u) {
        first += select(0u, left / 2u, inbox_moved[first + left / 2u].tag <= tag);
    }
    let moved = inbox_moved[first];
    if moved.tag != tag {
        return;
    }
#if SENDS_LOW
    position_low[slot] = moved.low;
#end
#if ORIENTED
    attributes[attribute_index(ORIENTATION, slot)] = moved.orientation;
#end
    attributes[attribute_index(VELOCITY, slot)] = moved.velocity;
    put(slot, moved.high, moved.image);
}
#end
