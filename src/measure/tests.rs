//! Each measurement against closed forms or all pairs, on the CPU and on the GPU alike.

use std::f64::consts::PI;
use std::sync::OnceLock;

use glam::{DQuat, DVec3, IVec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::bonds::{Bonds, Nematic};
use super::displacement::Displacement;
use super::molecules::Molecules;
use super::profile::Profile;
use super::sampler::Observable;
use super::snapshot::GpuSnapshot;
use super::*;
use crate::backend::Controls;
use crate::gpu::shaders::ParticleView;
use crate::gpu::{Gpu, GpuOptions};
use crate::system::{Dynamics, Particle, Selection, SimulationBox, Species, Stage, State, System, Units};

fn gpu() -> &'static Gpu {
    static GPU: OnceLock<Gpu> = OnceLock::new();
    let adapter = std::env::var("JOSTLE_TEST_DEVICE").ok();
    GPU.get_or_init(|| Gpu::open(&GpuOptions { adapter, ..GpuOptions::default() }).unwrap())
}

/// The state as the CPU sees it, and as the GPU does.
fn snapshots(state: &State) -> [Snapshot<'_>; 2] {
    let view = |index: usize| ParticleView {
        position: (state.positions[index] - state.bounds.origin).as_vec3(),
        velocity: state.velocities[index].as_vec3(),
        image: state.images[index],
        orientation: state.orientations.get(index).copied().unwrap_or_default().as_quat().into(),
        ..ParticleView::default()
    };
    let views: Vec<ParticleView> = (0..state.positions.len()).map(view).collect();
    let view = gpu().buffer_with(&views);
    [Snapshot::Cpu(state), Snapshot::Gpu(GpuSnapshot { gpu: gpu(), view, bounds: state.bounds })]
}

fn tilted_box() -> SimulationBox {
    let upright = SimulationBox::new(DVec3::new(7.0, 9.0, 14.0));
    SimulationBox { origin: DVec3::new(1e6, -3.0, 2.0), tilt: DVec3::new(4.5, -2.0, 3.0), ..upright }
}

/// Particles at `positions`, wrapped, of the species A and C in turn. B has none.
fn system_of(bounds: SimulationBox, positions: impl IntoIterator<Item = DVec3>) -> System {
    let mut system = System::new(Units::Lj, bounds);
    system.species = vec![Species::new("A", 1.0), Species::new("B", 1.0), Species::new("C", 3.0)];
    for (index, position) in positions.into_iter().enumerate() {
        system.add_particle(Particle::new(index as u32 % 2 * 2, bounds.wrap(position).0));
    }
    system
}

/// An ideal gas that spills over the open faces.
fn gas(bounds: SimulationBox, count: usize) -> System {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut fraction = |periodic: bool| if periodic { random.random() } else { random.random_range(-0.2..1.2) };
    system_of(
        bounds,
        (0..count).map(|_| bounds.origin + bounds.edges() * DVec3::from(bounds.periodic.map(&mut fraction))),
    )
}

fn crystal(basis: &[[f64; 3]], cell: DVec3, repeat: IVec3) -> System {
    let corners = (0..repeat.element_product())
        .map(|index| IVec3::new(index, index / repeat.x, index / (repeat.x * repeat.y)) % repeat);
    let sites =
        corners.flat_map(|corner| basis.iter().map(move |&site| (corner.as_dvec3() + DVec3::from(site)) * cell));
    system_of(SimulationBox::new(cell * repeat.as_dvec3()), sites)
}

fn add_bonds(system: &mut System, bonds: &[(u32, [u32; 2])]) {
    system.topology.bonds.type_names = vec!["short".into(), "long".into()];
    (system.topology.bonds.types, system.topology.bonds.atoms) = bonds.iter().copied().unzip();
}

#[track_caller]
fn assert_reads(observable: &mut dyn Observable, state: &State, expected: &[f64]) {
    assert_eq!(observable.columns().len(), expected.len());
    assert_rows(|snapshot| observable.read(snapshot).unwrap(), state, expected);
}

#[track_caller]
fn assert_rows(mut read: impl FnMut(&Snapshot) -> Vec<f64>, state: &State, expected: &[f64]) {
    for (snapshot, tolerance) in snapshots(state).iter().zip([1e-9, 1e-5]) {
        let found = read(snapshot);
        let close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance * expected.abs().max(1.0);
        assert!(found.len() == expected.len() && found.iter().zip(expected).all(close), "{found:?}, not {expected:?}");
    }
}

/// The pairs closer than each bin's end, by a search of all pairs and images: for all, AA, AC and CC.
fn all_pairs(system: &System, cutoff: f64, bins: usize) -> Vec<[f64; 4]> {
    let State { bounds, positions, .. } = &system.state;
    let images = (0..27).map(|number| (IVec3::new(number, number / 3, number / 9) % 3 - 1).as_dvec3());
    let images = images.filter(|image| (0..3).all(|axis| bounds.periodic[axis] || image[axis] == 0.0));
    let mut counts = vec![[0.0; 4]; bins];
    for shift in images.map(|image| bounds.edges() * image) {
        for (a, b) in (0..system.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let bin = ((positions[a] - positions[b] + shift).length() / cutoff * bins as f64) as usize;
            if let Some(counts) = counts.get_mut(bin) {
                counts[0] += 1.0;
                counts[1 + a % 2 + b % 2] += 1.0;
            }
        }
    }
    counts
}

#[test]
fn the_rdf_counts_every_pair_once_in_any_box() {
    let open = SimulationBox { periodic: [true, false, true], ..tilted_box() };
    // The last has more bins than a workgroup gathers, and a range past half the box.
    for (bounds, cutoff, bins) in [(tilted_box(), 1.7, 10), (open, 2.5, 10), (tilted_box(), 5.0, 1000)] {
        let system = gas(bounds, 300);
        let expected = all_pairs(&system, cutoff, bins);
        let pairs = [300.0 * 299.0 / 2.0, 150.0 * 149.0 / 2.0, 150.0 * 150.0, 150.0 * 149.0 / 2.0];
        // In f32 a pair at the very edge of a bin may fall in the next.
        for (snapshot, slack) in snapshots(&system.state).iter().zip([1e-6, 1.0 + 1e-6]) {
            let mut rdf = Rdf::new(&system, None, cutoff, bins).unwrap();
            (0..2).for_each(|_| rdf.add(snapshot).unwrap());
            let Table { columns, rows } = rdf.table();
            assert_eq!(columns, ["r", "g", "g_A_A", "g_A_C", "g_C_C"]);
            let (width, mut surplus) = (cutoff / bins as f64, [0.0; 4]);
            for (row, expected) in rows.iter().zip(&expected) {
                let shell = 4.0 / 3.0 * PI * ((row[0] + width / 2.0).powi(3) - (row[0] - width / 2.0).powi(3));
                for column in 0..4 {
                    surplus[column] += row[1 + column] * pairs[column] * shell / bounds.volume(3) - expected[column];
                    assert!(surplus[column].abs() < slack, "{surplus:?} at r = {}", row[0]);
                }
            }
        }
    }
}

#[test]
fn the_rdf_is_the_same_however_far_the_box_has_sheared() {
    let system = gas(tilted_box(), 300);
    let mut sheared = system.state.clone();
    // The second edge gains five of the first, and the third two of the second.
    sheared.bounds.tilt += DVec3::new(5.0 * 7.0, 2.0 * 4.5, 2.0 * 9.0);
    let bounds = sheared.bounds;
    sheared.positions.iter_mut().for_each(|position| *position = bounds.wrap(*position).0);
    let table = |snapshot: &Snapshot| {
        let mut rdf = Rdf::new(&system, None, 2.5, 2).unwrap();
        rdf.add(snapshot).unwrap();
        rdf.table()
    };
    assert!(bounds.widths().x < 2.5);
    for snapshot in snapshots(&sheared) {
        assert_eq!(table(&snapshot), table(&Snapshot::Cpu(&system.state)));
    }
}

#[test]
fn the_rdf_of_a_flat_ideal_gas_is_one() {
    let bounds = SimulationBox { periodic: [true, true, false], ..SimulationBox::new(DVec3::new(30.0, 30.0, 1.0)) };
    let mut system = gas(bounds, 2000);
    system.dimensions = 2;
    system.state.positions.iter_mut().for_each(|position| position.z = 0.0);
    system.particles.selections.iter_mut().step_by(2).for_each(|bits| *bits = 1);
    for snapshot in snapshots(&system.state) {
        let mut rdf = Rdf::new(&system, Some(Selection(0)), 6.0, 3).unwrap();
        rdf.add(&snapshot).unwrap();
        assert_eq!(rdf.table().columns, ["r", "g"]);
        // The first bin has some 7,000 pairs, so its noise is 1.2%.
        assert!(rdf.table().rows.iter().all(|row| (row[1] - 1.0).abs() < 0.05), "{:?}", rdf.table());
    }
}

#[test]
fn a_profile_finds_each_particle_in_its_slab() {
    let bounds = SimulationBox { periodic: [true, true, false], ..tilted_box() };
    let heights = [3.0, 10.0, 4.0, 15.0, 1.0, 17.0];
    let system = system_of(bounds, heights.map(|z| DVec3::new(1e6, 0.0, z)));
    for snapshot in snapshots(&system.state) {
        let mut profile = Profile::new(&system, None, 2, 2).unwrap();
        (0..3).for_each(|_| profile.add(&snapshot).unwrap());
        let Table { columns, rows } = profile.table();
        assert_eq!(columns, ["z", "density", "density_A", "density_C"]);
        let two = 2.0 / (7.0 * 9.0 * 7.0);
        let expected = [5.5, two, two, 0.0, 12.5, two, 0.0, two];
        assert!(
            rows.concat().iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12),
            "{rows:?}"
        );
    }
}

#[test]
fn displacements_leave_out_the_drift_and_the_strain_and_survive_a_checkpoint() {
    let mut system = gas(tilted_box(), 600);
    system.state.images.fill(IVec3::new(3, -2, 1));
    let mut later = system.state.clone();
    later.bounds.lengths *= 1.1;
    later.bounds.tilt *= 1.1;
    later.bounds.origin -= 0.4;
    for index in 0..system.len() {
        // Halfway through, the box is 1.05 times its first size.
        let moved = [DVec3::new(30.0, 0.0, 0.0), DVec3::new(0.0, -20.0, 2.0)][index % 2] * 1.1 / 1.05;
        let carried = later.bounds.origin + 1.1 * (system.state.unwrapped(index) - system.state.bounds.origin);
        (later.positions[index], later.images[index]) = later.bounds.wrap(carried + moved);
    }
    // The masses are 1 and 3, so the centre of mass moves by (7.5, -15, 1.5).
    let relative = [407.5, 733.5, 81.5, 281.25, 125.0, 1.25];
    for (remove_drift, expected) in [(Some(false), [652.0, 900.0, 404.0, 450.0, 200.0, 2.0]), (None, relative)] {
        let [mut first, mut resumed] = [(); 2].map(|()| Displacement::new(&system, None, remove_drift).unwrap());
        first.begin(&system.state);
        assert!(resumed.restore(&first.save()));
        let controls = Controls::new(Stage::new(Dynamics::Nve, 1, 1.0));
        assert_rows(|snapshot| resumed.read(snapshot, &system, &controls).unwrap(), &later, &expected);
    }
}

#[test]
fn molecules_are_made_whole_along_their_bonds() {
    // A rod of 12 that is longer than the box, and a star of 4 whose centre is not its first particle.
    let rod = (0..12).map(|index| DVec3::new(1e6 + f64::from(index), 0.0, 3.0));
    let star = [DVec3::X, DVec3::ZERO, DVec3::NEG_X, DVec3::Y].map(|arm| DVec3::new(1e6, -3.0, 2.0) + 2.0 * arm);
    let mut system = system_of(tilted_box(), rod.chain(star));
    system.particles.molecules = [vec![7; 12], vec![2; 4]].concat();
    system.particles.masses[..12].fill(2.0);
    let bonds: Vec<_> =
        (0..11).map(|index| (0, [index, index + 1])).chain([12, 14, 15].map(|arm| (1, [arm, 13]))).collect();
    add_bonds(&mut system, &bonds);

    // The star's masses are 1, 3, 1, 3, so its centre of mass is 0.75 along y.
    let (rod_radius, star_radius) = ((144.0 - 1.0) / 12.0, 20.0 / 8.0 - 0.75 * 0.75);
    let expected = [(rod_radius + star_radius) / 2.0, (121.0 + 8.0) / 2.0];
    assert_reads(&mut Molecules::new(&system, None).unwrap(), &system.state, &expected);
    assert_reads(&mut Bonds::new(&system, None).unwrap(), &system.state, &[17.0 / 14.0, 1.0, 2.0]);
    // 13 of the 14 bonds lie along x.
    assert_reads(&mut Nematic::new(&system, None).unwrap(), &system.state, &[1.5 * 13.0 / 14.0 - 0.5, 1.0, 0.0, 0.0]);
}

#[test]
fn rods_and_discs_on_a_cone_have_its_second_legendre_polynomial_as_order() {
    let (director, tilt) = (DVec3::new(2.0, 3.0, 6.0) / 7.0, 0.5_f64);
    let mut system = gas(tilted_box(), 600);
    for index in 0..system.len() {
        let (shape, axis) =
            [(DVec3::new(3.0, 1.0, 1.0), DVec3::X), (DVec3::new(2.0, 0.5, 2.2), DVec3::NEG_Y)][index % 2];
        let around = DQuat::from_axis_angle(director, 2.0 * PI * index as f64 / 600.0);
        let direction = around * (tilt.cos() * director + tilt.sin() * director.any_orthonormal_vector());
        system.particles.shapes.push(shape);
        system.state.orientations.push(DQuat::from_rotation_arc(axis, direction));
    }
    let expected = [1.5 * tilt.cos().powi(2) - 0.5, director.x, director.y, director.z];
    assert_reads(&mut Nematic::new(&system, None).unwrap(), &system.state, &expected);
}

#[test]
fn speeds_fall_in_their_bins() {
    let mut system = gas(tilted_box(), 4);
    system.state.velocities = vec![DVec3::X * 0.5, DVec3::new(0.0, -3.0, 4.0), DVec3::Z * 4.5, DVec3::Y * 9.0];
    for snapshot in snapshots(&system.state) {
        assert_eq!(Speeds::new(&system, 3).unwrap().density(&snapshot, 6.0).unwrap(), [0.125, 0.0, 0.25]);
    }
}

fn orders(system: &System) -> [Vec<f32>; 2] {
    let mut order = CrystalOrder::new(system);
    let cutoff = 1.38
        * (system.state.bounds.volume(system.dimensions) / system.len() as f64).powf(1.0 / system.dimensions as f64);
    snapshots(&system.state).map(|snapshot| match order.compute(&snapshot, cutoff).unwrap() {
        PerParticle::Cpu(values) => values,
        PerParticle::Gpu(buffer) => gpu().read(&buffer, system.len()),
    })
}

#[test]
fn crystals_have_their_known_bond_order_and_a_gas_has_little() {
    let fcc = crystal(&[[0.0; 3], [0.5, 0.5, 0.0], [0.5, 0.0, 0.5], [0.0, 0.5, 0.5]], DVec3::ONE, IVec3::splat(3));
    let bcc = crystal(&[[0.0; 3], [0.5; 3]], DVec3::ONE, IVec3::splat(4));
    let mut flat = crystal(&[[0.0; 3], [0.5, 0.5, 0.0]], DVec3::new(1.0, 3.0_f64.sqrt(), 1.0), IVec3::new(6, 4, 1));
    (flat.dimensions, flat.state.bounds.periodic[2]) = (2, false);
    for (system, expected) in [(fcc, 0.574_52), (bcc, 0.510_69), (flat, 1.0)] {
        let found = orders(&system).concat();
        assert!(found.iter().all(|order| (order - expected).abs() < 2e-5), "{}, not {expected}", found[0]);
    }
    let [on_cpu, on_gpu] = orders(&gas(tilted_box(), 500));
    assert!(on_cpu.iter().zip(&on_gpu).all(|(a, b)| (a - b).abs() < 1e-4));
    assert!(on_cpu.iter().sum::<f32>() / 500.0 < 0.2);
}

#[test]
fn what_cannot_be_measured_is_refused_before_the_run() {
    let system = gas(tilted_box(), 10);
    let refusals = [
        (Measurement::Rdf { cutoff: 50.0, bins: 10, stages: Stages::All }, "the box's width"),
        (Measurement::Rdf { cutoff: 1.0, bins: usize::MAX, stages: Stages::All }, "bins"),
        (Measurement::Gyration, "no molecules"),
        (Measurement::BondLength, "no bonds"),
        (Measurement::NematicOrder, "a shape"),
    ];
    for (measurement, reason) in refusals {
        assert!(Sampler::new(&measurement, None, &system).is_err_and(|error| error.message().contains(reason)));
    }
    assert!(Sampler::new(&Measurement::Msd { remove_drift: None }, Some(Selection(3)), &system).is_err());
}

#[test]
fn saved_sums_go_back_only_into_the_same_measurement() {
    let system = gas(tilted_box(), 10);
    let sampler =
        |cutoff| Sampler::new(&Measurement::Rdf { cutoff, bins: 5, stages: Stages::All }, None, &system).unwrap();
    assert!(sampler(2.0).restore(&sampler(2.0).save().unwrap()));
    assert!(!sampler(2.5).restore(&sampler(2.0).save().unwrap()));
}
