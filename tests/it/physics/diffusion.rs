//! Free particles under friction and noise. The mean square displacement of 4,000 is good to 1.3%.

use jostle::glam::DQuat;
use jostle::system::Dynamics;

use super::*;

on_both_devices!(
    langevin_diffuses,
    brownian_diffuses,
    a_run_that_goes_on_from_another_has_new_noise,
    active_particles_swim_in_two_dimensions
);

fn argon(stage: &str) -> Scene {
    scene(&format!(
        r#"units: Real, species: {{ "A": (mass: 40) }}, velocities: Temperature(300), run: [{stage}],
        particles: [Lattice(kind: Fcc, constant: 5, repeat: (10, 10, 10), species: "A")]"#
    ))
}

/// The mean square displacement and the temperature at the end of the scene's stage.
fn spread(scene: &Scene, device: &Device) -> (f64, f64) {
    let mut simulation = start(scene, device);
    simulation.advance(scene.stages[0].steps).unwrap();
    let moves: Vec<_> = unwrapped(simulation.system().unwrap()).into_iter().zip(unwrapped(&scene.system)).collect();
    (mean(&moves, |(end, start)| end.distance_squared(*start)), totals(&mut simulation).temperature)
}

/// kT at 300 K, in g/mol · (Å/fs)².
const THERMAL: f64 = 8.314_462_6e-7 * 300.0;

fn langevin_diffuses(device: &Device) {
    let (squared, temperature) = spread(&argon("Langevin(steps: 100, dt: 40, temperature: 300, tau: 400)"), device);
    assert_near(squared, 6.0 * THERMAL * 400.0 / 40.0 * (4000.0 - 400.0), 0.05);
    assert_near(temperature, 300.0, 0.05);
}

fn brownian_diffuses(device: &Device) {
    let (squared, temperature) =
        spread(&argon("Brownian(steps: 40, dt: 100, temperature: 300, friction: 0.2)"), device);
    assert_near(squared, 6.0 * THERMAL / 0.2 * 4000.0, 0.05);
    assert_near(temperature, 300.0, 0.05);
}

fn a_run_that_goes_on_from_another_has_new_noise(device: &Device) {
    let first = argon("Brownian(steps: 20, dt: 100, temperature: 300, friction: 0.2)");
    let after = |scene: &Scene| {
        let mut simulation = start(scene, device);
        simulation.advance(20).unwrap();
        let mut next = scene.clone();
        next.system = simulation.system().unwrap().clone();
        next
    };
    let second = after(&first);
    let last = after(&second);
    assert!(last.system == after(&second).system);
    let moves: Vec<_> = unwrapped(&last.system).into_iter().zip(unwrapped(&first.system)).collect();
    assert_near(mean(&moves, |(end, start)| end.distance_squared(*start)), 6.0 * THERMAL / 0.2 * 4000.0, 0.05);
}

fn active_particles_swim_in_two_dimensions(device: &Device) {
    let mut scene = argon("Brownian(steps: 100, dt: 100, temperature: 300, friction: 2)");
    let (speed, turning, time) = (1e-3, 4e-4, 1e4_f64);
    let Dynamics::Brownian { propulsion, rotational_diffusion, .. } = &mut scene.stages[0].dynamics else { panic!() };
    (*propulsion, *rotational_diffusion) = (speed, turning);
    scene.system.dimensions = 2;
    let state = &mut scene.system.state;
    state.bounds.periodic[2] = false;
    state.velocities.fill(DVec3::ZERO);
    state.positions.iter_mut().for_each(|position| position.z = 0.0);
    (state.orientations, state.angular_momenta) = (vec![DQuat::IDENTITY; 4000], vec![DVec3::ZERO; 4000]);
    let swum = 2.0 * (speed / turning).powi(2) * (turning * time - 1.0 + (-turning * time).exp());
    assert_near(spread(&scene, device).0, 4.0 * THERMAL / 2.0 * time + swum, 0.05);
}
