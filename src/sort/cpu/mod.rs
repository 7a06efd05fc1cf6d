//! The merge sort on the CPU.
//!
//! Each key is packed with its index into one word. No two words are equal, so sorting networks, which run in vector
//! registers but are not stable, give the stable order. The values then follow their indices.

mod lanes;
mod network;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod x86;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::error::{Error, Result};
use lanes::{Job, Vectors};
use network::{END, WIDEST_BLOCK};

const INDEX_BITS: u32 = 30;
/// Added to a packed word, this makes it a normal, positive `f64`. Those order as their bits do, and far more
/// processors can take the minimum of `f64` lanes than of `u64` lanes.
const FLOAT_BIAS: u64 = 1 << 52;
/// The words that one thread takes at a time. They fit in its cache, together with their copy.
const SHARE: usize = 1 << 14;

/// A key that [`CpuSorter`] can sort: `u32`, `i32`, `f32`, `u64`, `i64` or `f64`, in the order of [`KeyType`].
///
/// [`KeyType`]: super::KeyType
pub trait CpuKey: sealed::Ordinal {}

mod sealed {
    pub trait Ordinal: bytemuck::Pod + Send + Sync {
        /// An unsigned number, as wide as the key, that sorts as the key does.
        fn ordinal(self) -> u64;
        fn from_ordinal(ordinal: u64) -> Self;
    }
}

/// Takes each key type, the unsigned type of its width, and the bits to flip in all keys and in negative ones.
macro_rules! cpu_keys {
    ($($key:ty, $bits:ty, $flip:expr, $flip_if_negative:expr;)*) => {$(
        impl CpuKey for $key {}

        impl sealed::Ordinal for $key {
            fn ordinal(self) -> u64 {
                let bits: $bits = bytemuck::cast(self);
                (bits ^ $flip ^ if bits.cast_signed() < 0 { $flip_if_negative } else { 0 }).into()
            }

            fn from_ordinal(ordinal: u64) -> Self {
                let bits = ordinal as $bits ^ $flip;
                bytemuck::cast(bits ^ if bits.cast_signed() < 0 { $flip_if_negative } else { 0 })
            }
        }
    )*};
}

cpu_keys! {
    u32, u32, 0, 0;
    i32, u32, 1 << 31, 0;
    f32, u32, 1 << 31, u32::MAX >> 1;
    u64, u64, 0, 0;
    i64, u64, 1 << 63, 0;
    f64, u64, 1 << 63, u64::MAX >> 1;
}

/// A stable merge sort that uses rayon's threads and the widest vector instructions that the processor has.
///
/// It keeps its scratch memory, 16 bytes for each key, from one sort to the next.
///
/// ```
/// let (mut keys, mut values) = ([3_u32, 1, 3, 2], [b'a', b'b', b'c', b'd']);
/// jostle::sort::CpuSorter::descending().pairs(&mut keys, &mut values)?;
/// assert_eq!((keys, &values), ([3, 3, 2, 1], b"acdb"));
/// # Ok::<(), jostle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CpuSorter {
    /// All ones to descend.
    flip: u32,
    vectors: Vectors,
    words: Vec<f64>,
    spare: Vec<f64>,
}

impl CpuSorter {
    /// A sorter that puts the smallest key first.
    pub fn ascending() -> Self {
        Self { flip: 0, vectors: Vectors::best(), words: Vec::new(), spare: Vec::new() }
    }

    /// A sorter that puts the largest key first.
    pub fn descending() -> Self {
        Self { flip: u32::MAX, ..Self::ascending() }
    }

    /// Sorts keys alone.
    pub fn keys<K: CpuKey>(&mut self, keys: &mut [K]) -> Result<()> {
        self.sort::<K, u8>(keys, &mut [])
    }

    /// Sorts keys, and with them as many values.
    pub fn pairs<K: CpuKey, V: Pod + Send>(&mut self, keys: &mut [K], values: &mut [V]) -> Result<()> {
        if keys.len() != values.len() {
            return Err(Error::input(format!("there are {} keys but {} values", keys.len(), values.len())));
        }
        self.sort(keys, values)
    }

    /// The name of the vector instructions in use.
    pub(crate) fn instructions(&self) -> &'static str {
        self.vectors.name()
    }

    fn sort<K: CpuKey, V: Pod + Send>(&mut self, keys: &mut [K], values: &mut [V]) -> Result<()> {
        if keys.len() > 1 << INDEX_BITS {
            return Err(Error::input(format!("{} keys are more than the 2^{INDEX_BITS} that fit", keys.len())));
        }
        let padded = keys.len().next_multiple_of(WIDEST_BLOCK);
        reserve(&mut self.words, padded)?;
        reserve(&mut self.spare, padded.max(size_of_val(values).div_ceil(8)))?;
        // The sort is stable, so a 64-bit key is sorted by its low half and then by its high half.
        for shift in (0..8 * size_of::<K>()).step_by(32) {
            self.pack(keys, shift);
            self.words[keys.len()..padded].fill(END);
            sort_words(self.vectors, &mut self.words[..padded], &mut self.spare[..padded], false);
            if size_of::<K>() == 4 {
                self.unpack(keys);
            } else {
                self.reorder(keys);
            }
            self.reorder(values);
        }
        Ok(())
    }

    fn pack<K: CpuKey>(&mut self, keys: &[K], shift: usize) {
        let flip = self.flip;
        self.words.par_chunks_mut(SHARE).zip(keys.par_chunks(SHARE)).enumerate().for_each(|(share, (words, keys))| {
            for (offset, (word, key)) in words.iter_mut().zip(keys).enumerate() {
                let half = u64::from((key.ordinal() >> shift) as u32 ^ flip);
                *word = f64::from_bits(FLOAT_BIAS + (half << INDEX_BITS) + (share * SHARE + offset) as u64);
            }
        });
    }

    fn unpack<K: CpuKey>(&self, keys: &mut [K]) {
        let flip = u64::from(self.flip);
        keys.par_chunks_mut(SHARE).zip(self.words.par_chunks(SHARE)).for_each(|(keys, words)| {
            for (key, word) in keys.iter_mut().zip(words) {
                *key = K::from_ordinal(((word.to_bits() - FLOAT_BIAS) >> INDEX_BITS) ^ flip);
            }
        });
    }

    /// Puts `column` in the order of the sorted words' indices.
    fn reorder<T: Pod + Send>(&mut self, column: &mut [T]) {
        let size = size_of::<T>();
        if size == 0 {
            return;
        }
        let copy: &mut [u8] = bytemuck::cast_slice_mut(&mut self.spare);
        (copy.par_chunks_mut(SHARE * size).zip(column.par_chunks_mut(SHARE)))
            .for_each(|(copy, items)| copy[..size_of_val(items)].copy_from_slice(bytemuck::cast_slice(items)));
        let copy = &*copy;
        column.par_chunks_mut(SHARE).zip(self.words.par_chunks(SHARE)).for_each(|(items, words)| {
            for (item, word) in items.iter_mut().zip(words) {
                let index = (word.to_bits() % (1 << INDEX_BITS)) as usize;
                *item = bytemuck::pod_read_unaligned(&copy[index * size_of::<T>()..][..size_of::<T>()]);
            }
        });
    }
}

/// Makes `scratch` at least `length` long. Its pages are left for the sorting threads to touch first.
fn reserve(scratch: &mut Vec<f64>, length: usize) -> Result<()> {
    if scratch.len() < length {
        *scratch = Vec::new();
        *scratch = bytemuck::try_zeroed_vec(length)
            .map_err(|()| Error::run(format!("out of memory: the sort needs {} more bytes", 8 * length)))?;
    }
    Ok(())
}

/// Sorts `words`, leaving them in `spare` if `into_spare`. Going depth first keeps the short merges in the cache.
fn sort_words(vectors: Vectors, words: &mut [f64], spare: &mut [f64], into_spare: bool) {
    if words.len() <= SHARE {
        return vectors.run(Job::Sort { words, spare, into_spare });
    }
    let middle = (words.len() / 2).next_multiple_of(WIDEST_BLOCK);
    let ((left, right), (left_spare, right_spare)) = (words.split_at_mut(middle), spare.split_at_mut(middle));
    rayon::join(
        || sort_words(vectors, left, left_spare, !into_spare),
        || sort_words(vectors, right, right_spare, !into_spare),
    );
    let (runs, merged) = if into_spare { (words, spare) } else { (spare, words) };
    let (left, right) = runs.split_at(middle);
    merged.par_chunks_mut(SHARE).enumerate().for_each(|(share, merged)| {
        let rank = share * SHARE;
        let from_left = split_at_rank(left, right, rank);
        vectors.run(Job::Merge { runs: [&left[from_left..], &right[rank - from_left..]], merged });
    });
}

/// How many of the `rank` smallest words lie in `left`.
fn split_at_rank(left: &[f64], right: &[f64], rank: usize) -> usize {
    let (mut low, mut high) = (rank.saturating_sub(right.len()), rank.min(left.len()));
    while low < high {
        let probe = low.midpoint(high);
        if right[rank - 1 - probe] < left[probe] {
            high = probe;
        } else {
            low = probe + 1;
        }
    }
    low
}
