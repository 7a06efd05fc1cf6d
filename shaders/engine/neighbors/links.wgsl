// What a rebuild needs to know of the bonded terms and the special pairs.

#import engine/store
#import engine/neighbors/lanes
#define WRITES_INDICES

// By tag: where its links and its far special partners start, and which tags are special.
#shared
struct Partners {
    links: u32,
    far: u32,
    // Bit 16 + d stands for the tag d further on.
    near_mask: u32,
    // The largest difference of tags among the far ones.
    far_span: u32,
}
var<storage> partners: array<Partners>;
var<storage> far_specials: array<u32>;
var<storage, read_write> links: array<vec4u>;

fn set_link_range(slot: u32, first: u32, end: u32) {
    indices[settings.link_ranges_start + 2u * slot] = first;
    indices[settings.link_ranges_start + 2u * slot + 1u] = end;
}

// Points a particle's links at their partners' new slots. Each of its lanes must call it.
fn resolve_links(slot: u32, tag: u32, lane: u32) {
    let first = partners[tag].links;
    let end = partners[tag + 1u].links;
    set_link_range(slot, first, end);
    for (var link = first + lane; link < end; link += lanes) {
        // Only a ghost can lack a partner.
        links[link].x = select(slot, slot_of(links[link].y), is_present(links[link].y));
    }
}
