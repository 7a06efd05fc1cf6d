//! Batches of numbers, laid out for vector instructions.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::vectors::{Instructions, vectorized};

/// The most pairs, terms or particles that are worked on at once. Each has a *lane*, its place in every column.
/// The columns of a formula then fit in the fastest cache.
pub(crate) const BATCH: usize = 256;

/// One number for each lane of a batch.
#[derive(Clone)]
#[repr(align(64))]
pub(crate) struct Column(pub [f64; BATCH]);

impl Column {
    pub const ZERO: Self = Self([0.0; BATCH]);
}

impl Deref for Column {
    type Target = [f64; BATCH];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Column {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

/// Four numbers that one instruction loads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, align(32))]
pub(crate) struct Row(pub [f64; 4]);

/// Lends `count` columns, which hold whatever this thread last left in them.
pub(crate) fn with_columns<R>(count: usize, work: impl FnOnce(&mut [Column]) -> R) -> R {
    thread_local! {
        static SPARE: RefCell<Vec<Vec<Column>>> = const { RefCell::new(Vec::new()) };
    }
    let mut columns = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
    if columns.len() < count {
        columns.resize(count, Column::ZERO);
    }
    let result = work(&mut columns[..count]);
    SPARE.with_borrow_mut(|spare| spare.push(columns));
    result
}

/// Sets each lane of `results` to a function of that lane of the `inputs`, with vector instructions.
#[inline(always)]
pub(crate) fn fill<const N: usize>(results: &mut [f64], inputs: [&[f64]; N], value: impl Fn([f64; N]) -> f64) {
    vectorized(
        #[inline(always)]
        move || {
            let (count, mut inputs) = (results.len(), inputs);
            for input in &mut inputs {
                *input = &input[..count];
            }
            for lane in 0..count {
                let mut values = [0.0; N];
                for number in 0..N {
                    values[number] = inputs[number][lane];
                }
                results[lane] = value(values);
            }
        },
    );
}

/// Gives each lane the row at its place in `rows`, as one number in each of four columns.
pub(crate) fn look_up(rows: &[Row], places: &[u32], columns: &mut [Column; 4]) {
    let done = match Instructions::best() {
        Instructions::Portable => 0,
        // SAFETY: the processor has AVX2.
        #[cfg(target_arch = "x86_64")]
        _ => unsafe { look_up_fours(rows, places, columns) },
    };
    for (lane, &place) in places.iter().enumerate().skip(done) {
        columns.iter_mut().zip(rows[place as usize].0).for_each(|(column, value)| column[lane] = value);
    }
}

/// Does as many whole fours of lanes as there are, and gives the number of lanes. It beats the gather instructions.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn look_up_fours(rows: &[Row], places: &[u32], columns: &mut [Column; 4]) -> usize {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    let fours = places.as_chunks::<4>().0;
    for (number, places) in (0..BATCH / 4).zip(fours) {
        let row = |lane: usize| cast::<_, __m256d>(rows[places[lane] as usize].0);
        let (a, b, c, d) = (row(0), row(1), row(2), row(3));
        let (even, odd) = (
            [_mm256_unpacklo_pd(a, b), _mm256_unpacklo_pd(c, d)],
            [_mm256_unpackhi_pd(a, b), _mm256_unpackhi_pd(c, d)],
        );
        let mut put = |column: usize, values: __m256d| columns[column].as_chunks_mut::<4>().0[number] = cast(values);
        put(0, _mm256_permute2f128_pd::<0x20>(even[0], even[1]));
        put(1, _mm256_permute2f128_pd::<0x20>(odd[0], odd[1]));
        put(2, _mm256_permute2f128_pd::<0x31>(even[0], even[1]));
        put(3, _mm256_permute2f128_pd::<0x31>(odd[0], odd[1]));
    }
    4 * fours.len()
}
