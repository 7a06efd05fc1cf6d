//! Correction maps: periodic bicubic splines over two dihedrals.

use std::f64::consts::TAU;

use super::{CmapGrid, Spline};
use crate::error::{Error, Result};

impl CmapGrid {
    /// The periodic spline through `energies`, where entry `i + size * j` is at the angles 2π·(i, j)/`size`.
    pub fn new(size: usize, energies: &[f64]) -> Result<Self> {
        if size < 2 || size.checked_mul(size) != Some(energies.len()) {
            let given = energies.len();
            return Err(Error::input(format!(
                "a CMAP needs a size of at least 2 and size² energies, but has size {size} and {given} energies"
            )));
        }
        if energies.iter().any(|energy| !energy.is_finite()) {
            return Err(Error::input("a CMAP has an energy that is not a finite number"));
        }
        let along_first = periodic_slopes(energies, size, 1);
        let along_second = periodic_slopes(energies, size, size);
        let along_both = periodic_slopes(&along_second, size, 1);
        let cubic = |ends: [[f64; 2]; 2]| Spline::hermite(0.0, 1.0, &ends).pieces[0];
        let patch = |place: usize| {
            let corner = |a: usize, b: usize| (place % size + a) % size + size * ((place / size + b) % size);
            let edges = |values: &[f64], slopes: &[f64]| {
                [0, 1].map(|b| cubic([0, 1].map(|a| [values[corner(a, b)], slopes[corner(a, b)]])))
            };
            let (values, slopes) = (edges(energies, &along_first), edges(&along_second, &along_both));
            std::array::from_fn(|term| cubic([0, 1].map(|b| [values[b][term / 4], slopes[b][term / 4]]))[term % 4])
        };
        Ok(Self { size, patches: (0..size * size).map(patch).collect() })
    }

    /// The energy at two angles, and its slope with respect to each.
    pub(crate) fn evaluate(&self, angles: [f64; 2]) -> (f64, [f64; 2]) {
        let scale = self.size as f64 / TAU;
        let [(i, s), (j, t)] = angles.map(|angle| {
            let place = angle.rem_euclid(TAU) * scale;
            let index = (place as usize).min(self.size - 1);
            (index, place - index as f64)
        });
        let value = |c: [f64; 4], x: f64| c[0] + x * (c[1] + x * (c[2] + x * c[3]));
        let slope = |c: [f64; 4], x: f64| c[1] + x * (2.0 * c[2] + 3.0 * x * c[3]);
        let rows: [[f64; 4]; 4] = bytemuck::cast(self.patches[i + self.size * j]);
        let (values, slopes) = (rows.map(|row| value(row, t)), rows.map(|row| slope(row, t)));
        (value(values, s), [slope(values, s) * scale, value(slopes, s) * scale])
    }
}

/// The slopes, for a spacing of 1, of the periodic cubic splines along the grid lines whose knots are `stride` apart.
fn periodic_slopes(values: &[f64], size: usize, stride: usize) -> Vec<f64> {
    let moved = |place: usize, by: usize| {
        let knot = place / stride % size;
        place - knot * stride + (knot + by) % size * stride
    };
    // Solves m[i−1] + 4·m[i] + m[i+1] = 3·(y[i+1] − y[i−1]). Each sweep at least halves the error.
    let mut slopes = vec![0.0; values.len()];
    for place in (0..f64::MANTISSA_DIGITS).flat_map(|_| 0..values.len()) {
        let (before, after) = (moved(place, size - 1), moved(place, 1));
        slopes[place] = (3.0 * (values[after] - values[before]) - slopes[before] - slopes[after]) / 4.0;
    }
    slopes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_a_smooth_function_and_its_slopes() {
        let function = |a: f64, b: f64| (a + 0.3).sin() * (2.0 * b).cos() + b.sin();
        let size = 48;
        let angle = |knot: usize| knot as f64 * TAU / size as f64;
        let energies: Vec<f64> = (0..size * size).map(|at| function(angle(at % size), angle(at / size))).collect();
        let grid = CmapGrid::new(size, &energies).unwrap();
        for [a, b] in [[0.0, 0.0], [-3.1, 0.77], [1.234, -0.01], [-1e-20, 3.0]] {
            let (energy, slopes) = grid.evaluate([a, b]);
            assert!((energy - function(a, b)).abs() < 2e-5);
            assert!((slopes[0] - (a + 0.3).cos() * (2.0 * b).cos()).abs() < 5e-4);
            assert!((slopes[1] + 2.0 * (a + 0.3).sin() * (2.0 * b).sin() - b.cos()).abs() < 5e-4);
        }
        assert!(CmapGrid::new(3, &[0.0; 8]).is_err());
    }
}
