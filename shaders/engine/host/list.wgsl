// Which particles gather forces for a host, and the walk over the host's own neighbor list.

// Ghosts have the tags from here on.
var<uniform> host_owned: u32;
// By tag, where its neighbors start and end. A particle that the list does not cover starts at NONE.
var<storage> host_list_rows: array<vec2u>;
// Tags, which under such a list are slots too. A special partner is replaced by the row's own particle.
var<storage> host_list_entries: array<u32>;

fn gathers(slot: u32) -> bool {
#if HOST_LIST
    return host_list_rows[slot].x != NONE;
#else
    return tag_of(slot) < host_owned;
#end
}

fn visit_host_list(me: Particle, lane: u32) {
    let row = host_list_rows[me.slot];
    for (var entry = row.x + lane; entry < row.y; entry += LANES) {
        visit(me, load_particle(host_list_entries[entry]));
    }
}
