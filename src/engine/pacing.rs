//! How many steps to record between offers of a rebuild, and in one batch. It affects speed, never a result.

use std::time::Duration;

use super::clock::Status;

/// Short enough for a display's watchdog, and long enough to hide the host's work.
const BATCH_TIME: Duration = Duration::from_millis(12);
const MOST_BATCH_STEPS: f64 = 600.0;
const LONGEST_STRETCH: f64 = 200.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pacing {
    /// Fading sums over the lists' lifetimes: their number, their total and their squares.
    lifetimes: [f64; 3],
    /// The steps that should fit in a batch.
    pub batch_steps: f64,
}

impl Default for Pacing {
    fn default() -> Self {
        Self { lifetimes: [0.1, 0.8, 6.4], batch_steps: 8.0 }
    }
}

impl Pacing {
    /// Learns from the rebuilds between two reports.
    pub fn note_rebuilds(&mut self, before: &Status, after: &Status) {
        let seen = [
            after.rebuilds - before.rebuilds,
            after.ages - before.ages,
            after.squared_ages.wrapping_sub(before.squared_ages),
        ];
        if seen[1] > 0 {
            let fading = 0.9f64.powf(seen[0].into());
            self.lifetimes = std::array::from_fn(|index| self.lifetimes[index] * fading + f64::from(seen[index]));
        }
    }

    /// Learns how long a batch took, given whether it was as long as a batch may be.
    pub fn note_time(&mut self, time: Duration, full: bool) {
        if time > 2 * BATCH_TIME {
            self.batch_steps = (0.5 * self.batch_steps).max(2.0);
        } else if full && time < BATCH_TIME {
            self.batch_steps = (2.0 * self.batch_steps).min(MOST_BATCH_STEPS);
        }
    }

    /// The steps that a list is likely to last, if the present one has lasted `age`.
    pub fn lifetime(&self, age: u32) -> f64 {
        (self.lifetimes[1] / self.lifetimes[0]).max(0.5 * f64::from(age)).clamp(1.0, LONGEST_STRETCH)
    }

    /// An even number of steps that few lists outlast. Steps past a list's end are passed by at little cost, whereas
    /// an offer that comes too early wastes most of the next stretch.
    pub fn stretch(&self, age: u32) -> u32 {
        let [count, total, squares] = self.lifetimes;
        let spread = (squares / count - (total / count).powi(2)).max(0.0).sqrt();
        let steps = (self.lifetime(age) + 1.3 * spread).min(LONGEST_STRETCH);
        (steps.round() as u32).next_multiple_of(2)
    }
}
