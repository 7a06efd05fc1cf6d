//! Times the CPU merge sort beside rayon's stable sort, on the same threads: `cargo bench --bench cpu_sort`.

use std::time::Instant;

use jostle::sort::CpuSorter;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

const COUNT: u32 = 1 << 23;
const RUNS: usize = 11;

/// The median time of `sort` in milliseconds, each time on a fresh copy of `input`, and the last result.
fn measure<T: Clone>(input: &T, mut sort: impl FnMut(&mut T)) -> (f64, T) {
    let mut list = input.clone();
    let mut times = [0.0; RUNS];
    for time in &mut times {
        list.clone_from(input);
        let start = Instant::now();
        sort(&mut list);
        *time = 1e3 * start.elapsed().as_secs_f64();
    }
    times.sort_by(f64::total_cmp);
    (times[RUNS / 2], list)
}

fn main() {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let pairs: Vec<(u32, u32)> = (0..COUNT).map(|index| (random.random(), index)).collect();
    let columns: (Vec<u32>, Vec<u32>) = pairs.iter().copied().unzip();
    println!("{COUNT} pairs, {} threads, median of {RUNS}", rayon::current_num_threads());

    let (rayon_time, expected) = measure(&pairs, |pairs| pairs.par_sort_by_key(|pair| pair.0));
    let expected: (Vec<u32>, Vec<u32>) = expected.into_iter().unzip();
    println!("{:<24}{rayon_time:8.1} ms", "rayon par_sort_by_key");

    let mut kept = CpuSorter::ascending();
    let results = [
        ("CpuSorter, used again", measure(&columns, |(keys, values)| kept.pairs(keys, values).unwrap())),
        (
            "CpuSorter, made anew",
            measure(&columns, |(keys, values)| CpuSorter::ascending().pairs(keys, values).unwrap()),
        ),
    ];
    for (name, (time, sorted)) in results {
        assert!(sorted == expected, "{name} sorted wrongly");
        println!("{name:<24}{time:8.1} ms, {:.2} times as fast", rayon_time / time);
    }
}
