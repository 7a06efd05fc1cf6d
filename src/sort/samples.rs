//! Inputs that the tests of all the sorts share.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

macro_rules! special_floats {
    ($float:ident) => {{
        let tiny = $float::from_bits(1);
        [
            $float::NAN,
            -$float::NAN,
            0.0,
            -0.0,
            $float::INFINITY,
            -$float::INFINITY,
            $float::MAX,
            $float::MIN,
            tiny,
            -tiny,
        ]
    }};
}

pub const SPECIAL_F32: [f32; 10] = special_floats!(f32);
pub const SPECIAL_F64: [f64; 10] = special_floats!(f64);

/// 0, 1, 2, and each power of two up to `2^power` with its neighbours.
pub fn edge_counts(power: u32) -> Vec<u32> {
    (0..3).chain((2..=power).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1])).collect()
}

#[derive(Clone, Copy, Debug)]
pub enum Spread {
    Uniform,
    Equal,
    Sorted,
    Reversed,
    /// Few bits are set, so that most keys are small and many are equal.
    Skewed,
    /// Spread over the whole range, but with every key there several times.
    Repeated,
    /// A third are the least and greatest of the signed and unsigned types, which padding must not displace.
    Extremes,
}

impl Spread {
    pub const ALL: [Self; 7] =
        [Self::Uniform, Self::Equal, Self::Sorted, Self::Reversed, Self::Skewed, Self::Repeated, Self::Extremes];

    /// The same keys of `bits` bits for the same count.
    pub fn keys(self, count: u32, bits: u32) -> Vec<u64> {
        let mut random = ChaCha8Rng::seed_from_u64(count.into());
        let (count, all) = (u64::from(count), u64::MAX >> (64 - bits));
        let key = |index: u64| match self {
            Self::Uniform => random.random(),
            Self::Equal => 0x1234_5678_9abc_def0,
            Self::Sorted => index / 3,
            Self::Reversed => all - index / 3,
            Self::Skewed => (0..6).fold(all, |key, _| key & random.random::<u64>()),
            Self::Repeated => random.random_range(0..=count / 5).wrapping_mul(0x9e37_79b9_7f4a_7c15),
            Self::Extremes => {
                [0, all, all / 2, all / 2 + 1].get(random.random_range(0..12)).copied().unwrap_or(random.random())
            }
        };
        (0..count).map(key).map(|key| key & all).collect()
    }
}
