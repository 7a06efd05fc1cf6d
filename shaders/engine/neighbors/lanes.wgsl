// Which threads share a particle in the kernels that build or walk the lists. They are its *lanes*.
//
// With size classes the large particles come first, have `MOST_LANES` each, and fill whole workgroups. On a rank,
// the threads take the particles in an order of their own: see `domain/order.wgsl`.

#import engine/store

#if SIZE_CLASSES
var<private> lanes: u32;
#else
const lanes = LANES;
#end

struct Share {
    // If the thread has no particle, this is any that there is.
    slot: u32,
    lane: u32,
    present: bool,
    // Whether it is the first lane of a particle.
    leads: bool,
}

// A kernel must call this before it reads `lanes`.
fn share_of(thread: u32) -> Share {
    var slot = thread / LANES;
    var present = slot < settings.count;
#if SIZE_CLASSES
    let is_large = thread < settings.large_threads;
    lanes = select(LANES, MOST_LANES, is_large);
    slot = select(settings.large + (thread - settings.large_threads) / LANES, thread / MOST_LANES, is_large);
    present = slot < select(settings.count, settings.large, is_large);
#end
    let lane = thread & (lanes - 1u);
#if DIVIDED
#if !WALKS_GHOSTS || !GHOST_LISTS
    present = slot < settings.owned;
#end
    slot = select(0u, indices[settings.order_start + min(slot, settings.capacity - 1u)], present);
#end
    return Share(min(slot, settings.count - 1u), lane, present, present && lane == 0u);
}
