// Finds each element's place in the tile when that is ordered by digit, with ties in their old order.
// The threads form teams of LANES, and each team ranks a range of the tile with counters of its own.

#import sort/radix/look_back
#import sort/radix/tile

var<private> places: array<u32, ITEMS>;

// Turns the counters from counts into places. Returns the count of this thread's digit in the tile, and its shift if
// no earlier tile had the digit.
fn lay_out_digits(thread: u32, tile: u32, in_list: u32) -> vec2u {
    var in_tile = 0u;
    if thread < RADIX {
        for (var team = 0u; team < TEAMS; team++) { // unrolled
            in_tile += atomicLoad(&words[team * RADIX + thread]);
        }
        publish(tile, thread, COUNTED_TILE, in_tile);
    }
    let starts = sum_before(thread, vec2(in_tile, in_list));
    if thread < RADIX {
        var place = starts.x;
        for (var team = 0u; team < TEAMS; team++) { // unrolled
            place += atomicExchange(&words[team * RADIX + thread], place);
        }
    }
    return vec2(in_tile, starts.y - starts.x);
}

// Starts with RANKING_WORDS cleared. Returns what `lay_out_digits` does.
fn find_places(thread: u32, tile: u32, in_list: u32) -> vec2u {
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        places[item] = rank_in_team(thread, digit_of(own_key(item)));
    }
    workgroupBarrier();
    let own_digit = lay_out_digits(thread, tile, in_list);
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        places[item] += atomicLoad(&words[counter_of(thread, digit_of(own_key(item)))]);
    }
    workgroupBarrier();
    return own_digit;
}
