//! Corners of a step in which the two engines could differ. In `Double` their paths agree to rounding, but for the
//! noise, which the GPU draws in f32.

use jostle::ErrorKind;
use jostle::system::Precision;

use super::*;
use crate::common::device;

/// 18 rigid dumbbells with a `force` between them.
fn dumbbells(force: &str, stages: &str) -> Scene {
    chains(2, force, stages)
}

fn chains(length: u32, force: &str, stages: &str) -> Scene {
    scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, velocities: Temperature(1.5), run: [{stages}],
        particles: [Lattice(kind: Sc, constant: 1, repeat: (3, 3, 4), species: "A", chains: (length: {length}, bond: "b"))],
        forces: [{force}, HarmonicBond(coeffs: {{ "b": (k: 10, r0: 0.9) }})], constraints: [Bonds(["b"])]"#
    ))
}

const SOFT: &str = r#"Soft(cutoff: 1.3, coeffs: { ("A", "A"): (a: 9) })"#;

#[track_caller]
fn assert_same_end(mut scene: Scene) {
    let has_f64 = crate::common::gpu().device().features().contains(jostle::wgpu::Features::SHADER_F64);
    let tolerance = if has_f64 { 1e-6 } else { 1e-4 };
    scene.precision = if has_f64 { Precision::Double } else { Precision::Mixed };
    let [found, expected] = [device(), Device::Reference].map(|device| {
        let mut simulation = start(&scene, &device);
        simulation.advance(simulation.last_step()).unwrap();
        totals(&mut simulation)
    });
    assert_near(found.potential, expected.potential, tolerance);
    assert_near(found.kinetic, expected.kinetic, tolerance);
    for (found, part) in found.pressure_tensor.iter().zip(expected.pressure_tensor) {
        assert!((found - part).abs() < tolerance * expected.pressure.abs(), "{found} against {part}");
    }
}

#[test]
fn constrained_langevin_dynamics_in_a_box_that_stretches_and_shears() {
    let stage = "Langevin(steps: 10, dt: 0.005, temperature: 1, tau: 0.1, deform: (lx: 3, xy: 4))";
    assert_same_end(dumbbells(SOFT, stage));
}

#[test]
fn dpd_from_the_first_half_kick_of_each_stage() {
    let force = r#"Dpd(cutoff: 1.3, temperature: 1, coeffs: { ("A", "A"): (a: 9, gamma: 4.5) })"#;
    let mut scene = dumbbells(force, "Nve(steps: 3, dt: 0.01), Nve(steps: 3, dt: 0.002)");
    scene.system.constraints.clear();
    assert_same_end(scene);
}

#[test]
fn dpd_friction_on_rigid_molecules_is_part_of_the_pressure_but_not_of_the_barostat() {
    let force = r#"Dpd(cutoff: 1.3, temperature: 1, coeffs: { ("A", "A"): (a: 9, gamma: 4.5) })"#;
    let npt = "Npt(steps: 4, dt: 0.005, temperature: 1, tau: 1, pressure: 2, tau_p: 0.1, compressibility: 0.05)";
    for stage in ["Nve(steps: 4, dt: 0.005)", npt] {
        assert_same_end(dumbbells(force, stage));
    }
}

#[test]
fn rods_that_end_on_frozen_particles_in_a_box_that_changes() {
    let dpd = r#"Dpd(cutoff: 1.3, temperature: 1, coeffs: { ("A", "A"): (a: 9, gamma: 4.5) })"#;
    let npt = "Npt(steps: 4, dt: 0.005, temperature: 1, tau: 1, pressure: 2, tau_p: 0.1, compressibility: 0.05";
    for (force, stage) in [(SOFT, npt), (dpd, "Nve(steps: 4, dt: 0.005, deform: (lx: 1, xy: 2)")] {
        // Chains of two, three and six go to different solvers.
        for length in [2, 3, 6] {
            let mut scene =
                chains(length, force, &format!("{stage}, frozen: Ids([1, 8, 17, 18, 36]), remap_frozen: false)"));
            scene.system.constraints.iter_mut().for_each(|held| held.length = 1.0);
            // A straight chain has no tension that would hold it.
            for (index, position) in scene.system.state.positions.iter_mut().enumerate() {
                *position += 0.2 * (DVec3::new(1.0, 2.0, 3.0) * index as f64).map(f64::sin);
            }
            assert_same_end(scene);
        }
    }
}

#[test]
fn the_pressure_of_moving_molecules_that_a_minimiser_turns() {
    let field = r#"CustomExternal(energy: "30*sin(x1 + 2*y1 + 3*z1)")"#;
    assert_same_end(dumbbells(&format!("{SOFT}, {field}"), "Minimize(steps: 8)"));
}

#[test]
fn a_move_may_span_a_quarter_of_the_box_however_it_is_tilted() {
    for device in [device(), Device::Reference] {
        let moved = |speed: f64| {
            let scene = scene(&format!(
                r#"units: Lj, species: {{ "A": (mass: 1) }}, box: (lengths: (4, 4, 4), tilt: (12, 0, 0)),
                particles: [List(particles: [(species: "A", position: (1, 1, 1), velocity: (0, {speed}, 0))])],
                run: [Nve(steps: 1, dt: 1)]"#
            ));
            start(&scene, &device).advance(1)
        };
        moved(0.99).unwrap();
        let error = moved(1.01).unwrap_err();
        assert!(error.kind() == ErrorKind::Run && error.message().contains("particle 1 moved too far"), "{error}");
    }
}
