//! How many steps to record between checks for a rebuild, and in one batch. It affects speed, never a result.

use std::time::Duration;

use crate::gpu::shaders::engine::Status;

/// Short enough for a display's watchdog, and long enough to hide the host's work.
const BATCH_TIME: Duration = Duration::from_millis(12);
/// A batch grows only while it is sure to be quicker than this. Drivers end one that takes two seconds.
const SAFE_TIME: Duration = Duration::from_millis(100);
/// What a slow GPU gets through in about that time.
const FIRST_BATCH_PAIRS: f64 = 2e7;
const MOST_BATCH_STEPS: f64 = 600.0;
const LONGEST_INTERVAL: f64 = 200.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pacing {
    /// Fading sums over the lists' lifetimes: their number, their total and their squares.
    lifetimes: [f64; 3],
    /// The steps that should fit in a batch.
    pub batch_steps: f64,
    /// The pairs that a step visits.
    pairs: f64,
}

impl Default for Pacing {
    fn default() -> Self {
        Self { lifetimes: [0.1, 0.8, 6.4], batch_steps: 8.0, pairs: 0.0 }
    }
}

impl Pacing {
    /// How many batches of a call its [`opening`](Self::opening) can keep short.
    pub const SHORT_BATCHES: usize = 3;

    /// Learns that a step now visits about so many `pairs`. Batches shrink in proportion, and grow only by timings.
    pub fn limit(&mut self, pairs: f64) {
        let known_to_fit = (self.batch_steps * self.pairs).max(FIRST_BATCH_PAIRS);
        self.batch_steps = (known_to_fit / pairs.max(1.0)).clamp(1.0, self.batch_steps);
        self.pairs = pairs;
    }

    /// The most steps in the batch after so many `earlier` ones of the same call. The device is idle while the first is
    /// recorded, and each later one must be recorded in the time that the one before it takes.
    pub fn opening(earlier: usize) -> f64 {
        32.0 * 4f64.powi(earlier.min(8) as i32)
    }

    /// Learns from the rebuilds between two reports of one of so many `replicas`.
    pub fn note_rebuilds(&mut self, before: &Status, after: &Status, replicas: usize) {
        let seen = [
            after.rebuilds - before.rebuilds,
            after.ages - before.ages,
            after.squared_ages.wrapping_sub(before.squared_ages),
        ];
        if seen[1] > 0 {
            let fading = 0.9f64.powf(f64::from(seen[0]) / replicas as f64);
            self.lifetimes = std::array::from_fn(|index| self.lifetimes[index] * fading + f64::from(seen[index]));
        }
    }

    /// Learns that a batch took between `least` and `most`, given whether it was as long as a batch may be. The two
    /// differ when the host looks only now and then.
    pub fn note_time(&mut self, least: Duration, most: Duration, full: bool) {
        if least > 2 * BATCH_TIME {
            self.batch_steps = (0.5 * self.batch_steps).max(if least > SAFE_TIME { 1.0 } else { 2.0 });
        } else if full && least < BATCH_TIME && most < SAFE_TIME {
            self.batch_steps = (2.0 * self.batch_steps).min(MOST_BATCH_STEPS);
        }
    }

    /// The steps that a list is likely to last, if the present one has lasted `age`.
    pub fn lifetime(&self, age: u32) -> f64 {
        (self.lifetimes[1] / self.lifetimes[0]).max(0.5 * f64::from(age)).clamp(1.0, LONGEST_INTERVAL)
    }

    /// An even number of steps that few lists outlast. Steps past a list's end are skipped at little cost, whereas
    /// a check that comes too early wastes most of the next interval.
    pub fn interval(&self, age: u32) -> u32 {
        let [count, total, squares] = self.lifetimes;
        let spread = (squares / count - (total / count).powi(2)).max(0.0).sqrt();
        let steps = (self.lifetime(age) + 1.3 * spread).min(LONGEST_INTERVAL);
        (steps.round() as u32).next_multiple_of(2)
    }
}
