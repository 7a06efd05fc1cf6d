//! What screening takes from the Coulomb law: erf(αr)/r and its force.
//!
//! Both are smooth functions of r², so over the range of the pairs a polynomial of some twenty terms gives them to the
//! precision of f64, with no root and no exponential.

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use crate::cpu;
use crate::system::ewald::CoulombTerms;

/// From this αr on, erfc(αr) is below the precision of f64.
const SCREENED_OUT: f64 = 6.5;

/// The steps of Horner's rule in one pass over a batch: few enough that the processor overlaps those of several lanes.
const TERMS_PER_PASS: usize = 5;

/// One of the two results of a pair law.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Energy,
    /// The force divided by r.
    Scale,
}

#[derive(Clone)]
pub(super) struct Screening {
    pub terms: CoulombTerms,
    /// The square of the distance from which on an ordinary pair has no energy.
    pub squared_range: f64,
    /// For each [`Part`], in falling powers of a variable that runs from −1 to 1 with r². Empty if α is zero.
    polynomials: [Vec<f64>; 2],
}

impl Screening {
    pub fn new(terms: CoulombTerms, cutoff: f64) -> Self {
        let squared_range = cutoff.min(SCREENED_OUT / terms.alpha.abs()).powi(2);
        let polynomial = |part| fit(|u| exact(terms.alpha, 0.5 * (u + 1.0) * squared_range, part));
        Self { terms, squared_range, polynomials: [Part::Energy, Part::Scale].map(polynomial) }
    }

    /// Gives each lane that part of erf(αr)/r. It holds only within the range.
    pub fn evaluate(&self, part: Part, squares: &[f64], results: &mut cpu::Column) {
        let (polynomial, scale) = (&self.polynomials[part as usize][..], 2.0 / self.squared_range);
        let results = &mut results[..squares.len()];
        let Some((&highest, rest)) = polynomial.split_first() else { return results.fill(0.0) };
        cpu::vectorized(
            #[inline(always)]
            move || {
                let mut variables = cpu::Column::ZERO;
                for ((sum, u), squared) in results.iter_mut().zip(&mut *variables).zip(squares) {
                    (*sum, *u) = (highest, squared * scale - 1.0);
                }
                for &[a, b, c, d, e] in rest.as_chunks::<TERMS_PER_PASS>().0 {
                    for (sum, &u) in results.iter_mut().zip(&*variables) {
                        *sum = ((((*sum * u + a) * u + b) * u + c) * u + d) * u + e;
                    }
                }
            },
        );
    }

    /// The same at any distance.
    pub fn evaluate_anywhere(&self, part: Part, squares: &[f64], results: &mut cpu::Column) {
        self.evaluate(part, squares, results);
        for (result, &squared) in results.iter_mut().zip(squares).filter(|(_, squared)| **squared > self.squared_range)
        {
            *result = exact(self.terms.alpha, squared, part);
        }
    }
}

fn exact(alpha: f64, squared: f64, part: Part) -> f64 {
    let x2 = alpha * alpha * squared;
    let gaussian = FRAC_2_SQRT_PI * alpha * libm::exp(-x2);
    if x2 > 1.0 {
        let energy = libm::erf(x2.sqrt()) / squared.sqrt();
        return if let Part::Energy = part { energy } else { (energy - gaussian) / squared };
    }
    // Nearer in, that difference would lose digits. This series is Σ (2x²)ⁿ / (2n + 3)!!.
    let tail = (0..24).rev().fold(0.0, |sum, n| (1.0 + 2.0 * x2 * sum) / f64::from(2 * n + 3));
    gaussian * if let Part::Energy = part { 1.0 + 2.0 * x2 * tail } else { 2.0 * alpha * alpha * tail }
}

/// The Chebyshev series of a falling `function` from −1 to 1, as far as its terms matter, in falling powers.
fn fit(function: impl Fn(f64) -> f64) -> Vec<f64> {
    const NODES: usize = 64;
    let cosine = |multiple: usize, node: usize| {
        libm::cos(PI * (multiple * (2 * node + 1) % (4 * NODES)) as f64 / (2 * NODES) as f64)
    };
    // Each term is taken from what the earlier ones have left, so that the rounding of large values does not reach it.
    let mut values: Vec<f64> = (0..NODES).map(|node| function(cosine(1, node))).collect();
    let largest = values[NODES - 1];
    let mut coefficients = Vec::new();
    for degree in 0..NODES {
        let mean =
            values.iter().enumerate().map(|(node, value)| value * cosine(degree, node)).sum::<f64>() / NODES as f64;
        if mean.abs() <= f64::EPSILON * largest {
            break;
        }
        let coefficient = if degree == 0 { mean } else { 2.0 * mean };
        values.iter_mut().enumerate().for_each(|(node, value)| *value -= coefficient * cosine(degree, node));
        coefficients.push(coefficient);
    }
    // Clenshaw's recurrence, on polynomials. Adding up the Chebyshev polynomials themselves would lose two digits.
    let (mut powers, mut earlier) = (Vec::new(), Vec::new());
    for (degree, &coefficient) in coefficients.iter().enumerate().rev() {
        let factor = if degree == 0 { 1.0 } else { 2.0 };
        let mut next: Vec<f64> = [coefficient].into_iter().chain(powers.iter().map(|power| factor * power)).collect();
        next.iter_mut().zip(&earlier).for_each(|(next, earlier)| *next -= earlier);
        earlier = std::mem::replace(&mut powers, next);
    }
    if let Some(degree) = powers.len().checked_sub(1) {
        powers.resize(degree.next_multiple_of(TERMS_PER_PASS) + 1, 0.0);
    }
    powers.reverse();
    powers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_polynomials_are_as_good_as_the_error_function() {
        for alpha in [0.0, 1e-3, 0.2, 1.0, 2.1, 3.5, 40.0] {
            let screening = Screening::new(CoulombTerms { alpha, ..CoulombTerms::default() }, 1.7);
            let squares: Vec<f64> = (1..=200).map(|lane| screening.squared_range * f64::from(lane) / 170.0).collect();
            let (mut energies, mut scales) = (cpu::Column::ZERO, cpu::Column::ZERO);
            screening.evaluate_anywhere(Part::Energy, &squares, &mut energies);
            screening.evaluate_anywhere(Part::Scale, &squares, &mut scales);
            for (lane, r) in squares.iter().map(|squared| squared.sqrt()).enumerate() {
                let smooth = libm::erf(alpha * r);
                let force = smooth - FRAC_2_SQRT_PI * alpha * r * (-(alpha * r).powi(2)).exp();
                assert!((energies[lane] * r - smooth).abs() < 2e-14, "{alpha} {r}");
                assert!((scales[lane] * r * r * r - force).abs() < 3e-13, "{alpha} {r}");
            }
        }
    }
}
