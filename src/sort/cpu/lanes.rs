//! The few vector operations that the networks need, for each set of instructions, and the choice among them.

use super::network;
#[cfg(target_arch = "x86_64")]
use super::x86;

/// Work for one thread.
pub(super) enum Job<'a> {
    /// Sort `words` with the help of `spare`, and leave them in either.
    Sort { words: &'a mut [f64], spare: &'a mut [f64], into_spare: bool },
    /// Fill `merged` with the smallest words of two sorted runs.
    Merge { runs: [&'a [f64]; 2], merged: &'a mut [f64] },
}

/// A set of vector instructions. A value of the type is proof that the processor has them.
pub(super) trait Lanes: Copy {
    type Register: Copy;
    const WIDTH: usize = size_of::<Self::Register>() / size_of::<f64>();

    /// The smaller and the larger of each lane.
    fn order(self, first: Self::Register, second: Self::Register) -> [Self::Register; 2];

    /// Orders each lane `i` with lane `i ^ PARTNER`, leaving the smaller in the lower.
    fn order_within<const PARTNER: i64>(self, register: Self::Register) -> Self::Register;

    fn reverse(self, register: Self::Register) -> Self::Register;

    /// Reads the first [`Self::WIDTH`] words.
    fn load(self, words: &[f64]) -> Self::Register;

    fn store(self, register: Self::Register, words: &mut [f64]);
}

/// The instructions that a sorter uses.
#[derive(Clone, Copy, Debug)]
pub(super) enum Vectors {
    Baseline,
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
}

impl Vectors {
    /// All that this processor has, the widest last.
    pub fn available() -> impl Iterator<Item = Self> {
        let all = [
            Some(Self::Baseline),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Self::Avx512),
        ];
        all.into_iter().flatten()
    }

    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Baseline)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline vectors",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "AVX-512",
        }
    }

    pub fn run(self, job: Job) {
        match self {
            Self::Baseline => network::run(Baseline, job),
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `lanes` exists only if AVX2 was detected.
            Self::Avx2(lanes) => unsafe { lanes.run(job) },
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `lanes` exists only if AVX-512F was detected.
            Self::Avx512(lanes) => unsafe { lanes.run(job) },
        }
    }
}

/// Two lanes in plain Rust, which the compiler can map to SSE2 or NEON.
#[derive(Clone, Copy)]
struct Baseline;

/// Unlike `f64::min` and `f64::max`, this need not look for NaN.
#[inline(always)]
fn order_two(first: f64, second: f64) -> [f64; 2] {
    [if first < second { first } else { second }, if second < first { first } else { second }]
}

impl Lanes for Baseline {
    type Register = [f64; 2];

    #[inline(always)]
    fn order(self, first: [f64; 2], second: [f64; 2]) -> [[f64; 2]; 2] {
        let (even, odd) = (order_two(first[0], second[0]), order_two(first[1], second[1]));
        [[even[0], odd[0]], [even[1], odd[1]]]
    }

    #[inline(always)]
    fn order_within<const PARTNER: i64>(self, [first, second]: [f64; 2]) -> [f64; 2] {
        order_two(first, second)
    }

    #[inline(always)]
    fn reverse(self, [first, second]: [f64; 2]) -> [f64; 2] {
        [second, first]
    }

    #[inline(always)]
    fn load(self, words: &[f64]) -> [f64; 2] {
        [words[0], words[1]]
    }

    #[inline(always)]
    fn store(self, register: [f64; 2], words: &mut [f64]) {
        words[..2].copy_from_slice(&register);
    }
}
