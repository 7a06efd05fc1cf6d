//! From the charges to the mesh, and from the mesh back to them.

use std::sync::atomic::{AtomicU32, Ordering};

use glam::DVec3;

use super::fourier::Fourier;
use super::stencil::{self, Line, ORDER, dot, scaled_plus};
use crate::cpu::{self, Groups};
use crate::system::System;

/// A charge among the points of the mesh.
#[derive(Clone, Copy, Default)]
struct Charge {
    /// Along x, y and z.
    weights: [Line; 3],
    offsets: [f64; 3],
    charge: f64,
    /// Its first point in a padded plane.
    corner: usize,
}

/// The charges by *layer*, which is the first plane that they are spread over.
#[derive(Default)]
pub(super) struct Charges {
    layers: Vec<Vec<Charge>>,
    /// Each particle's place among the charges of all layers. A neutral one's is past their end.
    places: Vec<AtomicU32>,
}

impl Charges {
    pub fn locate(&mut self, system: &System, fourier: &Fourier) {
        let (state, charges, [width, height, depth]) = (&system.state, &system.particles.charges, fourier.sizes);
        let fractions = |index: usize| state.bounds.fractions(state.positions[index] - state.bounds.origin);
        let layer =
            |index: usize| if charges[index] == 0.0 { depth } else { stencil::locate(fractions(index).z, depth).0 };
        let groups = Groups::new(system.len(), depth + 1, |indices| indices.map(|index| layer(index) as u32).collect());
        self.places.resize_with(system.len(), || AtomicU32::new(u32::MAX));
        self.layers.resize_with(depth, Vec::new);
        let firsts = (0..depth).scan(0, |end, layer| Some(std::mem::replace(end, *end + groups.len(layer) as u32)));
        cpu::map(self.layers.iter_mut().zip(firsts).enumerate(), |(number, (layer, first))| {
            layer.clear();
            cpu::vectorized(
                #[inline(always)]
                || {
                    for (place, index) in (first..).zip(groups.members(number).map(|index| index as usize)) {
                        self.places[index].store(place, Ordering::Relaxed);
                        let DVec3 { x, y, z } = fractions(index);
                        let (x, y, z) =
                            (stencil::locate(x, width), stencil::locate(y, height), stencil::locate(z, depth));
                        layer.push(Charge {
                            weights: [stencil::weights(x.1), stencil::weights(y.1), stencil::weights(z.1)],
                            offsets: [x.1, y.1, z.1],
                            charge: charges[index],
                            corner: x.0 + fourier.stride() * y.0,
                        });
                    }
                },
            );
        });
    }

    /// Replaces the padded plane `z` with its part of the charges. One thread has it to itself, and takes them in order.
    pub fn spread(&self, z: usize, stride: usize, plane: &mut [f64]) {
        plane.fill(0.0);
        cpu::vectorized(
            #[inline(always)]
            move || {
                for below in 0..ORDER {
                    for &Charge { ref weights, charge, corner, .. } in
                        &self.layers[(z + self.layers.len() - below) % self.layers.len()]
                    {
                        let (along_x, part) = (weights[0], charge * weights[2][below]);
                        for (y, weight) in weights[1].iter().enumerate() {
                            let row: &mut Line = plane[corner + y * stride..].first_chunk_mut().expect("it is padded");
                            *row = scaled_plus(&along_x, part * weight, row);
                        }
                    }
                }
            },
        );
    }

    /// Gives each charge times the `mesh` at its place, and times the slopes by the offsets along each axis.
    pub fn gather(&self, fourier: &Fourier, mesh: &[f64], results: &mut Vec<(f64, DVec3)>) {
        let (stride, length) = (fourier.stride(), fourier.padded_len());
        results.resize(self.layers.iter().map(Vec::len).sum(), Default::default());
        let tasks = cpu::split(results, self.layers.iter().map(Vec::len)).zip(&self.layers).enumerate();
        cpu::map(tasks, |(z, (results, layer))| {
            let planes: [&[f64]; ORDER] =
                std::array::from_fn(|above| &mesh[(z + above) % self.layers.len() * length..][..length]);
            // With two loops and memory between them, the compiler makes a vector of each row.
            let mut rows = [[[0.0; ORDER]; 4]; 32];
            for (results, charges) in results.chunks_mut(rows.len()).zip(layer.chunks(rows.len())) {
                cpu::vectorized(
                    #[inline(always)]
                    || {
                        for (rows, charge) in rows.iter_mut().zip(charges) {
                            *rows = charge.sum_rows(&planes, stride);
                        }
                    },
                );
                for ((result, Charge { weights: [along_x, ..], charge, .. }), [values, by_y, by_z, x_slopes]) in
                    results.iter_mut().zip(charges).zip(&rows)
                {
                    let slopes = DVec3::new(dot(values, x_slopes), dot(by_y, along_x), dot(by_z, along_x));
                    *result = (charge * dot(values, along_x), charge * slopes);
                }
            }
        });
    }

    /// A particle's entry in what [`gather`](Self::gather) gave.
    #[inline]
    pub fn of<'a, T>(&self, results: &'a [T], index: usize) -> Option<&'a T> {
        results.get(self.places[index].load(Ordering::Relaxed) as usize)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.places[..]) + size_of::<Charge>() * self.layers.iter().map(Vec::capacity).sum::<usize>()
    }
}

impl Charge {
    /// The weighted sum of its rows of the mesh, the slopes of that along y and z, and those of its weights along x.
    #[inline(always)]
    fn sum_rows(&self, planes: &[&[f64]; ORDER], stride: usize) -> [Line; 4] {
        let [_, along_y, along_z] = &self.weights;
        let (y_slopes, z_slopes) = (stencil::slopes(self.offsets[1]), stencil::slopes(self.offsets[2]));
        let [mut values, mut by_y, mut by_z] = [[0.0; ORDER]; 3];
        for (z, plane) in planes.iter().enumerate() {
            let [mut sums, mut slopes] = [[0.0; ORDER]; 2];
            for y in 0..ORDER {
                let row: &Line = plane[self.corner + y * stride..].first_chunk().expect("it is padded");
                (sums, slopes) = (scaled_plus(row, along_y[y], &sums), scaled_plus(row, y_slopes[y], &slopes));
            }
            values = scaled_plus(&sums, along_z[z], &values);
            by_y = scaled_plus(&slopes, along_z[z], &by_y);
            by_z = scaled_plus(&sums, z_slopes[z], &by_z);
        }
        [values, by_y, by_z, stencil::slopes(self.offsets[0])]
    }
}
