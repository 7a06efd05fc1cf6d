//! The kernels on their own, against rustfft and against a direct sum over waves.

use std::f64::consts::TAU;

use glam::{DVec3, DVec4, UVec3};
use rand::{Rng, SeedableRng};
use rustfft::num_complex::Complex64;

use super::*;
use crate::engine::shared::decode_real4;
use crate::gpu::{Gpu, GpuOptions, Source, read_buffer};
use crate::system::SimulationBox;

/// Stands in for `common.wgsl`, with a kind for each particle.
const SURROUNDINGS: &str = "
struct Clock { lengths: real3, tilt: real3 }
struct Kind { charge: real }
struct Particle { high: vec3u, low: vec3u, kind: u32 }
var<uniform> clock: Clock;
var<storage> position: array<vec4u>;
var<storage> kinds: array<Kind>;
var<storage, read_write> failed: u32;
const NONE = 0xffffffffu;
const UNIT = 1.0 / 4294967296.0;
const LOW_UNITS = 2097152.0;
const CHARGE_PILED_UP = 1u;
fn idle() -> bool { return false; }
fn fail(cause: u32, first: u32, second: u32) { failed = cause; }
fn flat_workgroup(group: vec3u, groups: vec3u) -> u32 { return group.y * groups.x + group.x; }
fn load_particle(slot: u32) -> Particle { return Particle(position[slot].xyz, vec3u(), slot); }";

const EWALD: Ewald = Ewald { alpha: 0.8, tolerance: 1e-3, coulomb: 1.0 };

#[derive(Clone)]
struct Charges {
    bounds: SimulationBox,
    positions: Vec<[u32; 4]>,
    values: Vec<f64>,
}

/// For each particle, its force and energy, the diagonal of its virial, and the rest of that.
type Shares = Vec<[DVec4; 3]>;

impl Charges {
    /// Charges with a net sum, in a tilted box.
    fn random(count: usize) -> Self {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        Self {
            bounds: SimulationBox { tilt: DVec3::new(2.0, -1.5, 2.5), ..SimulationBox::new(DVec3::new(5.0, 6.0, 7.0)) },
            positions: (0..count).map(|_| random.random()).collect(),
            values: (0..count).map(|_| random.random_range(-0.8..1.0)).collect(),
        }
    }

    fn grid(&self, tolerance: f64) -> Grid {
        let edges = DVec3::from_array([0, 1, 2].map(|axis| self.bounds.edges().col(axis).length()));
        Grid::new(edges, &Ewald { tolerance, ..EWALD }, self.values.len() as u32, 1024).unwrap()
    }

    fn direct_sum(&self) -> Shares {
        let (volume, reciprocal) = (self.bounds.volume(3), TAU * self.bounds.edges().inverse().transpose());
        let mut shares = vec![[DVec4::ZERO; 3]; self.values.len()];
        let range = || (-11..=11).map(f64::from);
        for waves in range().flat_map(|x| range().flat_map(move |y| range().map(move |z| DVec3::new(x, y, z)))) {
            let phase = |position: &[u32; 4]| TAU * UVec3::from_slice(position).as_dvec3().dot(waves) / 2f64.powi(32);
            let terms = self.positions.iter().zip(&self.values).map(|(at, &q)| Complex64::from_polar(q, phase(at)));
            let terms: Vec<Complex64> = terms.collect();
            let (total, k) = (terms.iter().sum::<Complex64>(), reciprocal * waves);
            let (square, width) = (k.length_squared(), 0.25 / EWALD.alpha.powi(2));
            let (strength, strain) = match square {
                0.0 => (-width, 0.0),
                _ => ((-width * square).exp() / square, -2.0 * (1.0 / square + width)),
            };
            for (share, term) in shares.iter_mut().zip(terms) {
                let product = 2.0 * TAU / volume * strength * term * total.conj();
                let energy = 0.5 * product.re;
                share[0] += (product.im * k).extend(energy);
                share[1] += energy * (1.0 + strain * k * k).extend(0.0);
                share[2] += energy * strain * DVec4::new(k.x * k.y, k.x * k.z, k.y * k.z, 0.0);
            }
        }
        shares
    }
}

struct Bench {
    resources: Resources,
    count: usize,
    double: bool,
}

impl Bench {
    fn new(double: bool, charges: &Charges) -> Self {
        let gpu = Gpu::open(&GpuOptions::default()).expect("the tests need a GPU adapter; scripts/test installs one");
        assert!(!double || gpu.has(wgpu::Features::SHADER_F64), "this test needs an adapter with f64");
        let mut resources = Resources::new(&gpu);
        let clock = [charges.bounds.lengths, charges.bounds.tilt].map(|vector| vector.extend(0.0).to_array());
        resources.upload("clock", &encode_reals(clock.as_flattened(), double)).unwrap();
        resources.upload("position", &charges.positions).unwrap();
        resources.upload("kinds", &encode_reals(&charges.values, double)).unwrap();
        resources.reserve("failed", 4).unwrap();
        Self { resources, count: charges.values.len(), double }
    }

    /// The dispatches for `grid`, as if the device had only so much workgroup `memory`.
    fn program(&mut self, grid: Grid, memory: u32, virial: Virial) -> Vec<Dispatch> {
        let (mut limits, double) = (self.resources.gpu.device.limits(), self.double);
        limits.max_compute_workgroup_storage_size = limits.max_compute_workgroup_storage_size.min(memory);
        let prelude = |threads| {
            let source = crate::expression::mathematics(Source::default().flag("DOUBLE", double), double);
            source.generated(format!("const WORKGROUP = {threads}u;{SURROUNDINGS}"))
        };
        let real_bytes = if double { 8 } else { 4 };
        let kernels = Kernels { prelude: &prelude, grid, count: self.count as u32, real_bytes, limits };
        reserve(&mut self.resources, &kernels, &EWALD, 1.0).unwrap();
        dispatches(&self.resources, &kernels, virial).unwrap()
    }

    fn run(&self, program: &[Dispatch]) {
        self.resources.gpu.queue.submit([self.resources.record(program, 0).finish()]);
    }

    fn read(&self, name: &str, count: usize) -> Vec<DVec4> {
        let (gpu, bytes) = (&self.resources.gpu, count * if self.double { 32 } else { 16 });
        let data = read_buffer(&gpu.device, &gpu.queue, self.resources.buffer(name, 0), bytes).unwrap();
        gpu.check().unwrap();
        (0..count).map(|index| decode_real4(&data, index, self.double)).collect()
    }

    /// The whole virial, the forces and energies, and the particles' virials.
    fn results(&mut self, grid: Grid, memory: u32, virial: Virial) -> [Vec<DVec4>; 3] {
        let program = self.program(grid, memory, virial);
        self.run(&program);
        let all = self.read("mesh_results", 2 + 3 * self.count);
        [&all[..2], &all[2..2 + self.count], &all[2 + self.count..]].map(Vec::from)
    }
}

fn relative_error(pairs: impl Iterator<Item = (DVec4, DVec4)>) -> f64 {
    let (errors, sizes) = pairs.fold((0.0, 0.0), |(errors, sizes), (found, expected)| {
        (errors + found.distance_squared(expected), sizes + expected.length_squared())
    });
    (errors / sizes).sqrt()
}

/// The transform along x and y of each layer, as the kernels lay it out.
fn layer_spectra(values: &[i32], size: UVec3) -> Vec<f64> {
    let (width, height) = (size.x as usize, size.y as usize);
    let mut planner = rustfft::FftPlanner::new();
    let mut rows: Vec<Complex64> = values.iter().map(|&value| f64::from(value).into()).collect();
    planner.plan_fft_forward(width).process(&mut rows);
    let mut spectra = Vec::new();
    for layer in rows.chunks(width * height) {
        let mut columns: Vec<Complex64> =
            (0..width * height).map(|at| layer[at % height * width + at / height]).collect();
        planner.plan_fft_forward(height).process(&mut columns);
        for wave in (0..size.y).map(|place| fourier::wave_at(size.y, place) as usize) {
            spectra.extend((0..width / 2).map(|x| columns[x * height + wave]).flat_map(|value| [value.re, value.im]));
        }
    }
    spectra
}

#[test]
fn transforms_match_rustfft() {
    // Between them, these have butterflies of every prime, one to three rounds, and fused and separate layers.
    for (x, y, double) in [(56, 6, false), (144, 90, false), (16, 250, true)] {
        let (charges, size) = (Charges::random(1), UVec3::new(x, y, 6));
        let mut bench = Bench::new(double, &charges);
        let grid = Grid { size, order: 5 };
        let program = bench.program(grid, u32::MAX, Virial::None);
        let (convolve, gather) = (program.len() / 2, program.len() - 1);
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        let values: Vec<i32> = (0..grid.points()).map(|_| random.random_range(-1000..1000)).collect();
        bench.resources.write("mesh_charge", 0, &values);
        let scale = 2f64.powi(25);
        let check = |bench: &Bench, expected: &[f64]| {
            let found = bench.read("mesh_spectrum", values.len() / 4).into_iter().map(|value| value * scale);
            let error = relative_error(found.zip(expected.chunks(4).map(DVec4::from_slice)));
            assert!(error < if double { 1e-15 } else { 4e-7 }, "{size}: {error:e}");
        };
        bench.run(&program[1..convolve]);
        check(&bench, &layer_spectra(&values, size));

        // The way back gives each row less its shortest wave.
        bench.run(&program[convolve + 1..gather]);
        let smoothed = values.chunks(x as usize).flat_map(|row| {
            let signs = [1.0, -1.0].into_iter().cycle();
            let shortest: f64 = row.iter().zip(signs.clone()).map(|(&value, sign)| f64::from(value) * sign).sum();
            row.iter()
                .zip(signs)
                .map(move |(&value, sign)| f64::from(y) * (f64::from(x) * f64::from(value) - shortest * sign))
        });
        check(&bench, &smoothed.collect::<Vec<_>>());
    }
}

#[test]
fn every_share_matches_a_direct_sum() {
    let charges = Charges::random(150);
    let expected = charges.direct_sum();
    for (tolerance, double) in [(5e-4, false), (1e-7, true)] {
        let mut bench = Bench::new(double, &charges);
        let [totals, forces, _] = bench.results(charges.grid(tolerance), u32::MAX, Virial::Whole);
        let [_, _, virials] = bench.results(charges.grid(tolerance), u32::MAX, Virial::ByParticle);
        let total = |part: usize| expected.iter().map(|share| share[part]).sum();
        let errors = [
            relative_error(forces.into_iter().zip(expected.iter().map(|share| share[0]))),
            relative_error(totals.into_iter().zip([total(1), total(2)])),
            relative_error(virials.into_iter().zip(expected.iter().flat_map(|share| [share[1], share[2]]))),
        ];
        assert!(errors.iter().all(|&error| error < tolerance), "{tolerance:e}: {errors:?}");
    }
}

#[test]
fn bits_depend_neither_on_tiles_nor_on_the_virial() {
    // A rod along x that crosses two faces, in order. Its tiles fit whole, in part or not at all, by the memory.
    let mut rod = Charges::random(300);
    rod.positions.iter_mut().for_each(|at| (at[1], at[2]) = ((at[1] >> 3).wrapping_sub(1 << 28), at[2] >> 3));
    rod.positions.sort();
    let mut shuffled = rod.clone();
    let order = || (0..300).map(|index| index * 131 % 300);
    (shuffled.positions, shuffled.values) = order().map(|index| (rod.positions[index], rod.values[index])).unzip();
    let grid = Grid { size: UVec3::new(96, 24, 24), order: 5 };
    let spread = |charges: &Charges, memory: u32| {
        let mut bench = Bench::new(false, charges);
        let [_, forces, _] = bench.results(grid, memory, Virial::None);
        assert_eq!(forces, bench.results(grid, memory, Virial::Whole)[1]);
        let program = bench.program(grid, memory, Virial::None);
        bench.run(&program[..1]);
        let gpu = &bench.resources.gpu;
        let buffer = bench.resources.buffer("mesh_charge", 0);
        (read_buffer::<i32>(&gpu.device, &gpu.queue, buffer, grid.points() as usize).unwrap(), forces)
    };
    let (whole, partial) = (spread(&rod, u32::MAX), spread(&shuffled, 8192));
    assert!(whole.0 == partial.0);
    assert!(relative_error(partial.1.into_iter().zip(order().map(|index| whole.1[index]))) < 1e-5);
}

#[test]
fn a_pile_of_charge_is_reported() {
    let mut charges = Charges::random(400);
    charges.positions.fill([0; 4]);
    charges.values.fill(1.0);
    let mut bench = Bench::new(false, &charges);
    bench.results(Grid { size: UVec3::splat(16), order: 5 }, u32::MAX, Virial::None);
    assert_ne!(bench.read("failed", 1)[0].x, 0.0);
}

#[test]
fn the_grid_follows_the_tolerance() {
    let water = |edge: f64, tolerance: f64| {
        let alpha = crate::system::ewald::alpha(0.9, tolerance);
        Grid::new(DVec3::splat(edge), &Ewald { alpha, tolerance, ..EWALD }, (100.0 * edge.powi(3)) as u32, 2048)
    };
    assert_eq!(water(6.21, 5e-4).unwrap(), Grid { size: UVec3::splat(48), order: 5 });
    assert!(water(6.21, 1e-7).unwrap().order > 5);
    assert!(water(1e4, 5e-4).unwrap_err().message().contains("raise the tolerance"));
}
