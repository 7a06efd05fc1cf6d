//! Bitonic networks over blocks of four vector registers, and the merge that is built from them.
//!
//! Everything here is inlined into a function that enables the instructions of its [`Lanes`].

use super::lanes::{Job, Lanes};

const REGISTERS: usize = 4;
/// Lists are padded to a multiple of this, which every block's length divides.
pub(super) const WIDEST_BLOCK: usize = 8 * REGISTERS;
/// Padding, which sorts after every word.
pub(super) const END: f64 = f64::MAX;

type Block<L> = [<L as Lanes>::Register; REGISTERS];

#[inline(always)]
pub(super) fn run<L: Lanes>(lanes: L, job: Job) {
    match job {
        Job::Sort { words, spare, into_spare } => sort(lanes, words, spare, into_spare),
        Job::Merge { runs, merged } => merge(lanes, runs, merged),
    }
}

#[inline(always)]
fn sort<L: Lanes>(lanes: L, words: &mut [f64], spare: &mut [f64], into_spare: bool) {
    let block = L::WIDTH * REGISTERS;
    let passes = (words.len() / block).next_power_of_two().ilog2();
    let starts_in_spare = into_spare == passes.is_multiple_of(2);
    for (words, spare) in words.chunks_exact_mut(block).zip(spare.chunks_exact_mut(block)) {
        let sorted = sort_block(lanes, load(lanes, words));
        store(lanes, sorted, if starts_in_spare { spare } else { words });
    }
    let (mut source, mut target) = if starts_in_spare { (spare, words) } else { (words, spare) };
    for pass in 0..passes {
        let run = block << pass;
        for (runs, merged) in source.chunks(2 * run).zip(target.chunks_mut(2 * run)) {
            merge(lanes, runs.split_at(run.min(runs.len())).into(), merged);
        }
        (source, target) = (target, source);
    }
}

/// Fills `merged`, a whole number of blocks, with the smallest words of two sorted runs.
#[inline(always)]
fn merge<L: Lanes>(lanes: L, mut runs: [&[f64]; 2], merged: &mut [f64]) {
    let mut held = take_block(lanes, &mut runs);
    for output in merged.chunks_exact_mut(L::WIDTH * REGISTERS) {
        let mut fresh = take_block(lanes, &mut runs);
        for register in 0..REGISTERS {
            split(lanes, &mut held[register], &mut fresh[REGISTERS - 1 - register]);
        }
        store(lanes, sort_bitonic(lanes, held), output);
        fresh.reverse();
        held = sort_bitonic(lanes, fresh);
    }
}

/// Takes the next block of the run with the smaller head, padded if the run ends first.
#[inline(always)]
fn take_block<L: Lanes>(lanes: L, runs: &mut [&[f64]; 2]) -> Block<L> {
    let head = |run: &[f64]| run.first().copied().unwrap_or(END);
    let run = &mut runs[usize::from(head(runs[1]) < head(runs[0]))];
    if let Some(words) = run.split_off(..L::WIDTH * REGISTERS) {
        return load(lanes, words);
    }
    let mut padded = [END; WIDEST_BLOCK];
    if !run.is_empty() {
        padded[..run.len()].copy_from_slice(std::mem::take(run));
    }
    load(lanes, &padded)
}

#[inline(always)]
fn sort_block<L: Lanes>(lanes: L, block: Block<L>) -> Block<L> {
    let [mut a, mut b, mut c, mut d] = block;
    for register in [&mut a, &mut b, &mut c, &mut d] {
        *register = sort_register(lanes, *register);
    }
    split(lanes, &mut a, &mut b);
    split(lanes, &mut c, &mut d);
    for register in [&mut a, &mut b, &mut c, &mut d] {
        *register = sort_bitonic_register(lanes, *register);
    }
    split(lanes, &mut a, &mut d);
    split(lanes, &mut b, &mut c);
    let ([a, b], [c, d]) = (sort_bitonic_pair(lanes, a, b), sort_bitonic_pair(lanes, d, c));
    [a, b, c, d]
}

/// The first step of a merge: orders each lane of `low` with the opposite lane of `high`, which comes out reversed.
#[inline(always)]
fn split<L: Lanes>(lanes: L, low: &mut L::Register, high: &mut L::Register) {
    [*low, *high] = lanes.order(*low, lanes.reverse(*high));
}

#[inline(always)]
fn sort_bitonic<L: Lanes>(lanes: L, [a, b, c, d]: Block<L>) -> Block<L> {
    let ([a, c], [b, d]) = (lanes.order(a, c), lanes.order(b, d));
    let ([a, b], [c, d]) = (sort_bitonic_pair(lanes, a, b), sort_bitonic_pair(lanes, c, d));
    [a, b, c, d]
}

#[inline(always)]
fn sort_bitonic_pair<L: Lanes>(lanes: L, first: L::Register, second: L::Register) -> [L::Register; 2] {
    let [low, high] = lanes.order(first, second);
    [sort_bitonic_register(lanes, low), sort_bitonic_register(lanes, high)]
}

#[inline(always)]
fn sort_bitonic_register<L: Lanes>(lanes: L, mut register: L::Register) -> L::Register {
    if L::WIDTH >= 8 {
        register = lanes.order_within::<4>(register);
    }
    if L::WIDTH >= 4 {
        register = lanes.order_within::<2>(register);
    }
    lanes.order_within::<1>(register)
}

#[inline(always)]
fn sort_register<L: Lanes>(lanes: L, mut register: L::Register) -> L::Register {
    register = lanes.order_within::<1>(register);
    if L::WIDTH >= 4 {
        register = lanes.order_within::<1>(lanes.order_within::<3>(register));
    }
    if L::WIDTH >= 8 {
        register = lanes.order_within::<1>(lanes.order_within::<2>(lanes.order_within::<7>(register)));
    }
    register
}

#[inline(always)]
fn load<L: Lanes>(lanes: L, words: &[f64]) -> Block<L> {
    let width = L::WIDTH;
    [lanes.load(words), lanes.load(&words[width..]), lanes.load(&words[2 * width..]), lanes.load(&words[3 * width..])]
}

#[inline(always)]
fn store<L: Lanes>(lanes: L, block: Block<L>, words: &mut [f64]) {
    for (index, register) in block.into_iter().enumerate() {
        lanes.store(register, &mut words[index * L::WIDTH..]);
    }
}
