// Ranking and scanning with subgroup operations. A team is a subgroup, or half of one that is 64 wide.

#import sort/radix/tile

struct Invocation {
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) width: u32,
    @builtin(subgroup_invocation_id) lane: u32,
}

const RANKING_WORDS = TEAMS * RADIX;

var<private> subgroup_width: u32;
var<workgroup> subgroup_sums: array<vec2u, TEAMS>;

fn enter(invocation: Invocation) -> u32 {
    subgroup_width = select(LANES, invocation.width, WIDEST_SUBGROUP > LANES);
    return invocation.subgroup * subgroup_width + invocation.lane;
}

// The sum of `term` over all earlier threads, for the threads that own a digit.
fn sum_before(thread: u32, term: vec2u) -> vec2u {
    var sum = vec2(subgroupExclusiveAdd(term.x), subgroupExclusiveAdd(term.y));
    let subgroup = thread / subgroup_width;
    if (thread + 1u) % subgroup_width == 0u {
        subgroup_sums[subgroup] = sum + term;
    }
    workgroupBarrier();
    for (var other = 0u; other < RADIX / LANES; other++) {
        sum += select(vec2(0u), subgroup_sums[other], other < subgroup);
    }
    return sum;
}

// Counts a key, and returns how many before it in the team's range have the same digit.
fn rank_in_team(thread: u32, digit: u32) -> u32 {
    let slot = counter_of(thread, digit);
    let in_upper_half = WIDEST_SUBGROUP > LANES && thread % subgroup_width >= LANES;
    var earlier_peers = (1u << (thread % LANES)) - 1u;
    var counted = 0u;
    for (var bit = 0u; bit < DIGIT_BITS; bit++) { // unrolled
        let is_set = (digit & (1u << bit)) != 0u;
        let ballot = subgroupBallot(is_set);
        let voters = select(ballot.x, ballot.y, in_upper_half);
        earlier_peers &= select(~voters, voters, is_set);
        // The ballots keep the lanes in step, so all read after the last call's additions and before this one's.
        if bit == 0u {
            counted = atomicLoad(&words[slot]);
        }
    }
    atomicAdd(&words[slot], 1u);
    return counted + countOneBits(earlier_peers);
}
