//! The embedded-atom method: a pass for the densities, and then a pair force.

use super::pairs::{Batch, Pairs};
use super::radial::Radial;
use super::splines::Splines;
use super::sums::{Detail, Sums};
use crate::cpu::{self, Column};
use crate::reference::Outcome;
use crate::reference::neighbors::{LANES, SiteSums};
use crate::system::{EamForce, Spline};

pub(super) struct Eam {
    laws: Laws,
    embedding: Vec<Spline>,
    densities: SiteSums<f64>,
    /// The slope of each particle's embedding energy.
    slopes: Vec<f64>,
}

struct Laws {
    squared_cutoff: f64,
    is_alloy: bool,
    /// The densities that each species has.
    each: u32,
    density: Splines,
    scaled_pair: Splines,
}

impl Eam {
    pub fn new(force: &EamForce) -> Self {
        let laws = Laws {
            squared_cutoff: force.cutoff * force.cutoff,
            is_alloy: force.density.len() > 1,
            each: force.densities_each() as u32,
            density: Splines::new(force.density.iter()),
            scaled_pair: Splines::new(force.scaled_pair.iter()),
        };
        Self { laws, embedding: force.embedding.clone(), densities: SiteSums::default(), slopes: Vec::new() }
    }

    /// Embeds each particle in the density around it, and adds that energy to the force of this `number`.
    pub fn embed(&mut self, pairs: Pairs, list: usize, number: usize, detail: Detail, sums: &mut Sums) {
        pairs.sum(list, &mut self.densities, |batch, densities| self.laws.add_densities(batch, densities));
        let embedding = |index: usize| {
            let species = pairs.system.particles.species[index] as usize;
            self.embedding[species].evaluate(pairs.neighbors.sum_of(&self.densities, index))
        };
        self.slopes.resize(pairs.system.len(), 0.0);
        cpu::update(&mut self.slopes, |index, slope| *slope = embedding(index)[1]);
        if detail >= Detail::Energies {
            sums.energies[number] += cpu::sum(pairs.system.len(), |index| embedding(index)[0]);
        }
        cpu::update(&mut sums.shares, |index, share| share.energy += embedding(index)[0]);
    }

    pub fn bytes(&self) -> usize {
        self.densities.bytes() + size_of_val(&self.slopes[..])
    }
}

impl Laws {
    /// `values` where a pair counts, else zero.
    fn keep(&self, batch: &Batch, results: &mut [f64], values: &[f64]) {
        let limit = self.squared_cutoff;
        cpu::fill(results, [batch.squares, batch.weights, values], move |[squared, weight, value]| {
            if (squared < limit) & (weight != 0.0) { value } else { 0.0 }
        });
    }

    /// The density that the first site gives the second and its slope, then those that the second gives the first.
    fn densities<'a>(&self, batch: &Batch, r: &[f64], columns: &'a mut [Column; 4]) -> [&'a [f64]; 4] {
        let [first, first_slope, second, second_slope] = columns.each_mut().map(|column| &mut column[..]);
        let table = |giver: u32, taker: u32| giver * self.each + taker.min(self.each - 1);
        self.density.evaluate(|| batch.by_species(table), r, first, first_slope);
        if !self.is_alloy {
            return [first, first_slope, first, first_slope];
        }
        self.density.evaluate(|| batch.by_species(|first, second| table(second, first)), r, second, second_slope);
        [first, first_slope, second, second_slope]
    }

    fn add_densities(&self, batch: &Batch, sums: &mut [f64]) {
        cpu::with_columns(8, |columns| {
            let [densities, [r, on_first, on_second, _]] = columns.as_chunks_mut().0 else {
                unreachable!("there are eight")
            };
            let lanes = batch.lanes();
            cpu::fill(&mut r[..lanes], [batch.squares], |[squared]| squared.sqrt());
            let [from_first, _, from_second, _] = self.densities(batch, &r[..lanes], densities);
            self.keep(batch, &mut on_first[..lanes], from_second);
            self.keep(batch, &mut on_second[..lanes], from_first);
            let rows = on_first.as_chunks::<LANES>().0.iter().zip(on_second.as_chunks::<LANES>().0);
            for (chunk, (&[a, b, c, d, e, f, g, h], on_second)) in batch.chunks.iter().zip(rows) {
                let (base, offsets) = chunk.seconds();
                let seconds = &mut sums[base..];
                (0..LANES).for_each(|lane| seconds[usize::from(offsets[lane])] += on_second[lane]);
                sums[chunk.first()] += ((a + e) + (c + g)) + ((b + f) + (d + h));
            }
        });
    }
}

impl Radial for &Eam {
    fn particle_values(&self) -> Vec<&[f64]> {
        vec![&self.slopes]
    }

    fn evaluate(
        &self,
        batch: &Batch,
        values: &[Vec<f64>],
        scales: &mut [f64],
        energies: Option<&mut [f64]>,
    ) -> Outcome {
        let values = &values[0][..];
        let (laws, lanes) = (&self.laws, batch.lanes());
        cpu::with_columns(12, |columns| {
            let [densities, [r, first, second, all], [scaled, scaled_slope, ..]] = columns.as_chunks_mut().0 else {
                unreachable!("there are twelve")
            };
            let (r, all) = (&mut r[..lanes], &mut all[..lanes]);
            cpu::fill(r, [batch.squares], |[squared]| squared.sqrt());
            let [_, from_first, _, from_second] = laws.densities(batch, r, densities);
            laws.scaled_pair.evaluate(|| batch.species_pairs(), r, &mut scaled[..], &mut scaled_slope[..]);
            batch.combine(values, &mut first[..], |first, _| first);
            batch.combine(values, &mut second[..], |_, second| second);
            let inputs = [r, &scaled[..], &scaled_slope[..], &first[..], from_second, &second[..], from_first];
            cpu::fill(all, inputs, |[r, scaled, scaled_slope, first, from_second, second, from_first]| {
                let inverse = 1.0 / r;
                -((scaled_slope - scaled * inverse) * inverse + (first * from_second + second * from_first)) * inverse
            });
            laws.keep(batch, scales, all);
            if let Some(energies) = energies {
                cpu::fill(all, [&scaled[..], r], |[scaled, r]| scaled / r);
                laws.keep(batch, energies, all);
            }
        });
        Ok(())
    }
}
