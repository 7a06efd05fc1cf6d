// Packs what the peers need of their ghosts, before each step.

#import engine/domain/messages

@compute @workgroup_size(WORKGROUP)
fn pack_halo(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, groups, local);
    if number >= domain.sent {
        return;
    }
    let slot = sent_slots[number];
    open_record(number);
    put_words(position[slot].xyz);
#if WIDE
    put_word(position_low[slot].x);
    put_word(position_low[slot].y);
#end
    for (var column = 0u; column != RECORD_ROWS; column++) {
        put_row(read_attribute(column, slot));
    }
}
