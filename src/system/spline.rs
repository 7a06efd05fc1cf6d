//! Tabulated functions.

/// A function of one variable, as cubic pieces of equal width.
///
/// Outside its range it goes on as a straight line, with the slope that it has at the nearer end.
#[derive(Clone, Debug, PartialEq)]
pub struct Spline {
    /// Where the first piece starts.
    pub(crate) start: f64,
    /// The width of a piece.
    pub(crate) spacing: f64,
    /// Each piece as c0 + c1·t + c2·t² + c3·t³, for t from 0 to 1. There is at least one.
    pub(crate) pieces: Vec<[f64; 4]>,
}

impl Spline {
    /// The spline through equally spaced knots, each a value and a slope.
    pub(crate) fn hermite(start: f64, spacing: f64, knots: &[[f64; 2]]) -> Self {
        let pieces = knots.windows(2).map(|ends| {
            let (rise, first, second) = (ends[1][0] - ends[0][0], ends[0][1] * spacing, ends[1][1] * spacing);
            [ends[0][0], first, 3.0 * rise - 2.0 * first - second, first + second - 2.0 * rise]
        });
        Self { start, spacing, pieces: pieces.collect() }
    }

    /// The value and the slope at `x`.
    pub fn evaluate(&self, x: f64) -> [f64; 2] {
        let place = (x - self.start) / self.spacing;
        let index = (place as usize).min(self.pieces.len() - 1);
        let [c0, c1, c2, c3] = self.pieces[index];
        let offset = place - index as f64;
        let t = offset.clamp(0.0, 1.0);
        let slope = c1 + t * (2.0 * c2 + 3.0 * t * c3);
        [c0 + t * (c1 + t * (c2 + t * c3)) + slope * (offset - t), slope / self.spacing]
    }
}
