// The arithmetic of positions: separations, images and coordinates.

#import engine/clock
#import engine/store
#import engine/groups/common

// Edges are a = (lx, 0, 0), b = (xy, ly, 0), c = (xz, yz, lz), with `tilt` as xy, xz, yz.
fn along_edges(fractions: real3, lengths: real3, tilt: real3) -> real3 {
    var vector = fractions * lengths;
#if TILTED
    vector.x += tilt.x * fractions.y + tilt.y * fractions.z;
    vector.y += tilt.z * fractions.z;
#end
    return vector;
}

fn fractions_of(vector: real3, lengths: real3, tilt: real3) -> real3 {
#if TILTED
    let z = vector.z / lengths.z;
    let y = (vector.y - tilt.z * z) / lengths.y;
    return real3((vector.x - tilt.x * y - tilt.y * z) / lengths.x, y, z);
#else
    return vector / lengths;
#end
}

// From `second` to `first`, within half an edge along each. It is exactly the negative of the other way round.
fn separation(first: Particle, second: Particle) -> real3 {
    if OBSERVES && !DOUBLE {
        return unbiased_separation(first, second);
    }
    var units = real3(bitcast<vec3i>(first.high - second.high));
#if WIDE
    units += real3(bitcast<vec3i>(first.low - second.low)) * (1.0 / LOW_UNITS);
#end
    return along_edges(units, clock.lengths * UNIT, clock.tilt * UNIT);
}

// The same without the rounding of the edges, which stretches all separations alike and so shows in a steep law's
// energy. That correction is under half the last place, so it joins the fine part of the difference, where it survives.
fn unbiased_separation(first: Particle, second: Particle) -> real3 {
    let units = bitcast<vec3i>(first.high - second.high);
    let coarse = units / 4096 * 4096;
    let fine = real3(units - coarse) + real3(bitcast<vec3i>(first.low - second.low)) * (1.0 / LOW_UNITS);
    let rest = along_edges(fine, clock.lengths, clock.tilt) + along_edges(real3(coarse), clock.lengths_low, clock.tilt_low);
    return (along_edges(real3(coarse), clock.lengths, clock.tilt) + opaque(rest)) * UNIT;
}

// The same by the convention of bonded terms, which differs only in a tilted box: shortest along z, then y, then x.
fn nearest_separation(first: Particle, second: Particle) -> real3 {
    var vector = separation(first, second);
#if TILTED
    vector -= real3(clock.tilt.x, clock.lengths.y, 0.0) * round(vector.y / clock.lengths.y) * real(settings.periodic.y);
    vector.x -= clock.lengths.x * round(vector.x / clock.lengths.x) * real(settings.periodic.x);
#end
    return vector;
}

// The faces crossed on the short way from one position to another.
fn crossings(start: vec3u, end: vec3u) -> vec3i {
    let forward = bitcast<vec3i>(end - start) >= vec3i();
    return vec3i(forward & (end < start)) - vec3i(!forward & (end > start));
}

fn image_of(slot: u32, high: vec3u) -> vec3i {
    let start = anchor[slot];
    return anchor_image(tag_in(start)) + crossings(start.xyz, high);
}

// From the box's origin to where the particle would be if it had never been wrapped.
fn from_origin(particle: Particle) -> real3 {
    // Counting from the middle keeps the digits along an open edge, where the particles are.
    let units = real3(bitcast<vec3i>(particle.high - vec3u(0x80000000u))) + real3(particle.low) * (1.0 / LOW_UNITS);
    let fractions = units * UNIT + (settings.middle + real3(image_of(particle.slot, particle.high)));
    return along_edges(fractions, clock.lengths, clock.tilt);
}

// The coordinates that users see.
fn unwrapped(particle: Particle) -> real3 {
    return settings.origin + from_origin(particle);
}

// The difference of two particles' coordinates, with the digits of a separation.
fn unwrapped_separation(first: Particle, second: Particle) -> real3 {
    let edges = image_of(first.slot, first.high) - image_of(second.slot, second.high) - crossings(second.high, first.high);
    return separation(first, second) + along_edges(real3(edges), clock.lengths, clock.tilt);
}

// Whether a particle that is now at `high` may have a pair that the lists lack, in the box of the clock `now`.
fn has_left_its_lists(slot: u32, high: vec3u, now: Clock) -> bool {
#if GROUPS
    let sphere = anchor[sphere_index(slot)];
    let moved = along_edges(real3(bitcast<vec3i>(high - sphere.xyz)) * UNIT, now.lengths, now.tilt);
    // A box that shrinks takes as much from the radius as from the reach of the lists.
    let leeway = sign(now.squared_leeway) * sqrt(abs(now.squared_leeway));
    let allowed = leeway + radius_of(sphere) * (settings.cutoff + 2.0 * leeway) / (settings.cutoff + 2.0 * settings.leeway);
    return dot(moved, moved) > allowed * abs(allowed);
#else
    let moved = along_edges(real3(bitcast<vec3i>(high - anchor[slot].xyz)) * UNIT, now.lengths, now.tilt);
    return dot(moved, moved) > now.squared_leeway;
#end
}
