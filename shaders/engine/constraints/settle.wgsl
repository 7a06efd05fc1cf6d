// SETTLE (Miyamoto and Kollman, 1992), for any three masses, and rearranged so that every result is a small change.
//
// Constraint forces lie in the old plane of the triangle, and have no torque about its normal. The first fact gives
// the new triangle's tilt, and the second its turn within the plane.

#import engine/common

struct Settled {
    // To add to the two arms.
    first: real3,
    second: real3,
    // Negative if there is no answer.
    margin: real,
}

fn wedge(a: real2, b: real2) -> real {
    return a.x * b.y - a.y * b.x;
}

// `first` and `second` are the arms from the apex, which this step would change by `first_change` and
// `second_change`. `lengths` are theirs and the base's, and `masses` their ends' and the apex's.
fn settle(first: real3, second: real3, first_change: real3, second_change: real3, lengths: real3, masses: real3) -> Settled {
    let normal = cross(first, second);
    let x = first * inverseSqrt(dot(first, first));
    let z = normal * inverseSqrt(dot(normal, normal));
    let axes = real3x3(x, cross(z, x), z);
    let old_b = (first * axes).xy;
    let old_c = (second * axes).xy;
    let change_b = first_change * axes;
    let change_c = second_change * axes;

    let squares = lengths * lengths;
    let foot = 0.5 * (squares.x + squares.y - squares.z) / lengths.x;
    let ideal_b = real2(lengths.x, 0.0);
    let ideal_c = real2(foot, sqrt(squares.y - foot * foot));

    let slope_x = change_b.z / ideal_b.x;
    let slope = real2(slope_x, (change_c.z - slope_x * ideal_c.x) / ideal_c.y);
    let flatness = 1.0 - dot(slope, slope);
    let foreshortening = slope / (1.0 + sqrt(max(flatness, real(0.0))));
    let tilted_b = ideal_b - foreshortening * change_b.z;
    let tilted_c = ideal_c - foreshortening * change_c.z;
    let gap_b = small_difference(ideal_b, old_b) - foreshortening * change_b.z - change_b.xy;
    let gap_c = small_difference(ideal_c, old_c) - foreshortening * change_c.z - change_c.xy;

    let shares = masses.xy / (masses.x + masses.y + masses.z);
    let centre = shares.x * old_b + shares.y * old_c;
    let lever_b = shares.x * (old_b - centre);
    let lever_c = shares.y * (old_c - centre);
    let alpha = dot(lever_b, tilted_b) + dot(lever_c, tilted_c);
    let beta = wedge(lever_b, tilted_b) + wedge(lever_c, tilted_c);
    let gamma = wedge(lever_b, gap_b) + wedge(lever_c, gap_c);
    let discriminant = alpha * alpha - gamma * (gamma - 2.0 * beta);
    // The tangent of half the turn, from gamma + beta·(cos − 1) + alpha·sin = 0.
    let tangent = -gamma / (alpha + sqrt(max(discriminant, real(0.0))));
    let sine = 2.0 * tangent / (1.0 + tangent * tangent);
    let fix_b = gap_b + sine * (real2(-tilted_b.y, tilted_b.x) - tangent * tilted_b);
    let fix_c = gap_c + sine * (real2(-tilted_c.y, tilted_c.x) - tangent * tilted_c);
    return Settled(axes * real3(fix_b, 0.0), axes * real3(fix_c, 0.0), min(flatness, discriminant));
}

// A difference that the compiler cannot merge into the sums around it, where the large parts would swamp the rest.
fn small_difference(a: real2, b: real2) -> real2 {
    return opaque(real3(a - b, 0.0)).xy;
}
