// The grid has GRID points along the reduced box's edges, x fastest.

#import engine/clock

// Turns rates of change along the edges into a gradient, and so whole numbers of waves into a wave vector.
fn reciprocal(along: real3) -> real3 {
    let inverse = 1.0 / clock.lengths;
    let x = along.x * inverse.x;
    let y = (along.y - clock.tilt.x * x) * inverse.y;
    return real3(x, y, (along.z - clock.tilt.y * x - clock.tilt.z * y) * inverse.z);
}
