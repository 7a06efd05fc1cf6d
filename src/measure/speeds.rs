//! The distribution of speeds.

use super::histogram::Bins;
use super::program::{Parameters, Program};
use super::snapshot::{Item, Snapshot};
use crate::error::Result;
use crate::system::System;

/// A histogram of the speeds of all particles.
pub(crate) struct Speeds {
    items: Vec<Item>,
    bins: Bins,
    program: Option<Program>,
}

impl Speeds {
    /// It must be made anew when the number of particles changes.
    pub fn new(system: &System, bins: usize) -> Result<Self> {
        let items = (0..system.len() as u32).map(|index| [index, 0]).collect();
        Ok(Self { items, bins: Bins::new(1, bins)?, program: None })
    }

    /// The probability density in each of the equal bins from zero to `highest`.
    pub fn density(&mut self, snapshot: &Snapshot, highest: f64) -> Result<Vec<f64>> {
        let counts = match snapshot {
            Snapshot::Gpu(snapshot) => {
                let program = Program::get(&mut self.program, snapshot.gpu, &self.items, |_| Ok(()))?;
                let parameters = Parameters { range: highest as f32, ..Parameters::new(&snapshot.bounds) };
                self.bins.count_on_gpu(program, snapshot, parameters, &[("speeds", program.item_groups())])?
            }
            Snapshot::Cpu(state) => {
                let mut counts = self.bins.zeros();
                state
                    .velocities
                    .iter()
                    .for_each(|velocity| self.bins.count(&mut counts, 0, velocity.length() / highest));
                counts
            }
        };
        let whole = self.items.len().max(1) as f64 * highest / self.bins.rows as f64;
        Ok(counts.into_iter().map(|count| count as f64 / whole).collect())
    }
}
