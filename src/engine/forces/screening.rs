//! A quick stand-in for the part of the Coulomb force that an Ewald sum leaves to the mesh.
//!
//! Over r, that force is g = (erf(αr)/r − 2α/√π·exp(−α²r²))/r². It falls like a bell and then like 1/r³, which takes a
//! long polynomial, whereas 1/g is nearly a short one in r².

use std::f64::consts::{FRAC_2_SQRT_PI, PI};

use super::tables::Tables;

const NODES: usize = 96;
const MOST_TERMS: usize = 18;
/// Where a centred variable is zero, in r² over the cutoff's. Rounding matters most at small r, where 1/g is least.
const CENTRE: f64 = 0.35;

/// 1/g as a polynomial, for f32.
#[derive(Clone, Debug)]
pub(super) struct Screening {
    /// If there is one, the variable is r² times this, less 1. That costs a step, but keeps a long sum from cancelling.
    centring: Option<f64>,
    /// From the constant up.
    coefficients: Vec<f64>,
}

fn exact(alpha: f64, squared: f64) -> f64 {
    let distance = squared.sqrt();
    (libm::erf(alpha * distance) / distance - FRAC_2_SQRT_PI * alpha * (-alpha * alpha * squared).exp()) / squared
}

/// The sum over pairs already drops `tolerance` of the bare force at the cutoff. The fit may err by a tenth of that,
/// and by as much as the bare force itself does in f32.
fn allowed_error(cutoff: f64, tolerance: f64, squared: f64) -> f64 {
    0.1 * tolerance / (cutoff * cutoff) + 2.0 * f64::from(f32::EPSILON) / squared
}

impl Screening {
    /// The cheapest fit that is well within `tolerance`, if f32 allows one.
    pub fn fit(alpha: f64, cutoff: f64, tolerance: f64) -> Option<Self> {
        let node = |index: usize| 0.5 * cutoff * cutoff * (1.0 + (PI * (index as f64 + 0.5) / NODES as f64).cos());
        let squares: Vec<f64> = (0..NODES).map(node).collect();
        let suffices = |fit: &Self| {
            squares.iter().all(|&squared| {
                let (value, rounding) = fit.evaluate(squared);
                let error = ((value - exact(alpha, squared)).abs() + rounding) * squared.sqrt();
                error < allowed_error(cutoff, tolerance, squared)
            })
        };
        let centring = Some(1.0 / (CENTRE * cutoff * cutoff));
        let [plain, centred] = [None, centring].map(|centring| fits(alpha, &squares, centring));
        plain.into_iter().zip(centred).flat_map(<[Self; 2]>::from).find(suffices)
    }

    /// g from the coefficients as the GPU has them, and the most that its rounding along the way can add.
    fn evaluate(&self, squared: f64) -> (f64, f64) {
        let variable = variable(self.centring, squared);
        let (sum, rounded) = self.coefficients.iter().rfold((0.0, 0.0), |(sum, rounded): (f64, f64), &term| {
            let sum = sum * variable + f64::from(on_gpu(term));
            (sum, rounded * variable.abs() + sum.abs())
        });
        (1.0 / sum, 0.5 * f64::from(f32::EPSILON) * rounded / (sum * sum))
    }

    /// WGSL for `fn name(squared: real) -> real`, which gives g.
    pub fn wgsl(&self, name: &str, tables: &mut Tables) -> String {
        let variable =
            self.centring.map_or("squared".into(), |scale| format!("squared * {} - 1.0", tables.scalar(scale)));
        let horner = (self.coefficients.iter().rev().map(|&term| tables.scalar(term)))
            .reduce(|higher, term| format!("fma({higher}, t, {term})"))
            .unwrap_or_default();
        format!("fn {name}(squared: real) -> real {{\nlet t = {variable};\nreturn 1.0 / {horner};\n}}\n")
    }
}

/// A GPU may take a subnormal number for zero.
fn on_gpu(value: f64) -> f32 {
    Some(value as f32).filter(|value| !value.is_subnormal()).unwrap_or(0.0)
}

fn variable(centring: Option<f64>, squared: f64) -> f64 {
    centring.map_or(squared, |scale| squared * scale - 1.0)
}

/// The fits of every length with the least squared error in the force, built up from polynomials that are orthogonal
/// on the nodes (Forsythe's method).
fn fits(alpha: f64, squares: &[f64], centring: Option<f64>) -> Vec<Screening> {
    let variables: Vec<f64> = squares.iter().map(|&squared| variable(centring, squared)).collect();
    let values: Vec<f64> = squares.iter().map(|&squared| exact(alpha, squared)).collect();
    // An error in 1/g shows in the force times g²·r. Close pairs keep some weight, so that they stay smooth.
    let weights: Vec<f64> =
        (0..NODES).map(|node| values[node].powi(4) * squares[node].max(0.01 * squares[0])).collect();
    let sum = |term: &dyn Fn(usize) -> f64| (0..NODES).map(|node| weights[node] * term(node)).sum::<f64>();
    let at = |polynomial: &[f64], node: usize| polynomial.iter().rfold(0.0, |sum, term| sum * variables[node] + term);

    let (mut previous, mut current, mut previous_norm) = (Vec::new(), vec![1.0], 1.0);
    let (mut coefficients, mut fits) = (Vec::new(), Vec::new());
    for _ in 0..MOST_TERMS {
        let norm = sum(&|node| at(&current, node).powi(2));
        let share = sum(&|node| at(&current, node) * (1.0 / values[node] - at(&coefficients, node))) / norm;
        coefficients.push(0.0);
        coefficients.iter_mut().zip(&current).for_each(|(sum, term)| *sum += share * term);
        fits.push(Screening { centring, coefficients: coefficients.clone() });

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
                let alpha = crate::system::ewald::alpha(cutoff, tolerance);
                let fit = Screening::fit(alpha, cutoff, tolerance).unwrap();
                for distance in (1..=1000).map(|thousandths| f64::from(thousandths) / 1000.0 * cutoff) {
                    // The force, as a finite difference of the energy.
                    let (step, energy) = (1e-5 * cutoff, |r: f64| libm::erf(alpha * r) / r);
                    let force = (energy(distance - step) - energy(distance + step)) / (2.0 * step);
                    let t = variable(fit.centring, distance * distance) as f32;
                    let sum = fit.coefficients.iter().rfold(0.0, |sum: f32, &term| sum.mul_add(t, on_gpu(term)));
                    let error = distance / f64::from(sum) - force;
                    let allowed = 0.1 * tolerance / cutoff.powi(2) + 2.0 * f64::from(f32::EPSILON) / distance.powi(2);
                    assert!(error.abs() < allowed, "{error:e} at {distance} of {cutoff}, for {tolerance:e}");
                }
            }
        }
    }
}
