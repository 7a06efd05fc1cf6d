//! The distribution of speeds.

use super::histogram::{Bins, Counter};
use super::program::Program;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::gpu::shaders::measure::{Parameters, SPEEDS};
use crate::system::System;

/// A histogram of the speeds of all particles.
pub(crate) struct Speeds {
    bins: Bins,
    counter: Counter,
}

impl Speeds {
    /// It must be made anew when the number of particles changes.
    pub fn new(system: &System, bins: usize) -> Result<Self> {
        Ok(Self { bins: Bins::new(1, bins)?, counter: Counter::new(Program::over_particles(system.len())) })
    }

    /// The probability density in each of the equal bins from zero to `highest`.
    pub fn density(&mut self, snapshot: &Snapshot, highest: f64) -> Result<Vec<f64>> {
        match snapshot {
            Snapshot::Gpu(snapshot) => {
                let parameters = Parameters { range: highest as f32, ..Parameters::new(&snapshot.bounds) };
                let counts = self.counter.count(self.bins, snapshot, parameters, |submission| {
                    submission.run(&SPEEDS, "speeds", submission.item_groups())
                })?;
                Ok(self.normalized(counts, self.counter.program.items.len(), highest))
            }
            Snapshot::Cpu(state) => Ok(self.density_of(state.velocities.iter().map(|own| own.length()), highest)),
        }
    }

    /// The same for any `speeds`.
    pub fn density_of(&self, speeds: impl ExactSizeIterator<Item = f64>, highest: f64) -> Vec<f64> {
        let (mut counts, total) = (self.bins.zeros(), speeds.len());
        speeds.for_each(|speed| self.bins.count(&mut counts, 0, speed / highest));
        self.normalized(counts, total, highest)
    }

    fn normalized(&self, counts: Vec<u64>, total: usize, highest: f64) -> Vec<f64> {
        let whole = total.max(1) as f64 * highest / self.bins.rows as f64;
        counts.into_iter().map(|count| count as f64 / whole).collect()
    }
}
