// The order in which threads take the particles of a rank: the interior, the boundary and then the ghosts, each by slot.
// So the interior can be computed while the halos travel, and ghosts need no threads.

#import engine/domain/common
#define WRITES_INDICES

// For each workgroup, how many of its slots are of the boundary, and how many are ghosts.
var<storage, read_write> role_counts: array<vec2u>;
var<workgroup> counts: array<vec2u, WORKGROUP>;

fn role_of(slot: u32) -> vec2u {
    return vec2u(vec2u(anchor[slot].w >> 30u) == vec2u(1u, 2u));
}

// Those of one thread.
fn count_from(first: u32) -> vec2u {
    var count = vec2u();
    for (var slot = first; slot < min(first + SLOTS_EACH, settings.count); slot++) {
        count += role_of(slot);
    }
    return count;
}

// Leaves in `counts` the sum up to each thread. Every thread must call it.
fn add_up(own: vec2u, local: u32) {
    workgroupBarrier();
    counts[local] = own;
    for (var reach = 1u; reach < WORKGROUP; reach *= 2u) {
        workgroupBarrier();
        let more = select(vec2u(), counts[max(local, reach) - reach], local >= reach);
        workgroupBarrier();
        counts[local] += more;
    }
    workgroupBarrier();
}

@compute @workgroup_size(WORKGROUP)
fn count_roles(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    add_up(count_from((group.x * WORKGROUP + local) * SLOTS_EACH), local);
    if local == 0u {
        role_counts[group.x] = counts[WORKGROUP - 1u];
    }
}

@compute @workgroup_size(WORKGROUP)
fn order_threads(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    var earlier = vec2u();
    for (var other = local; other < group.x; other += WORKGROUP) {
        earlier += role_counts[other];
    }
    add_up(earlier, local);
    earlier = counts[WORKGROUP - 1u];
    let first = (group.x * WORKGROUP + local) * SLOTS_EACH;
    let own = count_from(first);
    add_up(own, local);
    earlier += counts[local] - own;
    let interior = settings.owned - atomicLoad(&traffic[BOUNDARY_COUNT]);
    for (var slot = first; slot < min(first + SLOTS_EACH, settings.count); slot++) {
        let role = role_of(slot);
        var place = slot - earlier.x - earlier.y;
        place = select(place, interior + earlier.x, role.x != 0u);
        place = select(place, settings.owned + earlier.y, role.y != 0u);
        indices[settings.order_start + place] = slot;
        earlier += role;
    }
}
