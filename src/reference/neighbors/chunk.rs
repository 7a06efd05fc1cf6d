//! The unit of a list, and the two loops around every law: from sites to distances, and from slopes to forces.

use crate::cpu::{Instructions, Row};

/// The pairs in a chunk.
pub(in crate::reference) const LANES: usize = 8;

/// Up to [`LANES`] pairs with the same first site. With rows of one length, the loops over a list have no branch that
/// cannot be predicted.
#[derive(Clone, Copy)]
pub(in crate::reference) struct Chunk {
    /// The low bits of the second sites. A lane past `count` names some site, and gets no force.
    low: [u16; LANES],
    first: u16,
    /// The high bits, which the second sites share.
    high: u8,
    count: u8,
}

impl Chunk {
    /// Whether chunks can number the sites of a block.
    pub(super) fn can_name(owned: usize, sites: usize) -> bool {
        owned < 1 << 16 && sites < 1 << 24
    }

    /// Makes chunks of the pairs of `first` with the first `count` of `seconds`, which have the same high bits.
    /// [`LANES`] more are read and ignored.
    #[inline(always)]
    pub(super) fn pack(first: usize, seconds: &[u32], count: usize, mut add: impl FnMut(Self)) {
        let (first, high) = (first as u16, (seconds[0] >> 16) as u8);
        let rows = &seconds.as_chunks::<LANES>().0[..count.div_ceil(LANES)];
        for (number, row) in rows.iter().enumerate() {
            let (count, mut low) = ((count - LANES * number).min(LANES) as u16, [0; LANES]);
            for lane in 0..LANES {
                // Idle lanes name different sites, so that none has to wait for another's sum.
                low[lane] = if (lane as u16) < count { row[lane] as u16 } else { lane as u16 };
            }
            add(Self { low, first, high, count: count as u8 });
        }
    }

    #[inline(always)]
    pub fn first(&self) -> usize {
        self.first.into()
    }

    #[inline(always)]
    pub fn second(&self, lane: usize) -> usize {
        (usize::from(self.high) << 16) + usize::from(self.low[lane])
    }

    /// The same in two parts, for a loop over the lanes: the site from which they count, and each one's offset.
    #[inline(always)]
    pub fn seconds(&self) -> (usize, [u16; LANES]) {
        (usize::from(self.high) << 16, self.low)
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count.into()
    }
}

/// Writes r² for each lane of the chunks, and `idle` where a lane has no pair.
pub(in crate::reference) fn squared_distances(chunks: &[Chunk], sites: &[Row], idle: f64, squares: &mut [f64]) {
    let squares = squares.as_chunks_mut::<LANES>().0;
    match Instructions::best() {
        Instructions::Portable => {
            for (chunk, squares) in chunks.iter().zip(squares) {
                let first = sites[chunk.first()].0;
                for (lane, square) in squares.iter_mut().enumerate() {
                    let second = sites[chunk.second(lane)].0;
                    let (x, y, z) = (first[0] - second[0], first[1] - second[1], first[2] - second[2]);
                    *square = if lane < chunk.count() { x * x + y * y + z * z } else { idle };
                }
            }
        }
        // SAFETY: the processor has these instructions.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx2 => unsafe { x86::squared_distances_avx2(chunks, sites, idle, squares) },
        // SAFETY: the processor has these instructions.
        #[cfg(target_arch = "x86_64")]
        Instructions::Avx512 => unsafe { x86::squared_distances_avx512(chunks, sites, idle, squares) },
    }
}

/// Pushes the sites of each lane apart by their separation times the lane's scale.
pub(in crate::reference) fn add_forces(chunks: &[Chunk], sites: &[Row], scales: &[f64], forces: &mut [Row]) {
    let (scales, forces) = (scales.as_chunks::<LANES>().0, &mut forces[..sites.len()]);
    match Instructions::best() {
        Instructions::Portable => {
            for (chunk, scales) in chunks.iter().zip(scales) {
                let (first, mut sums) = (sites[chunk.first()].0, [[0.0; 4]; 2]);
                for (lane, scale) in scales.iter().enumerate() {
                    let (second, on_second) = (sites[chunk.second(lane)].0, &mut forces[chunk.second(lane)].0);
                    for axis in 0..4 {
                        let force = (first[axis] - second[axis]) * scale;
                        on_second[axis] -= force;
                        sums[lane % 2][axis] += force;
                    }
                }
                (0..4).for_each(|axis| forces[chunk.first()].0[axis] += sums[0][axis] + sums[1][axis]);
            }
        }
        // SAFETY: the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        _ => unsafe { x86::add_forces(chunks, sites, scales, forces) },
    }
}

/// The same loops, with the same order of operations.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Chunk, LANES, Row};

    #[target_feature(enable = "avx2")]
    pub fn squared_distances_avx2(chunks: &[Chunk], sites: &[Row], idle: f64, squares: &mut [[f64; LANES]]) {
        for (chunk, squares) in chunks.iter().zip(squares) {
            let (first, (base, offsets)): (__m256d, _) = (cast(sites[chunk.first()].0), chunk.seconds());
            let seconds = &sites[base..];
            let square = |lane: usize| {
                let gap = _mm256_sub_pd(first, cast(seconds[usize::from(offsets[lane])].0));
                _mm256_mul_pd(gap, gap)
            };
            let add = |a, b| _mm256_add_pd(_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
            let four = |at: usize, lanes: __m256i| {
                let (low, high) = (add(square(at), square(at + 1)), add(square(at + 2), square(at + 3)));
                let sums =
                    _mm256_add_pd(_mm256_blend_pd::<0b1100>(low, high), _mm256_permute2f128_pd::<0x21>(low, high));
                let used = _mm256_cmpgt_epi64(_mm256_set1_epi64x(chunk.count() as i64), lanes);
                _mm256_blendv_pd(_mm256_set1_pd(idle), sums, _mm256_castsi256_pd(used))
            };
            *squares = cast([four(0, _mm256_setr_epi64x(0, 1, 2, 3)), four(4, _mm256_setr_epi64x(4, 5, 6, 7))]);
        }
    }

    #[target_feature(enable = "avx512f")]
    pub fn squared_distances_avx512(chunks: &[Chunk], sites: &[Row], idle: f64, squares: &mut [[f64; LANES]]) {
        for (chunk, squares) in chunks.iter().zip(squares) {
            let first = _mm512_broadcast_f64x4(cast(sites[chunk.first()].0));
            let (base, offsets) = chunk.seconds();
            let seconds = &sites[base..];
            let second = |lane: usize| cast(seconds[usize::from(offsets[lane])].0);
            // Of a lane and the next but one.
            let square = |lane: usize| {
                let both = _mm512_insertf64x4::<1>(_mm512_castpd256_pd512(second(lane)), second(lane + 2));
                let gap = _mm512_sub_pd(first, both);
                _mm512_mul_pd(gap, gap)
            };
            let add = |a, b| _mm512_add_pd(_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b));
            let (low, high) = (add(square(0), square(1)), add(square(4), square(5)));
            let (planar, upright) = (_mm512_shuffle_f64x2::<0x88>(low, high), _mm512_shuffle_f64x2::<0xDD>(low, high));
            let used = ((1u32 << (chunk.count() & 15)) - 1) as u8;
            let sums = _mm512_mask_add_pd(_mm512_set1_pd(idle), used, planar, upright);
            // SAFETY: the array is one register long.
            unsafe { _mm512_storeu_pd(squares.as_mut_ptr(), sums) };
        }
    }

    #[target_feature(enable = "avx2")]
    pub fn add_forces(chunks: &[Chunk], sites: &[Row], scales: &[[f64; LANES]], forces: &mut [Row]) {
        let forces = &mut forces[..sites.len()];
        for (chunk, scales) in chunks.iter().zip(scales) {
            let (first, mut sums) = (cast(sites[chunk.first()].0), [_mm256_setzero_pd(); 2]);
            let (base, offsets) = chunk.seconds();
            let (seconds, on_seconds) = (&sites[base..], &mut forces[base..]);
            for (lane, &scale) in scales.iter().enumerate() {
                let second = usize::from(offsets[lane]);
                let force = _mm256_mul_pd(_mm256_sub_pd(first, cast(seconds[second].0)), _mm256_set1_pd(scale));
                on_seconds[second].0 = cast(_mm256_sub_pd(cast(on_seconds[second].0), force));
                sums[lane % 2] = _mm256_add_pd(sums[lane % 2], force);
            }
            let on_first = &mut forces[chunk.first()].0;
            *on_first = cast(_mm256_add_pd(cast(*on_first), _mm256_add_pd(sums[0], sums[1])));
        }
    }
}
