//! Holds the GPU sorts to the standard library's stable sort.

use std::cmp::Ordering;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::list::List;
use super::samples::{SPECIAL_F32, SPECIAL_F64, Spread, edge_counts};
use super::tuning::{LONG_LIST, MEDIUM_LIST, Shape, Tuning};
use super::*;
use crate::gpu::{Gpu, GpuOptions, Recorder};

const ALGORITHMS: [Algorithm; 3] = [Algorithm::Radix, Algorithm::Bucket, Algorithm::Merge];
/// Follows every list in its buffers, and must be left alone.
const GUARD: [u32; 4] = [0xdead_beef, 0, 1, u32::MAX];

/// A device, and a way to tune its sorts.
struct Rig {
    gpu: Gpu,
    sorter: Sorter,
    tune: fn(Tuning) -> Tuning,
}

static USUAL: LazyLock<Rig> = LazyLock::new(|| Rig::open(wgpu::Features::empty(), None));
static SMALL: LazyLock<Rig> = LazyLock::new(|| USUAL.tuned(small_tiles));

/// Tiles so small that a few thousand keys take every path.
fn small_tiles(tuning: Tuning) -> Tuning {
    Tuning {
        reducing_groups: 3,
        radix_from: 0,
        radix_count: Shape::new(64, 2),
        radix_scatter: Shape::new(256, 2),
        look_ahead: 3,
        single_tile_items: 3,
        merge_tiles: Shape::new(16, 3),
        merge_threads: 8,
        merge_probes: 4,
        bucket: Shape::new(16, 2),
        copy_sweeps: 3,
        ..tuning
    }
}

fn u32_order() -> Order {
    Order::ascending(KeyType::U32)
}

impl Rig {
    fn open(withheld: wgpu::Features, limits: Option<wgpu::Limits>) -> Self {
        let gpu =
            Gpu::open(&GpuOptions { adapter: std::env::var("JOSTLE_TEST_DEVICE").ok(), withheld, limits }).unwrap();
        Self { sorter: Sorter::new(gpu.device(), gpu.queue()), gpu, tune: |tuning| tuning }
    }

    fn tuned(&self, tune: fn(Tuning) -> Tuning) -> Self {
        Self { gpu: self.gpu.clone(), sorter: self.sorter.clone(), tune }
    }

    fn is_software(&self) -> bool {
        self.gpu.info().device_type == wgpu::DeviceType::Cpu
    }

    fn upload(&self, words: &[u32]) -> wgpu::Buffer {
        self.gpu.buffer_with(&[words, &GUARD].concat())
    }

    fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        record(&mut encoder);
        self.gpu.queue().submit([encoder.finish()]);
    }

    #[track_caller]
    fn assert_holds(&self, buffer: &wgpu::Buffer, words: &[u32], case: impl std::fmt::Debug) {
        let expected = [words, &GUARD].concat();
        let found: Vec<u32> = self.gpu.read(buffer, expected.len());
        self.gpu.check().unwrap();
        assert_eq!(found.iter().zip(&expected).position(|(a, b)| a != b), None, "the first wrong word of {case:?}");
    }

    /// Sorts each input in turn with the same plan, and returns that plan.
    fn check_all(&self, algorithm: Algorithm, order: Order, with_values: bool, inputs: &[Vec<u64>]) -> Plan {
        let count = inputs[0].len() as u32;
        let words = |keys: &[u64]| -> Vec<u32> {
            let width = order.key.bytes() as usize / 4;
            keys.iter().flat_map(|&key| [key as u32, (key >> 32) as u32].into_iter().take(width)).collect()
        };
        // The values descend, so a sort that breaks ties by value is not taken for a stable one.
        let values: Vec<u32> = (0..count).map(|index| !index).collect();
        let (key_buffer, value_buffer) = (self.upload(&words(&inputs[0])), self.upload(&values));
        let list = List::of_keys(order, &key_buffer, with_values.then_some(&value_buffer), count).unwrap();
        let plan = self.sorter.plan(algorithm, &list, (self.tune)(Tuning::new(&self.gpu, count))).unwrap();
        for (input, keys) in inputs.iter().enumerate() {
            self.gpu.queue().write_buffer(&key_buffer, 0, bytemuck::cast_slice(&words(keys)));
            self.gpu.queue().write_buffer(&value_buffer, 0, bytemuck::cast_slice(&values));
            self.submit(|encoder| plan.record(encoder, None));
            let mut pairs: Vec<(u64, u32)> = keys.iter().copied().zip(values.iter().copied()).collect();
            pairs.sort_by(|a, b| compare(order, a.0, b.0));
            let (sorted_keys, sorted_values): (Vec<u64>, Vec<u32>) = pairs.into_iter().unzip();
            let case = (algorithm, order, count, input);
            self.assert_holds(&key_buffer, &words(&sorted_keys), ("keys", case));
            self.assert_holds(&value_buffer, if with_values { &sorted_values } else { &values }, ("values", case));
        }
        plan
    }

    fn check(&self, algorithm: Algorithm, order: Order, count: u32, spreads: &[Spread]) -> Plan {
        let inputs: Vec<_> = spreads.iter().map(|spread| spread.keys(count, order.key.bits())).collect();
        self.check_all(algorithm, order, true, &inputs)
    }
}

fn compare(order: Order, a: u64, b: u64) -> Ordering {
    let (a, b) = if order.descending { (b, a) } else { (a, b) };
    let field = |key: u64| u128::from(key) % (1 << order.end_bit) / (1 << order.low_bit);
    match order.key {
        KeyType::U32 | KeyType::U64 => field(a).cmp(&field(b)),
        KeyType::I32 => (a as i32).cmp(&(b as i32)),
        KeyType::I64 => (a as i64).cmp(&(b as i64)),
        KeyType::F32 => f32::from_bits(a as u32).total_cmp(&f32::from_bits(b as u32)),
        KeyType::F64 => f64::from_bits(a).total_cmp(&f64::from_bits(b)),
    }
}

#[test]
fn lengths_around_powers_of_two() {
    for algorithm in ALGORITHMS {
        for count in edge_counts(if USUAL.is_software() { 14 } else { 20 }) {
            USUAL.check(algorithm, u32_order(), count, &[Spread::Repeated, Spread::Extremes]);
        }
    }
}

#[test]
fn lengths_around_each_switch_of_path() {
    // Single tiles, on devices with 32 and 48 KiB of workgroup memory, and the lengths that add a merge pass.
    let switches = [3, 5, 9, 15, 17, 20, 23, 36].map(|items| 512 * items);
    for algorithm in ALGORITHMS {
        for count in switches.into_iter().flat_map(|switch| [switch, switch + 1]) {
            let plan = USUAL.check(algorithm, u32_order(), count, &[Spread::Repeated]);
            let fits = count <= if algorithm == Algorithm::Radix { 512 * 5 } else { 512 * 15 };
            assert!(!fits || plan.dispatches() == 1, "{algorithm:?} takes several dispatches for {count}");
        }
    }
}

#[test]
fn long_lists_and_their_scratch_memory() {
    let switches = [MEDIUM_LIST - 1, MEDIUM_LIST, 1 << 21, LONG_LIST];
    let counts = if USUAL.is_software() { &[200_003] } else { &switches[..] };
    for (algorithm, &count) in counts.iter().flat_map(|count| ALGORITHMS.map(|algorithm| (algorithm, count))) {
        let plan = USUAL.check(algorithm, u32_order(), count, &[Spread::Repeated]);
        assert!(algorithm == Algorithm::Bucket || plan.scratch_bytes() as f64 <= 1.2 * 8.0 * f64::from(count));
    }
}

#[test]
fn one_plan_sorts_every_spread_in_turn() {
    for algorithm in ALGORITHMS {
        USUAL.check(algorithm, u32_order(), 20_011, &Spread::ALL);
        SMALL.check(algorithm, u32_order(), 3001, &Spread::ALL);
    }
}

#[test]
fn every_key_type_in_either_direction() {
    use KeyType::*;
    let orders = [I32, F32, U64, F64].map(Order::ascending).into_iter().chain([U32, F32, I64].map(Order::descending));
    for order in orders {
        let bits = order.key.bits();
        let float = |value: f64| if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
        let specials =
            if bits == 32 { SPECIAL_F32.map(|key| key.to_bits().into()) } else { SPECIAL_F64.map(f64::to_bits) };
        let even = (0..1981).map(|index| float(f64::from(index * 37 % 1000) / 8.0 - 60.0));
        let inputs = [
            specials.into_iter().chain(even).chain(specials).collect(),
            specials.into_iter().cycle().take(2001).collect(),
            Spread::Repeated.keys(2001, bits),
            Spread::Extremes.keys(2001, bits),
        ];
        for algorithm in ALGORITHMS {
            SMALL.check_all(algorithm, order, true, &inputs);
        }
    }
}

#[test]
fn keys_alone() {
    for algorithm in ALGORITHMS {
        for (rig, key, count) in [(&USUAL, KeyType::U32, 20_011), (&SMALL, KeyType::U64, 1500)] {
            let inputs = [Spread::Repeated, Spread::Skewed].map(|spread| spread.keys(count, key.bits()));
            rig.check_all(algorithm, Order::ascending(key), false, &inputs);
        }
    }
}

#[test]
fn a_range_of_bits_decides_the_order_and_the_passes() {
    let spreads = [Spread::Uniform, Spread::Extremes];
    for (bits, dispatches) in [(3..3, 0), (31..32, 2), (0..10, 3), (5..22, 4)] {
        assert_eq!(SMALL.check(Algorithm::Radix, u32_order().bits(bits), 1500, &spreads).dispatches(), dispatches);
    }
    for algorithm in ALGORITHMS {
        SMALL.check(algorithm, Order::descending(KeyType::U64).bits(27..40), 1500, &spreads);
    }
}

#[test]
fn a_bucket_can_be_exactly_full_or_one_over() {
    let capacity = Tuning::new(&USUAL.gpu, 0).bucket_capacity;
    let pile = |length: u32| (0..1500).map(|index| if index < length { 0 } else { u64::from(index) << 20 }).collect();
    let inputs = [capacity - 1, capacity, capacity + 1, capacity].map(pile);
    SMALL.check_all(Algorithm::Bucket, u32_order(), true, &inputs);
    SMALL.check_all(Algorithm::Bucket, Order::descending(KeyType::U32), true, &inputs);
}

#[test]
fn radix_finishes_if_no_tile_ever_hears_from_another() {
    let deaf = USUAL.tuned(|tuning| Tuning { patience: 0, ..small_tiles(tuning) });
    deaf.check(Algorithm::Radix, u32_order(), 3001, &[Spread::Uniform, Spread::Skewed]);
    let hasty = USUAL.tuned(|tuning| Tuning { patience: 1, ..small_tiles(tuning) });
    hasty.check(Algorithm::Radix, u32_order(), 60_001, &[Spread::Uniform, Spread::Skewed]);
}

#[test]
fn unrolled_kernels() {
    let rig = USUAL.tuned(|tuning| Tuning { unroll: true, ..small_tiles(tuning) });
    for algorithm in ALGORITHMS {
        rig.check(algorithm, u32_order(), 3001, &[Spread::Repeated, Spread::Skewed]);
    }
}

#[test]
fn a_plain_device_with_no_subgroups_and_few_workgroups() {
    let limits = wgpu::Limits { max_compute_workgroups_per_dimension: 7, ..wgpu::Limits::default() };
    let plain = Rig::open(wgpu::Features::all(), Some(limits));
    for algorithm in ALGORITHMS {
        for (key, count) in [(KeyType::U32, 23_001), (KeyType::F64, 11_001)] {
            plain.check(algorithm, Order::ascending(key), count, &[Spread::Repeated, Spread::Skewed]);
        }
    }
    let keys = plain.upload(&vec![0; 1 << 20]);
    let error = plain.sorter.keys(Algorithm::Radix, u32_order(), &keys, 1 << 20).unwrap_err();
    assert!(error.message().contains("workgroups, but this device runs at most 7 by 7"), "{error}");
}

#[test]
fn radix_without_subgroups_at_full_size() {
    let rig = Rig::open(wgpu::Features::SUBGROUP, None);
    rig.check(Algorithm::Radix, u32_order(), if rig.is_software() { 20_011 } else { (1 << 20) + 1 }, &Spread::ALL);
}

#[test]
fn more_tiles_than_one_row_of_workgroups() {
    // A GPU goes past the usual limit. A software device is too slow for that, and gets a lower one.
    let (most, count) = if USUAL.is_software() { (30, 8000) } else { (65_535, 66_000 * 64) };
    let limits = wgpu::Limits { max_compute_workgroups_per_dimension: most, ..USUAL.gpu.device().limits() };
    let rig = Rig::open(wgpu::Features::empty(), Some(limits))
        .tuned(|tuning| Tuning { radix_scatter: Shape::new(64, 1), ..small_tiles(tuning) });
    for algorithm in ALGORITHMS {
        rig.check(algorithm, u32_order(), count, &[Spread::Repeated]);
    }
}

#[test]
fn the_engines_sorter_repeats_within_one_pass() {
    let rig = &*USUAL;
    let cells: Vec<u32> = (0..20_000).map(|index| index / 3 + index * 7919 % 40).collect();
    for algorithm in ALGORITHMS {
        let mut indices: Vec<u32> = (0..20_000).collect();
        let (keys, values) = (rig.upload(&cells), rig.upload(&indices));
        let sorter = PairSorter::new(&rig.sorter, algorithm, &keys, &values, 20_000, 13).unwrap();
        rig.submit(|encoder| {
            let mut recorder = Recorder::new(encoder, None);
            (0..3).for_each(|_| sorter.record(&mut recorder));
        });
        indices.sort_by_key(|&index| cells[index as usize]);
        rig.assert_holds(&values, &indices, algorithm);
        assert!(sorter.bytes() >= 8 * 20_000);
    }
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_list_is_sorted_stably(
        keys in prop::collection::vec(any::<u32>(), 0..1500),
        mask in any::<u32>(),
        shift in 0..32,
    ) {
        let keys = [keys.into_iter().map(|key| u64::from((key & mask) >> shift)).collect()];
        for algorithm in ALGORITHMS {
            SMALL.check_all(algorithm, u32_order(), true, &keys);
        }
    }
}
