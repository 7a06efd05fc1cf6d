//! The B-splines that spread a charge over the mesh.

/// The points along an axis that a charge is spread over. One row of them fills the widest vector.
pub(super) const ORDER: usize = 8;

/// A number for each of those points.
pub(super) type Line = [f64; ORDER];

/// The weight of each point as a polynomial in the charge's offset from the first, by rising power.
const WEIGHTS: [Line; ORDER] = {
    // De Boor's recursion, on polynomials. `pieces[k]` is the spline from k to k + 1.
    let mut pieces = [[0.0; ORDER]; ORDER];
    pieces[0][0] = 1.0;
    let mut order = 2;
    while order <= ORDER {
        let (lower, mut at) = (pieces, 0);
        while at < order * order {
            let (k, power) = (at / order, at % order);
            let below = if k > 0 { lower[k - 1] } else { [0.0; ORDER] };
            let raised = if power > 0 { lower[k][power - 1] - below[power - 1] } else { 0.0 };
            pieces[k][power] =
                (k as f64 * lower[k][power] + (order - k) as f64 * below[power] + raised) / (order - 1) as f64;
            at += 1;
        }
        order += 1;
    }
    let (mut weights, mut at) = ([[0.0; ORDER]; ORDER], 0);
    while at < ORDER * ORDER {
        weights[at % ORDER][ORDER - 1 - at / ORDER] = pieces[at / ORDER][at % ORDER];
        at += 1;
    }
    weights
};

/// The first point of a charge at this `fraction` of an edge with `size` points, and the charge's offset from it.
/// The whole mesh is thus displaced by half a stencil, which changes no force.
#[inline(always)]
pub(super) fn locate(fraction: f64, size: usize) -> (usize, f64) {
    let place = fraction * size as f64;
    let whole = place as i64 - i64::from(place < 0.0);
    let first = if (whole as usize) < size { whole } else { whole.rem_euclid(size as i64) };
    (first as usize, place - whole as f64)
}

#[inline(always)]
pub(super) fn weights(offset: f64) -> Line {
    let mut sums = WEIGHTS[ORDER - 1];
    for power in (0..ORDER - 1).rev() {
        sums = scaled_plus(&sums, offset, &WEIGHTS[power]);
    }
    sums
}

/// The slopes of the weights with respect to the offset.
#[inline(always)]
pub(super) fn slopes(offset: f64) -> Line {
    let mut sums = [0.0; ORDER];
    for power in (1..ORDER).rev() {
        sums = scaled_plus(&sums, offset, &scaled_plus(&WEIGHTS[power], power as f64, &[0.0; ORDER]));
    }
    sums
}

#[inline(always)]
pub(super) fn scaled_plus(line: &Line, factor: f64, other: &Line) -> Line {
    let mut sums = *other;
    for point in 0..ORDER {
        sums[point] += line[point] * factor;
    }
    sums
}

#[inline(always)]
pub(super) fn dot(a: &Line, b: &Line) -> f64 {
    let four = |k: usize| a[k] * b[k] + a[k + 4] * b[k + 4];
    (four(0) + four(2)) + (four(1) + four(3))
}
