// Puts each virtual site where its parents have moved to.

#import engine/dynamics/drift
#import engine/virtual_sites/tables

fn next_low(slot: u32) -> vec3u {
#if LOW_BITS
    return unpack_low(next_position_low[slot]);
#else
    return vec3u();
#end
}

fn has_moved() -> bool {
#if TAKES_TURNS
    return clock.turn == INTEGRATE || (!idle() && !couples());
#else
    return !idle();
#end
}

@compute @workgroup_size(WORKGROUP)
fn place_sites(@builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) local: u32) {
    let number = flat_workgroup(group, groups) * WORKGROUP + local;
    if !has_moved() || number >= SITES || !owns_tag(virtual_sites[number].tag) {
        return;
    }
    let site = virtual_sites[number];
    let after = clock_after();
    let first = slot_of(site_parents[site.start].tag);
    var vectors = real3x3();
    for (var own = site.start + 1u; own < site.end; own++) {
        let slot = slot_of(site_parents[own].tag);
        let high = real3(bitcast<vec3i>(next_position[slot].xyz - next_position[first].xyz));
        let units = high + real3(bitcast<vec3i>(next_low(slot) - next_low(first))) * (1.0 / LOW_UNITS);
        let apart = along_edges(units * UNIT, after.lengths, after.tilt);
        let weights = site_parents[own].weights;
        vectors += real3x3(weights.x * apart, weights.y * apart, weights.z * apart);
    }
    let fractions = fractions_of(vectors[0] + site_offset(site, vectors[1], vectors[2]), after.lengths, after.tilt);
    let slot = slot_of(site.tag);
    if has_left_its_lists(slot, write_position(slot, next_position[first].xyz, next_low(first), fractions), after) {
        status.stale = clock.tick + 1u;
    }
}
