//! Granular contacts, against the mechanics of one or two spheres.

use std::f64::consts::PI;

use jostle::glam::DVec3;
use jostle::run::{Options, Output, Run};
use jostle::scene::Scene;
use jostle::system::{Precision, State};
use jostle::{Device, Request, Simulation};

use super::{start, totals};
use crate::common::{device, scene};

on_both_devices!(
    a_collision_has_the_restitution_of_a_damped_spring,
    a_sphere_rolls_or_slides_down_a_slope,
    walls_carry_a_sphere_along,
    a_glancing_collision_keeps_the_angular_momentum,
    checkpoints_keep_the_history,
);

const OPEN: &str = r#"units: Lj, species: { "A": (mass: 1, shape: (1, 1, 1)), "B": (mass: 3, shape: (2, 2, 2)) },
    box: (lengths: (20, 20, 20), origin: (-10, -10, -10), periodic: (false, false, false))"#;

fn state(simulation: &mut Simulation) -> State {
    simulation.system().unwrap().state.clone()
}

fn end_of(scene: &Scene, device: &Device) -> State {
    let mut simulation = start(scene, device);
    simulation.advance(simulation.last_step()).unwrap();
    state(&mut simulation)
}

#[track_caller]
fn assert_within(seen: DVec3, expected: [f64; 3], tolerance: f64) {
    assert!(seen.distance(expected.into()) < tolerance, "{seen} is not {expected:?}");
}

fn a_collision_has_the_restitution_of_a_damped_spring(device: &Device) {
    let scene = scene(&format!(
        r#"{OPEN}, particles: [List(particles: [(species: "A", position: (-1.501, 0, 0), velocity: (1, 0, 0)),
            (species: "B", position: (0, 0, 0))])],
        forces: [Granular(model: Hooke, kn: 1e4, gamma_n: 30, friction: 0.5)], run: [Nve(steps: 800, dt: 5e-5)]"#
    ));
    let (end, duration) = (end_of(&scene, device), PI / (1e4 / 0.75 - 15f64.powi(2)).sqrt());
    assert_within(end.velocities[1] - end.velocities[0], [(-15.0 * duration).exp(), 0.0, 0.0], 2e-3);
    assert_within(end.velocities[0] + 3.0 * end.velocities[1], [1.0, 0.0, 0.0], 1e-5);
}

/// A solid sphere rolls if the friction is over 2/7 of the slope.
fn a_sphere_rolls_or_slides_down_a_slope(device: &Device) {
    for (friction, speed, rim) in [(0.5, 5.0 / 7.0, 5.0 / 7.0), (0.1, 1.0 - 0.1, 2.5 * 0.1)] {
        let scene = scene(&format!(
            r#"{OPEN}, particles: [List(particles: [(species: "A", position: (0, 0, 0.4999))])],
            forces: [Gravity(acceleration: (1, 0, -1)), Granular(model: Hooke, kn: 1e4, gamma_n: 100, friction: {friction},
                walls: [Plane(point: (0, 0, 0), normal: (0, 0, 2))])], run: [Nve(steps: 1000, dt: 1e-3)]"#
        ));
        let end = end_of(&scene, device);
        assert_within(end.velocities[0], [speed, 0.0, 0.0], 2e-3);
        assert_within(end.angular_momenta[0] / 0.1 * 0.5, [0.0, rim, 0.0], 2e-3);
    }
}

/// Friction keeps the angular momentum about the contact, which leaves a sphere 2/7 of the surface's velocity.
fn walls_carry_a_sphere_along(device: &Device) {
    let walls = [
        ("Plane(point: (0, 0, 0), normal: (0, 0, 1), velocity: (0.07, 0, 0.001))", 0.001),
        ("Cylinder(axis: Y, center: (0, 0, 1000), radius: 1000, angular_velocity: -7e-5)", 0.0),
        ("Cylinder(axis: Y, center: (0, 0, -1000), radius: 1000, inside: false, angular_velocity: 7e-5)", 0.0),
    ];
    for (wall, rising) in walls {
        let scene = scene(&format!(
            r#"{OPEN}, particles: [List(particles: [(species: "A", position: (0, 0, 0.49))])],
            forces: [Gravity(acceleration: (0, 0, -1)), Granular(model: Hooke, kn: 100, gamma_n: 15, friction: 0.5, walls: [{wall}])],
            run: [Nve(steps: 200, dt: 5e-3), Nve(steps: 400, dt: 2.5e-3)]"#
        ));
        let end = end_of(&scene, device);
        assert_within(end.velocities[0], [0.02, 0.0, rising], 5e-4);
        assert!((end.positions[0].z - 0.49 - 2.0 * rising).abs() < 1e-4, "{wall}: {}", end.positions[0]);
    }
}

fn a_glancing_collision_keeps_the_angular_momentum(device: &Device) {
    let scene = scene(&format!(
        r#"{OPEN}, particles: [List(particles: [(species: "B", position: (0, 0, 0), angular_momentum: (0.3, 0, 0.5)),
            (species: "A", position: (-1.3, 0.8, 0), velocity: (1, 0, 0.2))])],
        forces: [Granular(model: Hertz, kn: 1e7, gamma_n: 500, friction: 0.4)], run: [Nve(steps: 600, dt: 1e-4)]"#
    ));
    let total = |state: &State| {
        let orbit = |index: usize| state.positions[index].cross(state.velocities[index]);
        3.0 * orbit(0) + orbit(1) + state.angular_momenta[0] + state.angular_momenta[1]
    };
    let end = end_of(&scene, device);
    assert!(end.angular_momenta[1].length() > 0.03);
    // Each torque's arm is a whole radius, as in LAMMPS, which is too long by the overlap.
    assert_within(total(&end), total(&scene.system.state).into(), 1e-3);
}

/// Grains of many sizes and a few large ones, pressed together under a lid that slides.
fn bed(stages: &str) -> Scene {
    scene(&format!(
        r#"units: Lj, species: {{ "A": (shape: (1, 1, 1)), "B": (mass: 50, shape: (4, 4, 4)) }},
        box: (lengths: (11.2, 11.2, 5.6), periodic: (true, true, false)),
        particles: [List(particles: [(species: "B", position: (3, 3, 2.5))]), Lattice(kind: Fcc, constant: 1.4, offset: (0.1, 0.1, 0.48),
            species: "A", region: All([Block(z: (0, 5)), Not(Sphere(center: (3, 3, 2.5), radius: 2.4))]))],
        attributes: {{ "noise": Uniform(from: 0.97, to: 1.03), "diameter": "noise*(1 + 3*step(mass - 2))" }},
        velocities: Temperature(1), selections: {{ "still": Ids(from: 2, to: 20) }},
        forces: [Granular(model: Hertz, kn: 2e4, gamma_n: 50, friction: 0.4, walls: [Plane(point: (0, 0, 0), normal: (0, 0, 1)),
            Plane(point: (0, 0, 5.15), normal: (0, 0, -1), velocity: (1, 0, -0.3))])], run: [{stages}]"#
    ))
}

fn checkpoints_keep_the_history(device: &Device) {
    let (scene, folder) = (bed("Nve(steps: 60, dt: 1e-3)"), tempfile::tempdir().unwrap());
    let (whole, checkpoint) = (end_of(&scene, device), folder.path().join("run.checkpoint"));
    let run = |device: &Device, options: Options| {
        let outputs = [Output::thermo(7), Output::checkpoint("run.checkpoint", 1000)];
        let mut run = Run::start(scene.start(device).unwrap(), &outputs, options).unwrap();
        run.advance_to_end().unwrap();
        run.finish().unwrap();
        state(&mut run.into_simulation())
    };
    let halfway = run(device, Options::new(folder.path()).steps(33));

    // Another engine has the springs too: they are a good part of the torques.
    let torques = |device: &Device, restores: bool| {
        let mut simulation = scene.start(device).unwrap();
        match restores {
            true => drop(jostle::run::restore(&mut simulation, &checkpoint).unwrap()),
            false => simulation.write_state(halfway.clone()).unwrap(),
        }
        simulation.observe(Request::FORCES).unwrap().torques
    };
    let (expected, seen) = (torques(device, false), torques(&Device::Reference, true));
    let size = |vectors: &mut dyn Iterator<Item = DVec3>| vectors.map(DVec3::length_squared).sum::<f64>().sqrt();
    assert!(size(&mut expected.iter().zip(&seen).map(|(a, b)| a - b)) < 0.05 * size(&mut seen.iter().copied()));

    assert!(run(device, Options::new(folder.path()).resume(&checkpoint)) == whole);
}

#[test]
fn the_engines_agree_through_every_kind_of_stage() {
    let scene =
        bed(r#"Nve(steps: 40, dt: 1e-3, frozen: "still"), Nve(steps: 20, dt: 1e-3, deform: (xy: 1), frozen: "still"),
        Npt(steps: 20, dt: 1e-3, temperature: 1, tau: 0.1, pressure: (x: 5), tau_p: 0.1, compressibility: 1e-4),
        Minimize(steps: 3), Langevin(steps: 10, dt: 1e-3, temperature: 1, tau: 1)"#);
    let [mut gpu, mut cpu] = [device(), Device::Reference]
        .map(|device| Simulation::new(scene.system.clone(), scene.stages.clone(), &device, Precision::Double).unwrap());
    for stage in &scene.stages {
        let [seen, expected] = [&mut gpu, &mut cpu].map(|simulation| {
            simulation.advance(stage.steps).unwrap();
            totals(simulation)
        });
        let pairs = seen.virial.into_iter().zip(expected.virial).chain([(seen.kinetic, expected.kinetic)]);
        assert!(pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-7 * expected.virial[2]), "{seen:?}\n{expected:?}");
    }
}

/// Friction trades spin for motion, so both count. The walls leave no momentum conserved.
#[test]
fn spins_are_part_of_the_temperature() {
    let scene = bed("Bussi(steps: 1, dt: 1e-3, temperature: 1, tau: 0.01)");
    let (seen, count) = (totals(&mut start(&scene, &Device::Reference)), scene.system.len() as f64);
    assert!((seen.temperature - 1.0).abs() < 1e-9 && (seen.kinetic - 3.0 * count).abs() < 1e-6, "{seen:?}");
}

#[test]
fn a_saved_scene_has_its_walls_where_they_are() {
    let (scene, folder) = (bed("Nve(steps: 60, dt: 1e-3)"), tempfile::tempdir().unwrap());
    let (mut simulation, path) = (start(&scene, &Device::Reference), folder.path().join("saved.ron"));
    simulation.advance(50).unwrap();
    scene.save(&mut simulation, &path).unwrap();
    assert!(std::fs::read_to_string(&path).unwrap().contains("5.135"));
    assert_eq!(Scene::load(&path).unwrap().system.particles.shapes, scene.system.particles.shapes);
}

#[test]
fn mistakes_are_named() {
    let error = |shape: &str, periodic: &str, wall: &str| {
        let text = format!(
            r#"Scene(version: 1, units: Lj, species: {{ "A": ({shape}) }}, box: (lengths: (4, 4, 4), periodic: (true, true, {periodic})),
            particles: [List(particles: [(species: "A", position: (1, 1, 1))])],
            forces: [Granular(model: Hooke, kn: 1, gamma_n: 0, friction: 0, walls: [{wall}])])"#
        );
        Scene::parse(&text, "test.ron").unwrap_err().to_string()
    };
    let sphere = "shape: (1, 1, 1)";
    for (message, expected) in [
        (error("", "true", ""), "no particle is a sphere"),
        (error("shape: (1, 1, 1.5)", "true", ""), "particle 1 is an ellipsoid"),
        (error("shape: (2, 2, 2)", "true", ""), "wider than two of the largest grains"),
        (error(sphere, "true", "Plane(point: (0, 0, 0), normal: (0, 0, 1))"), "wall 1 lies across z"),
        (error(sphere, "false", "Plane(point: (0, 0, 2), normal: (0, 0, 1))"), "particle 1 starts behind"),
        (error(sphere, "false", "Plane(point: (0, 0, 0), normal: (0, 0, 0))"), "a direction"),
    ] {
        assert!(message.contains(expected) && message.contains("test.ron:3:"), "{message}");
    }
}
