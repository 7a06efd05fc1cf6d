//! Where a rank's time goes. It is the host's, which follows every step.

use std::time::{Duration, Instant};

use crate::gpu::StageTimes;

#[derive(Default)]
pub(super) struct Stopwatch {
    milliseconds: StageTimes,
    pub steps: u64,
    since: Option<Instant>,
}

impl Stopwatch {
    pub fn start(&mut self) {
        self.since = Some(Instant::now());
    }

    /// Books the time since the last lap.
    pub fn lap(&mut self, name: &str) {
        self.book(name, self.since.map_or(Duration::ZERO, |since| since.elapsed()));
    }

    /// Books a part of that time.
    pub fn book(&mut self, name: &str, took: Duration) {
        self.since = self.since.map(|since| since + took);
        *self.milliseconds.entry(name.to_owned()).or_default() += 1e3 * took.as_secs_f64();
    }

    pub fn per_step(&self) -> StageTimes {
        self.milliseconds.iter().map(|(name, sum)| (name.clone(), sum / self.steps.max(1) as f64)).collect()
    }
}
