//! Tabulated functions.

use serde::{Deserialize, Serialize};

/// A function of one variable, as cubic pieces of equal width.
///
/// Outside its range a pair table goes on as a straight line, with the slope that it has at the nearer end. The tables
/// of the embedded-atom method go on as they do in LAMMPS.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spline {
    /// Where the first piece starts.
    pub(crate) start: f64,
    /// The width of a piece.
    pub(crate) spacing: f64,
    /// Each piece as c0 + c1·t + c2·t² + c3·t³, for t from 0 to 1. There is at least one.
    pub(crate) pieces: Vec<[f64; 4]>,
    /// Set for the embedded-atom method. The first cubic then goes on below the start. Past the end the last slope is
    /// kept, but so is the last value, which rises with that slope only from here on.
    pub(crate) held_until: Option<f64>,
}

impl Spline {
    /// The spline through equally spaced knots, each a value and a slope.
    pub(crate) fn hermite(start: f64, spacing: f64, knots: &[[f64; 2]]) -> Self {
        let pieces = knots.windows(2).map(|ends| {
            let (rise, first, second) = (ends[1][0] - ends[0][0], ends[0][1] * spacing, ends[1][1] * spacing);
            [ends[0][0], first, 3.0 * rise - 2.0 * first - second, first + second - 2.0 * rise]
        });
        Self { start, spacing, pieces: pieces.collect(), held_until: None }
    }

    /// Where the value starts to rise with the last slope.
    pub(crate) fn straight_from(&self) -> f64 {
        self.held_until.unwrap_or(self.start + self.spacing * self.pieces.len() as f64)
    }

    /// The value and the slope at `x`.
    pub fn evaluate(&self, x: f64) -> [f64; 2] {
        let place = (x - self.start) / self.spacing;
        let index = (place as usize).min(self.pieces.len() - 1);
        let [c0, c1, c2, c3] = self.pieces[index];
        let offset = place - index as f64;
        let (t, beyond) = match self.held_until {
            None => (offset.clamp(0.0, 1.0), offset - offset.clamp(0.0, 1.0)),
            Some(end) => (offset.min(1.0), (x - end).max(0.0) / self.spacing),
        };
        let slope = c1 + t * (2.0 * c2 + 3.0 * t * c3);
        [c0 + t * (c1 + t * (c2 + t * c3)) + slope * beyond, slope / self.spacing]
    }
}
