// The pair forces of a step, from the lists of groups. One entry serves nine pairs, all from registers.
//
// The generated `charge_slope` and `core_slope` give dE/d(r²) of Coulomb's force and of all other pair forces, and
// `has_core` says whether a species feels any of the latter.

#import engine/groups/links

// Three columns of `settings.groups`: the centre's position and label, and for each other member the bits of the vector
// to it from the centre, and its label. With sites a fourth has the *carrier* of the centre's charge: the site, or else
// the centre itself.
#if PACKS
var<storage, read_write> packed_groups: array<vec4u>;
#else
var<storage> packed_groups: array<vec4u>;
#end

// In the label of the first member, this says that only the centre has a core, as in water.
const BARE = 0x80000000u;

// An absent member is this far from its centre, and on the other side in a thread's own group, so it meets nothing.
fn far_away() -> f32 {
    return 8.0 * settings.cutoff;
}

fn labelled(label: u32) -> Particle {
    return Particle(0u, vec3u(), vec3u(), label & ((1u << SPECIES_BITS) - 1u), select(label >> SPECIES_BITS, 0u, ALL_ALIKE));
}

fn between(first: vec3u, second: vec3u) -> vec3f {
    return along_edges(vec3f(bitcast<vec3i>(first - second)), clock.lengths * UNIT, clock.tilt * UNIT);
}

#if PACKS
fn packed_member(slot: u32, centre: vec4u) -> vec4u {
    if slot == NONE {
        return vec4u(bitcast<vec3u>(vec3f(far_away(), 0.0, 0.0)), centre.w);
    }
    return vec4u(bitcast<vec3u>(between(position[slot].xyz, centre.xyz)), position[slot].w);
}

@compute @workgroup_size(WORKGROUP)
fn pack_groups(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let index = flat_workgroup(group, groups) * WORKGROUP + local;
    if idle() || index >= settings.groups {
        return;
    }
    let slots = group_slots[index];
    let centre = position[slots.x];
    let first = packed_member(slots.y, centre);
    let second = packed_member(slots.z, centre);
    let cored = (slots.y != NONE && has_core(labelled(first.w).species)) || (slots.z != NONE && has_core(labelled(second.w).species));
    packed_groups[index] = centre;
    packed_groups[settings.groups + index] = vec4u(first.xyz, first.w | select(BARE, 0u, cored));
    packed_groups[2u * settings.groups + index] = second;
#if GROUP_SITES
    let site = group_slots[settings.groups + index].x;
    packed_groups[3u * settings.groups + index] = packed_member(select(site, slots.x, site == NONE), centre);
#end
}
#else

struct Member {
    // From the centre of the thread's own group.
    place: vec3f,
    particle: Particle,
}

struct Members {
    centre: Member,
    first: Member,
    second: Member,
    carrier: Member,
    is_bare: bool,
}

struct Packed {
    centre: vec4u,
    first: vec4u,
    second: vec4u,
    carrier: vec4u,
}

fn load_group(index: u32) -> Packed {
    var carrier = vec4u();
#if GROUP_SITES
    carrier = packed_groups[3u * settings.groups + index];
#end
    return Packed(packed_groups[index], packed_groups[settings.groups + index], packed_groups[2u * settings.groups + index], carrier);
}

fn members_of(packed: Packed, centre: vec3f, first: vec3f, second: vec3f) -> Members {
    return Members(
        Member(centre, labelled(packed.centre.w)),
        Member(first, labelled(packed.first.w & ~BARE)),
        Member(second, labelled(packed.second.w)),
        Member(centre + bitcast<vec3f>(packed.carrier.xyz), labelled(packed.carrier.w)),
        packed.first.w >= BARE,
    );
}

fn own_arm(words: vec4u) -> vec3f {
    let arm = bitcast<vec3f>(words.xyz);
    return select(arm, -arm, arm.x == far_away());
}

var<private> pair_virial: vec3f;

// `pull` with one more pair's. The two flags must be constants, so that only their forces are compiled.
fn with_pair(pull: vec3f, me: Member, other: Member, charges: bool, cores: bool) -> vec3f {
    let apart = me.place - other.place;
    let squared = dot(apart, apart);
    var slope: f32;
    if charges && cores {
        slope = charge_slope(me.particle, other.particle, squared) + core_slope(me.particle, other.particle, squared);
    } else if charges {
        slope = charge_slope(me.particle, other.particle, squared);
    } else if cores {
        slope = core_slope(me.particle, other.particle, squared);
    } else {
        return pull;
    }
    pair_virial -= slope * apart * apart;
    return pull + slope * apart;
}

fn with_group(pull: vec3f, me: Member, others: Members, charges: bool, centre_core: bool, member_cores: bool) -> vec3f {
#if GROUP_SITES
    let with_centre = with_pair(with_pair(pull, me, others.carrier, charges, false), me, others.centre, false, centre_core);
#else
    let with_centre = with_pair(pull, me, others.centre, charges, centre_core);
#end
    let with_first = with_pair(with_centre, me, others.first, charges, member_cores);
    return with_pair(with_first, me, others.second, charges, member_cores);
}

fn store_member(slot: u32, pull: vec3f, virial: vec3f, with_virial: bool) {
    if slot != NONE {
        group_forces[PAIR_PULL * settings.capacity + slot] = vec4f(pull, 0.0);
        if with_virial {
            group_forces[PAIR_VIRIAL * settings.capacity + slot] = vec4f(virial, 0.0);
        }
    }
}

struct Pulls {
    centre: vec3f,
    first: vec3f,
    second: vec3f,
    carrier: vec3f,
}

// Takes a lane's entries, from `start` to `end`. `all_cores` must be a constant, and unless it holds the group must be bare.
fn walk_list(own: Packed, start: u32, end: u32, all_cores: bool) -> Pulls {
    let mine = members_of(own, vec3f(0.0), own_arm(own.first), own_arm(own.second));
    var pulls = Pulls();
    // What lies past the end of a list is read ahead, but never used.
    var entry = group_lists[start];
    for (var place = start; place < end; place += GROUP_LANES) {
        let other = load_group(entry);
        entry = group_lists[place + GROUP_LANES];
        let centre = between(other.centre.xyz, own.centre.xyz);
        let theirs = members_of(other, centre, centre + bitcast<vec3f>(other.first.xyz), centre + bitcast<vec3f>(other.second.xyz));
        pulls.centre = with_group(pulls.centre, mine.centre, theirs, !GROUP_SITES, true, all_cores);
#if GROUP_SITES
        pulls.carrier = with_group(pulls.carrier, mine.carrier, theirs, true, false, false);
#end
        pulls.first = with_group(pulls.first, mine.first, theirs, true, all_cores, all_cores);
        pulls.second = with_group(pulls.second, mine.second, theirs, true, all_cores, all_cores);
        if !ALL_BARE && !all_cores && !theirs.is_bare {
            pulls.centre = with_group(pulls.centre, mine.centre, theirs, false, false, true);
        }
    }
    return pulls;
}

// `GROUP_LANES` threads share a group, and take its list's entries in turn. `with_virial` must be a constant.
fn sum_pairs(thread: u32, with_virial: bool) {
    let index = min(thread / GROUP_LANES, settings.groups - 1u);
    let slots = group_slots[index];
    let own = load_group(index);
    let start = index * settings.group_room + thread % GROUP_LANES;
    let end = index * settings.group_room + slots.w;
    var pulls: Pulls;
    // The groups of a subgroup take the same loop, or it would have to run both.
    if ALL_CORES || (!ALL_BARE && subgroupAny(own.first.w < BARE)) {
        pulls = walk_list(own, start, end, true);
    } else {
        pulls = walk_list(own, start, end, false);
    }
#if GROUP_SITES
    let site = group_slots[settings.groups + index].x;
    pulls.centre += select(vec3f(), pulls.carrier, site == NONE);
    let site_pull = over_lanes(pulls.carrier, GROUP_LANES);
#end
    let centre_pull = over_lanes(pulls.centre, GROUP_LANES);
    let first_pull = over_lanes(pulls.first, GROUP_LANES);
    let second_pull = over_lanes(pulls.second, GROUP_LANES);
    // The centre takes the whole group's.
    let whole = over_lanes(pair_virial, GROUP_LANES);
    if thread == index * GROUP_LANES {
        store_member(slots.x, centre_pull, whole, with_virial);
        store_member(slots.y, first_pull, vec3f(0.0), with_virial);
        store_member(slots.z, second_pull, vec3f(0.0), with_virial);
#if GROUP_SITES
        store_member(site, site_pull, vec3f(0.0), with_virial);
#end
    }
}

@compute @workgroup_size(WORKGROUP)
fn group_pairs(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    if idle() {
        return;
    }
    var index = flat_workgroup(group, groups);
#if WITH_LINKS
    // The first workgroups take the links, whose loads then wait while the pairs compute.
    let for_links = (settings.linked * LINK_LANES + WORKGROUP - 1u) / WORKGROUP;
    if index < for_links {
        sum_links(index * WORKGROUP + local);
        return;
    }
    index -= for_links;
#end
    if DIVIDED && index * WORKGROUP >= settings.groups * GROUP_LANES {
        return;
    }
#if WANTS_VIRIAL
    if couples() {
        sum_pairs(index * WORKGROUP + local, true);
        return;
    }
#end
    sum_pairs(index * WORKGROUP + local, false);
}
#end
