//! Fourier transforms of a real mesh: each plane by itself, then the lines along z.

use std::sync::Arc;

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftDirection, FftPlannerScalar};

use super::stencil::ORDER;

/// The lines along z that make a task.
pub(super) const BUNDLE: usize = 32;

/// A plane of the mesh has x running fastest, and is *padded*: it goes on past its far edges with what lies at the
/// near ones, so that no stencil wraps. The spectrum of a plane has the waves along x up to half its size, which
/// determine the rest, and y running fastest.
pub(super) struct Fourier {
    pub sizes: [usize; 3],
    /// Forward and inverse, for each axis.
    plans: [[Arc<dyn Fft<f64>>; 2]; 3],
}

impl Fourier {
    pub fn new(sizes: [usize; 3]) -> Self {
        // The planner that picks vector instructions would give other bits on each processor.
        let mut planner = FftPlannerScalar::new();
        let directions = [FftDirection::Forward, FftDirection::Inverse];
        Self { sizes, plans: sizes.map(|size| directions.map(|direction| planner.plan_fft(size, direction))) }
    }

    /// The length of a padded row.
    pub fn stride(&self) -> usize {
        self.sizes[0] + ORDER - 1
    }

    pub fn padded_len(&self) -> usize {
        self.stride() * (self.sizes[1] + ORDER - 1)
    }

    /// The length of a plane's spectrum, and so the number of lines along z.
    pub fn lines(&self) -> usize {
        (self.sizes[0] / 2 + 1) * self.sizes[1]
    }

    /// Transforms a plane onto which charges have been spread, padding included.
    pub fn forward_plane(&self, plane: &mut [f64], spectrum: &mut [Complex64]) {
        let ([width, height, _], stride) = (self.sizes, self.stride());
        let fold = |values: &mut [f64], length: usize| {
            let (inside, padding) = values.split_at_mut(length);
            inside.iter_mut().zip(padding).for_each(|(value, beyond)| *value += *beyond);
        };
        fold(plane, stride * height);
        plane.chunks_exact_mut(stride).take(height).for_each(|row| fold(row, width));
        // Two real rows make one complex row, whose waves are then told apart by their symmetry.
        let mut rows = Vec::with_capacity(width * height.div_ceil(2));
        for y in (0..height).step_by(2) {
            let (first, second, present) =
                (&plane[y * stride..][..width], &plane[(y + 1) * stride..], f64::from(y + 1 < height));
            rows.extend(first.iter().zip(second).map(|(&re, &im)| Complex64::new(re, present * im)));
        }
        self.plans[0][0].process(&mut rows);
        for (x, line) in spectrum.chunks_exact_mut(height).enumerate() {
            let opposite = if x == 0 { 0 } else { width - x };
            for (two, row) in line.chunks_mut(2).zip(rows.chunks_exact(width)) {
                let (sum, difference) = (row[x] + row[opposite].conj(), row[x] - row[opposite].conj());
                let both = [0.5 * sum, Complex64::new(0.5 * difference.im, -0.5 * difference.re)];
                two.iter_mut().zip(both).for_each(|(wave, value)| *wave = value);
            }
        }
        self.plans[1][0].process(spectrum);
    }

    /// Undoes [`forward_plane`](Self::forward_plane), but for a factor, and fills the padding.
    pub fn inverse_plane(&self, spectrum: &mut [Complex64], plane: &mut [f64]) {
        let ([width, height, _], stride) = (self.sizes, self.stride());
        self.plans[1][1].process(spectrum);
        let mut rows = vec![Complex64::default(); width * height.div_ceil(2)];
        for (x, line) in spectrum.chunks_exact(height).enumerate() {
            for (two, row) in line.chunks(2).zip(rows.chunks_exact_mut(width)) {
                let (first, second) = (two[0], two.get(1).copied().unwrap_or_default());
                if x == 0 || 2 * x == width {
                    row[x] = Complex64::new(first.re, second.re);
                } else {
                    row[x] = Complex64::new(first.re - second.im, first.im + second.re);
                    row[width - x] = Complex64::new(first.re + second.im, second.re - first.im);
                }
            }
        }
        self.plans[0][1].process(&mut rows);
        for (y, row) in plane.chunks_exact_mut(stride).take(height).enumerate() {
            let values = row.iter_mut().zip(&rows[y / 2 * width..][..width]);
            values.for_each(|(value, both)| *value = if y % 2 == 0 { both.re } else { both.im });
            row.copy_within(..ORDER - 1, width);
        }
        plane.copy_within(..stride * (ORDER - 1), stride * height);
    }

    /// Takes the lines from the `first` on through the `spectra` of all planes, transforms them along z, lets `change`
    /// act on them one after the other, and transforms back. It leaves them in `bundle` one plane after the other.
    pub fn filter_lines<R>(
        &self,
        spectra: &[Complex64],
        first: usize,
        bundle: &mut [Complex64],
        change: impl FnOnce(&mut [Complex64]) -> R,
    ) -> R {
        let (depth, count) = (self.sizes[2], bundle.len() / self.sizes[2]);
        let mut lines = vec![Complex64::default(); bundle.len()];
        for (z, spectrum) in spectra.chunks_exact(self.lines()).enumerate() {
            lines.chunks_exact_mut(depth).zip(&spectrum[first..]).for_each(|(line, &wave)| line[z] = wave);
        }
        self.plans[2][0].process(&mut lines);
        let result = change(&mut lines);
        self.plans[2][1].process(&mut lines);
        for (z, waves) in bundle.chunks_exact_mut(count).enumerate() {
            waves.iter_mut().zip(lines.chunks_exact(depth)).for_each(|(wave, line)| *wave = line[z]);
        }
        result
    }
}
