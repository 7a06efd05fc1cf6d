//! The time that each pass of a step takes, without the rounds in which something was compiled.

use std::time::{Duration, Instant};

use super::pace::Throttle;
use crate::backend::Statistics;
use crate::gpu::StageTimes;

/// A few steps may hold no rebuild, so every round is timed until this many steps have been.
const FEWEST_STEPS: f64 = 40.0;
/// After that, a round is timed this often, since timing slows small systems on a GPU.
const INTERVAL: Duration = Duration::from_millis(200);
/// The times fade over this many timed steps, but keep at least a share from one round to the next.
const FADING_STEPS: f64 = 300.0;
const LEAST_KEPT: f64 = 0.7;

#[derive(Default)]
pub(super) struct Profile {
    /// Whether the timing was turned on for this, and not by the app.
    pub is_on: bool,
    /// Milliseconds in each pass and the steps they were spent on, the older ones fading.
    sums: StageTimes,
    steps: f64,
    throttle: Throttle,
    /// The device's compilations and the simulation's rebuilds after the last round.
    counts: Option<[u64; 2]>,
    /// Whether the kernels of a rebuild may not have run since something was compiled.
    awaits_rebuild: bool,
}

impl Profile {
    pub fn is_due(&self) -> bool {
        self.steps < FEWEST_STEPS || self.throttle.is_due()
    }

    pub fn forget_times(&mut self) {
        (self.sums, self.steps) = Default::default();
    }

    /// Milliseconds a step for each pass.
    pub fn passes(&self) -> StageTimes {
        self.sums.iter().map(|(name, sum)| (name.clone(), sum / self.steps)).collect()
    }

    /// Gives whether a round that ended with these counts may have waited for a compiler.
    ///
    /// Some drivers compile a kernel only when it first runs, which for a sort is at the next rebuild.
    pub fn was_compiling(&mut self, compilations: u64, rebuilds: u64) -> bool {
        let before = self.counts.replace([compilations, rebuilds]);
        if before.is_none_or(|[before, _]| before != compilations) {
            self.awaits_rebuild = true;
            return true;
        }
        before != Some([compilations, rebuilds]) && std::mem::take(&mut self.awaits_rebuild)
    }

    /// Takes in a round of so many `steps`, which were timed.
    pub fn add(&mut self, statistics: &Statistics, steps: u64) {
        let steps = steps as f64;
        let fading = (-steps / FADING_STEPS).exp().max(LEAST_KEPT);
        self.steps = fading * self.steps + steps;
        self.sums.values_mut().for_each(|sum| *sum *= fading);
        // A pass that is new goes after the one that ran before it.
        let mut place = 0;
        for (name, milliseconds) in &statistics.stages {
            let known = self.sums.get_index_of(name);
            place = known.unwrap_or_else(|| self.sums.insert_before(place, name.clone(), 0.0).0);
            self.sums[place] += milliseconds * steps;
            place += 1;
        }
        self.throttle.rest(Instant::now(), 0, INTERVAL);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_rebuild_after_a_compilation_is_left_out_too() {
        let mut profile = Profile::default();
        let rounds = [[5, 1], [5, 2], [5, 3], [8, 3], [8, 3], [8, 4], [8, 4], [8, 5]];
        let left_out = rounds.map(|[compilations, rebuilds]| profile.was_compiling(compilations, rebuilds));
        assert_eq!(left_out, [true, true, false, true, false, true, false, false]);
    }
}
