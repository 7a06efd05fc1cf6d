//! GPU time for each pass of a step.

use crate::gpu::StageTimes;

/// Sums over the steps since profiling was last switched on. The oldest fade, so that it follows a changing system.
#[derive(Default)]
pub(super) struct Profile {
    milliseconds: StageTimes,
    steps: f64,
}

impl Profile {
    const REMEMBERED_STEPS: f64 = 1000.0;

    pub fn add(&mut self, times: StageTimes, steps: u32) {
        let fading = (-f64::from(steps) / Self::REMEMBERED_STEPS).exp();
        self.milliseconds.values_mut().for_each(|time| *time *= fading);
        times.into_iter().for_each(|(pass, time)| *self.milliseconds.entry(pass).or_default() += time);
        self.steps = self.steps * fading + f64::from(steps);
    }

    pub fn per_step(&self) -> StageTimes {
        self.milliseconds.iter().map(|(pass, time)| (pass.clone(), time / self.steps.max(1.0))).collect()
    }
}
