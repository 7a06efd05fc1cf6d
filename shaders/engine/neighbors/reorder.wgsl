// Puts the particles in cell order. The host offers a rebuild at intervals, and it happens only if the lists are
// stale, so rebuilds follow from the state alone. Afterwards the state is in the buffers of parity 0.

var<storage, read_write> writable_clock: Clock;
var<storage, read_write> writable_anchor: array<vec4u>;
var<storage, read_write> writable_image: array<i32>;
var<storage, read_write> writable_slot_of: array<u32>;
var<storage, read_write> old_tag: array<u32>;
var<storage, read_write> cell_key: array<u32>;
// For a library sort, the slots to sort along. Else each particle's arrival number in its cell.
var<storage, read_write> cell_value: array<u32>;
// The slots in each cell, in order of arrival.
var<storage, read_write> cell_member: array<u32>;
var<storage, read_write> cell_count: array<atomic<u32>>;
var<storage> cell_start: array<u32>;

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
    for (var axis = 0u; axis < 3u; axis++) {
        if crossed[axis] != 0 {
            writable_image[3u * start.w + axis] += crossed[axis];
        }
    }
    old_tag[slot] = start.w;
    let key = cell_id(high);
    cell_key[slot] = key;
    cell_value[slot] = select(atomicAdd(&cell_count[key], 1u), slot, LIBRARY_SORT);
}

@compute @workgroup_size(WORKGROUP)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if status.rebuilding != 0u && slot < settings.count {
        cell_member[cell_start[cell_key[slot]] + cell_value[slot]] = slot;
    }
}

@compute @workgroup_size(WORKGROUP)
fn reorder(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let place = flat_workgroup(group, groups) * WORKGROUP + thread;
    if status.rebuilding == 0u {
        return;
    }
    if place == 0u {
        restart_clock();
    }
    if place >= settings.count {
        return;
    }
    let key = cell_key[place];
#if PAIRS
#if LIBRARY_SORT
    let old_slot = cell_value[place];
    let slot = place;
#else
    // The order of arrival varies from run to run. Ranking by the old slot gives that of a stable sort.
    let old_slot = place;
    var slot = cell_start[key];
    let end = cell_start[key + 1u];
    for (var member = slot; member < end; member++) {
        slot += u32(cell_member[member] < old_slot);
    }
#end
#else
    // With no pair force the order is of no use, and nothing keeps all particles from sharing one cell.
    let old_slot = place;
    let slot = place;
#end
    atomicStore(&cell_count[key], 0u);
    let high = next_position[old_slot].xyz;
    let tag = old_tag[old_slot];
    restore_particle(old_slot, slot);
    writable_anchor[slot] = vec4u(high, tag);
#if TRACKS_SLOTS
    writable_slot_of[tag] = slot;
#end
    // With the leeway, particles then stay in the middle half, where no separation wraps.
    let outside = abs(vec3f(high) * UNIT - 0.5) > vec3f(0.2);
    if any(outside & (settings.periodic == vec3u())) {
        status.outgrown = 1u;
        status.stop = status.stale;
    }
}

fn restart_clock() {
    var now = writable_clock;
    if next_clock.tick > now.tick {
        now = next_clock;
    }
    let age = min(now.age, 1000u);
    status.ages += age;
    status.squared_ages += age * age;
    now.age = 0u;
    now.live = 1u;
    now.anchor_lengths = now.lengths;
    now.anchor_tilt = now.tilt;
    now.squared_leeway = settings.leeway * settings.leeway;
    writable_clock = now;
    status.rebuilds += 1u;
}
