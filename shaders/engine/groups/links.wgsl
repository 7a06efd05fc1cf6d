// The bonded terms and special pairs of a step, under lists of groups.
//
// An atom of a protein has fifty links and one of the water around it two, so in the force kernel most threads would
// wait. Here `LINK_LANES` threads share each particle that has many, in the order of their tags.

#import engine/forces/gather
#define WRITES_GROUP_FORCES

// The tags of those particles.
var<storage> linked_tags: array<u32>;

fn over_lanes(part: vec3f, sharers: u32) -> vec3f {
    var sum = part;
    for (var reach = sharers / 2u; reach > 0u; reach /= 2u) {
        sum += subgroupShuffleXor(sum, reach);
    }
    return sum;
}

fn sum_links(thread: u32) {
    let index = min(thread / LINK_LANES, settings.linked - 1u);
    let me = load_particle(slot_of(linked_tags[index]));
    let is_own = owns_tag(linked_tags[index]);
    visit_links(me, select(vec2u(), link_range(me.slot), is_own), thread % LINK_LANES, LINK_LANES);
    let force = over_lanes(sums.force - 2.0 * sums.pull, LINK_LANES);
#if WANTS_VIRIAL
    let virial = over_lanes(sums.virial_normal, LINK_LANES);
#end
    if thread == index * LINK_LANES && is_own {
        group_forces[LINK_FORCE * settings.capacity + me.slot] = vec4f(force, 0.0);
#if WANTS_VIRIAL
        group_forces[LINK_VIRIAL * settings.capacity + me.slot] = vec4f(virial, 0.0);
#end
    }
}
