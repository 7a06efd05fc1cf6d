//! The kernels on their own, against rustfft and against a direct sum over waves.

use std::f64::consts::TAU;

use glam::{DMat3, DVec3, DVec4, UVec3, UVec4};
use rand::{Rng, SeedableRng};
use rustfft::num_complex::Complex64;

use super::fourier;
use super::grid::Grid;
use super::kernels::Kernels;
use super::mesh::{ParticleMesh, Sum};
use super::splitting::Splitting;
use crate::engine::capabilities::{Capabilities, open_context};
use crate::engine::config::{Options, Wanted};
use crate::engine::core::{Contents, ForceCore, Plan};
use crate::engine::forces::generator::{ForceField, Preparation};
use crate::engine::layout::{Layout, Survey};
use crate::engine::neighbors::Links;
use crate::engine::reduced_box::Reduction;
use crate::engine::schedule::{Pass, Phase, Schedule};
use crate::engine::store::{Description, PropertyTable};
use crate::gpu::{Buffer, Download, Gpu, GpuOptions, Shared};
use crate::system::{Precision, SimulationBox, Units};

const SPLITTING: Splitting = Splitting { cutoff: 4.0, tolerance: 1e-3 };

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

    fn grid(&self, splitting: &Splitting) -> Grid {
        let edges = DVec3::from_array([0, 1, 2].map(|axis| self.bounds.edges().col(axis).length()));
        Grid::new(edges, splitting, self.values.len() as u32, 1024).unwrap()
    }

    /// The window's spectrum comes from the series on the other side, by quadrature.
    fn direct_sum(&self, splitting: &Splitting) -> Shares {
        let (series, cutoff) = (splitting.series(), splitting.cutoff);
        // The slope of r times the series, at the nodes of Simpson's rule and with their weights.
        let node = |index: u32| {
            let (x, weight) =
                (f64::from(index) / 400.0, if index.is_multiple_of(400) { 1 } else { 2 + 2 * (index % 2) });
            let u = 1.0 - x * x;
            let slope =
                |(n, term): (i32, &f64)| term * (u.powi(n) - 2.0 * x * x * f64::from(n) * u.powi((n - 1).max(0)));
            (x * cutoff, (0..).zip(&series).map(slope).sum::<f64>() * cutoff * f64::from(weight) / 1200.0)
        };
        let window: Vec<(f64, f64)> = (0..=400).map(node).collect();
        let integral = |of: &dyn Fn(f64) -> f64| window.iter().map(|&(r, weight)| weight * of(r)).sum::<f64>();
        let (volume, reciprocal) = (self.bounds.volume(3), TAU * self.bounds.edges().inverse().transpose());
        let mut shares = vec![[DVec4::ZERO; 3]; self.values.len()];
        let range = || (-11..=11).map(f64::from);
        for waves in range().flat_map(|x| range().flat_map(move |y| range().map(move |z| DVec3::new(x, y, z)))) {
            let phase = |position: &[u32; 4]| TAU * UVec3::from_slice(position).as_dvec3().dot(waves) / 2f64.powi(32);
            let terms = self.positions.iter().zip(&self.values).map(|(at, &q)| Complex64::from_polar(q, phase(at)));
            let terms: Vec<Complex64> = terms.collect();
            let (total, k) = (terms.iter().sum::<Complex64>(), reciprocal * waves);
            let (square, length) = (k.length_squared(), k.length());
            let (strength, strain) = match square {
                0.0 => (-0.5 * integral(&|r| r * r), 0.0),
                _ => {
                    let (value, slope) = (integral(&|r| (length * r).cos()), integral(&|r| -r * (length * r).sin()));
                    (value / square, slope / (value * length) - 2.0 / square)
                }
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

/// A core that holds the charges in their order, and no force.
struct Bench {
    core: ForceCore,
    mesh: ParticleMesh,
}

impl Bench {
    fn new(double: bool, charges: &Charges) -> Self {
        let gpu = Gpu::open(&GpuOptions::default()).expect("the tests need a GPU adapter; scripts/test installs one");
        let (precision, bounds) = (if double { Precision::Double } else { Precision::Single }, charges.bounds);
        let described =
            charges.values.iter().map(|&charge| (0, Description { mass: 1.0, charge, ..Default::default() }));
        let contents = Contents {
            values: Default::default(),
            field: ForceField {
                units: Units::Lj,
                forces: &[],
                groups: 0,
                ramps: None,
                derivatives: &[],
                thermostat_dt: None,
                whole: None,
            },
            dimensions: 3,
            capacity: charges.values.len(),
            tags: charges.values.len(),
            properties: PropertyTable::new(Units::Lj, 1, described).unwrap(),
            shaped: false,
            attributes: Vec::new(),
            links: Links::default(),
            groups: None,
            options: Options::default(),
        };
        let positions = &[DVec3::ZERO];
        let survey = Survey {
            typical_cutoff: None,
            bounds,
            positions,
            images: &[],
            dimensions: 3,
            cutoff: 1.0,
            stride: None,
            box_changes: false,
            shears: false,
            groups: None,
            classes: None,
        };
        let reduction = Reduction { basis: DMat3::IDENTITY, shift: DVec3::ZERO };
        let layout = Layout { reduction, ..Layout::new(&survey, Capabilities::default()).unwrap() };
        let plan = Plan::new(contents, layout, precision, Capabilities::of(&gpu)).unwrap();
        let mut core = ForceCore::new(open_context(&gpu, precision).unwrap(), plan, bounds).unwrap();
        let labelled = charges.positions.iter().zip(&core.properties.labels);
        let positions: Vec<UVec4> = labelled.map(|(&words, &label)| UVec4::from(words).with_w(label)).collect();
        core.store.write_positions(&core.context, &positions);
        core.clock.set_box(&bounds, double);
        core.clock.stale = false;
        core.send_settings().unwrap();
        let mut mesh = ParticleMesh::default();
        mesh.sum = Some(Sum { splitting: SPLITTING, coulomb: 1.0, largest_charge: 1.0, particles: None });
        Self { core, mesh }
    }

    /// The passes for `grid`, as if the device had only so much workgroup `memory`.
    fn program(&mut self, grid: Grid, memory: u32, wanted: Wanted) -> Vec<Pass> {
        let context = &self.core.context;
        let mut limits = context.gpu.device.limits();
        limits.max_compute_workgroup_storage_size = limits.max_compute_workgroup_storage_size.min(memory);
        let (count, real_bytes) = (self.core.config.capacity, f64::size(context.double) as u32);
        self.mesh.reserve_for(context, Kernels { grid, count, real_bytes, limits }).unwrap();
        let mut builder = self.core.pass_builder(wanted);
        self.mesh.bind(&mut builder.bindings);
        self.mesh.passes(&builder, wanted).unwrap()
    }

    /// Gives the number of faults.
    fn run(&self, passes: &[Pass]) -> u32 {
        let (context, mut schedule, mut download) = (&self.core.context, Schedule::default(), Download::default());
        passes.iter().for_each(|pass| schedule.add(Phase::Prepare, pass.clone()));
        let mut encoder = context.encoder();
        schedule.encode(&mut encoder, 0);
        self.core.clock.arm_to_look(context);
        let status = self.core.clock.ask_status(context, &mut download);
        download.fetch(context, encoder, |downloaded| downloaded.get(status).at(0).fault_count).unwrap()
    }

    fn read<T: Shared>(&self, buffer: &Buffer<T>, count: usize) -> Vec<T> {
        let (context, mut download) = (&self.core.context, Download::default());
        let part = download.ask(context, buffer, 0..count);
        download.fetch(context, context.encoder(), |downloaded| downloaded.get(part).iter().collect()).unwrap()
    }

    /// The whole virial, the forces and energies, and the particles' virials.
    fn results(&mut self, grid: Grid, memory: u32, wanted: Wanted) -> [Vec<DVec4>; 3] {
        let (program, count) = (self.program(grid, memory, wanted), self.core.config.capacity as usize);
        assert_eq!(self.run(&program), 0);
        let all = self.read(&self.mesh.results, self.mesh.results.capacity(&self.core.context));
        let (forces, virials) = all[1..].split_at(count);
        let whole = [0, 1].map(|part| virials.iter().skip(part).step_by(2).take(all[0].x as usize).sum());
        [&whole, forces, &virials[..2 * count]].map(Vec::from)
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
        let program = bench.program(grid, u32::MAX, Wanted::Forces);
        let (convolve, gather) = (program.len() / 2, program.len() - 1);
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        let values: Vec<i32> = (0..grid.points()).map(|_| random.random_range(-1000..1000)).collect();
        bench.mesh.charges.write(&bench.core.context, 0, &values);
        let scale = 2f64.powi(25);
        let check = |bench: &Bench, expected: &[f64]| {
            let spectrum = bench.read(&bench.mesh.spectrum, values.len());
            let found = spectrum.chunks(4).map(|values| DVec4::from_slice(values) * scale);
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
    for (tolerance, double) in [(5e-4, false), (1e-7, true)] {
        let (mut bench, splitting) = (Bench::new(double, &charges), Splitting { tolerance, ..SPLITTING });
        bench.mesh.sum.as_mut().unwrap().splitting = splitting;
        let expected = charges.direct_sum(&splitting);
        let [totals, forces, _] = bench.results(charges.grid(&splitting), u32::MAX, Wanted::Virial);
        let [_, _, virials] = bench.results(charges.grid(&splitting), u32::MAX, Wanted::PerAtom);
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
fn bits_do_not_depend_on_tiles() {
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
        let [_, forces, _] = bench.results(grid, memory, Wanted::Forces);
        let program = bench.program(grid, memory, Wanted::Forces);
        bench.run(&program[..1]);
        (bench.read(&bench.mesh.charges, grid.points() as usize), forces)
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
    let program = bench.program(Grid { size: UVec3::splat(16), order: 5 }, u32::MAX, Wanted::Forces);
    assert_ne!(bench.run(&program), 0);
}

#[test]
fn the_grid_follows_the_tolerance() {
    let water = |edge: f64, tolerance: f64| {
        Grid::new(DVec3::splat(edge), &Splitting { cutoff: 0.9, tolerance }, (100.0 * edge.powi(3)) as u32, 2048)
    };
    assert_eq!(water(6.21, 5e-4).unwrap(), Grid { size: UVec3::splat(36), order: 5 });
    assert!(water(6.21, 1e-7).unwrap().order > 5);
    assert!(water(1e4, 5e-4).unwrap_err().message().contains("raise the tolerance"));
}
