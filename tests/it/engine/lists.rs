//! The neighbor lists miss no pair, whatever the particles and the box do.

use jostle::glam::DVec3;
use jostle::scene::Scene;

use super::{assert_forces_are_the_references, state};
use crate::common::{device, fluid, lennard_jones, scene};

/// Checks the forces `checks` times, `every` so many steps.
fn follow(scene: &Scene, checks: usize, every: u64) -> jostle::Simulation {
    let mut simulation = scene.start(&device()).unwrap();
    for _ in 0..checks {
        simulation.advance(every).unwrap();
        assert_forces_are_the_references(&mut simulation);
    }
    simulation
}

/// A force whose slope at the cutoff is far from zero would show a missed pair, but also one that rounding puts on
/// the other side. This one is continuous, and a pair that is missed by 0.01 still stands out.
const SPONGE: &str = r#"CustomPair(cutoff: 2, energy: "k*(2 - r)^2", coeffs: { ("A", "A"): (k: 0.5) })"#;

#[test]
fn a_gas_collapses_until_its_lists_overflow() {
    let well =
        r#"CustomBonded(energy: "4*((x1 - 15)^2 + (y1 - 15)^2 + (z1 - 15)^2)", on: Particles, coeffs: { "A": () })"#;
    let scene = scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (30, 30, 30)), forces: [{SPONGE}, {well}],
        particles: [Random(count: 700, species: "A", min_distance: 1)], run: [Langevin(steps: 1, dt: 0.01, temperature: 0.5, tau: 0.3)]"#
    ));
    let room = |simulation: &jostle::Simulation| simulation.statistics().device_bytes["neighbors"];
    let at_first = room(&scene.start(&device()).unwrap());
    assert!(room(&follow(&scene, 8, 15)) > 8 * at_first);
}

#[test]
fn a_particle_is_fired_at_more_than_a_skin_a_step() {
    let mut scene = fluid(5, 0.8, SPONGE, "Nve(steps: 1, dt: 0.005)");
    // The skin is at most the cutoff, which is 2.
    scene.system.state.velocities[7] = DVec3::new(330.0, 210.0, -130.0);
    let simulation = follow(&scene, 12, 3);
    assert!(simulation.statistics().rebuilds >= 36);
}

#[test]
fn a_box_shears_past_its_own_width_and_shrinks_below_two_cutoffs() {
    let scene =
        fluid(4, 0.5, SPONGE, "Bussi(steps: 1, dt: 0.01, temperature: 1, tau: 0.1, deform: (xy: 9, yz: -4, lz: -2.4))");
    let bounds = follow(&scene, 10, 19).bounds();
    assert!(bounds.tilt.x > 2.0 * bounds.lengths.x && bounds.lengths.z < 4.0, "{bounds:?}");
    assert!((bounds.tilt.x - 9.0 * 1.9).abs() < 1e-5);
}

#[test]
fn a_gas_leaves_an_open_box_far_behind() {
    let mut scene = fluid(4, 0.8, SPONGE, "Nve(steps: 1, dt: 0.02)");
    scene.system.state.bounds.periodic = [true, false, false];
    // Two that fly off side by side keep a force to compare.
    scene.system.state.positions[..2].copy_from_slice(&[DVec3::new(0.0, 20.0, 0.0), DVec3::new(0.3, 20.0, 0.0)]);
    scene.system.state.velocities[..2].fill(DVec3::new(0.0, 60.0, 5.0));
    let end = state(&mut follow(&scene, 6, 50));
    let middle = 0.5 * (end.positions[0] + end.positions[1]);
    assert!((middle.y - 380.0).abs() < 1e-3 && (middle.z - 30.0).abs() < 1e-3, "{middle}");
}

#[test]
fn accuracy_does_not_depend_on_the_size_of_the_box() {
    let mut scene = fluid(4, 0.85, &lennard_jones(2.5), "Nve(steps: 1, dt: 0.005)");
    scene.system.state.bounds.lengths = DVec3::new(1e6, 3e5, 2e4);
    // The droplet lies across a corner.
    scene.system.state.positions.iter_mut().for_each(|position| *position -= 3.0);
    follow(&scene, 2, 20);
}

#[test]
fn one_particle_meets_its_own_images_and_none_is_no_error() {
    let mut scene = scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, forces: [{}], run: [Nve(steps: 1, dt: 0.005)],
        particles: [Lattice(kind: Sc, constant: 1.1, repeat: (1, 1, 1), species: "A")]"#,
        lennard_jones(1.3)
    ));
    let energy = |r: f64| 4.0 * (r.powi(-12) - r.powi(-6));
    for expected in [3.0 * (energy(1.1) - energy(1.3)), 0.0] {
        let mut simulation = scene.start(&device()).unwrap();
        simulation.advance(5).unwrap();
        let seen = simulation.observe(jostle::Request::EVERYTHING).unwrap();
        assert!(seen.step == 5 && (seen.potential - expected).abs() < 1e-5, "{seen:?}");
        let ids = scene.system.particles.ids.clone();
        scene.system.remove_particles(&ids).unwrap();
    }
}
