// Changes the box, for a barostat or a deformation. Positions are fractions of the edges, so no particle has to move.

#import engine/dynamics/reduce
#define CHANGES_BOX

// The reduced box's widths when the layout was chosen, and the fraction by which they may stray.
#shared
struct BoxLimits {
    widths: real3,
    latitude: real,
}

// Several methods may each add a change.
fn reshape(length_change: real3, tilt_change: real3) {
    let lengths = wide_add(Wide(next.lengths, next.lengths_low), length_change);
    let tilt = wide_add(Wide(next.tilt, next.tilt_low), tilt_change);
    next.lengths = lengths.high;
    next.lengths_low = lengths.low;
    next.tilt = tilt.high;
    next.tilt_low = tilt.low;
    if !is_finite(next.lengths + next.tilt) || any(next.lengths < 0.5 * clock.lengths) {
        fail(BOUNDS_LOST, NONE, NONE);
    }

    // No separation has shrunk by more than this since the lists were built, so the rest of the skin is the leeway.
    let stretch = next.lengths / clock.anchor_lengths;
    let second = along_edges(fractions_of(real3(0.0, 1.0, 0.0), clock.anchor_lengths, clock.anchor_tilt), next.lengths, next.tilt);
    let third = along_edges(fractions_of(real3(0.0, 0.0, 1.0), clock.anchor_lengths, clock.anchor_tilt), next.lengths, next.tilt);
    let shear = real3(second.x, third.xy);
    var shrink = min(stretch.x, min(stretch.y, stretch.z)) - sqrt(dot(shear, shear));
#if SIZE_CLASSES || OWN_REACHES
    // A pair with a short cutoff gains less from a box that grows than the longest does.
    shrink = min(shrink, real(1.0));
#end
    let leeway = 0.5 * (shrink * (settings.cutoff + 2.0 * settings.leeway) - settings.cutoff);
    next.squared_leeway = leeway * abs(leeway);

    let normals = transpose(real3x3(
        fractions_of(real3(1.0, 0.0, 0.0), next.lengths, next.tilt),
        fractions_of(real3(0.0, 1.0, 0.0), next.lengths, next.tilt),
        fractions_of(real3(0.0, 0.0, 1.0), next.lengths, next.tilt),
    ));
    let widths = inverseSqrt(real3(dot(normals[0], normals[0]), dot(normals[1], normals[1]), dot(normals[2], normals[2])));
    if any(abs(widths / settings.methods.box_limits.widths - 1.0) > real3(settings.methods.box_limits.latitude)) {
        status.outgrown = 1u;
        status.stop = clock.tick + 1u;
    }
}
