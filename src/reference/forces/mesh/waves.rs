//! The waves of a mesh in a box, and the potential of each.

use std::f64::consts::{PI, TAU};

use glam::{DMat3, DVec3};
use rustfft::num_complex::Complex64;

use super::fourier::{BUNDLE, Fourier};
use super::stencil;
use crate::cpu::{self, math};
use crate::reference::tensor::Tensor;
use crate::system::SimulationBox;

/// Waves are numbered as the lines along z hold them, one line after the other.
pub(super) struct Waves {
    pub bounds: SimulationBox,
    sizes: [usize; 3],
    /// The edges of the reciprocal lattice, as columns, without a factor of 2π.
    pub reciprocal: DMat3,
    /// (π/α)².
    pub width: f64,
    /// Coulomb's constant over πV.
    pub scale: f64,
    /// The potential of each wave for a unit of charge, with the splines' blurring undone.
    pub influence: Vec<f64>,
}

impl Waves {
    pub fn new(fourier: &Fourier, bounds: SimulationBox, alpha: f64, constant: f64) -> Self {
        let (sizes, reciprocal) = (fourier.sizes, bounds.edges().inverse().transpose());
        let (width, scale) = ((PI / alpha).powi(2), constant / (PI * bounds.volume(3)));
        let mut waves = Self { bounds, sizes, reciprocal, width, scale, influence: Vec::new() };
        let (blur, depth) = (sizes.map(blur), sizes[2]);
        let mut influence = vec![0.0; fourier.lines() * depth];
        cpu::map(influence.chunks_mut(BUNDLE * depth).enumerate(), |(bundle, lines)| {
            for (line, results) in (bundle * BUNDLE..).zip(lines.chunks_mut(depth)) {
                let squares: Vec<f64> = waves.along(line).map(DVec3::length_squared).collect();
                let factor = scale / (blur[0][line / sizes[1]] * blur[1][line % sizes[1]]);
                cpu::fill(
                    results,
                    [&squares, &blur[2]],
                    #[inline(always)]
                    move |[squared, blur]| {
                        if squared > 0.0 { factor * math::exp(-squared * width) / (squared * blur) } else { 0.0 }
                    },
                );
            }
        });
        waves.influence = influence;
        waves
    }

    /// The wave vectors of a line.
    pub fn along(&self, line: usize) -> impl Iterator<Item = DVec3> {
        let signed = |number: usize, size: usize| number as f64 - if 2 * number > size { size as f64 } else { 0.0 };
        let [_, height, depth] = self.sizes;
        let start = self.reciprocal * DVec3::new((line / height) as f64, signed(line % height, height), 0.0);
        (0..depth).map(move |z| start + self.reciprocal.z_axis * signed(z, depth))
    }

    /// How many lines of the whole spectrum this one stands for: itself, and its mirror image unless that is held too.
    pub fn multiplicity(&self, line: usize) -> f64 {
        let x = line / self.sizes[1];
        if x == 0 || 2 * x == self.sizes[0] { 1.0 } else { 2.0 }
    }

    pub fn virial_per_energy(&self, wave: DVec3) -> Tensor {
        let inverse = if wave == DVec3::ZERO { 0.0 } else { wave.length_squared().recip() };
        Tensor::IDENTITY + Tensor::outer(wave, wave) * (-2.0 * (inverse + self.width))
    }
}

/// The part of each wave's intensity that spreading leaves, along an axis with `size` points.
fn blur(size: usize) -> Vec<f64> {
    let term = |wave: usize, point: usize, weight: f64| {
        let [sine, cosine] = math::sin_cos(TAU * (point * wave) as f64 / size as f64);
        weight * Complex64::new(cosine, sine)
    };
    let sum = |wave: usize| (0..).zip(stencil::weights(0.0)).map(|(point, weight)| term(wave, point, weight)).sum();
    (0..size).map(|wave| Complex64::norm_sqr(&sum(wave))).collect()
}
