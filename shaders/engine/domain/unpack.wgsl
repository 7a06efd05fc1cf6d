// Brings the ghosts up to date from what `pack.wgsl` has packed.

#import engine/domain/messages
#define WRITES_STORE

@compute @workgroup_size(WORKGROUP)
fn unpack_halo(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, groups, local);
    if number >= domain.received {
        return;
    }
    let slot = received_slots[number].x;
    open_record(number);
#if SENDS_MOVES
    let high = next_position[slot].xyz + unpack_low(take_pair()) - HALF_MOVE_RANGE;
#else
    let high = take_words();
#end
    position[slot] = vec4u(high, received_slots[number].y);
#if WIDE
    position_low[slot] = take_pair();
#end
    for (var column = 0u; column != RECORD_ROWS; column++) {
        attributes[attribute_index(column, slot)] = take_row();
    }
}
