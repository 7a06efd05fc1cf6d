//! Means of correlated samples and their errors, by block averaging in constant memory.

use serde::{Deserialize, Serialize};

/// When there are this many blocks, neighbors merge. The error from the 16 to 31 that remain is itself known to
/// about 15%, and holds once a block is longer than the samples' correlation time.
const MOST_BLOCKS: usize = 32;

/// Fewer blocks than this say nothing useful about the error.
const FEWEST_BLOCKS: usize = 4;

/// A mean and its standard error.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(crate) struct Estimate {
    pub mean: f64,
    /// `None` if there are too few samples.
    pub error: Option<f64>,
}

/// The count, mean and spread of some samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Moments {
    count: u64,
    pub mean: f64,
    /// The sum of squared deviations from the mean.
    squares: f64,
}

impl Moments {
    fn merge(self, other: Self) -> Self {
        let count = self.count + other.count;
        let (gap, share) = (other.mean - self.mean, other.count as f64 / count.max(1) as f64);
        let squares = self.squares + other.squares + gap * gap * self.count as f64 * share;
        Self { count, mean: self.mean + gap * share, squares }
    }

    pub fn variance(self) -> f64 {
        self.squares / self.count.saturating_sub(1).max(1) as f64
    }
}

/// The samples of one quantity, as blocks of equal length. Checkpoints hold it, so its fields keep their names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Series {
    blocks: Vec<Moments>,
    /// The samples that do not fill a block yet.
    rest: Moments,
}

impl Series {
    pub fn push(&mut self, value: f64) {
        self.rest = self.rest.merge(Moments { count: 1, mean: value, squares: 0.0 });
        if self.rest.count >= self.blocks.first().map_or(1, |block| block.count) {
            self.blocks.push(std::mem::take(&mut self.rest));
        }
        if self.blocks.len() == MOST_BLOCKS {
            self.blocks = self.blocks.chunks(2).map(|pair| pair[0].merge(pair[1])).collect();
        }
    }

    pub fn count(&self) -> u64 {
        self.without(None).count
    }

    pub fn mean(&self) -> Estimate {
        self.estimate(|moments| moments.mean)
    }

    /// Any function of the mean and variance, with its jackknife error.
    pub fn estimate(&self, quantity: impl Fn(Moments) -> f64) -> Estimate {
        let blocks = self.blocks.len();
        let mut replicas = Moments::default();
        for left_out in 0..blocks {
            replicas = replicas.merge(Moments { count: 1, mean: quantity(self.without(Some(left_out))), squares: 0.0 });
        }
        let error = (replicas.squares * (blocks as f64 - 1.0) / blocks as f64).sqrt();
        let error = (blocks >= FEWEST_BLOCKS && error.is_finite()).then_some(error);
        Estimate { mean: quantity(self.without(None)), error }
    }

    fn without(&self, left_out: Option<usize>) -> Moments {
        let kept = self.blocks.iter().enumerate().filter(|(index, _)| Some(*index) != left_out);
        kept.fold(self.rest, |sum, (_, block)| sum.merge(*block))
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn independent_samples_give_the_textbook_error() {
        let mut series = Series::default();
        [1.0, 2.0, 3.0].into_iter().for_each(|value| series.push(1e9 + value));
        assert_eq!(series.mean(), Estimate { mean: 1e9 + 2.0, error: None });
        [4.0, 5.0].into_iter().for_each(|value| series.push(1e9 + value));
        assert!((series.estimate(Moments::variance).mean - 2.5).abs() < 1e-6);
        assert!((series.mean().error.unwrap() - (2.5_f64 / 5.0).sqrt()).abs() < 1e-6);
    }

    #[test]
    fn the_error_of_correlated_samples_matches_the_closed_form() {
        // For x' = a·x + noise of variance s², the mean of n samples has the error s / ((1 − a)·√n).
        let (memory, count, trials) = (0.9, 20_000, 20);
        let exact = (1.0_f64 / 12.0).sqrt() / ((1.0 - memory) * f64::from(count).sqrt());
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut errors = 0.0;
        for _ in 0..trials {
            let (mut series, mut value) = (Series::default(), 0.0);
            for _ in 0..count {
                value = memory * value + random.random::<f64>() - 0.5;
                series.push(value);
            }
            assert_eq!(series.count(), count as u64);
            errors += series.mean().error.unwrap();
        }
        assert!((errors / f64::from(trials) / exact - 1.0).abs() < 0.12);
    }
}
