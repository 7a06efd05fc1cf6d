//! The innermost loop of the search, which tests many sites at once and packs those that pass.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

#[cfg(target_arch = "x86_64")]
use bytemuck::cast;

use crate::cpu::Instructions;

/// The sites that the widest instructions test at once. Arrays have this many to spare.
pub(super) const WIDTH: usize = 16;

/// The sites in the order of their cells. Their coordinates run from 0 to at most 1.
pub(super) struct Sorted {
    pub coordinates: [Vec<f32>; 3],
    pub sites: Vec<u32>,
    /// The particle of each.
    pub indices: Vec<u32>,
}

/// The sites after `site` that lie within a sphere, and whose particles are not excluded.
#[derive(Clone, Copy)]
pub(super) struct Query {
    pub site: u32,
    pub centre: [f32; 3],
    pub squared_reach: f32,
    /// The index of the particle that the lowest bit of `excluded` stands for.
    pub first_excluded: u32,
    pub excluded: u32,
}

impl Sorted {
    /// Writes the sites in `spans` that answer the query, in their order, and gives their number.
    #[inline(always)]
    pub fn scan(&self, spans: &[[u32; 2]], query: Query, found: &mut [u32]) -> usize {
        match Instructions::best() {
            Instructions::Portable => self.scan_portably(spans, query, found),
            // SAFETY: the processor has these instructions.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx2 => unsafe { self.scan_avx2(spans, query, found) },
            // SAFETY: the processor has these instructions.
            #[cfg(target_arch = "x86_64")]
            Instructions::Avx512 => unsafe { self.scan_avx512(spans, query, found) },
        }
    }

    fn scan_portably(&self, spans: &[[u32; 2]], query: Query, found: &mut [u32]) -> usize {
        const STRIDE: usize = 8;
        let Query { site, centre, squared_reach, first_excluded, excluded } = query;
        let mut count = 0;
        for &[start, end] in spans {
            for at in (start as usize..end as usize).step_by(STRIDE) {
                let [xs, ys, zs] = [0, 1, 2].map(|axis| &self.coordinates[axis][at..at + STRIDE]);
                let (sites, indices, mut hits) =
                    (&self.sites[at..at + STRIDE], &self.indices[at..at + STRIDE], [0; STRIDE]);
                for lane in 0..STRIDE {
                    let (x, y, z) = (xs[lane] - centre[0], ys[lane] - centre[1], zs[lane] - centre[2]);
                    let is_listed = ((at + lane) as u32) < end && sites[lane] > site;
                    hits[lane] = u32::from(is_listed & (x * x + y * y + z * z < squared_reach));
                }
                for lane in 0..STRIDE {
                    found[count] = sites[lane];
                    count +=
                        (hits[lane] & !excluded.unbounded_shr(indices[lane].wrapping_sub(first_excluded))) as usize;
                }
            }
        }
        count
    }
}

#[cfg(target_arch = "x86_64")]
impl Sorted {
    #[target_feature(enable = "avx2,popcnt")]
    fn scan_avx2(&self, spans: &[[u32; 2]], query: Query, found: &mut [u32]) -> usize {
        /// For each set of lanes, their numbers in order, a byte each.
        static PACKINGS: [u64; 256] = {
            let (mut packings, mut lanes) = ([0; 256], 1usize);
            while lanes < 256 {
                packings[lanes] = packings[lanes & (lanes - 1)] << 8 | lanes.trailing_zeros() as u64;
                lanes += 1;
            }
            packings
        };
        let Query { site, centre, squared_reach, first_excluded, excluded } = query;
        let (sites, indices, coordinates) = self.slices();
        let mut count = 0;
        for &[start, end] in spans {
            let (mut at, end) = (start as usize, end as usize);
            while at < end {
                let square = |axis: usize| {
                    let gap = _mm256_sub_ps(cast(eight(coordinates[axis], at)), _mm256_set1_ps(centre[axis]));
                    _mm256_mul_ps(gap, gap)
                };
                let sites: __m256i = cast(eight(sites, at));
                let squared = _mm256_add_ps(_mm256_add_ps(square(0), square(1)), square(2));
                let near = _mm256_cmp_ps::<_CMP_LT_OQ>(squared, _mm256_set1_ps(squared_reach));
                let later = _mm256_castsi256_ps(_mm256_cmpgt_epi32(sites, _mm256_set1_epi32(site as i32)));
                let bits = _mm256_sub_epi32(cast(eight(indices, at)), _mm256_set1_epi32(first_excluded as i32));
                let dropped = _mm256_slli_epi32::<31>(_mm256_srlv_epi32(_mm256_set1_epi32(excluded as i32), bits));
                let kept = _mm256_andnot_ps(_mm256_castsi256_ps(dropped), _mm256_and_ps(near, later));
                let hits = _mm256_movemask_ps(kept) as u8 & ((1u32 << (end - at).min(8)) - 1) as u8;
                let packing = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(PACKINGS[usize::from(hits)] as i64));
                found[count..count + 8]
                    .copy_from_slice(&cast::<_, [u32; 8]>(_mm256_permutevar8x32_epi32(sites, packing)));
                (count, at) = (count + hits.count_ones() as usize, at + 8);
            }
        }
        count
    }

    #[target_feature(enable = "avx512f,popcnt")]
    fn scan_avx512(&self, spans: &[[u32; 2]], query: Query, found: &mut [u32]) -> usize {
        let Query { site, centre, squared_reach, first_excluded, excluded } = query;
        let (sites, indices, coordinates) = self.slices();
        let mut count = 0;
        for &[start, end] in spans {
            let (mut at, end) = (start as usize, end as usize);
            loop {
                let square = |axis: usize| {
                    // SAFETY: the slice is one register long.
                    let values = unsafe { _mm512_loadu_ps(coordinates[axis][at..at + 16].as_ptr()) };
                    let gap = _mm512_sub_ps(values, _mm512_set1_ps(centre[axis]));
                    _mm512_mul_ps(gap, gap)
                };
                // SAFETY: the slice is one register long.
                let load = |numbers: &[u32]| unsafe { _mm512_loadu_si512(numbers[at..at + 16].as_ptr().cast()) };
                let (sites, bits) =
                    (load(sites), _mm512_sub_epi32(load(indices), _mm512_set1_epi32(first_excluded as i32)));
                let dropped = _mm512_srlv_epi32(_mm512_set1_epi32(excluded as i32), bits);
                let squared = _mm512_add_ps(_mm512_add_ps(square(0), square(1)), square(2));
                let inside = ((1u32 << (end - at).min(16)) - 1) as u16;
                let later = _mm512_mask_cmpgt_epi32_mask(inside, sites, _mm512_set1_epi32(site as i32));
                let kept = _mm512_mask_testn_epi32_mask(later, dropped, _mm512_set1_epi32(1));
                let hits = _mm512_mask_cmp_ps_mask::<_CMP_LT_OQ>(kept, squared, _mm512_set1_ps(squared_reach));
                let packed = _mm512_maskz_compress_epi32(hits, sites);
                // SAFETY: the slice is one register long.
                unsafe { _mm512_storeu_si512(found[count..count + 16].as_mut_ptr().cast(), packed) };
                (count, at) = (count + hits.count_ones() as usize, at + 16);
                if at >= end {
                    break;
                }
            }
        }
        count
    }

    /// All cut to one length, so that one check of an index serves them all.
    #[inline(always)]
    fn slices(&self) -> (&[u32], &[u32], [&[f32]; 3]) {
        let ([x, y, z], count) = (&self.coordinates, self.sites.len());
        (&self.sites, &self.indices[..count], [&x[..count], &y[..count], &z[..count]])
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn eight<T: Copy>(values: &[T], at: usize) -> [T; 8] {
    values[at..at + 8].try_into().expect("the range is that long")
}
