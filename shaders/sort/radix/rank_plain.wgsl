// Ranking without subgroups: the lanes of a team find their peers through masks in workgroup memory.

#import sort/radix/tile
#import sort/scan

struct Invocation {
    @builtin(local_invocation_index) thread: u32,
}

// A mask for each counter follows the counters.
const RANKING_WORDS = 2u * TEAMS * RADIX;

fn enter(invocation: Invocation) -> u32 {
    return invocation.thread;
}

// Counts a key, and returns how many before it in the team's range have the same digit.
fn rank_in_team(thread: u32, digit: u32) -> u32 {
    let slot = counter_of(thread, digit);
    let mask = TEAMS * RADIX + slot;
    let own_bit = 1u << (thread % LANES);
    atomicOr(&words[mask], own_bit);
    workgroupBarrier();
    let rank = atomicLoad(&words[slot]) + countOneBits(atomicLoad(&words[mask]) & (own_bit - 1u));
    workgroupBarrier();
    atomicAnd(&words[mask], ~own_bit);
    atomicAdd(&words[slot], 1u);
    return rank;
}
