// Takes in what the host has written by tag, and finds whether the neighbor lists still hold.

// Three words for each tag, and likewise for the image.
var<storage> inbox_position: array<u32>;
var<storage> inbox_low: array<vec2u>;
var<storage> inbox_image: array<i32>;
var<storage> inbox_orientation: array<real4>;
var<storage> host_label: array<u32>;

var<storage, read_write> writable_anchor: array<vec4u>;
var<storage, read_write> writable_image: array<i32>;
var<storage, read_write> writable_slot_of: array<u32>;
// The first word of each is where the tag's links start.
var<storage> ties: array<vec4u>;
var<storage, read_write> links: array<vec4u>;
var<storage, read_write> link_range: array<vec2u>;

// Gives each of a new set of particles the slot of its tag. Under the host's own list it stays there.
@compute @workgroup_size(WORKGROUP)
fn seat(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if slot >= settings.count {
        return;
    }
    writable_position[slot] = vec4u(vec3u(), host_label[slot]);
    writable_anchor[slot] = vec4u(vec3u(), slot);
#if HOST_LIST
#if LINKED
    let range = vec2u(ties[slot].x, ties[slot + 1u].x);
    writable_slot_of[slot] = slot;
    link_range[slot] = range;
    for (var link = range.x; link < range.y; link++) {
        links[link].x = links[link].y;
    }
#end
#end
}

@compute @workgroup_size(WORKGROUP)
fn place(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if slot >= settings.count {
        return;
    }
    let start = anchor[slot];
    let old = writable_position[slot];
    let first = 3u * start.w;
    let high = vec3u(inbox_position[first], inbox_position[first + 1u], inbox_position[first + 2u]);
    writable_position[slot] = vec4u(high, old.w);
#if SENDS_LOW
    writable_position_low[slot] = inbox_low[start.w];
#end
#if SENDS_ORIENTATIONS
    writable_orientation[slot] = inbox_orientation[start.w];
#end
#if SENDS_IMAGES
    // The stored image is the anchor's, so it leaves out the faces between the anchor and the particle.
    let before = crossings(start.xyz, old.xyz);
    let after = crossings(start.xyz, high);
    for (var axis = 0u; axis < 3u; axis++) {
        let kept = select(0, writable_image[first + axis] + before[axis], KEEPS_IMAGES);
        writable_image[first + axis] = kept + inbox_image[first + axis] - after[axis];
    }
#end
    let moved = along_edges(real3(bitcast<vec3i>(high - start.xyz)) * UNIT, clock.lengths, clock.tilt);
    if !HOST_LIST && dot(moved, moved) > clock.squared_leeway {
        status.stale = clock.tick;
    }
}
