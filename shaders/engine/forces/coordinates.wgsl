// Coordinates that keep their digits far from the origin.
//
// A two-float number is a `real2` that stands for x + y, where x is the nearest `real` (Dekker, 1971). In double
// precision y stays zero.

#import engine/positions

#if DOUBLE
fn two_float_join(a: real, b: real) -> real2 {
    return real2(a + b, 0.0);
}

fn two_float_add(a: real2, b: real2) -> real2 {
    return real2(a.x + b.x, 0.0);
}

fn two_float_multiply(a: real2, b: real2) -> real2 {
    return real2(a.x * b.x, 0.0);
}

fn two_float_divide(a: real2, b: real2) -> real2 {
    return real2(a.x / b.x, 0.0);
}

fn two_float_less_turns(angle: real2) -> real {
    return angle.x;
}
#else
// Makes the compiler round here, where it would otherwise regroup a sum and lose its rounding error.
fn rounded(x: real) -> real {
    return bitcast<f32>(bitcast<u32>(x) ^ settings.zero);
}

// `high` must be the larger in size.
fn two_float_join(high: real, low: real) -> real2 {
    let sum = rounded(high + low);
    return real2(sum, low - rounded(sum - high));
}

fn two_float_add(a: real2, b: real2) -> real2 {
    let sum = rounded(a.x + b.x);
    let from_b = rounded(sum - a.x);
    let error = rounded(a.x - rounded(sum - from_b)) + rounded(b.x - from_b);
    return two_float_join(sum, rounded(rounded(error) + rounded(a.y + b.y)));
}

// Two parts of 12 bits, whose products are exact with or without a fused multiply-add.
fn halves(x: real) -> real2 {
    let high = bitcast<f32>(bitcast<u32>(x) & 0xfffff000u);
    return real2(high, rounded(x - high));
}

fn two_float_multiply(a: real2, b: real2) -> real2 {
    let product = rounded(a.x * b.x);
    let p = halves(a.x);
    let q = halves(b.x);
    let error = rounded(rounded(rounded(p.x * q.x - product) + p.x * q.y) + p.y * q.x) + p.y * q.y;
    return two_float_join(product, rounded(error + (a.x * b.y + a.y * b.x)));
}

fn two_float_divide(a: real2, b: real2) -> real2 {
    let guess = rounded(a.x / b.x);
    return two_float_join(guess, rounded(two_float_add(a, two_float_multiply(b, real2(-guess, 0.0))).x / b.x));
}

fn two_float_less_turns(angle: real2) -> real {
    const TURN = real2(6.2831854820251465, -1.7484555314695172e-7);
    return two_float_add(angle, two_float_multiply(real2(-round(angle.x / TURN.x), 0.0), TURN)).x;
}
#end

fn two_float_max(a: real2, b: real2) -> real2 {
    return select(b, a, a.x > b.x || (a.x == b.x && a.y > b.y));
}

fn two_float_floor(x: real2) -> real2 {
    let whole = floor(x.x);
    return two_float_join(whole, select(real(0.0), floor(x.y), whole == x.x));
}

// A component of an edge of the reduced box.
fn box_edge(edge: u32, axis: u32) -> real2 {
    if edge == axis {
        return real2(clock.lengths[axis], clock.lengths_low[axis]);
    }
    let tilt = max(edge + axis, 1u) - 1u;
    return select(real2(0.0), real2(clock.tilt[tilt % 3u], clock.tilt_low[tilt % 3u]), edge > axis);
}

// The same, or zero if the edge is open.
fn periodic_edge(edge: u32, axis: u32) -> real2 {
    return box_edge(edge, axis) * real(settings.periodic[edge]);
}

// What a particle's fraction of one edge adds to its coordinate.
fn along_edge(particle: Particle, edge: u32, axis: u32) -> real2 {
    let units = bitcast<i32>(particle.high[edge] - 0x80000000u);
    let fine = real(units % 4096) + real(particle.low[edge]) * (1.0 / LOW_UNITS);
    let inside = two_float_join(real(units - units % 4096) * UNIT, fine * UNIT);
    let images = real2(real(image_of(particle.slot, particle.high)[edge]), 0.0);
    let middle = two_float_add(real2(settings.middle[edge], settings.middle_low[edge]), images);
    return two_float_multiply(two_float_add(middle, inside), box_edge(edge, axis));
}

// One component of `unwrapped`.
fn coordinate(particle: Particle, axis: u32) -> real2 {
    var sum = two_float_add(real2(settings.origin[axis], settings.origin_low[axis]), along_edge(particle, axis, axis));
#if TILTED
    if axis == 0u {
        sum = two_float_add(sum, along_edge(particle, 1u, axis));
    }
    if axis < 2u {
        sum = two_float_add(sum, along_edge(particle, 2u, axis));
    }
#end
    return sum;
}
