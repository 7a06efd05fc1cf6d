//! Gay-Berne forces and torques, and rigid rotation.

use jostle::glam::DQuat;
use jostle::system::{Precision, State};

use super::*;

on_both_devices!(
    forces_and_torques_are_the_slopes_of_the_energy,
    energy_and_angular_momentum_are_conserved,
    langevin_heats_only_the_axes_that_turn,
);

/// A biaxial, a uniaxial, another biaxial and a round particle, in an open box.
fn cluster(gamma: f64, upsilon: f64, mu: f64) -> Scene {
    let mut scene = scene(&format!(
        r#"units: Lj, box: (lengths: (20, 20, 20), periodic: (false, false, false)),
        species: {{ "A": (mass: 1, shape: (0.9, 1.3, 2)), "B": (mass: 2, shape: (1.7, 1, 1)), "C": (mass: 1, shape: (1, 1, 1)) }},
        particles: [List(particles: [
            (species: "A", position: (9, 9, 9), velocity: (0.1, 0, 0.1)), (species: "B", position: (10.7, 9.4, 9.3)),
            (species: "A", position: (9.5, 10.9, 9.6), velocity: (0, -0.2, 0)), (species: "C", position: (9.8, 9.3, 10.9)),
        ])],
        forces: [GayBerne(cutoff: 9, gamma: {gamma}, upsilon: {upsilon}, mu: {mu},
            wells: {{ "A": (1.1, 1.6, 0.3), "B": (0.4, 1, 1), "C": (1, 1, 1) }},
            coeffs: {{
                ("A", "A"): (epsilon: 0.7, sigma: 0.9), ("A", "B"): (epsilon: 0.9, sigma: 0.85), ("B", "B"): (epsilon: 1, sigma: 1),
                ("A", "C"): (epsilon: 1.2, sigma: 1.1), ("B", "C"): (epsilon: 0.6, sigma: 0.95), ("C", "C"): (epsilon: 1, sigma: 1),
            }})],
        run: [Nve(steps: 1, dt: 0.001)]"#
    ));
    for (index, orientation) in scene.system.state.orientations.iter_mut().enumerate() {
        *orientation = DQuat::from_scaled_axis(DVec3::new(0.3, -0.7, 0.5) * (1.0 + index as f64));
    }
    scene.system.state.angular_momenta[0] = DVec3::new(0.2, -0.1, 0.3);
    scene
}

fn forces_and_torques_are_the_slopes_of_the_energy(device: &Device) {
    const NUDGE: f64 = 1e-5;
    for (gamma, upsilon, mu) in [(1.0, 1.0, 2.0), (0.92, 1.5, 1.3), (1.1, -0.5, 0.7)] {
        let mut scene = cluster(gamma, upsilon, mu);
        scene.precision = Precision::Double;
        let mut simulation = start(&scene, device);
        let seen = simulation.observe(Request::FORCES).unwrap();
        let mut slope = |nudge: &dyn Fn(&mut State, f64)| {
            let [below, above] = [-NUDGE, NUDGE].map(|amount| {
                let mut state = scene.system.state.clone();
                nudge(&mut state, amount);
                simulation.write_state(state).unwrap();
                totals(&mut simulation).potential
            });
            (above - below) / (2.0 * NUDGE)
        };
        let limit = 1e-6 * seen.forces.iter().map(|force| force.length()).sum::<f64>();
        for (index, axis) in (0..4).flat_map(|index| DVec3::AXES.map(|axis| (index, axis))) {
            let moved = slope(&|state, amount| state.positions[index] += axis * amount);
            let turned = slope(&|state, amount| {
                state.orientations[index] = DQuat::from_axis_angle(axis, amount) * state.orientations[index];
            });
            assert!((seen.forces[index].dot(axis) + moved).abs() < limit, "force on {index} along {axis}");
            assert!((seen.torques[index].dot(axis) + turned).abs() < limit, "torque on {index} about {axis}");
        }
    }
}

fn energy_and_angular_momentum_are_conserved(device: &Device) {
    let angular_momentum = |system: &System| {
        let orbits =
            unwrapped(system).into_iter().zip(momenta(system)).map(|(at, momentum)| (at - 10.0).cross(momentum));
        orbits.sum::<DVec3>() + system.state.angular_momenta.iter().sum::<DVec3>()
    };
    let scene = cluster(1.0, 1.0, 2.0);
    let mut simulation = start(&scene, device);
    let seen = sample(&mut simulation, 50, 40);
    assert!(variance(&seen, |seen| seen.total) < 1e-6 * variance(&seen, |seen| seen.potential));
    assert!(angular_momentum(simulation.system().unwrap()).distance(angular_momentum(&scene.system)) < 1e-4);
}

fn langevin_heats_only_the_axes_that_turn(device: &Device) {
    for (shape, freedom) in [("(1, 2, 3)", 6.0), ("(1, 1, 3)", 5.0), ("(2, 2, 2)", 3.0)] {
        let scene = scene(&format!(
            r#"units: Real, species: {{ "A": (mass: 30, shape: {shape}) }},
            particles: [Lattice(kind: Sc, constant: 5, repeat: (5, 5, 5), species: "A")],
            run: [Langevin(steps: 1, dt: 2, temperature: 300, tau: 4)]"#
        ));
        let mut simulation = start(&scene, device);
        simulation.advance(20).unwrap();
        let seen = sample(&mut simulation, 80, 3);
        let thermal = 300.0 * scene.system.units.boltzmann();
        assert_near(mean(&seen, |seen| seen.kinetic), 125.0 * 0.5 * freedom * thermal, 0.035);
        assert_near(mean(&seen, |seen| seen.temperature), 300.0, 0.035);
    }
}
