// How a tile learns how many keys with each digit lie in the tiles before it.
//
// A word of `progress` holds a count and, in its top two bits, what was counted. Nothing else passes between
// workgroups, so relaxed atomics suffice. A workgroup that waits too long for a tile counts that tile itself,
// so none depends on another making progress.

#import sort/radix/tile

const COUNTED_NOTHING = 0u;
const COUNTED_TILE = 1u;
const COUNTED_ALL_SO_FAR = 2u;

// One more than the latest tile for which some thread gave up waiting, or zero.
var<workgroup> stalled: atomic<u32>;

// Every word ends a pass as COUNTED_ALL_SO_FAR, which this makes the next pass read as COUNTED_NOTHING.
fn pass_mark() -> u32 {
    return sort_parameters.round << 31u;
}

fn publish(tile: u32, digit: u32, counted: u32, count: u32) {
    atomicStore(&progress[tile * RADIX + digit], ((counted << 30u) | count) ^ pass_mark());
}

struct LookBack {
    // The tiles below this one are not yet in `sum`.
    remaining: u32,
    sum: u32,
}

// Adds up what earlier tiles have published, several at a time to overlap the trips to memory.
fn gather_published(start: LookBack, digit: u32) -> LookBack {
    var look = start;
    var waits = 0u;
    while look.remaining > 0u && waits < PATIENCE {
        var words: array<u32, LOOK_AHEAD>;
        for (var step = 0u; step < LOOK_AHEAD; step++) { // unrolled
            let tile = max(look.remaining, step + 1u) - (step + 1u);
            words[step] = atomicLoad(&progress[tile * RADIX + digit]) ^ pass_mark();
        }
        var unbroken = true;
        for (var step = 0u; step < LOOK_AHEAD; step++) { // unrolled
            let counted = words[step] >> 30u;
            unbroken = unbroken & (look.remaining > 0u) & (counted != COUNTED_NOTHING);
            if unbroken {
                look.sum += words[step] & 0x3fffffffu;
                look.remaining = select(look.remaining - 1u, 0u, counted == COUNTED_ALL_SO_FAR);
            }
        }
        waits += u32(!unbroken);
    }
    return look;
}

// Counts another tile's digits into the first `words`. All threads call it.
fn recount(thread: u32, tile: u32) {
    clear_words(thread, RADIX);
    atomicStore(&stalled, 0u);
    workgroupBarrier();
    for (var index = thread; index < TILE; index += THREADS) {
        atomicAdd(&words[digit_of(load_key(tile * TILE + index))], 1u);
    }
    workgroupBarrier();
}

// Sets `shifts[digit]` to `shift` plus the digit's count in earlier tiles. All threads call it; it ends in a barrier.
fn look_back(thread: u32, tile: u32, count: u32, shift: u32) {
    var look = LookBack(select(0u, tile, thread < RADIX), 0u);
    loop {
        look = gather_published(look, thread);
        if look.remaining > 0u {
            atomicMax(&stalled, look.remaining);
        } else if thread < RADIX {
            publish(tile, thread, COUNTED_ALL_SO_FAR, look.sum + count);
            shifts[thread] = shift + look.sum;
        }
        let latest = workgroupUniformLoad(&stalled);
        if latest == 0u {
            break;
        }
        recount(thread, latest - 1u);
        if look.remaining == latest {
            look = LookBack(latest - 1u, look.sum + atomicLoad(&words[thread]));
        }
    }
}
