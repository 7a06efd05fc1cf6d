//! Pair forces from tables.

use super::pairs::Batch;
use super::radial::Radial;
use super::splines::Splines;
use crate::cpu::{self, Row};
use crate::reference::Outcome;
use crate::reference::neighbors::Ranges;
use crate::system::{Failure, Fault, SpeciesPairs, System, TabulatedPair};

pub(super) struct Tables {
    name: String,
    energies: Splines,
    forces: Splines,
    /// For each pair of species, the squares of where its table starts and of its cutoff.
    limits: Vec<Row>,
}

impl Tables {
    pub fn new(name: &str, tables: &SpeciesPairs<TabulatedPair>) -> Self {
        let limits = |table: &TabulatedPair| [table.energy.start.clamp(0.0, table.cutoff), table.cutoff, 0.0, 0.0];
        Self {
            name: name.to_owned(),
            energies: Splines::new(tables.iter().map(|table| &table.energy)),
            forces: Splines::new(tables.iter().map(|table| &table.force)),
            limits: tables.iter().map(|table| Row(limits(table).map(|limit| limit * limit))).collect(),
        }
    }

    pub fn ranges(system: &System, tables: &SpeciesPairs<TabulatedPair>) -> Ranges {
        Ranges::new(system, |a, b| tables.get(a, b).cutoff)
    }
}

impl Radial for &Tables {
    fn evaluate(&self, batch: &Batch, _: &[Vec<f64>], scales: &mut [f64], energies: Option<&mut [f64]>) -> Outcome {
        let lanes = batch.lanes();
        let pairs = if self.limits.len() > 1 { batch.species_pairs() } else { [0; _] };
        cpu::with_columns(8, |columns| {
            let [limits, [r, weights, values, slopes]] = columns.as_chunks_mut().0 else {
                unreachable!("there are eight")
            };
            let (r, weights) = (&mut r[..lanes], &mut weights[..lanes]);
            cpu::look_up(&self.limits, &pairs[..lanes], limits);
            if let Some(lane) =
                (0..lanes).find(|&lane| batch.squares[lane] < limits[0][lane] && batch.weights[lane] != 0.0)
            {
                let [a, b] = batch.pair(lane).indices;
                return Err(Fault::new(Failure::BelowTable(self.name.clone()), [a.min(b), a.max(b)]));
            }
            cpu::fill(r, [batch.squares], |[squared]| squared.sqrt());
            let inputs = [batch.squares, &limits[1][..], batch.weights];
            cpu::fill(weights, inputs, |[squared, limit, weight]| if squared < limit { weight } else { 0.0 });
            self.forces.evaluate(|| pairs, r, &mut values[..], &mut slopes[..]);
            // Where two particles coincide there is no direction.
            cpu::fill(scales, [weights, &values[..], r], |[weight, force, r]| {
                if (weight != 0.0) & (r > 0.0) { weight * force / r } else { 0.0 }
            });
            if let Some(energies) = energies {
                self.energies.evaluate(|| pairs, r, &mut values[..], &mut slopes[..]);
                cpu::fill(
                    energies,
                    [weights, &values[..]],
                    |[weight, energy]| if weight != 0.0 { weight * energy } else { 0.0 },
                );
            }
            Ok(())
        })
    }
}
