// Ranking without subgroups: the lanes of a team find their peers through masks in workgroup memory.

struct Invocation {
    @builtin(local_invocation_index) thread: u32,
}

var<workgroup> peer_masks: array<atomic<u32>, TEAMS * RADIX>;

fn enter(invocation: Invocation) -> u32 {
    for (var mask = invocation.thread; mask < TEAMS * RADIX; mask += THREADS) {
        atomicStore(&peer_masks[mask], 0u);
    }
    return invocation.thread;
}

// Takes the team's next place for `digit`. Lanes with the same digit are served in order.
fn take_place(thread: u32, digit: u32) -> u32 {
    let slot = thread / LANES * RADIX + digit;
    let own_bit = 1u << (thread % LANES);
    atomicOr(&peer_masks[slot], own_bit);
    workgroupBarrier();
    let place = atomicLoad(&counters[slot]) + countOneBits(atomicLoad(&peer_masks[slot]) & (own_bit - 1u));
    workgroupBarrier();
    atomicAnd(&peer_masks[slot], ~own_bit);
    atomicAdd(&counters[slot], 1u);
    return place;
}
