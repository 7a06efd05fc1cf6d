//! The time that each pass of a step takes.

use std::time::Instant;

use indexmap::IndexMap;

/// Does nothing until it is started.
#[derive(Default)]
pub(super) struct Stopwatch {
    last: Option<Instant>,
    seconds: IndexMap<&'static str, f64>,
    steps: u64,
}

impl Stopwatch {
    pub fn start(&mut self) {
        *self = Self { last: Some(Instant::now()), ..Self::default() };
    }

    /// Charges the time since the last lap to `pass`.
    pub fn lap(&mut self, pass: &'static str) {
        if let Some(last) = &mut self.last {
            let now = Instant::now();
            *self.seconds.entry(pass).or_default() += (now - std::mem::replace(last, now)).as_secs_f64();
        }
    }

    pub fn stop(&mut self, steps: u64) {
        if self.last.take().is_some() {
            self.steps = steps;
        }
    }

    /// Milliseconds a step for each pass.
    pub fn times(&self) -> IndexMap<String, f64> {
        self.seconds
            .iter()
            .map(|(&pass, seconds)| (pass.to_owned(), 1e3 * seconds / self.steps.max(1) as f64))
            .collect()
    }
}
