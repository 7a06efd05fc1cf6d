//! The vector operations for x86-64.

use std::arch::x86_64::*;

use super::lanes::{Job, Lanes};
use super::network;

#[derive(Clone, Copy, Debug)]
pub(super) struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        is_x86_feature_detected!("avx2").then_some(Self(()))
    }

    #[target_feature(enable = "avx2")]
    pub fn run(self, job: Job) {
        network::run(self, job);
    }
}

impl Lanes for Avx2 {
    type Register = __m256d;

    #[inline(always)]
    fn order(self, first: __m256d, second: __m256d) -> [__m256d; 2] {
        // SAFETY: `self` exists only if AVX2 was detected.
        unsafe { [_mm256_min_pd(first, second), _mm256_max_pd(first, second)] }
    }

    #[inline(always)]
    fn order_within<const PARTNER: i64>(self, register: __m256d) -> __m256d {
        // SAFETY: `self` exists only if AVX2 was detected.
        unsafe {
            let partners = match PARTNER {
                1 => _mm256_permute_pd::<0b0101>(register),
                2 => _mm256_permute2f128_pd::<1>(register, register),
                _ => self.reverse(register),
            };
            let [low, high] = self.order(register, partners);
            if PARTNER == 1 { _mm256_blend_pd::<0b1010>(low, high) } else { _mm256_blend_pd::<0b1100>(low, high) }
        }
    }

    #[inline(always)]
    fn reverse(self, register: __m256d) -> __m256d {
        // SAFETY: `self` exists only if AVX2 was detected.
        unsafe { _mm256_permute4x64_pd::<0b00_01_10_11>(register) }
    }

    #[inline(always)]
    fn load(self, words: &[f64]) -> __m256d {
        // SAFETY: `self` exists only if AVX2 was detected, and the slice is one register long.
        unsafe { _mm256_loadu_pd(words[..Self::WIDTH].as_ptr()) }
    }

    #[inline(always)]
    fn store(self, register: __m256d, words: &mut [f64]) {
        // SAFETY: `self` exists only if AVX2 was detected, and the slice is one register long.
        unsafe { _mm256_storeu_pd(words[..Self::WIDTH].as_mut_ptr(), register) }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Avx512(());

impl Avx512 {
    pub fn detect() -> Option<Self> {
        is_x86_feature_detected!("avx512f").then_some(Self(()))
    }

    #[target_feature(enable = "avx512f")]
    pub fn run(self, job: Job) {
        network::run(self, job);
    }

    /// Moves each lane `i` to lane `i ^ partner`.
    #[inline(always)]
    fn exchange(self, register: __m512d, partner: i64) -> __m512d {
        // SAFETY: `self` exists only if AVX-512F was detected.
        unsafe {
            let lanes = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7);
            _mm512_permutexvar_pd(_mm512_xor_si512(lanes, _mm512_set1_epi64(partner)), register)
        }
    }
}

impl Lanes for Avx512 {
    type Register = __m512d;

    #[inline(always)]
    fn order(self, first: __m512d, second: __m512d) -> [__m512d; 2] {
        // SAFETY: `self` exists only if AVX-512F was detected.
        unsafe { [_mm512_min_pd(first, second), _mm512_max_pd(first, second)] }
    }

    #[inline(always)]
    fn order_within<const PARTNER: i64>(self, register: __m512d) -> __m512d {
        let partners = self.exchange(register, PARTNER);
        let upper_lanes = [0b1010_1010, 0b1100_1100, 0b1111_0000][PARTNER.ilog2() as usize];
        // SAFETY: `self` exists only if AVX-512F was detected.
        unsafe { _mm512_mask_max_pd(_mm512_min_pd(register, partners), upper_lanes, register, partners) }
    }

    #[inline(always)]
    fn reverse(self, register: __m512d) -> __m512d {
        self.exchange(register, 7)
    }

    #[inline(always)]
    fn load(self, words: &[f64]) -> __m512d {
        // SAFETY: `self` exists only if AVX-512F was detected, and the slice is one register long.
        unsafe { _mm512_loadu_pd(words[..Self::WIDTH].as_ptr()) }
    }

    #[inline(always)]
    fn store(self, register: __m512d, words: &mut [f64]) {
        // SAFETY: `self` exists only if AVX-512F was detected, and the slice is one register long.
        unsafe { _mm512_storeu_pd(words[..Self::WIDTH].as_mut_ptr(), register) }
    }
}
