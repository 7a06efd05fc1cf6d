//! Splits the passes of a picture into submissions that are far shorter than a driver's watchdog allows.
//!
//! A pass's workgroups are dealt in turn to [`PARTS`] parts, so that each part samples the whole picture and all cost
//! about the same. A submission is as many parts as are expected to take [`TARGET`] seconds. The expectation starts out
//! cautious and follows what submissions really take, so a quick GPU soon draws each picture in one.

use std::ops::Range;

/// A prime, so that the tiles of one part do not line up in a column of the picture.
pub(super) const PARTS: u32 = 1021;
/// Windows resets a GPU that is busy with one submission for two seconds.
const TARGET: f64 = 0.1;
/// The seconds that a workgroup is taken to cost until its pass has been timed, and at most.
const FIRST_COST: f64 = TARGET / 64.0;
/// A submission is at most this many times the size of the last.
const MOST_GROWTH: f64 = 4.0;

/// Some of the parts of one pass.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Piece {
    pub pass: usize,
    pub parts: Range<u32>,
    /// The workgroups in each part, of which the last may lie past the pass's end.
    pub depth: u32,
}

/// Hands out the pieces of one picture after another, and learns what they cost.
#[derive(Debug, Default)]
pub(super) struct Splitter {
    /// The seconds for one workgroup of each pass.
    costs: Vec<f64>,
    /// What is left of each pass, the next one last.
    left: Vec<Piece>,
    /// The passes in the last submission, and the seconds that it was expected to take.
    submitted: (Vec<usize>, f64),
}

impl Splitter {
    /// Starts on a picture whose passes have these numbers of workgroups.
    pub fn start(&mut self, workgroups: &[u32]) {
        self.costs.resize(workgroups.len(), FIRST_COST);
        let whole =
            |(pass, &count): (usize, &u32)| Piece { pass, parts: 0..count.min(PARTS), depth: count.div_ceil(PARTS) };
        self.left = workgroups.iter().enumerate().map(whole).filter(|piece| piece.depth > 0).rev().collect();
    }

    /// What to submit next: at least one part, unless the picture is done.
    pub fn next_submission(&mut self) -> Vec<Piece> {
        let (mut pieces, mut expected) = (Vec::new(), 0.0);
        while let Some(rest) = self.left.last_mut() {
            let each = self.costs[rest.pass] * f64::from(rest.depth);
            let affordable = (((TARGET - expected) / each) as u32).max(u32::from(pieces.is_empty()));
            let parts = rest.parts.start..rest.parts.end.min(rest.parts.start.saturating_add(affordable));
            rest.parts.start = parts.end;
            expected += each * parts.len() as f64;
            pieces.extend((!parts.is_empty()).then_some(Piece { parts, ..*rest }));
            if !rest.parts.is_empty() {
                break;
            }
            self.left.pop();
        }
        self.submitted = (pieces.iter().map(|piece| piece.pass).collect(), expected);
        pieces
    }

    /// Whether the whole picture has been handed out.
    pub fn is_finished(&self) -> bool {
        self.left.is_empty()
    }

    /// Learns the seconds that the last submission took.
    pub fn record(&mut self, took: f64) {
        let (passes, expected) = std::mem::take(&mut self.submitted);
        let factor = (took / expected).max(1.0 / MOST_GROWTH);
        passes.into_iter().for_each(|pass| self.costs[pass] = (factor * self.costs[pass]).min(FIRST_COST));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A picture of 1920×1080 with a million particles.
    const WORKGROUPS: [u32; 5] = [15_625, 0, 32_400, 700, 32_400];

    /// The seconds that each submission of a picture takes, on a GPU with these `costs`.
    fn draw(splitter: &mut Splitter, costs: [f64; 5]) -> Vec<f64> {
        let (mut times, mut drawn) = (Vec::new(), Vec::new());
        splitter.start(&WORKGROUPS);
        while let pieces @ [_, ..] = &splitter.next_submission()[..] {
            let cost = |piece: &Piece| costs[piece.pass] * f64::from(piece.depth) * piece.parts.len() as f64;
            let took = 1e-4 + pieces.iter().map(cost).sum::<f64>();
            splitter.record(took);
            times.push(took);
            drawn.extend(pieces.iter().flat_map(|piece| piece.parts.clone().map(|part| (piece.pass, part))));
        }
        let every_part = (0..5).flat_map(|pass| (0..WORKGROUPS[pass].min(PARTS)).map(move |part| (pass, part)));
        assert!(drawn.into_iter().eq(every_part), "each part must be drawn once, in order");
        times
    }

    #[test]
    fn a_slow_gpu_is_never_busy_for_long() {
        let mut splitter = Splitter::default();
        for _ in 0..4 {
            let times = draw(&mut splitter, [2e-5, 0.0, 4e-4, 5e-3, 1e-4]);
            assert!(times.iter().sum::<f64>() > 15.0 && times.len() < 400, "{}", times.len());
            assert!(times.iter().all(|&took| took < 1.0), "{times:?}");
        }
    }

    #[test]
    fn a_quick_gpu_soon_draws_each_picture_in_one_submission() {
        let mut splitter = Splitter::default();
        let counts = [(); 5].map(|()| draw(&mut splitter, [1e-8, 0.0, 3e-8, 1e-6, 1e-8]).len());
        assert!(counts[0] < 30 && counts[4] == 1, "{counts:?}");
    }
}
