// One pass of the radix sort. A workgroup orders a tile by digit in workgroup memory, then writes each digit's run to
// its place.

#import sort/radix/look_back
#import sort/radix/places
#import sort/radix/tile

var<workgroup> ticket: u32;

// Tiles are dealt out in the order in which workgroups start, so that the earlier ones are already under way.
fn draw_tile(thread: u32) -> u32 {
    if thread == 0u {
        ticket = atomicAdd(&state.tickets[sort_parameters.round], 1u);
        atomicStore(&stalled, 0u);
    }
    clear_words(thread, RANKING_WORDS);
    return workgroupUniformLoad(&ticket);
}

// Sends one word of each element to its place in the tile, and takes the words at this thread's places.
fn exchange(thread: u32, word: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        atomicStore(&words[places[item]], own[item][word]);
    }
    workgroupBarrier();
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        // Direct3D cannot write to `own[item][word]`.
        own[item] = select(own[item], vec3(atomicLoad(&words[thread + item * THREADS])), vec3(0u, 1u, 2u) == vec3(word));
    }
    workgroupBarrier();
}

fn store_tile(thread: u32, filled: u32) {
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        places[item] = shifts[digit_of(own_key(item))] + thread + item * THREADS;
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        if filled == TILE || thread + item * THREADS < filled {
            store_key(places[item], own_key(item));
        }
    }
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        if filled == TILE || thread + item * THREADS < filled {
            store_value(places[item], own[item].z);
        }
    }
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
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        own[item] = vec3(widen_key(load_padded_key(first + item * LANES)), 0u);
    }
    var in_list = 0u;
    if thread < RADIX {
        in_list = atomicLoad(&state.histograms[histogram * BINS + sort_parameters.round * RADIX + thread]);
    }
    if tile == 0u && thread == 0u {
        state.next_histogram = 1u - histogram;
    }

    let own_digit = find_places(thread, tile, in_list);
    for (var item = 0u; item < ITEMS; item++) { // unrolled
        own[item].z = load_value(within_list(first + item * LANES));
    }
    exchange(thread, 0u);
    if KEY_WORDS == 2u {
        exchange(thread, 1u);
    }
    if HAS_VALUES {
        exchange(thread, 2u);
    }
    look_back(thread, tile, own_digit.x, own_digit.y);

    // A call of its own for full tiles spares them a branch around every store.
    let filled = sort_parameters.count - tile * TILE;
    if filled >= TILE {
        store_tile(thread, TILE);
    } else {
        store_tile(thread, filled);
    }
}
