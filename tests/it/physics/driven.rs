//! Systems that work is done on, against closed forms and LAMMPS.

use super::*;

on_both_devices!(
    nose_hoover_carries_off_the_heat_of_shear,
    nose_hoover_carries_off_the_heat_of_a_push,
    dpd_friction_is_part_of_the_stress,
);

fn nose_hoover_carries_off_the_heat_of_shear(device: &Device) {
    let stage = "NoseHoover(steps: 1, dt: 0.005, temperature: 0.722, tau: 0.5, deform: (xy: 2.5194))";
    let force = lennard_jones(2.5).replace("shift: true,", "");
    let mut scene =
        fluid(3, 0.8442, &force, &format!("Bussi(steps: 300, dt: 0.005, temperature: 2.5, tau: 0.1), {stage}"));
    scene.system.particles.masses.fill(1.0);
    let mut simulation = start(&scene, device);
    simulation.advance(1300).unwrap();
    // LAMMPS's `nvt/sllod` gives a pressure of 1.24, and a chain of thermostats 1.95 at a temperature of 0.84.
    let seen = sample(&mut simulation, 150, 20);
    assert_near(mean(&seen, |seen| seen.temperature), 0.722, 0.025);
    assert_near(mean(&seen, |seen| seen.pressure), 1.24, 0.15);
}

fn nose_hoover_carries_off_the_heat_of_a_push(device: &Device) {
    let pushes = "Push(force: (2, 0, 0), selection: Ids(from: 1, to: 16)), Push(name: \"back\", force: (-2, 0, 0), selection: Ids(from: 17, to: 32))";
    let stage = "NoseHoover(steps: 1, dt: 0.005, temperature: 1, tau: 0.5)";
    let mut scene = fluid(2, 0.6, &format!("{}, {pushes}", lennard_jones(1.122)), stage);
    // Data files often give all free particles one molecule id, on which the pushes then cancel.
    scene.system.particles.molecules.fill(1);
    let mut simulation = start(&scene, device);
    simulation.advance(600).unwrap();
    assert_near(mean(&sample(&mut simulation, 200, 15), |seen| seen.temperature), 1.0, 0.04);
}

fn dpd_friction_is_part_of_the_stress(device: &Device) {
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1) }, box: (lengths: (5, 5, 5)),
        particles: [List(particles: [(species: "A", position: (2, 2, 2), velocity: (1, 0, 0)),
            (species: "A", position: (2.3, 2.4, 2), velocity: (-1, 0, 0))])],
        forces: [Dpd(cutoff: 1, temperature: 0, coeffs: { ("A", "A"): (a: 0, gamma: 4.5) })], run: [Nve(steps: 1, dt: 1e-6)]"#,
    );
    // They close at 1.2 along (0.6, 0.8), half a cutoff apart.
    let size = 4.5 * 0.25 * 1.2 * 0.5;
    let mut simulation = start(&scene, device);
    for _ in 0..2 {
        let seen = simulation.observe(Request::EVERYTHING).unwrap();
        for (component, share) in [(0, 0.36), (1, 0.64), (3, 0.48)] {
            assert_near(seen.virial[component], size * share, 1e-4);
            assert_near(seen.atom_virial[1][component], 0.5 * size * share, 1e-4);
        }
        simulation.advance(1).unwrap();
    }
}
