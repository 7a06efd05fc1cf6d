// What particles that migrate and new ghosts share. Until the sort, both are only in the buffers that it reads from, so the
// state is still whole if space turns out to need dividing anew.

#import engine/domain/messages
#import engine/neighbors/keys
#define WRITES_STORE

fn pack_identity(start: vec4u) {
    let tag = tag_in(start);
    put_words(start.xyz);
    put_word(global_tag(tag));
#if SENDS_IMAGES
    put_words(bitcast<vec3u>(anchor_image(tag)));
#end
#each pack_history
    pack_history(tag);
}

// Gives the anchor, whose last word is NONE if the particle cannot be present here.
fn unpack_identity() -> vec4u {
    let high = take_words();
    let tag = member_tag(take_word());
    if tag == NONE || (member_word(LEADER, tag) & INCOMPLETE) != 0u {
        atomicStore(&traffic[OUTGROWN], 1u);
        return vec4u(NONE);
    }
#if SENDS_IMAGES
    set_anchor_image(tag, bitcast<vec3i>(take_words()));
#end
#each unpack_history
    unpack_history(tag);
    return vec4u(high, tag);
}

// Arrivals take the slots of the old ghosts first, and then those past the last.
fn arrival_slot(number: u32) -> u32 {
    let place = settings.owned + domain.arrived + number;
    if place < settings.count {
        return indices[settings.order_start + place];
    }
    return place;
}
