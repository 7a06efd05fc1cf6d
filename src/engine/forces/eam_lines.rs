//! The embedded-atom tables of one element as straight pieces, for steps in f32.
//!
//! A step's time goes into looking up tables, each lane at another place. Straight pieces hold in one load all that a
//! pair needs, where the cubics take two for the forces, and twice the bytes for the densities.

use crate::system::Spline;

const FEWEST_PIECES: usize = 2048;
const MOST_PIECES: usize = 16_384;
/// The error allowed, relative to a function's size among the nearest neighbors. A distance in f32 does about as much.
const TOLERANCE: f64 = 2e-6;
/// The pieces start at this share of the cutoff. Closer pairs, which only a cascade has, take the cubics.
pub(super) const START: f64 = 0.25;
/// No metal's nearest neighbors are further away than this share of the cutoff.
const NEAREST: f64 = 0.45;

/// Functions of the distance on one grid, from [`START`] to the cutoff.
pub(super) struct Lines {
    pub pieces: usize,
    /// For each piece and function, the value at its middle and the rise across it.
    pub numbers: Vec<f64>,
}

impl Lines {
    pub fn of_density(density: &Spline, cutoff: f64) -> Option<Self> {
        Self::new(cutoff, |r| [density.evaluate(r)[0]])
    }

    /// The slopes against r² of the density and of the pair energy.
    pub fn of_slopes(density: &Spline, scaled_pair: &Spline, cutoff: f64) -> Option<Self> {
        Self::new(cutoff, |r| {
            let [scaled, slope] = scaled_pair.evaluate(r);
            [density.evaluate(r)[1], (slope - scaled / r) / r].map(|slope| 0.5 * slope / r)
        })
    }

    /// The fewest pieces that meet the tolerance. A table that is rough or has kinks has none.
    fn new<const N: usize>(cutoff: f64, functions: impl Fn(f64) -> [f64; N]) -> Option<Self> {
        let at = |share: f64| functions(cutoff * (START + (1.0 - START) * share));
        let from_nearest =
            (0..1000).map(|index| functions(cutoff * (NEAREST + (1.0 - NEAREST) * f64::from(index) / 1000.0)));
        let sizes =
            from_nearest.fold([0.0f64; N], |sizes, values| std::array::from_fn(|k| sizes[k].max(values[k].abs())));
        let with = |pieces: usize| {
            let mut numbers = Vec::with_capacity(2 * N * pieces);
            for piece in 0..pieces {
                let within = |offset: f64| at((piece as f64 + 0.5 + offset) / pieces as f64);
                // The line through Gauss's two points has no mean error.
                let node = 0.5 / 3f64.sqrt();
                let (before, after) = (within(-node), within(node));
                let lines: [_; N] =
                    std::array::from_fn(|k| [0.5 * (before[k] + after[k]), 0.5 * (after[k] - before[k]) / node]);
                for offset in [-0.499, -0.25, 0.0, 0.25, 0.499] {
                    let mut checks = within(offset).into_iter().zip(lines).zip(sizes);
                    if !checks.all(|((exact, [middle, rise]), size)| {
                        (middle + rise * offset - exact).abs() <= TOLERANCE * size.max(exact.abs())
                    }) {
                        return None;
                    }
                }
                numbers.extend(lines.as_flattened());
            }
            Some(Self { pieces, numbers })
        };
        std::iter::successors(Some(FEWEST_PIECES), |pieces| Some(pieces * 3 / 2))
            .take_while(|&pieces| pieces <= MOST_PIECES)
            .find_map(with)
    }
}
