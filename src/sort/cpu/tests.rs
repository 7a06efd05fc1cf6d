use std::cmp::Ordering;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::sort::samples::{SPECIAL_F32, SPECIAL_F64, Spread, edge_counts};

/// Holds every set of instructions that this processor has, in both directions, to the standard library's sort.
fn check<K: CpuKey>(keys: &[K], compare: impl Fn(&K, &K) -> Ordering) {
    let indices: Vec<u32> = (0..keys.len() as u32).collect();
    for descending in [false, true] {
        let mut order = indices.clone();
        order.sort_by(|&a, &b| {
            let (a, b) = if descending { (b, a) } else { (a, b) };
            compare(&keys[a as usize], &keys[b as usize])
        });
        let expected: Vec<K> = order.iter().map(|&index| keys[index as usize]).collect();
        let mut sorter = if descending { CpuSorter::descending() } else { CpuSorter::ascending() };
        for vectors in Vectors::available() {
            sorter.vectors = vectors;
            let (mut keys, mut values) = (keys.to_vec(), indices.clone());
            sorter.pairs(&mut keys, &mut values).unwrap();
            let same_bits = bytemuck::cast_slice::<K, u8>(&keys) == bytemuck::cast_slice::<K, u8>(&expected);
            assert!(same_bits && values == order, "{} keys, {vectors:?}, descending: {descending}", keys.len());
        }
    }
}

#[test]
fn every_length_and_spread_is_sorted_stably() {
    let counts = edge_counts(16).into_iter().chain(3..70).chain([3 * SHARE as u32 + 33]);
    for (count, spread) in counts.zip(Spread::ALL.into_iter().cycle()) {
        check(&spread.keys(count, 32).into_iter().map(|key| key as u32).collect::<Vec<_>>(), u32::cmp);
    }
}

#[test]
fn every_key_type_keeps_its_own_order() {
    let wide = Spread::Extremes.keys(3000, 64);
    let narrow: Vec<u32> = Spread::Extremes.keys(3000, 32).into_iter().map(|key| key as u32).collect();
    check(&narrow, u32::cmp);
    check(bytemuck::cast_slice(&narrow), i32::cmp);
    check(&[bytemuck::cast_slice(&narrow), &SPECIAL_F32[..]].concat(), f32::total_cmp);
    check(&wide, u64::cmp);
    check(bytemuck::cast_slice(&wide), i64::cmp);
    check(&[bytemuck::cast_slice(&wide), &SPECIAL_F64[..]].concat(), f64::total_cmp);
}

#[test]
fn values_of_any_size_follow_their_keys_and_a_sorter_can_be_used_again() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut sorter = CpuSorter::ascending();
    for count in [100, SHARE + 5, 7] {
        let mut keys: Vec<u32> = (0..count).map(|_| random.random()).collect();
        let widen = |keys: &[u32]| keys.iter().map(|&key| [u128::from(key); 2]).collect::<Vec<_>>();
        let (mut values, mut alone) = (widen(&keys), keys.clone());
        sorter.pairs(&mut keys, &mut values).unwrap();
        sorter.keys(&mut alone).unwrap();
        assert!(keys.is_sorted() && values == widen(&keys) && alone == keys);
    }
}

#[test]
fn unequal_lengths_are_an_error() {
    let error = CpuSorter::ascending().pairs(&mut [1_u32, 2, 3], &mut [1_u32]).unwrap_err();
    assert_eq!(error.message(), "there are 3 keys but 1 values");
}
