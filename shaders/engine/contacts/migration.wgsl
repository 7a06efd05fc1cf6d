// A grain takes its springs along to other ranks. A ghost then keeps its copy up to date itself, since it has a list.

#import engine/contacts/records
#import engine/domain/messages
#import engine/neighbors/anchors

#provides pack_history
fn pack_springs(tag: u32) {
    let first = record_at_step(clock_at_rebuild().step.x, tag);
    var has_ended = false;
    for (var place = first; place < first + MOST_CONTACTS; place++) {
        var partner = select(shear_records[place].partner, NONE, has_ended);
        has_ended = partner == NONE;
        if partner < FIRST_WALL {
            partner = global_tag(partner);
        }
        put_word(partner);
        put_row(real4(shear_records[place].stretch, 0.0));
    }
}

#provides unpack_history
fn unpack_springs(tag: u32) {
    let first = record_at_step(clock_at_rebuild().step.x, tag);
    var count = 0u;
    for (var place = 0u; place < MOST_CONTACTS; place++) {
        var partner = take_word();
        let stretch = take_row().xyz;
        if partner < FIRST_WALL {
            partner = member_tag(partner);
        }
        // A ghost's partner that is unknown here touches nothing that this rank owns.
        if partner != NONE {
            shear_records[first + count] = ShearRecord(stretch, partner);
            count++;
        }
    }
    if count < MOST_CONTACTS {
        shear_records[first + count].partner = NONE;
    }
}
