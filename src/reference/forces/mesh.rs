//! The reciprocal part of smooth particle-mesh Ewald (Essmann et al. 1995), with its neutralising background.
//!
//! The splines are of so high an order that the error of the whole sum is that of its real-space part.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec3};
use rayon::prelude::*;
use rustfft::num_complex::Complex64;
use rustfft::{FftDirection, FftPlanner};

use super::Share;
use crate::reference::for_each_index;
use crate::reference::tensor::Tensor;
use crate::system::{SimulationBox, System};

const ORDER: usize = 8;
const MOST_POINTS: f64 = 5e8;

/// A mesh over a box, stored with x running fastest.
pub(super) struct Mesh {
    sizes: [usize; 3],
    alpha: f64,
    /// The edges of the reciprocal lattice, as columns, without a factor of 2π.
    reciprocal: DMat3,
}

/// The points along one axis that a charge is spread over, with its weight on each and the weight's slope.
type Stencil = [(usize, f64, f64); ORDER];

impl Mesh {
    /// `None` if it would not fit in memory.
    pub fn new(bounds: &SimulationBox, alpha: f64, tolerance: f64) -> Option<Self> {
        let spacing = tolerance.powf(1.0 / ORDER as f64).min(0.4) / alpha;
        let least = [0, 1, 2].map(|axis| (bounds.edges().col(axis).length() / spacing).ceil().max(ORDER as f64));
        (least.iter().product::<f64>() < MOST_POINTS).then(|| Self {
            sizes: least.map(|least| smooth_size(least as usize)),
            alpha,
            reciprocal: bounds.edges().inverse().transpose(),
        })
    }

    pub fn points(&self) -> usize {
        self.sizes.iter().product()
    }

    /// Each atom's share of the energy is ½qφ. The virial is shared in the same way only if `per_atom` is set.
    pub fn shares(&self, system: &System, per_atom: bool) -> Vec<Share> {
        let (state, charges) = (&system.state, &system.particles.charges);
        let stencils = |index: usize| {
            let fractions = state.bounds.fractions(state.positions[index] - state.bounds.origin);
            [0, 1, 2].map(|axis| stencil(fractions[axis], self.sizes[axis]))
        };
        let scale = system.units.coulomb() / (PI * state.bounds.volume(3));
        let spectrum = self.transform(self.spread(charges, stencils), FftDirection::Forward);
        let kernel = self.kernel(scale);
        let potential = |factor: &(dyn Fn(usize) -> f64 + Sync)| {
            let product = for_each_index(spectrum.len(), |place| spectrum[place] * kernel[place] * factor(place));
            let mesh = self.transform(product, FftDirection::Inverse);
            for_each_index(charges.len(), |index| self.gather(&mesh, &stencils(index)))
        };

        let background = -scale * (PI / self.alpha).powi(2) * charges.iter().sum::<f64>();
        let share = |((value, gradient), &charge): ((f64, DVec3), &f64)| Share {
            force: -charge * gradient,
            torque: DVec3::ZERO,
            energy: 0.5 * charge * (value + background),
            virial: Tensor::IDENTITY * (0.5 * charge * background),
        };
        let mut shares: Vec<Share> = potential(&|_| 1.0).into_iter().zip(charges).map(share).collect();
        if per_atom {
            for component in 0..6 {
                let values = potential(&|place| self.virial_per_energy(place).0[component]);
                for ((share, (value, _)), charge) in shares.iter_mut().zip(values).zip(charges) {
                    share.virial.0[component] += 0.5 * charge * value;
                }
            }
        } else if let Some(first) = shares.first_mut() {
            let energy = |place: usize| 0.5 * kernel[place] * spectrum[place].norm_sqr();
            first.virial += (0..spectrum.len()).map(|place| self.virial_per_energy(place) * energy(place)).sum();
        }
        shares
    }

    fn spread(&self, charges: &[f64], stencils: impl Fn(usize) -> [Stencil; 3] + Sync + Send) -> Vec<Complex64> {
        let [width, height, depth] = self.sizes;
        let stencils = for_each_index(charges.len(), stencils);
        let mut planes = vec![Vec::new(); depth];
        for (index, [_, _, along_z]) in stencils.iter().enumerate() {
            along_z.iter().for_each(|&(z, weight, _)| planes[z].push((index, weight * charges[index])));
        }
        let mut mesh = vec![Complex64::default(); width * height * depth];
        mesh.par_chunks_mut(width * height).zip(planes).for_each(|(plane, charges)| {
            for (index, charge) in charges {
                for &(y, y_weight, _) in &stencils[index][1] {
                    for &(x, x_weight, _) in &stencils[index][0] {
                        plane[x + width * y].re += charge * y_weight * x_weight;
                    }
                }
            }
        });
        mesh
    }

    /// The mesh's value at a particle, and its gradient.
    fn gather(&self, mesh: &[Complex64], [along_x, along_y, along_z]: &[Stencil; 3]) -> (f64, DVec3) {
        let (mut value, mut slopes) = (0.0, DVec3::ZERO);
        for &(z, z_weight, z_slope) in along_z {
            for &(y, y_weight, y_slope) in along_y {
                let line = &mesh[self.sizes[0] * (y + self.sizes[1] * z)..];
                let (mut sum, mut x_slopes) = (0.0, 0.0);
                for &(x, x_weight, x_slope) in along_x {
                    sum += line[x].re * x_weight;
                    x_slopes += line[x].re * x_slope;
                }
                value += sum * y_weight * z_weight;
                slopes +=
                    DVec3::new(x_slopes * y_weight * z_weight, sum * y_slope * z_weight, sum * y_weight * z_slope);
            }
        }
        (value, self.reciprocal * slopes)
    }

    /// Transforms the lines along the fastest axis and then makes that the slowest, three times over.
    fn transform(&self, mut mesh: Vec<Complex64>, direction: FftDirection) -> Vec<Complex64> {
        let mut planner = FftPlanner::new();
        for size in self.sizes {
            let (fft, lines) = (planner.plan_fft(size, direction), mesh.len() / size);
            mesh.par_chunks_mut(size * 256).for_each(|some_lines| fft.process(some_lines));
            mesh = for_each_index(mesh.len(), |place| mesh[place % lines * size + place / lines]);
        }
        mesh
    }

    fn point(&self, place: usize) -> [usize; 3] {
        let [width, height, _] = self.sizes;
        [place % width, place / width % height, place / (width * height)]
    }

    fn wave(&self, place: usize) -> DVec3 {
        let signed = |number: usize, size: usize| number as f64 - if 2 * number > size { size as f64 } else { 0.0 };
        let ([x, y, z], [width, height, depth]) = (self.point(place), self.sizes);
        self.reciprocal * DVec3::new(signed(x, width), signed(y, height), signed(z, depth))
    }

    /// The potential of each wave for a unit of charge, with the splines' blurring undone.
    fn kernel(&self, scale: f64) -> Vec<f64> {
        let blur = self.sizes.map(|size| {
            let weights = stencil(0.0, size);
            let phase = |point: usize, wave: usize| TAU * (point * wave) as f64 / size as f64;
            let sum =
                |wave| weights.iter().map(|&(at, weight, _)| Complex64::from_polar(weight, phase(at, wave))).sum();
            (0..size).map(|wave| Complex64::norm_sqr(&sum(wave))).collect::<Vec<f64>>()
        });
        for_each_index(self.points(), |place| {
            let (squared, [x, y, z]) = (self.wave(place).length_squared(), self.point(place));
            let screening = (-squared * (PI / self.alpha).powi(2)).exp();
            if place == 0 { 0.0 } else { scale * screening / (squared * blur[0][x] * blur[1][y] * blur[2][z]) }
        })
    }

    fn virial_per_energy(&self, place: usize) -> Tensor {
        let wave = self.wave(place);
        let inverse = if place == 0 { 0.0 } else { wave.length_squared().recip() };
        Tensor::IDENTITY + Tensor::outer(wave, wave) * (-2.0 * (inverse + (PI / self.alpha).powi(2)))
    }
}

/// The B-spline around a `fraction` of an edge with `size` points. Slopes are with respect to the fraction.
fn stencil(fraction: f64, size: usize) -> Stencil {
    let place = fraction * size as f64;
    let (first, offset) = (place.floor() as i64, place - place.floor());
    // Entry k + 1 is the spline's value at `offset` + k.
    let (mut values, mut lower) = ([0.0; ORDER + 1], [0.0; ORDER + 1]);
    values[1] = 1.0;
    for order in 2..=ORDER {
        lower = values;
        for k in 0..order {
            let x = offset + k as f64;
            values[k + 1] = (x * lower[k + 1] + (order as f64 - x) * lower[k]) / (order - 1) as f64;
        }
    }
    let point = |k: usize| (first - k as i64).rem_euclid(size as i64) as usize;
    std::array::from_fn(|k| (point(k), values[k + 1], (lower[k + 1] - lower[k]) * size as f64))
}

/// The first size from `least` on whose only prime factors are 2, 3 and 5.
fn smooth_size(least: usize) -> usize {
    const POWER_OF_30: u128 = 30u128.pow(26);
    (least..).find(|&size| POWER_OF_30.is_multiple_of(size as u128)).unwrap_or(least)
}
