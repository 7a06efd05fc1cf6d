//! A short polynomial for the force of the grid's part of 1/r, which the sum over pairs has to take back.

use std::f64::consts::PI;

use super::splitting::Splitting;

const NODES: usize = 96;

/// That force over r.
#[derive(Clone, Debug)]
pub(in crate::engine::forces) struct Fit {
    /// Whether the variable is the splitting's u, rather than r². That costs a step, but keeps the sum from cancelling.
    pub from_cutoff: bool,
    /// From the constant up.
    pub coefficients: Vec<f64>,
}

/// The fit may err by a tenth of the tolerance times the bare force at the cutoff, and by as much as the bare force
/// itself does in f32.
fn allowed_error(&Splitting { cutoff, tolerance }: &Splitting, squared: f64) -> f64 {
    0.1 * tolerance / (cutoff * cutoff) + 2.0 * f64::from(f32::EPSILON) / squared
}

impl Fit {
    /// The series itself.
    pub fn exact(splitting: &Splitting) -> Self {
        Self { from_cutoff: true, coefficients: splitting.force_series() }
    }

    /// The cheapest that is well within the tolerance in f32.
    pub fn new(splitting: &Splitting) -> Self {
        let exact = Self::exact(splitting);
        let node =
            |index: usize| 0.5 * splitting.cutoff.powi(2) * (1.0 + (PI * (index as f64 + 0.5) / NODES as f64).cos());
        let squares: Vec<f64> = (0..NODES).map(node).collect();
        let values: Vec<f64> = squares.iter().map(|&squared| exact.value(splitting, squared)).collect();
        let weights: Vec<f64> =
            squares.iter().map(|&squared| squared / allowed_error(splitting, squared).powi(2)).collect();
        let suffices = |fit: &Self| {
            squares.iter().zip(&values).all(|(&squared, value)| {
                let (found, rounding) = fit.on_gpu(splitting, squared);
                ((found - value).abs() + rounding) * squared.sqrt() < allowed_error(splitting, squared)
            })
        };
        let [plain, from_cutoff] = [false, true].map(|from_cutoff| {
            let variables: Vec<f64> =
                squares.iter().map(|&squared| variable(from_cutoff, splitting, squared)).collect();
            let fits = least_squares(&variables, &values, &weights, exact.coefficients.len());
            fits.into_iter().map(move |coefficients| Self { from_cutoff, coefficients })
        });
        plain.zip(from_cutoff).flat_map(<[Self; 2]>::from).find(suffices).unwrap_or(exact)
    }

    fn value(&self, splitting: &Splitting, squared: f64) -> f64 {
        let variable = variable(self.from_cutoff, splitting, squared);
        self.coefficients.iter().rfold(0.0, |sum, term| sum * variable + term)
    }

    /// The value from the coefficients as the GPU has them, and the most that its rounding along the way can add.
    fn on_gpu(&self, splitting: &Splitting, squared: f64) -> (f64, f64) {
        let variable = variable(self.from_cutoff, splitting, squared);
        let (sum, rounded) = self.coefficients.iter().rfold((0.0, 0.0), |(sum, rounded): (f64, f64), &term| {
            let sum = sum * variable + f64::from(narrowed(term));
            (sum, rounded * variable.abs() + sum.abs())
        });
        (sum, 0.5 * f64::from(f32::EPSILON) * rounded)
    }
}

/// A GPU may take a subnormal number for zero.
fn narrowed(value: f64) -> f32 {
    Some(value as f32).filter(|value| !value.is_subnormal()).unwrap_or(0.0)
}

fn variable(from_cutoff: bool, splitting: &Splitting, squared: f64) -> f64 {
    if from_cutoff { 1.0 - squared / splitting.cutoff.powi(2) } else { squared }
}

/// The polynomials of up to `most` terms with the least weighted squared error, built up from ones that are orthogonal
/// on the nodes (Forsythe's method).
fn least_squares(variables: &[f64], values: &[f64], weights: &[f64], most: usize) -> Vec<Vec<f64>> {
    let sum = |term: &dyn Fn(usize) -> f64| (0..NODES).map(|node| weights[node] * term(node)).sum::<f64>();
    let at = |polynomial: &[f64], node: usize| polynomial.iter().rfold(0.0, |sum, term| sum * variables[node] + term);

    let (mut previous, mut current, mut previous_norm) = (Vec::new(), vec![1.0], 1.0);
    let (mut coefficients, mut fits) = (Vec::new(), Vec::new());
    for _ in 0..most {
        let norm = sum(&|node| at(&current, node).powi(2));
        let share = sum(&|node| at(&current, node) * (values[node] - at(&coefficients, node))) / norm;
        coefficients.push(0.0);
        coefficients.iter_mut().zip(&current).for_each(|(sum, term)| *sum += share * term);
        fits.push(coefficients.clone());

        let mean = sum(&|node| variables[node] * at(&current, node).powi(2)) / norm;
        let mut next = [&[0.0], &current[..]].concat();
        next.iter_mut().zip(&current).for_each(|(next, term)| *next -= mean * term);
        next.iter_mut().zip(&previous).for_each(|(next, term)| *next -= norm / previous_norm * term);
        (previous, previous_norm) = (std::mem::replace(&mut current, next), norm);
    }
    fits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_keeps_to_its_share_of_the_tolerance_between_the_nodes() {
        for cutoff in [0.9, 3.5, 12.0, 400.0] {
            for tolerance in [1e-2, 5e-4, 1e-4, 1e-5] {
                let splitting = Splitting { cutoff, tolerance };
                let (fit, series) = (Fit::new(&splitting), splitting.series());
                assert!(fit.coefficients.len() <= 11, "{fit:?}");
                let energy = |r: f64| series.iter().rfold(0.0, |sum, term| sum * (1.0 - (r / cutoff).powi(2)) + term);
                for distance in (1..=1000).map(|thousandths| f64::from(thousandths) / 1000.0 * cutoff) {
                    // The force, as a finite difference of the energy.
                    let step = 1e-5 * cutoff;
                    let force = (energy(distance - step) - energy(distance + step)) / (2.0 * step);
                    let t = variable(fit.from_cutoff, &splitting, distance * distance) as f32;
                    let sum = fit.coefficients.iter().rfold(0.0, |sum: f32, &term| sum.mul_add(t, narrowed(term)));
                    let error = distance * f64::from(sum) - force;
                    let allowed = 0.1 * tolerance / cutoff.powi(2) + 2.0 * f64::from(f32::EPSILON) / distance.powi(2);
                    assert!(error.abs() < allowed, "{error:e} at {distance} of {cutoff}, for {tolerance:e}");
                }
            }
        }
    }
}
