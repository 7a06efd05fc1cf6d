//! What a stage can do besides integrating, and how a run fails.

use jostle::system::{Dynamics, Interaction, Precision, Stage};
use jostle::{ErrorKind, Spring};

use super::*;

on_both_devices!(
    a_ball_bounces_as_high_as_it_fell_from,
    the_frozen_stay_and_only_the_chosen_are_heated,
    shear_carries_a_free_particle_in_a_straight_line,
    ramps_reach_their_ends,
    the_spring_makes_an_oscillator,
    drift_is_removed,
    a_stretch_slows_a_free_particle_in_proportion,
    stages_are_checked_at_once_and_may_come_later,
    coefficients_can_be_edited_but_not_terms,
    a_blow_up_is_named_and_undone,
    an_overstretched_bond_is_named,
);

/// One particle of mass 2 at (5, 5, 5), in a box that is open along z.
fn lone(velocity: &str, rest: &str) -> Scene {
    scene(&format!(
        r#"units: Lj, box: (lengths: (10, 10, 10), periodic: (true, true, false)), species: {{ "A": (mass: 2) }},
        particles: [List(particles: [(species: "A", position: (5, 5, 5), velocity: {velocity})])], {rest}"#
    ))
}

/// The unwrapped position and the velocity of the first particle, after `steps` steps.
fn first_after(simulation: &mut Simulation, steps: u64) -> (DVec3, DVec3) {
    simulation.advance(steps).unwrap();
    let state = &simulation.system().unwrap().state;
    (state.unwrapped(0), state.velocities[0])
}

fn a_ball_bounces_as_high_as_it_fell_from(device: &Device) {
    let rest = "forces: [Gravity(acceleration: (0, 0, -10)), ReflectingWall(axis: Z)], run: [Nve(steps: 1, dt: 0.002)]";
    let (position, velocity) = first_after(&mut start(&lone("(7, 0, 0)", rest), device), 1000);
    assert!(position.distance(DVec3::new(19.0, 5.0, 5.0)) < 0.03, "{position}");
    assert!(velocity.distance(7.0 * DVec3::X) < 0.05, "{velocity}");
}

fn the_frozen_stay_and_only_the_chosen_are_heated(device: &Device) {
    for kind in ["Langevin", "Bussi", "NoseHoover"] {
        let stage = format!(
            "{kind}(steps: 1, dt: 0.01, temperature: 6, tau: 0.05,
                frozen: Ids(from: 1, to: 50), thermostatted: Ids(from: 101, to: 500))"
        );
        let scene = fluid(5, 0.5, "", &stage);
        let mut simulation = start(&scene, device);
        simulation.advance(300).unwrap();
        let (before, after) = (&scene.system.state, &simulation.system().unwrap().state);
        assert!((0..50).all(|at| after.unwrapped(at).distance(before.unwrapped(at)) < 1e-7), "{kind}");
        assert!(after.velocities[..50].iter().all(|&velocity| velocity == DVec3::ZERO), "{kind}");
        assert!((50..100).all(|at| after.velocities[at].distance(before.velocities[at]) < 1e-6), "{kind}");
        assert_near(mean(&after.velocities[100..], |velocity| 1.3 * velocity.length_squared() / 3.0), 6.0, 0.17);
    }
}

/// Its velocity is relative to the flow, which at y = 5 is 2.5 along x.
fn shear_carries_a_free_particle_in_a_straight_line(device: &Device) {
    let mut simulation = start(&lone("(0, 1, 0)", "run: [Nve(steps: 1, dt: 0.004, deform: (xy: 5))]"), device);
    let (position, velocity) = first_after(&mut simulation, 1000);
    assert_near(simulation.bounds().tilt.x, 20.0, 1e-6);
    assert!(position.distance(DVec3::new(15.0, 9.0, 5.0)) < 1e-4, "{position}");
    assert!(velocity.distance(DVec3::new(-2.0, 1.0, 0.0)) < 1e-4, "{velocity}");
}

/// Its velocity in the laboratory stays, so the part that is relative to the flow halves as the box doubles.
fn a_stretch_slows_a_free_particle_in_proportion(device: &Device) {
    let mut simulation = start(&lone("(1, 0, 0)", "run: [Nve(steps: 1, dt: 0.05, deform: (lx: 10))]"), device);
    let (position, velocity) = first_after(&mut simulation, 20);
    assert_near(velocity.x, 0.5, 1e-6);
    assert_near(position.x, 5.0 + (5.0 + 1.0), 1e-6);
}

fn stages_are_checked_at_once_and_may_come_later(device: &Device) {
    let new = |stages| Simulation::new(lone("(1, 0, 0)", "").system, stages, device, Precision::Mixed);
    let [sound, unsound] = [0.1, -0.1].map(|dt| Stage::new(Dynamics::Nve, 5, dt));
    assert!(new(vec![sound.clone(), unsound]).is_err_and(|error| error.message().contains("`dt`")));

    let mut simulation = new(Vec::new()).unwrap();
    assert!(simulation.advance(1).unwrap_err().message().contains("no stage"));
    simulation.set_stage(sound).unwrap();
    assert_near(first_after(&mut simulation, 5).0.x, 5.5, 1e-6);
}

fn coefficients_can_be_edited_but_not_terms(device: &Device) {
    let force = r#"CustomBonded(energy: "k*distance(p1, p2)", terms: [(atoms: [1, 2], params: { "k": 1 })])"#;
    let mut simulation = start(&fluid(1, 0.1, force, ""), device);
    let before = totals(&mut simulation).potential;
    let mut edit = |strength: f64, partner: u32| {
        simulation.edit_coefficients(|forces| {
            let Interaction::Bonded(force) = &mut forces[0].interaction else { unreachable!() };
            (force.rows[0][0], force.atoms[1]) = (strength, partner);
        })
    };
    edit(2.0, 1).unwrap();
    assert!(edit(3.0, 2).unwrap_err().message().contains("`edit`"));
    assert_near(totals(&mut simulation).potential, 2.0 * before, 1e-6);
}

fn ramps_reach_their_ends(device: &Device) {
    let rest = "forces: [Push(force: (0, 0, 0))], run: [Nve(steps: 100, dt: 0.01, globals: { \"fx\": (0, 8) })]";
    let mut simulation = start(&lone("(0, 0, 0)", rest), device);
    assert_near(first_after(&mut simulation, 100).1.x, 2.0, 1e-5);
    assert_near(first_after(&mut simulation, 50).1.x, 4.0, 1e-5);

    let stage = "Langevin(steps: 100, dt: 0.01, temperature: (1, 5), tau: 0.005)";
    let seen = sample(&mut start(&fluid(10, 0.5, "", stage), device), 3, 50);
    for (seen, expected) in seen.iter().zip([3.0, 5.0, 5.0]) {
        assert_near(seen.temperature, expected, 0.06);
    }
}

fn the_spring_makes_an_oscillator(device: &Device) {
    let mut simulation = start(&lone("(0, 0, 0)", "run: [Nve(steps: 1, dt: 0.005)]"), device);
    let stiffness = 2.0 * std::f64::consts::PI.powi(2);
    simulation.set_spring(Some(Spring::new(0, DVec3::new(16.0, 5.0, 5.0), stiffness))).unwrap();
    assert_near(first_after(&mut simulation, 200).0.x, 7.0, 1e-4);
    assert_eq!(totals(&mut simulation).potential, 0.0);
}

fn drift_is_removed(device: &Device) {
    let mut scene = fluid(2, 0.7, &lennard_jones(1.5), "Nve(steps: 1, dt: 0.005)");
    scene.system.remove_drift = true;
    scene.system.state.velocities.iter_mut().for_each(|velocity| velocity.x += 1.0);
    let mut simulation = start(&scene, device);
    simulation.advance(5).unwrap();
    assert!(momenta(simulation.system().unwrap()).sum::<DVec3>().length() < 1e-4);
}

fn a_blow_up_is_named_and_undone(device: &Device) {
    let mut simulation = start(&fluid(2, 0.9, &lennard_jones(1.5), "Nve(steps: 1, dt: 0.1)"), device);
    let error = simulation.advance(200).unwrap_err();
    assert!(error.kind() == ErrorKind::Run && !error.particles().is_empty(), "{error}");
    assert!(error.message().starts_with("step ") && error.message().contains("`dt`"), "{error}");
    assert!(simulation.step() < 200);
    simulation.system().unwrap().check().unwrap();
}

fn an_overstretched_bond_is_named(device: &Device) {
    let scene = scene(
        r#"units: Lj, box: (lengths: (10, 10, 10)), species: { "A": (mass: 1) },
        particles: [List(bonds: [(type: "b", atoms: (2, 3))], particles: [(species: "A", position: (1, 1, 1)),
            (species: "A", position: (5, 5, 5)), (species: "A", position: (6, 5, 5), velocity: (40, 0, 0))])],
        forces: [FeneBond(coeffs: { "b": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) })], run: [Nve(steps: 9, dt: 0.005)]"#,
    );
    let mut simulation = start(&scene, device);
    let error = simulation.advance(9).unwrap_err();
    assert!(error.message().starts_with("step 3: the `FeneBond` bond between particles"), "{error}");
    assert!(matches!(error.particles(), [2, 3] | [3, 2]), "{error}");
}
