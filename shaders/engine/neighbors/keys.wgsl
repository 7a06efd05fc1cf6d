// What the passes that put the particles in cell order hand to each other.
//
// The host records these passes at intervals, and they do nothing unless the lists are stale. So rebuilds follow from
// the state alone. Afterwards the state is in the buffers of parity 0.

#import engine/positions
#import engine/neighbors/cells

// The new anchors, in the old order.
var<storage, read_write> unsorted_anchor: array<vec4u>;
var<storage, read_write> cell_key: array<u32>;
// For a library sort, the slots to sort along. Else each particle's arrival number in its cell, and on a rank
// afterwards its new slot.
var<storage, read_write> cell_value: array<u32>;
// The particles of each cell, in order of arrival: see `rank_in_cell`.
var<storage, read_write> cell_member: array<u32>;
var<storage, read_write> cell_count: array<atomic<u32>>;
var<storage> cell_start: array<u32>;

fn is_to_sort(slot: u32) -> bool {
#if DIVIDED
    return slot < settings.unsorted && cell_key[slot] != NONE;
#else
    return slot < settings.count;
#end
}

// What orders the particles of a cell, whose order of arrival varies from run to run. The old slot gives a stable sort.
// On a rank even that varies, so it is the tag.
fn rank_in_cell(slot: u32) -> u32 {
#if DIVIDED
    return unsorted_anchor[slot].w & ~BOUNDARY;
#else
    return slot;
#end
}
