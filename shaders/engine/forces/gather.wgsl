// The one walk over a particle's neighbors and links. It calls the generated `pair`, `bonded` and `single`.

#import engine/positions
#import engine/forces/sums
#import engine/forces/tables
#import engine/groups/common
#import engine/neighbors/list

var<storage> neighbors: array<vec4u>;
// A *link* is a particle's part in a bonded term or a special pair: its partner's slot and tag, the row of parameters
// (past two particles, the place of the term's record), and the force's index × 16 + its own place in the term.
var<storage> links: array<vec4u>;

// A list that the host gives, under which slots are tags. A row says where a particle's neighbors start and end, and
// starts at NONE if the list does not cover it. A special partner is replaced by the row's own particle.
var<storage> given_rows: array<vec2u>;
var<storage> given_entries: array<u32>;

// Calls `pair` for the images of `other`, but for the one at `skipped`.
fn visit_images(me: Particle, other: Particle, skipped: real3) {
    let nearest = separation(me, other);
    for (var index = 0u; index < IMAGE_COUNT; index++) {
        let apart = nearest + along_edges(real3(image_offset(index)), clock.lengths, clock.tilt);
        pair(me, other, apart, real2(1.0), any(abs(apart - skipped) > 0.25 * clock.lengths));
    }
}

fn visit(me: Particle, other: Particle) {
#if IMAGES
    if other.slot != me.slot {
        visit_images(me, other, 1e4 * clock.lengths);
    }
#else
    pair(me, other, separation(me, other), real2(1.0), other.slot != me.slot);
#end
}

fn neighbor(me: Particle, chunk: vec4u, index: u32) -> Particle {
    return load_particle(slot_of_entry(entry_at(chunk, index), me.slot));
}

fn visit_chunk(me: Particle, chunk: vec4u) {
#if UNROLLED
    // All the loads start before any is needed.
    let a = neighbor(me, chunk, 0u);
    let b = neighbor(me, chunk, 1u);
    let c = neighbor(me, chunk, 2u);
    let d = neighbor(me, chunk, 3u);
#if SHORT_ENTRIES
    let e = neighbor(me, chunk, 4u);
    let f = neighbor(me, chunk, 5u);
#end
    visit(me, a);
    visit(me, b);
    visit(me, c);
    visit(me, d);
#if SHORT_ENTRIES
    visit(me, e);
    visit(me, f);
#end
#else
    for (var index = 0u; index < CHUNK_ENTRIES; index++) {
        visit(me, neighbor(me, chunk, index));
    }
#end
}

fn visit_list(me: Particle, thread: u32) {
    var place = first_chunk(thread);
    let end = place + BUNDLE * indices[settings.chunk_counts_start + thread];
    var upcoming = neighbors[place];
    while place < end {
        let chunk = upcoming;
        place += BUNDLE;
        if place < end {
            upcoming = neighbors[place];
        }
        visit_chunk(me, chunk);
    }
}

fn visit_given_list(me: Particle, lane: u32) {
    let row = given_rows[me.slot];
    for (var entry = row.x + lane; entry < row.y; entry += LANES) {
        visit(me, load_particle(given_entries[entry]));
    }
}

#if GROUPS && OBSERVES
// An observation wants each particle's own share of the energy, so it takes the pairs of its group's list one by one.
fn visit_groups(me: Particle, lane: u32) {
    let own = anchor[sphere_index(me.slot)].w >> RADIUS_BITS;
    let first = own * settings.group_room;
    for (var place = first + lane; place < first + group_slots[own].w; place += LANES) {
        let slots = group_slots[group_lists[place]];
        // A pair with itself does not count.
        let members = select(slots.xyz, vec3u(me.slot), slots.xyz == vec3u(NONE));
        let a = load_particle(members.x);
        let b = load_particle(members.y);
        let c = load_particle(members.z);
        visit(me, a);
        visit(me, b);
        visit(me, c);
#if GROUP_SITES
        let site = group_slots[settings.groups + group_lists[place]].x;
        visit(me, load_particle(select(site, me.slot, site == NONE)));
#end
    }
}
#end
#if GROUPS && !OBSERVES
fn visit_groups(me: Particle, lane: u32) {
    if lane == 0u {
        sums.pull += group_forces[PAIR_PULL * settings.capacity + me.slot].xyz;
#if WANTS_VIRIAL
        sums.virial_normal += group_forces[PAIR_VIRIAL * settings.capacity + me.slot].xyz;
#end
    }
}

// `groups/links.wgsl` has summed the links of all particles but those that have only up to three special pairs, as in water.
fn take_links(me: Particle, range: vec2u, lane: u32) {
    if range.x == range.y || lane != 0u {
        return;
    }
    let ends = array(links[range.x], links[range.y - 1u]);
    if range.y - range.x > 3u || ends[1].w != NONE {
        sums.force += group_forces[LINK_FORCE * settings.capacity + me.slot].xyz;
#if WANTS_VIRIAL
        sums.virial_normal += group_forces[LINK_VIRIAL * settings.capacity + me.slot].xyz;
#end
        return;
    }
#if SPECIAL_LINKS
    visit_special(me, ends[0]);
    if range.y - range.x >= 2u {
        visit_special(me, ends[1]);
    }
    if range.y - range.x == 3u {
        visit_special(me, links[range.x + 1u]);
    }
#end
}
#end

// The weights hold for the nearest image alone.
fn visit_special(me: Particle, link: vec4u) {
    if GHOST_LISTS && link.x == me.slot {
        return;
    }
    let other = load_particle(link.x);
    let apart = nearest_separation(me, other);
    pair(me, other, apart, coefficients[link.z].xy, true);
#if IMAGES
    visit_images(me, other, apart);
#end
}

// Whether a particle gathers any forces. One that does not leaves half of each of its pairs uncounted.
fn gathers(slot: u32) -> bool {
#if GIVEN_LIST
    return given_rows[slot].x != NONE;
#else
    return is_owned(slot);
#end
}

fn link_range(slot: u32) -> vec2u {
    return vec2u(indices[settings.link_ranges_start + 2u * slot], indices[settings.link_ranges_start + 2u * slot + 1u]);
}

// One of so many `sharers` takes its part of a particle's links.
fn visit_links(me: Particle, range: vec2u, lane: u32, sharers: u32) {
    for (var index = range.x + lane; index < range.y; index += sharers) {
        let link = links[index];
#if SPECIAL_LINKS
        if link.w == NONE {
            visit_special(me, link);
            continue;
        }
#end
        bonded(me, link);
    }
}

fn gather_once(me: Particle, thread: u32) {
    let lane = thread & (lanes - 1u);
#if LINKED
    let range = link_range(me.slot);
#end
#if GIVEN_LIST
    visit_given_list(me, lane);
#end
#if GROUPS
    visit_groups(me, lane);
#end
#if PAIRS && !GIVEN_LIST && !GROUPS
    visit_list(me, thread);
#end
#if LINKED
#if GROUPS && !OBSERVES
    take_links(me, range, lane);
#else
    visit_links(me, range, lane, lanes);
#end
#end
#each in_every_lane
    in_every_lane(me, lane);
    if lane == 0u {
#if IMAGES
        visit_images(me, me, real3());
#end
        single(me);
    }
    sums.force -= 2.0 * sums.pull;
}

fn gather(me: Particle, thread: u32) {
    gather_once(me, thread);
#if HAS_SHORTCUTS && !OBSERVES
    if shortcut_failed {
        sums = Sums();
        takes_shortcuts = false;
        gather_once(me, thread);
    }
#end
}

// Whether this step is skipped, for a kernel whose only barriers are those of `lanes_sum`.
fn lanes_are_idle(local: u32) -> bool {
#if MANY_LANES && !SUBGROUP_LANES
    return workgroup_is_idle(local);
#else
    return idle();
#end
}

var<workgroup> lane_parts: array<real4, WORKGROUP>;

// The sum over the threads that share a particle, for the first of them. Every thread must call it.
fn lanes_sum(part: real4, local: u32) -> real4 {
    var sum = part;
#if MANY_LANES
    for (var reach = MOST_LANES / 2u; reach > 0u; reach /= 2u) {
#if SUBGROUP_LANES
        if reach < lanes {
            sum += subgroupShuffleXor(sum, reach);
        }
#else
        workgroupBarrier();
        lane_parts[local] = sum;
        workgroupBarrier();
        sum += select(real4(), lane_parts[local ^ reach], reach < lanes);
#end
    }
#end
    return sum;
}

fn lanes_sum3(part: real3, local: u32) -> real3 {
    return lanes_sum(real4(part, 0.0), local).xyz;
}
