//! Splines over a batch, each lane with a spline of its own.

use crate::cpu::{self, BATCH, Row, math};
use crate::system::Spline;

/// Several splines in one table. They give what [`Spline::evaluate`] does.
pub(super) struct Splines {
    pieces: Vec<Row>,
    /// For each spline: where it starts, its pieces to a unit of length, and the numbers of its first and last piece.
    ranges: Vec<Row>,
    /// For each spline, in pieces: how far down its first cubic goes, and from where on it is straight.
    ends: Vec<Row>,
}

impl Splines {
    pub fn new<'a>(splines: impl Iterator<Item = &'a Spline>) -> Self {
        let mut all = Self { pieces: Vec::new(), ranges: Vec::new(), ends: Vec::new() };
        for spline in splines {
            let (first, last) = (all.pieces.len() as f64, (spline.pieces.len() - 1) as f64);
            let (lowest, straight) = match spline.held_until {
                Some(end) => (f64::NEG_INFINITY, (end - spline.start) / spline.spacing),
                None => (0.0, last + 1.0),
            };
            all.ranges.push(Row([spline.start, spline.spacing.recip(), first, last]));
            all.ends.push(Row([lowest, straight, 0.0, 0.0]));
            all.pieces.extend(spline.pieces.iter().copied().map(Row));
        }
        all
    }

    /// Gives each lane the value and the slope at `x`. `choices` names each lane's spline, if there are several.
    pub fn evaluate(&self, choices: impl FnOnce() -> [u32; BATCH], x: &[f64], values: &mut [f64], slopes: &mut [f64]) {
        if let ([Row(range)], [Row(ends)]) = (&self.ranges[..], &self.ends[..]) {
            let (range, ends) = (*range, [ends[0], ends[1]]);
            return self.evaluate_with(
                #[inline(always)]
                move |_| (range, ends),
                x,
                values,
                slopes,
            );
        }
        cpu::with_columns(8, |columns| {
            let ([range, ends], choices) = (columns.as_chunks_mut().0, &choices()[..x.len()]) else {
                unreachable!("there are eight")
            };
            cpu::look_up(&self.ranges, choices, range);
            cpu::look_up(&self.ends, choices, ends);
            let (range, ends) = (&*range, &*ends);
            self.evaluate_with(
                #[inline(always)]
                move |lane| {
                    ([range[0][lane], range[1][lane], range[2][lane], range[3][lane]], [ends[0][lane], ends[1][lane]])
                },
                x,
                values,
                slopes,
            );
        });
    }

    fn evaluate_with(
        &self,
        spline: impl Fn(usize) -> ([f64; 4], [f64; 2]) + Copy,
        x: &[f64],
        values: &mut [f64],
        slopes: &mut [f64],
    ) {
        let lanes = x.len().min(BATCH);
        // The place of a lane in its spline, and the start of its piece.
        let locate = move |lane: usize| {
            let ([start, density, _, last], _) = spline(lane);
            let place = (x[lane] - start) * density;
            (place, smaller(larger(place, 0.0), last).floor())
        };
        let mut pieces = [0; BATCH];
        let numbers = &mut pieces[..lanes];
        cpu::vectorized(
            #[inline(always)]
            move || {
                for (lane, number) in numbers.iter_mut().enumerate() {
                    *number = math::to_integer(spline(lane).0[2] + locate(lane).1);
                }
            },
        );
        cpu::with_columns(4, |columns| {
            let cubic = &mut columns.as_chunks_mut().0[0];
            cpu::look_up(&self.pieces, &pieces[..lanes], cubic);
            let (cubic, values, slopes) = (&*cubic, &mut values[..lanes], &mut slopes[..lanes]);
            cpu::vectorized(
                #[inline(always)]
                move || {
                    for lane in 0..lanes.min(BATCH).min(values.len()).min(slopes.len()).min(x.len()) {
                        let (([_, density, ..], [lowest, straight]), (place, piece)) = (spline(lane), locate(lane));
                        let (c0, c1, c2, c3) = (cubic[0][lane], cubic[1][lane], cubic[2][lane], cubic[3][lane]);
                        let t = smaller(larger(place - piece, lowest), 1.0);
                        let beyond = larger(place - straight, 0.0) + smaller(place - piece - t, 0.0);
                        let slope = c1 + t * (2.0 * c2 + 3.0 * t * c3);
                        (values[lane], slopes[lane]) =
                            (c0 + t * (c1 + t * (c2 + t * c3)) + slope * beyond, slope * density);
                    }
                },
            );
        });
    }
}

/// `a.max(b)` for a `b` that is a number, in one instruction.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
