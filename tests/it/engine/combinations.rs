//! Short runs of features that rarely meet. Both engines draw the same random numbers, so their paths must agree.

use jostle::scene::Scene;
use jostle::{Device, Observation, Request};

use crate::common::{device, lennard_jones, scene};

fn after(steps: u64, scene: &Scene, device: &Device) -> Observation {
    let mut simulation = scene.start(device).unwrap();
    simulation.advance(steps).unwrap();
    simulation.observe(Request::TOTALS).unwrap()
}

#[track_caller]
fn assert_agrees(steps: u64, fields: &str, tolerance: f64) {
    let scene = scene(fields);
    let [found, expected] = [device(), Device::Reference].map(|device| after(steps, &scene, &device));
    let numbers = |seen: &Observation| [&[seen.potential, seen.kinetic][..], &seen.virial].concat();
    let size = numbers(&expected).iter().fold(0.0, |size, number| number.abs().max(size));
    let agree = numbers(&found).iter().zip(numbers(&expected)).all(|(a, b)| (a - b).abs() <= tolerance * size);
    assert!(size > 0.0 && agree, "{:?} against {:?}", numbers(&found), numbers(&expected));
}

#[test]
fn a_bond_may_grow_far_longer_than_an_open_box() {
    let fields = r#"units: Lj, species: { "A": (mass: 1) }, box: (lengths: (1, 1, 1), periodic: (false, false, false)),
        particles: [List(bonds: [(type: "b", atoms: (1, 2))], particles: [
            (species: "A", position: (0.1, 0.5, 0.5), velocity: (-2, 0, 0)),
            (species: "A", position: (0.9, 0.5, 0.5), velocity: (2, 0, 0))])],
        forces: [HarmonicBond(coeffs: { "b": (k: 0.3, r0: 1) })], run: [Nve(steps: 100, dt: 0.01)]"#;
    assert_agrees(100, fields, 1e-5);
}

#[test]
fn a_formula_of_coordinates_has_the_virial_of_unwrapped_positions() {
    let fields = r#"units: Lj, species: { "A": (mass: 1) }, box: (lengths: (6, 6, 6), tilt: (4, 1, -2)),
        particles: [List(particles: [
            (species: "A", position: (1.5, 1, 1), image: (2, 0, -1)), (species: "A", position: (9, 5.3, 1))])],
        forces: [CustomBonded(energy: "(x1 - x2)^2 + y2*z1", terms: [(atoms: [1, 2])])], run: [Nve(steps: 5, dt: 0.01)]"#;
    assert_agrees(5, fields, 1e-5);
}

#[test]
fn an_image_flag_along_an_open_edge_moves_the_particle() {
    let fields = format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (6, 6, 6), periodic: (true, false, true)),
        particles: [List(particles: [
            (species: "A", position: (1, 0.5, 1), image: (0, 1, 0)), (species: "A", position: (1, 5.5, 1))])],
        forces: [{}]"#,
        lennard_jones(1.5)
    );
    assert_agrees(0, &fields, 1e-5);
}

#[test]
fn a_minimiser_counts_the_constraints_on_turning_molecules_in_the_pressure() {
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1) }, box: (lengths: (5, 5, 5)),
        particles: [List(particles: [
            (species: "A", position: (1, 1, 1), velocity: (0, 4, 0)), (species: "A", position: (2, 1, 1))])],
        constraints: [Distances(length: 1, pairs: [(1, 2)])], run: [Minimize(steps: 1)]"#,
    );
    // Only the centre of mass presses: a mass of 2 at a speed of 2.
    for device in [device(), Device::Reference] {
        assert!((after(0, &scene, &device).pressure * 3.0 * 125.0 - 8.0).abs() < 1e-5);
    }
}

#[test]
fn a_wall_reflects_as_well_far_from_zero() {
    let fields = format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, velocities: Temperature(9),
        box: (lengths: (4, 4, 3), origin: (0, 0, 1e6), periodic: (true, true, false)),
        particles: [Random(count: 20, species: "A", min_distance: 1)],
        forces: [{}, ReflectingWall(axis: Z)], run: [Nve(steps: 60, dt: 0.003)]"#,
        lennard_jones(1.5)
    );
    assert_agrees(60, &fields, 1e-4);
}

#[test]
fn dpd_has_the_same_friction_and_noise_in_real_units() {
    let fields = r#"units: Real, species: { "A": (mass: 50) }, box: (lengths: (30, 30, 30)),
        particles: [List(particles: [
            (species: "A", position: (1, 1, 1), velocity: (0.02, 0, 0)), (species: "A", position: (8.1, 1.5, 1))])],
        forces: [Push(force: (0, 0, 0)), Dpd(cutoff: 7, temperature: 300, coeffs: { ("A", "A"): (a: 2, gamma: 900) })],
        run: [Nve(steps: 40, dt: 4)]"#;
    assert_agrees(40, fields, 1e-4);
}

#[test]
fn drift_and_frozen_particles_count_alike_in_every_stage() {
    for stage in [
        "Brownian(steps: 5, dt: 0.0005, temperature: 1, friction: 1)",
        "Langevin(steps: 5, dt: 0.005, temperature: 1, tau: 0.02)",
        "Minimize(steps: 1, frozen: Ids(from: 1, to: 9))",
    ] {
        let fields = format!(
            r#"units: Lj, species: {{ "A": (mass: 1) }}, velocities: Temperature(1), remove_drift: true,
            particles: [Lattice(kind: Fcc, density: 0.8, repeat: (2, 2, 2), species: "A")],
            forces: [{}, CustomExternal(energy: "sin(x1)")], run: [{stage}]"#,
            lennard_jones(1.4)
        );
        assert_agrees(1, &fields, 1e-4);
    }
}

/// Rigid dimers in a tilted box, so that forces, constraints and motion all have a part in every stress.
fn dimers(stage: &str) -> String {
    format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, velocities: Temperature(1), box: (tilt: (0.3, -0.2, 0.1)),
        particles: [Lattice(kind: Sc, constant: 1.1, repeat: (6, 6, 6), species: "A", chains: (length: 2, bond: "b"))],
        constraints: [Distances(length: 1.1, pairs: [(1, 2), (3, 4)])], run: [{stage}],
        forces: [{}, HarmonicBond(coeffs: {{ "b": (k: 50, r0: 1) }})]"#,
        lennard_jones(1.8)
    )
}

#[test]
fn every_barostat_changes_the_box_alike() {
    for rest in [
        "pressure: 1, tau_p: 3, coupling: SemiIsotropic",
        "pressure: (x: 2, z: (0, 3)), tau_p: 0.3",
        "pressure: 1, tau_p: 0.3, coupling: Flexible",
        "pressure: 1, tau_p: 3, coupling: Flexible",
        "pressure: (x: 1, y: 1), tau_p: 0.3, coupling: Isotropic, deform: (lz: 1, xy: 0.5)",
    ] {
        let stage = format!("Npt(steps: 30, dt: 0.004, temperature: 1, tau: 0.5, compressibility: 0.2, {rest})");
        assert_agrees(30, &dimers(&stage), 1e-4);
    }
}

#[test]
fn thermostats_leave_out_the_same_motion() {
    for stage in [
        "Langevin(axes: [Y, Z]",
        "Bussi(axes: [X]",
        "Bussi(flow: (axis: Y, bins: 5)",
        "NoseHoover(flow: (axis: X, bins: 7), axes: [X, Z], thermostatted: Ids(from: 1, to: 150)",
    ] {
        let mut fields = dimers(&format!("{stage}, steps: 30, dt: 0.004, temperature: 3, tau: 0.1)"));
        if stage.contains("flow") {
            let error = Scene::parse(&format!("(version: 1, {fields})"), "test.ron").unwrap_err();
            assert!(error.message().contains("would run cold"), "{error}");
            fields = fields.replace("Distances(length: 1.1, pairs: [(1, 2), (3, 4)])", "");
        }
        assert_agrees(30, &fields, 1e-4);
    }
}

#[test]
fn brownian_rods_get_no_spin_about_their_axes() {
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1, shape: (1, 1, 3)) },
        particles: [Lattice(kind: Sc, constant: 4, repeat: (3, 3, 3), species: "A")],
        run: [Brownian(steps: 10, dt: 0.01, temperature: 1, friction: 1, rotational_diffusion: 3)]"#,
    );
    let [found, expected] = [device(), Device::Reference].map(|device| {
        let mut simulation = scene.start(&device).unwrap();
        simulation.advance(10).unwrap();
        let state = &simulation.system().unwrap().state;
        for (turn, spin) in state.orientations.iter().zip(&state.angular_momenta) {
            assert!((turn.conjugate() * *spin).z.abs() < 1e-5);
        }
        simulation.observe(Request::TOTALS).unwrap().kinetic
    });
    assert!((found / expected - 1.0).abs() < 1e-4, "{found} against {expected}");
}

#[test]
fn a_minimiser_never_shows_a_move_that_it_takes_back() {
    // The push drives the bond to its limit, which the minimiser's moves overshoot again and again.
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1) }, box: (lengths: (9, 9, 9)),
        particles: [List(bonds: [(type: "b", atoms: (1, 2))],
            particles: [(species: "A", position: (4, 4, 4)), (species: "A", position: (5.43, 4, 4))])],
        forces: [FeneBond(coeffs: { "b": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) }), Push(force: (2e4, 0, 0), selection: Ids([2]))],
        run: [Minimize(steps: 20, frozen: Ids([1]))]"#,
    );
    let mut watched = scene.start(&device()).unwrap();
    for step in 1..=20 {
        watched.advance(1).unwrap();
        assert_eq!(watched.observe(Request::TOTALS).unwrap().step, step);
    }
    assert_eq!(watched.observe(Request::TOTALS).unwrap(), after(20, &scene, &device()));
}

#[test]
fn the_rounding_of_an_edge_does_not_stretch_stiff_bonds() {
    // The second edge lies half way between two f32 numbers. Rounding it would change this energy by 4e-6.
    let [exact, rounded] = ["16", "16.00000095"].map(|edge| {
        let scene = scene(&format!(
            r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: ({edge}, {edge}, {edge})),
            particles: [Chains(count: 40, length: 20, species: "A", bond: "b", bond_length: 1.03, min_distance: 0)],
            forces: [HarmonicBond(coeffs: {{ "b": (k: 1000, r0: 1) }})]"#
        ));
        after(0, &scene, &device()).potential
    });
    assert!((rounded / exact - 1.0).abs() < 5e-7, "{rounded} against {exact}");
}

#[test]
fn very_many_free_particles_may_start_in_one_place() {
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1) }, box: (lengths: (1000, 1000, 1000)),
        particles: [Random(count: 70000, species: "A", region: Block(x: (1, 1.1), y: (1, 1.1), z: (1, 1.1)))],
        run: [Nve(steps: 1, dt: 0.01)]"#,
    );
    let mut simulation = scene.start(&device()).unwrap();
    simulation.advance(1).unwrap();
    let positions = &simulation.system().unwrap().state.positions;
    assert!(positions.iter().zip(&scene.system.state.positions).all(|(now, before)| now.distance(*before) < 1e-9));
}
