//! Fixed distances: rigid triangles, small clusters and large networks.

use jostle::ErrorKind;
use jostle::glam::DQuat;
use jostle::system::{Constraint, Particle, Precision};

use super::*;

on_both_devices!(
    lengths_and_energy_are_kept,
    free_molecules_press_like_an_ideal_gas,
    langevin_counts_the_constraints,
    spinning_water_does_not_drift,
    other_stages_keep_the_lengths,
    a_start_off_the_constraints_is_mended,
    contradictory_lengths_are_named,
);

/// Each atom's place and mass, and the pairs whose distances are held.
type Molecule = (Vec<(DVec3, f64)>, Vec<[u32; 2]>);

fn molecule(atoms: &[([f64; 3], f64)], pairs: &[[u32; 2]]) -> Molecule {
    (atoms.iter().map(|&(place, mass)| (DVec3::from_array(place), mass)).collect(), pairs.to_vec())
}

/// One of each kind that a solver tells apart.
fn small_molecules() -> Vec<Molecule> {
    let triangle = [[0, 1], [0, 2], [1, 2]];
    let arms = [[0.0; 3], [0.3, 0.3, 0.3], [0.3, -0.3, -0.3], [-0.3, 0.3, -0.3], [-0.3, -0.3, 0.3]];
    let star = |count: usize| {
        let atoms: Vec<_> = (0..=count).map(|arm| (arms[arm], if arm == 0 { 6.0 } else { 1.0 })).collect();
        molecule(&atoms, &[[0, 1], [2, 0], [0, 3], [0, 4]][..count])
    };
    let ring =
        [0.0, 1.0, 2.0, 3.0, 4.0, 5.0_f64].map(|at| ([0.5 * at.cos(), 0.5 * at.sin(), 0.15 * (3.0 * at).cos()], 2.0));
    vec![
        molecule(&[([0.4, 0.3, 0.0], 1.0), ([0.0; 3], 8.0), ([-0.4, 0.3, 0.0], 1.0)], &triangle),
        molecule(&[([0.0; 3], 3.0), ([0.5, 0.1, 0.0], 1.0), ([0.1, 0.4, 0.0], 2.0)], &triangle),
        star(1),
        star(2),
        star(3),
        star(4),
        molecule(&ring, &[[0, 1], [1, 2], [2, 3], [3, 4], [4, 5], [5, 0]]),
    ]
}

/// A zigzag along x, which reaches through the box more than once.
fn chain(count: u32) -> Molecule {
    let place = |at: u32| DVec3::new(0.45, 0.0, 0.0) * f64::from(at) + DVec3::new(0.0, 0.3, 0.1) * f64::from(at % 2);
    let rise = |at: u32| DVec3::Y * 0.08 * f64::from(at);
    let atoms = (0..count).map(|at| (place(at) + rise(at), 2.0 + f64::from(at % 3)));
    (atoms.collect(), (1..count).map(|at| [at - 1, at]).collect())
}

/// Three of each small molecule and a long chain, soft to one another, across the faces of a tilted box.
fn mixture(strength: f64, stages: &str) -> Scene {
    let mut scene = scene(&format!(
        r#"units: Lj, box: (lengths: (4.5, 4.4, 4.6), tilt: (1, -0.6, 0.8)), species: {{ "A": (mass: 1) }},
        particles: [List(particles: [(species: "A", position: (1, 1, 1))])], run: [{stages}],
        forces: [Soft(cutoff: 1, coeffs: {{ ("A", "A"): (a: {strength}) }})]"#
    ));
    let system = &mut scene.system;
    let molecules = small_molecules().into_iter().cycle().take(21).chain([chain(40)]);
    let scatter = |at: f64| DVec3::new((1.7 * at).sin(), (2.9 * at).cos(), (4.3 * at).sin());
    for (atoms, pairs) in molecules {
        let first = system.len() as u32;
        let (centre, turn) = (4.0 * scatter(f64::from(first)), DQuat::from_scaled_axis(scatter(f64::from(first + 1))));
        for &(place, mass) in &atoms {
            let mut particle = Particle::new(0, centre + turn * place);
            particle.velocity = scatter(system.len() as f64) / mass.sqrt();
            system.add_particle(particle);
            *system.particles.masses.last_mut().unwrap() = mass;
        }
        for pair in pairs {
            let length = atoms[pair[0] as usize].0.distance(atoms[pair[1] as usize].0);
            system.constraints.push(Constraint::new(pair.map(|atom| first + atom), length));
            system.topology.bonds.push("rod", pair.map(|atom| first + atom));
        }
    }
    scene
}

/// The worst relative error in a length, and the fastest change of one.
fn violations(simulation: &mut Simulation) -> (f64, f64) {
    let System { constraints, state, .. } = simulation.system().unwrap();
    constraints.iter().fold((0.0, 0.0), |(error, rate), constraint| {
        let [a, b] = constraint.atoms.map(|atom| atom as usize);
        let rod = state.bounds.nearest(state.positions[a] - state.positions[b]) / constraint.length;
        let parting = rod.dot(state.velocities[a] - state.velocities[b]);
        (f64::max(error, (rod.length() - 1.0).abs()), f64::max(rate, parting.abs()))
    })
}

fn lengths_and_energy_are_kept(device: &Device) {
    let mut simulation = start(&mixture(2.0, "Nve(steps: 1, dt: 0.002)"), device);
    let seen = sample(&mut simulation, 30, 10);
    assert!(variance(&seen, |seen| seen.total) < 1e-5 * variance(&seen, |seen| seen.potential));
    let (error, rate) = violations(&mut simulation);
    assert!(error < 2e-6 && rate < 1e-5, "{error} {rate}");
}

/// The constraint forces cancel the pressure of all motion but that of each molecule's centre, on average; for a rigid
/// molecule they do so at every instant.
fn free_molecules_press_like_an_ideal_gas(device: &Device) {
    let mut scene = mixture(0.0, "Nve(steps: 1, dt: 0.005)");
    // The two triangles and the dumbbell follow the lone particle.
    let rigid = [1..4, 4..7, 7..9];
    let others = scene.system.particles.ids[9..].to_vec();
    scene.system.remove_particles(&others).unwrap();
    let mut simulation = start(&scene, device);
    simulation.advance(20).unwrap();
    let seen = totals(&mut simulation);
    let system = simulation.system().unwrap();
    let twice_kinetic = |atoms: std::ops::Range<usize>| {
        let momentum: DVec3 = momenta(system).skip(atoms.start).take(atoms.len()).sum();
        momentum.length_squared() / system.particles.masses[atoms].iter().sum::<f64>()
    };
    assert_near(
        3.0 * seen.pressure * seen.volume,
        twice_kinetic(0..1) + rigid.map(twice_kinetic).iter().sum::<f64>(),
        1e-5,
    );
}

/// With no forces, RATTLE keeps a rigid body's energy exactly, so any drift is the solver's rounding.
fn spinning_water_does_not_drift(device: &Device) {
    let mut scene = scene(
        "units: Real, particles: [Water(model: Spce, count: 64)], constraints: [RigidWater],
        velocities: Temperature(300), run: [Nve(steps: 1, dt: 2)]",
    );
    scene.system.forces.clear();
    let mut simulation = start(&scene, device);
    let [before, after] = [1, 2000].map(|steps| sample(&mut simulation, 1, steps)[0].temperature);
    let drift = 0.5 * (after / before - 1.0) / 0.004;
    println!("{drift:.1e} kT for each degree of freedom in a nanosecond");
    assert!(drift.abs() < 0.002);
}

fn langevin_counts_the_constraints(device: &Device) {
    let mut simulation = start(&mixture(2.0, "Langevin(steps: 1, dt: 0.004, temperature: 0.8, tau: 0.01)"), device);
    simulation.advance(20).unwrap();
    assert_near(mean(&sample(&mut simulation, 150, 2), |seen| seen.temperature), 0.8, 0.04);
}

fn other_stages_keep_the_lengths(device: &Device) {
    for stage in [
        "Minimize(steps: 40, tolerance: 0.001)",
        "Brownian(steps: 40, dt: 0.0002, temperature: 1, friction: 1)",
        "Npt(steps: 40, dt: 0.004, temperature: 1, tau: 0.1, pressure: 9, tau_p: 0.5, compressibility: 0.1)",
    ] {
        let mut simulation = start(&mixture(5.0, stage), device);
        let before = totals(&mut simulation).potential;
        simulation.advance(40).unwrap();
        assert!(violations(&mut simulation).0 < 2e-6, "{stage}");
        assert!(!stage.starts_with("Minimize") || totals(&mut simulation).potential < 0.7 * before);
    }
}

fn a_start_off_the_constraints_is_mended(device: &Device) {
    let mut scene = mixture(0.0, "Nve(steps: 1, dt: 0.002)");
    scene.system.state.velocities.fill(DVec3::ZERO);
    scene.system.constraints.iter_mut().take(80).for_each(|constraint| constraint.length *= 0.93);
    let mut simulation = start(&scene, device);
    assert!(violations(&mut simulation).0 > 0.07, "the positions stay as given until the first step");
    simulation.advance(1).unwrap();
    assert!(violations(&mut simulation).0 < 2e-6);
    assert!(totals(&mut simulation).temperature < 1e-4);
}

fn contradictory_lengths_are_named(device: &Device) {
    let mut scene = mixture(0.0, "Nve(steps: 1, dt: 0.002)");
    scene.system.constraints[2].length = 1.5;
    let mut simulation = start(&scene, device);
    let error = simulation.advance(5).unwrap_err();
    assert!(error.kind() == ErrorKind::Run && error.message().contains("constraints"), "{error}");
    assert!(!error.particles().is_empty() && error.particles().iter().all(|id| (2..=4).contains(id)), "{error}");
    assert_eq!(simulation.step(), 0);
}

/// Its observation and its system after 24 steps in batches of `batch`.
fn outcome(scene: &Scene, device: &Device, batch: u64) -> (Observation, System) {
    let mut simulation = start(scene, device);
    sample(&mut simulation, 24 / batch as usize, batch);
    (totals(&mut simulation), simulation.system().unwrap().clone())
}

fn assert_follows(scene: &Scene, limit: f64) -> System {
    let (expected, reference) = outcome(scene, &Device::Reference, 24);
    let (seen, system) = outcome(scene, &crate::common::device(), 24);
    let apart = unwrapped(&system).into_iter().zip(unwrapped(&reference)).map(|(a, b)| a.distance(b));
    let apart = apart.fold(0.0, f64::max);
    assert!(apart < limit, "{:?}: {apart}", scene.precision);
    assert_near(seen.kinetic, expected.kinetic, limit);
    for (found, wanted) in seen.pressure_tensor.into_iter().zip(expected.pressure_tensor) {
        assert!(
            (found - wanted).abs() < 5.0 * limit * expected.pressure.abs(),
            "{:?}: {found} {wanted}",
            scene.precision
        );
    }
    system
}

#[test]
fn the_gpu_follows_the_reference_and_itself_in_every_precision() {
    let mut scene = mixture(2.0, "Nve(steps: 1, dt: 0.004)");
    for (precision, limit) in [(Precision::Double, 1e-9), (Precision::Mixed, 2e-5), (Precision::Single, 2e-4)] {
        scene.precision = precision;
        let system = assert_follows(&scene, limit);
        assert!(outcome(&scene, &crate::common::device(), 3).1.state == system.state, "{precision:?}");
    }
}

#[test]
fn the_gpu_follows_the_reference_under_a_barostat_and_with_frozen_ends() {
    let stage = "Npt(steps: 1, dt: 0.004, temperature: 1, tau: 0.1, pressure: 5, tau_p: 1, compressibility: 0.05)";
    let mut scene = mixture(2.0, stage);
    assert_follows(&scene, 5e-5);
    scene.stages = mixture(2.0, "Bussi(steps: 1, dt: 0.004, temperature: 1, tau: 0.1, frozen: Ids([1]))").stages;
    let frozen = scene.stages[0].frozen.unwrap();
    scene.system.selections.push("frozen".into());
    // One and two corners of the triangles, a dumbbell, a star's arm, and two links of the chain.
    [1, 4, 5, 7, 8, 10, 100, 101].into_iter().for_each(|at| scene.system.particles.selections[at] = frozen.bit());
    assert_follows(&scene, 5e-5);
}

/// More rods than one workgroup has threads, in several batches.
#[test]
fn the_gpu_follows_the_reference_on_long_chains() {
    let scene = scene(
        r#"units: Lj, box: (lengths: (16, 16, 16)), species: { "A": (mass: 1) }, velocities: Temperature(1),
        particles: [Chains(count: 1, length: 700, species: "A", bond: "b", bond_length: 0.9),
            Chains(count: 90, length: 8, species: "A", bond: "b", bond_length: 0.9)],
        forces: [HarmonicBond(coeffs: { "b": (k: 100, r0: 0.9) }), Soft(cutoff: 1, coeffs: { ("A", "A"): (a: 3) })],
        constraints: [Bonds(["b"])], run: [Nve(steps: 1, dt: 0.005)]"#,
    );
    assert_follows(&scene, 2e-5);
}
