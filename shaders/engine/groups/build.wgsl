// Builds the lists of groups, once the particles are in cell order.

#import engine/positions
#import engine/groups/common
#import engine/neighbors/links
#import engine/neighbors/rows
#define WRITES_STORE
#define WRITES_GROUPS

var<storage> bonded_groups: array<u32>;
// By index: the group's sphere, whose number is its tag.
var<storage, read_write> group_spheres: array<vec4u>;

fn between_anchors(first: vec3u, second: vec3u) -> vec3f {
    return vec3f(along_edges(real3(bitcast<vec3i>(first - second)), clock.lengths * UNIT, clock.tilt * UNIT));
}

// Groups are in the order of their centres.
fn index_of_group(centre: u32) -> u32 {
    let cell = cell_id(main_table(), anchor[centre].xyz);
    var index = cell_start[centre_table().start + cell] - settings.count;
    for (var earlier = cell_start[cell]; earlier < centre; earlier++) {
        index += u32(is_centre(tag_of(earlier)));
    }
    return index;
}

fn place_group(centre: u32, tag: u32) {
    let members = group_table[tag].members;
    let slots = select(vec2u(NONE), vec2u(slot_of(min(members.y, settings.tags - 1u)), slot_of(min(members.z, settings.tags - 1u))), members.yz != vec2u(NONE));
    let place = anchor[centre].xyz;
    let first = between_anchors(anchor[select(slots.x, centre, slots.x == NONE)].xyz, place);
    let second = between_anchors(anchor[select(slots.y, centre, slots.y == NONE)].xyz, place);
    var squared = max(dot(first, first), dot(second, second));
#if GROUP_SITES
    let site = select(NONE, slot_of(min(members.w, settings.tags - 1u)), members.w != NONE);
    let third = between_anchors(anchor[select(site, centre, site == NONE)].xyz, place);
    squared = max(squared, dot(third, third));
#end
    let units = sqrt(squared) / radius_unit();
    let radius = clamp(u32(units) + 1u, settings.least_group_radius, RADIUS_MASK);
    if radius > atomicLoad(&status.widest_group) {
        atomicMax(&status.widest_group, radius);
    }
    if radius > settings.most_group_radius {
        status.outgrown = 1u;
        status.stop = clock.tick;
    }
    let index = index_of_group(centre);
    group_slots[index] = vec4u(centre, slots, 0u);
    group_spheres[index] = vec4u(place, (tag << RADIUS_BITS) | radius);
    let sphere = vec4u(place, (index << RADIUS_BITS) | radius);
    anchor[sphere_index(centre)] = sphere;
    if slots.x != NONE {
        anchor[sphere_index(slots.x)] = sphere;
    }
    if slots.y != NONE {
        anchor[sphere_index(slots.y)] = sphere;
    }
#if GROUP_SITES
    group_slots[settings.groups + index].x = site;
    if site != NONE {
        anchor[sphere_index(site)] = sphere;
    }
#end
}

// Finds each group's index and sphere, and points the links at their partners' new slots.
@compute @workgroup_size(WORKGROUP)
fn place_groups(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let thread = flat_workgroup(group, groups) * WORKGROUP + local;
    let slot = thread / LANES;
    if status.rebuilding != 0u && thread == 0u {
        status.stale = NONE;
    }
    if status.rebuilding == 0u || slot >= settings.count {
        return;
    }
    let tag = tag_of(slot);
#if LINKED
    resolve_links(slot, tag, thread % LANES);
#end
    if thread % LANES == 0u && is_centre(tag) {
        place_group(slot, group_of[tag] / 4u);
    }
}

// `TEAM` threads of one subgroup build a list together. This gives one bit for each of them, from `first` on.
fn team_ballot(flag: bool, first: u32) -> u32 {
    let ballot = subgroupBallot(flag);
#if TEAM_IS_SUBGROUP
    return ballot.x;
#else
    return (ballot[first / 32u] >> (first % 32u)) & (0xffffffffu >> (32u - TEAM));
#end
}

fn is_bonded(mine: Group, tag: u32) -> bool {
    var found = false;
    if tag >= mine.bonded_span.x && tag <= mine.bonded_span.y {
        for (var index = mine.bonded.x; index < mine.bonded.y; index++) {
            found |= bonded_groups[index] == tag;
        }
    }
    return found;
}

// Each thread of a team first finds the candidates in one row of cells. The team then tests those of each row together,
// so that it reads and writes consecutive words.
@compute @workgroup_size(WORKGROUP)
fn list_groups(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32, @builtin(subgroup_invocation_id) in_subgroup: u32) {
    let me = (flat_workgroup(group, groups) * WORKGROUP + local) / TEAM;
    if status.rebuilding == 0u || me >= settings.groups {
        return;
    }
    if DIVIDED && !is_owned(group_slots[me].x) {
        return;
    }
    let lane = in_subgroup % TEAM;
    let first_lane = in_subgroup - lane;
    let own = group_spheres[me];
    let mine = group_table[own.w >> RADIUS_BITS];
    let reach = f32(settings.radius) + radius_of(own);
    let widest = reach + f32(atomicLoad(&status.widest_group)) * radius_unit();
    let sphere = sphere_around(centre_table(), own.xyz, widest, widest * widest);
    let rows = u32(sphere.rows.last + 1 - sphere.rows.first);
    let all_rows = rows * u32(sphere.planes.last + 1 - sphere.planes.first);
    var length = 0u;
    for (var first_row = 0u; first_row < all_rows; first_row += TEAM) {
        let row = first_row + lane;
        var ranges = vec4u();
        if row < all_rows {
            ranges = ranges_within(sphere, sphere.rows.first + i32(row % rows), sphere.planes.first + i32(row / rows));
        }
        // The first candidate, how many there are before the row wraps, the step that it then takes, and how many in all.
        let before = ranges.y - ranges.x;
        let candidates = vec4u(ranges.x - settings.count, before, ranges.z - ranges.y, before + ranges.w - ranges.z);
        for (var pending = team_ballot(candidates.w != 0u, first_lane); pending != 0u; pending &= pending - 1u) {
            let theirs = subgroupShuffle(candidates, first_lane + firstTrailingBit(pending));
            for (var done = 0u; done < theirs.w; done += TEAM) {
                let number = min(done + lane, theirs.w - 1u);
                let candidate = theirs.x + number + select(theirs.z, 0u, number < theirs.y);
                let other = group_spheres[candidate];
                let apart = between_anchors(other.xyz, own.xyz);
                let limit = reach + radius_of(other);
                var near = (dot(apart, apart) < limit * limit) & (done + lane < theirs.w) & (candidate != me);
#if BONDED_GROUPS
                near = near && !is_bonded(mine, other.w >> RADIUS_BITS);
#end
                let found = team_ballot(near, first_lane);
                let place = length + countOneBits(found & ((1u << lane) - 1u));
                if near && place < settings.group_room {
                    group_lists[me * settings.group_room + place] = candidate;
                }
                length += countOneBits(found);
            }
        }
    }
    if lane == 0u {
        group_slots[me].w = min(length, settings.group_room);
        if length > settings.group_room {
            atomicMax(&status.wanted_chunks, (length + 3u) / 4u);
            status.stop = clock.tick;
        }
    }
}
