// Ranking and scanning with subgroup operations. A team is a subgroup, or half of one that is 64 wide.

struct Invocation {
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) width: u32,
    @builtin(subgroup_invocation_id) lane: u32,
}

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

// Takes the team's next place for `digit`. Lanes with the same digit are served in order.
fn take_place(thread: u32, digit: u32) -> u32 {
    let lane = thread % LANES;
    let first_lane = thread % subgroup_width - lane;
    var peers = 0xffffffffu >> (32u - LANES);
    for (var bit = 0u; bit < DIGIT_BITS; bit++) { // unrolled
        let is_set = (digit & (1u << bit)) != 0u;
        let ballot = subgroupBallot(is_set);
        let voters = select(ballot.x, ballot.y, WIDEST_SUBGROUP > LANES && first_lane > 0u);
        peers &= select(~voters, voters, is_set);
    }
    let leader = firstLeadingBit(peers);
    let rank = countOneBits(peers & ((1u << lane) - 1u));
    var place = 0u;
    if lane == leader {
        place = atomicAdd(&counters[thread / LANES * RADIX + digit], rank + 1u);
    }
    return subgroupShuffle(place, first_lane + leader) + rank;
}
