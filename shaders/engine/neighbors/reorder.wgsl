// Moves the particles' data into cell order.

#import engine/neighbors/keys
#define WRITES_STORE

fn restore_particle(old_slot: u32, slot: u32) {
    position[slot] = next_position[old_slot];
#if LOW_BITS
    position_low[slot] = next_position_low[old_slot];
#end
    for (var column = 0u; column != ATTRIBUTES; column++) {
        attributes[attribute_index(column, slot)] = read_next_attribute(column, old_slot);
    }
}

@compute @workgroup_size(WORKGROUP)
fn reorder(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) thread: u32) {
    let place = flat_workgroup(group, groups) * WORKGROUP + thread;
    if status.rebuilding == 0u || !is_to_sort(place) {
        return;
    }
    let key = cell_key[place];
#if PAIRS || DIVIDED
#if LIBRARY_SORT
    let old_slot = cell_value[place];
    let slot = place;
#else
    let old_slot = place;
    let own = rank_in_cell(old_slot);
    var slot = cell_start[key];
    let end = cell_start[key + 1u];
    for (var member = slot; member < end; member++) {
        slot += u32(cell_member[member] < own);
    }
#end
#else
    // With no pair force the order is of no use, and nothing keeps all particles from sharing one cell.
    let old_slot = place;
    let slot = place;
#end
    atomicStore(&cell_count[key], 0u);
#if GROUPS
    atomicStore(&cell_count[centre_table().start + key], 0u);
#end
    let start = unsorted_anchor[old_slot];
    restore_particle(old_slot, slot);
    anchor[slot] = start;
#if DIVIDED
    cell_value[old_slot] = slot;
#end
    let tag = tag_in(start);
#if TRACKS_SLOTS
    if !OWN_HALOS || start.w < GHOST {
        indices[settings.slots_start + tag] = slot;
    }
#end
    for (var column = 0u; column != VALUE_COLUMNS; column++) {
        indices[value_index(column, slot)] = indices[value_index(VALUE_COLUMNS, column * settings.tags + tag)];
    }
    // With the leeway, particles then stay in the middle half, where no separation wraps.
    let outside = abs(vec3f(start.xyz) * UNIT - 0.5) > vec3f(0.2);
    if any(outside & (settings.periodic == vec3u())) {
        status.outgrown = 1u;
        status.stop = status.stale;
    }
}
