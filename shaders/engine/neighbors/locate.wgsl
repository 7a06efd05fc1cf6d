// Finds each particle's cell and counts the cells, and then lists the members of each.

#import engine/neighbors/keys
#import engine/neighbors/stash
#define WRITES_INDICES

// Counts a particle in its cell.
fn enter_cell(slot: u32, key: u32, tag: u32) {
    cell_key[slot] = key;
#if GROUPS
    if is_centre(tag) {
        atomicAdd(&cell_count[centre_table().start + key], 1u);
    }
#end
    cell_value[slot] = select(atomicAdd(&cell_count[key], 1u), slot, LIBRARY_SORT);
}

#if DIVIDED
// With no pair force, nothing keeps all particles from sharing a cell, so cells go by tag.
const TAGS_IN_CELL = 8u;

// `domain/migrate.wgsl` has stashed the particles and found their anchors.
@compute @workgroup_size(WORKGROUP)
fn locate(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if slot >= settings.unsorted {
        return;
    }
    let start = unsorted_anchor[slot];
    if start.w == NONE {
        cell_key[slot] = NONE;
    } else {
        enter_cell(slot, select(tag_in(start) / TAGS_IN_CELL, cell_id(main_table(), start.xyz), PAIRS), tag_in(start));
    }
}
#else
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
    enter_cell(slot, own_cell(high, words.w), start.w);
}
#end

@compute @workgroup_size(WORKGROUP)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let slot = flat_workgroup(group, groups) * WORKGROUP + thread;
    if status.rebuilding != 0u && is_to_sort(slot) {
        cell_member[cell_start[cell_key[slot]] + cell_value[slot]] = rank_in_cell(slot);
    }
}
