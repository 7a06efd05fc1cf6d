// Packs what the peers need of their ghosts, before each step.
//
// In a large box a step's move takes under 21 bits along each edge. With `SENDS_MOVES`, two words then stand for three.

#import engine/clock
#import engine/domain/messages

@compute @workgroup_size(WORKGROUP)
fn pack_halo(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, groups, local);
    if number >= domain.sent {
        return;
    }
    let slot = sent_slots[number];
    open_record(number);
#if SENDS_MOVES
    let shifted = position[slot].xyz - next_position[slot].xyz + HALF_MOVE_RANGE;
    if any(shifted >= vec3u(2u * HALF_MOVE_RANGE)) {
        status.long_move = 1u;
    }
    put_pair(pack_low(shifted));
#else
    put_words(position[slot].xyz);
#end
#if WIDE
    put_pair(position_low[slot]);
#end
    for (var column = 0u; column != RECORD_ROWS; column++) {
        put_row(read_attribute(column, slot));
    }
}
