//! Values that change over a stage.

use serde::{Deserialize, Serialize};

/// A value that changes evenly from the first step of a stage to its end, and then stays.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ramp {
    /// The value at the start.
    pub from: f64,
    /// The value at the end.
    pub to: f64,
}

impl Ramp {
    /// The value at `progress`, which runs from 0 to 1.
    pub fn at(self, progress: f64) -> f64 {
        self.from + (self.to - self.from) * progress
    }

    pub(crate) fn is_steady(self) -> bool {
        self.from == self.to
    }
}

impl From<f64> for Ramp {
    fn from(value: f64) -> Self {
        Self { from: value, to: value }
    }
}
