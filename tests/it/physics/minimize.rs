//! FIRE, from starts that overlap.

use super::*;

on_both_devices!(overlaps_untangle_in_every_unit_system, overlapping_chains_keep_their_bonds);

fn largest_force(simulation: &mut Simulation) -> f64 {
    simulation.observe(Request::FORCES).unwrap().forces.iter().map(|force| force.length()).fold(0.0, f64::max)
}

fn overlaps_untangle_in_every_unit_system(device: &Device) {
    for (units, epsilon, sigma) in [("Lj", 1.0, 1.0), ("Real", 0.238, 3.4), ("Metal", 0.0103, 3.4), ("Md", 0.996, 0.34)]
    {
        let (side, cutoff, tolerance) = (4.4 * sigma, 2.0 * sigma, 0.01 * epsilon / sigma);
        let scene = scene(&format!(
            r#"units: {units}, box: (lengths: ({side}, {side}, {side})), species: {{ "A": (mass: 40) }},
            particles: [Random(count: 70, species: "A", min_distance: {})], velocities: Temperature(1),
            forces: [LennardJones(cutoff: {cutoff}, switch: {}, coeffs: {{ ("A", "A"): (epsilon: {epsilon}, sigma: {sigma}) }})],
            run: [Minimize(steps: 3000, tolerance: {tolerance})]"#,
            0.2 * sigma,
            0.8 * cutoff
        ));
        let mut simulation = start(&scene, device);
        let before = totals(&mut simulation);
        assert!(before.potential > 1e5 * epsilon);
        simulation.advance(3000).unwrap();
        let after = totals(&mut simulation);
        assert!(after.step < 3000 && after.time == 0.0, "{units}: {} steps", after.step);
        assert!(
            largest_force(&mut simulation) < 1.01 * tolerance && after.potential < -4.5 * 70.0 * epsilon,
            "{units}"
        );
        assert_near(after.kinetic, before.kinetic, 1e-6);
    }
}

fn overlapping_chains_keep_their_bonds(device: &Device) {
    let scene = scene(&format!(
        r#"units: Lj, box: (lengths: (5.3, 5.3, 5.3)), species: {{ "A": (mass: 1) }},
        special_bonds: (pair: (0, 1, 1)), particles: [Chains(count: 6, length: 20, species: "A", bond: "b", bond_length: 0.97)],
        forces: [{}, FeneBond(coeffs: {{ "b": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) }})],
        run: [Minimize(steps: 400, tolerance: 1), Langevin(steps: 200, dt: 0.005, temperature: 1, tau: 0.5)]"#,
        lennard_jones(1.122)
    ));
    let mut simulation = start(&scene, device);
    simulation.advance(600).unwrap();
    assert!(totals(&mut simulation).potential < 22.0 * 120.0);
}
