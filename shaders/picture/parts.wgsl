// Where a thread stands in a pass that may be split over several submissions. See src/picture/splitting.rs.

#import picture/common

// The parts that this dispatch runs. Part p has the pass's workgroups p, p + PARTS, p + 2·PARTS and so on.
#shared
struct Parts {
    first: u32,
    count: u32,
}

var<uniform> parts: Parts;

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

// It may lie past the pass's end, and so may the two below.
fn group_index(thread: Thread) -> u32 {
    let place = thread.group.y * thread.groups.x + thread.group.x;
    return place / parts.count * PARTS + parts.first + place % parts.count;
}

fn thread_index(thread: Thread) -> u32 {
    return group_index(thread) * GROUP + thread.lane;
}

fn pixel_of(thread: Thread) -> vec2u {
    let across = (parameters.size.x + TILE - 1u) / TILE;
    let tile = group_index(thread);
    return TILE * vec2u(tile % across, tile / across) + vec2u(thread.lane % TILE, thread.lane / TILE);
}
