//! Functions with no branch and no call, which the compiler can therefore turn into vector instructions.
//!
//! Each reduces its argument to a short range and sums a Taylor series there, and errs by a few units in the last place.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

/// Adding it rounds a number of moderate size to a whole one, which then stands in the low bits of the sum.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The largest angle for [`sin_cos`].
pub(crate) const LARGEST_ANGLE: f64 = 1e5;

/// A constant as a part so short that whole multiples of it are exact, and the rest. `error` is what f64 lacks of it.
const fn in_two_parts(constant: f64, error: f64) -> [f64; 2] {
    let short = f64::from_bits(constant.to_bits() >> 21 << 21);
    [short, constant - short + error]
}

const LN_2_PARTS: [f64; 2] = in_two_parts(LN_2, 2.319_046_813_846_299_6e-17);
const QUARTER_TURN_PARTS: [f64; 2] = in_two_parts(FRAC_PI_2, 6.123_233_995_736_766e-17);

/// 1/n! for n = `first`, `first + stride` and so on.
const fn inverse_factorials<const N: usize>(first: usize, stride: usize) -> [f64; N] {
    let (mut terms, mut factorial, mut n) = ([0.0; N], 1.0, 0);
    while n < first + stride * (N - 1) + 1 {
        if n >= first && (n - first).is_multiple_of(stride) {
            terms[(n - first) / stride] = 1.0 / factorial;
        }
        n += 1;
        factorial *= n as f64;
    }
    terms
}

/// The polynomial with these coefficients, in rising order.
#[inline(always)]
fn series<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let (mut sum, mut power) = (coefficients[N - 1], N - 1);
    while power > 0 {
        power -= 1;
        sum = sum * x + coefficients[power];
    }
    sum
}

/// A whole number from 0 to 2³² − 1 as an integer.
#[inline(always)]
pub(crate) fn to_integer(whole: f64) -> u32 {
    (whole + ROUNDER).to_bits() as u32
}

#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    let power_of_two = |whole: f64| f64::from_bits((whole + (ROUNDER + 1023.0)).to_bits() << 52);
    let x = x.clamp(-750.0, 710.0);
    let doublings = x * LOG2_E + ROUNDER - ROUNDER;
    let rest = x - doublings * LN_2_PARTS[0] - doublings * LN_2_PARTS[1];
    // Two factors reach the subnormal numbers and infinity, which one cannot.
    let half = 0.5 * doublings + ROUNDER - ROUNDER;
    series(rest, const { inverse_factorials::<14>(0, 1) }) * power_of_two(half) * power_of_two(doublings - half)
}

#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    const ODD: [f64; 10] = {
        let (mut terms, mut n) = ([0.0; 10], 0);
        while n < terms.len() {
            terms[n] = 2.0 / (2 * n + 3) as f64;
            n += 1;
        }
        terms
    };
    let (normal, bias) = if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 1077.0) } else { (x, 1023.0) };
    // The exponent is rounded so that the fraction lies between √½ and √2.
    let exponent = normal.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()) >> 52;
    let fraction = f64::from_bits(normal.to_bits().wrapping_sub(exponent << 52).wrapping_add(1f64.to_bits()));
    let doublings = f64::from_bits(ROUNDER.to_bits() | exponent) - (ROUNDER + bias);
    let ratio = (fraction - 1.0) / (fraction + 1.0);
    let tail = ratio * (ratio * ratio) * series(ratio * ratio, ODD);
    let value = doublings * LN_2_PARTS[0] + (2.0 * ratio + (tail + doublings * LN_2_PARTS[1]));
    let outside = if x < 0.0 { f64::NAN } else { x };
    let outside = if x == 0.0 { f64::NEG_INFINITY } else { outside };
    if (x > 0.0) & (x < f64::INFINITY) { value } else { outside }
}

/// The sine and the cosine of an angle up to [`LARGEST_ANGLE`].
#[inline(always)]
pub(crate) fn sin_cos(x: f64) -> [f64; 2] {
    let rounded = x * FRAC_2_PI + ROUNDER;
    let (quarters, quadrant) = (rounded - ROUNDER, rounded.to_bits());
    let rest = x - quarters * QUARTER_TURN_PARTS[0] - quarters * QUARTER_TURN_PARTS[1];
    let sine = rest * series(-rest * rest, const { inverse_factorials::<9>(1, 2) });
    let cosine = series(-rest * rest, const { inverse_factorials::<9>(0, 2) });
    let (sine, cosine) = if quadrant & 1 == 0 { (sine, cosine) } else { (cosine, -sine) };
    if quadrant & 2 == 0 { [sine, cosine] } else { [-sine, -cosine] }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spread(from: f64, to: f64) -> impl Iterator<Item = f64> {
        (0..20_000).map(move |number| from + (to - from) * (f64::from(number) * 0.618_033_988_75).fract())
    }

    #[track_caller]
    fn assert_close(found: f64, expected: f64, least: f64) {
        let is_close = (found - expected).abs() <= 3.0 * f64::EPSILON * expected.abs() + least;
        assert!(is_close && expected.is_finite() || found == expected || found.is_nan() && expected.is_nan());
    }

    #[test]
    fn they_agree_with_the_standard_library() {
        let edges = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e-310, f64::MAX, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        for x in spread(-760.0, 720.0).chain(spread(-2.0, 2.0)).chain(edges) {
            assert_close(exp(x), x.exp(), 5e-324);
            assert_close(ln(x), x.ln(), 0.0);
            assert_close(ln(x.exp()), x.exp().ln(), 0.0);
        }
        for x in spread(-7.0, 7.0).chain(spread(-LARGEST_ANGLE, LARGEST_ANGLE)) {
            assert_close(sin_cos(x)[0], x.sin(), 1e-20);
            assert_close(sin_cos(x)[1], x.cos(), 1e-20);
        }
    }
}
