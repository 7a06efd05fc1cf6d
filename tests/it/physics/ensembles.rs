//! Thermostats and the barostat. Limits on averages are about four standard errors.

use super::*;

on_both_devices!(
    langevin_is_canonical,
    nose_hoover_is_canonical,
    bussi_is_canonical,
    langevin_without_drift_keeps_its_temperature,
    thermostats_conserve_their_quantity,
    an_ideal_gas_has_its_distribution_of_volume,
    each_axis_reaches_the_pressure_with_the_tail,
    dpd_holds_its_temperature_and_momentum,
);

/// A thin gas, whose kinetic energy would hardly vary without the thermostat.
fn assert_canonical(device: &Device, kind: &str, tau: f64, freedom: f64) {
    let stage = format!("{kind}(steps: 1, dt: 0.006, temperature: 2, tau: {tau})");
    let mut simulation = start(&fluid(2, 0.3, &lennard_jones(1.122), &stage), device);
    simulation.advance(500).unwrap();
    let seen = sample(&mut simulation, 1200, 8);
    assert_near(mean(&seen, |seen| seen.temperature), 2.0, 0.025);
    assert_near(mean(&seen, |seen| seen.kinetic), freedom, 0.025);
    assert_near(variance(&seen, |seen| seen.kinetic), 2.0 * freedom, 0.2);
}

fn langevin_is_canonical(device: &Device) {
    assert_canonical(device, "Langevin", 0.06, 96.0);
}

fn nose_hoover_is_canonical(device: &Device) {
    assert_canonical(device, "NoseHoover", 0.06, 93.0);
}

fn bussi_is_canonical(device: &Device) {
    assert_canonical(device, "Bussi", 0.03, 93.0);
}

/// With four particles, noise that stayed in the centre of mass would add a quarter.
fn langevin_without_drift_keeps_its_temperature(device: &Device) {
    for frozen in ["None", "Ids([1])"] {
        let stage = format!("Langevin(steps: 1, dt: 0.02, temperature: 2, tau: 0.03, frozen: {frozen})");
        let mut scene = fluid(1, 0.1, "", &stage);
        scene.system.remove_drift = true;
        let mut simulation = start(&scene, device);
        assert_near(mean(&sample(&mut simulation, 1500, 2), |seen| seen.temperature), 2.0, 0.065);
        assert!(momenta(simulation.system().unwrap()).sum::<DVec3>().length() < 1e-5);
    }
}

fn thermostats_conserve_their_quantity(device: &Device) {
    for kind in ["NoseHoover", "Bussi"] {
        let stage = format!("{kind}(steps: 1, dt: 0.002, temperature: 3, tau: 0.1)");
        let mut simulation = start(&fluid(2, 0.7, &lennard_jones(1.7), &stage), device);
        let seen = sample(&mut simulation, 60, 10);
        let spread = |value: fn(&Observation) -> f64| variance(&seen, value).sqrt();
        assert!(spread(|seen| seen.conserved.unwrap()) < 0.003 * spread(|seen| seen.total), "{kind}");
    }
}

/// With its centre of mass at rest, the volume has a gamma distribution of shape N and scale kT/P.
fn an_ideal_gas_has_its_distribution_of_volume(device: &Device) {
    let scene = scene(
        r#"units: Real, species: { "A": (mass: 40) }, velocities: Temperature(300),
        particles: [Lattice(kind: Bcc, constant: 40, repeat: (2, 2, 2), species: "A")],
        run: [Npt(steps: 1, dt: 10, temperature: 300, tau: 20, pressure: 2, tau_p: 125, compressibility: 0.5)]"#,
    );
    let scale = 300.0 * scene.system.units.boltzmann() * scene.system.units.pressure() / 2.0;
    let mut simulation = start(&scene, device);
    simulation.advance(200).unwrap();
    let seen = sample(&mut simulation, 1500, 10);
    assert_near(mean(&seen, |seen| seen.volume), 16.0 * scale, 0.035);
    assert_near(variance(&seen, |seen| seen.volume), 16.0 * scale * scale, 0.25);
}

fn each_axis_reaches_the_pressure_with_the_tail(device: &Device) {
    let force = lennard_jones(1.8).replace("shift", "tail");
    let stage =
        "Npt(steps: 1, dt: 0.005, temperature: 0.1, tau: 0.05, pressure: 3, tau_p: 0.025, compressibility: 0.02,
        coupling: PerAxis)";
    let mut scene = fluid(3, 1.0, &force, stage);
    scene.system.state.bounds.lengths.x *= 1.03;
    let mut simulation = start(&scene, device);
    simulation.advance(300).unwrap();
    let seen = sample(&mut simulation, 200, 5);
    for axis in 0..3 {
        assert_near(mean(&seen, |seen| seen.pressure_tensor[axis]), 3.0, 0.05);
    }
}

fn dpd_holds_its_temperature_and_momentum(device: &Device) {
    let force = r#"Dpd(cutoff: 1, temperature: 1, coeffs: { ("A", "A"): (a: 25, gamma: 4.5) })"#;
    // The temperature forgets itself only in about 60 steps, so fewer particles would leave the mean too uncertain.
    let mut simulation = start(&fluid(7, 3.0, force, "Nve(steps: 1, dt: 0.01)"), device);
    simulation.advance(300).unwrap();
    assert_near(mean(&sample(&mut simulation, 300, 10), |seen| seen.temperature), 1.0, 0.02);
    let system = simulation.system().unwrap();
    assert!(momenta(system).sum::<DVec3>().length() < 1e-5 * momenta(system).map(DVec3::length).sum::<f64>());
}
