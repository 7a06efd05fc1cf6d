// One pass of the radix sort. A workgroup orders a tile by digit in workgroup memory, then writes each digit's run to
// its place. The threads form teams of LANES, and each team ranks a stretch of the tile.

var<workgroup> ticket: u32;
// For each team and digit: first how many keys there are, then the next free place in `staged`.
var<workgroup> counters: array<atomic<u32>, TEAMS * RADIX>;
// For each digit, what to add to a place in `staged` to get the place in the list.
var<workgroup> shifts: array<u32, RADIX>;
var<workgroup> staged: array<SortKey, TILE>;

fn digit_of(key: SortKey) -> u32 {
    return digit_at(key, sort_parameters.size);
}

// Tiles are dealt out in the order in which workgroups start, so that the earlier ones are already under way.
fn draw_tile(thread: u32) -> u32 {
    if thread == 0u {
        ticket = atomicAdd(&state.tickets[sort_parameters.round], 1u);
        atomicStore(&stalled, 0u);
    }
    for (var counter = thread; counter < TEAMS * RADIX; counter += THREADS) {
        atomicStore(&counters[counter], 0u);
    }
    return workgroupUniformLoad(&ticket);
}

// Turns the counters from counts into places. Returns the count of this thread's digit in the tile, and its shift if
// no earlier tile had the digit.
fn lay_out_digits(thread: u32, tile: u32, in_list: u32) -> vec2u {
    var in_tile = 0u;
    if thread < RADIX {
        for (var team = 0u; team < TEAMS; team++) { // unrolled
            in_tile += atomicLoad(&counters[team * RADIX + thread]);
        }
        publish(tile, thread, COUNTED_TILE, in_tile);
    }
    let starts = sum_before(thread, vec2(in_tile, in_list));
    if thread < RADIX {
        var place = starts.x;
        for (var team = 0u; team < TEAMS; team++) { // unrolled
            place += atomicExchange(&counters[team * RADIX + thread], place);
        }
    }
    return vec2(in_tile, starts.y - starts.x);
}

@compute @workgroup_size(THREADS)
fn scatter(invocation: Invocation) {
    let thread = enter(invocation);
    let histogram = state.this_histogram;
    let tile = draw_tile(thread);
    if tile * TILE >= sort_parameters.count {
        return;
    }
    let first = tile * TILE + thread / LANES * (LANES * ITEMS) + thread % LANES;
    var keys: array<SortKey, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        keys[item] = load_padded_key(first + item * LANES);
    }
    var in_list = 0u;
    if thread < RADIX {
        in_list = atomicLoad(&state.histograms[histogram * BINS + sort_parameters.round * RADIX + thread]);
    }
    if tile == 0u && thread == 0u {
        state.next_histogram = 1u - histogram;
    }

    // Counting before ranking lets later tiles have the counts sooner.
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        atomicAdd(&counters[thread / LANES * RADIX + digit_of(keys[item])], 1u);
    }
    workgroupBarrier();
    let own_digit = lay_out_digits(thread, tile, in_list);
    workgroupBarrier();

    var places: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        places[item] = take_place(thread, digit_of(keys[item]));
        staged[places[item]] = keys[item];
    }
    var values: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        values[item] = load_value(within_list(first + item * LANES)); //EARLY
    }
    look_back(thread, tile, own_digit.x, own_digit.y);

    let filled = sort_parameters.count - tile * TILE;
    var destinations: array<u32, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let place = thread + item * THREADS;
        let key = staged[place];
        destinations[item] = shifts[digit_of(key)] + place;
        if place < filled {
            store_key(destinations[item], key);
        }
    }
    if !HAS_VALUES {
        return;
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        //LATE
    }
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        staged[places[item]] = SortKey(values[item]);
    }
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        let place = thread + item * THREADS;
        let value = widen_key(staged[place]).x;
        if place < filled {
            store_value(destinations[item], value);
        }
    }
}
