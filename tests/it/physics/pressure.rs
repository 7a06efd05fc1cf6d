//! Boxes that give way along some axes or in their tilts, and thermostats that leave a flow alone.

use jostle::Device;
use jostle::glam::DVec3;
use jostle::scene::Scene;

use super::{assert_near, mean, sample, start, totals, variance};
use crate::common::{fluid, lennard_jones, scene};

on_both_devices!(
    a_gas_has_the_same_volumes_under_semi_isotropic_coupling,
    a_minimiser_takes_the_shear_out_of_a_crystal,
    a_flexible_cell_swings_as_its_shear_modulus_says,
    the_sides_of_a_pulled_crystal_stay_free,
    a_thermostat_leaves_the_other_axes_alone,
    a_thermostat_keeps_the_flow_in_each_slab,
);

/// Springs of stiffness 100 between nearest neighbors, one length apart, make C11 = 2·C12 = 2·C44 = 100·√2.
fn springs(rest: &str) -> Scene {
    scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, {rest},
        particles: [Lattice(kind: Fcc, density: 1.41421356237, repeat: (3, 3, 3), species: "A")],
        forces: [CustomPair(energy: "50*(r - 1)^2", cutoff: 1.2)]"#
    ))
}

const C44: f64 = 70.710_678;

fn a_gas_has_the_same_volumes_under_semi_isotropic_coupling(device: &Device) {
    let stage = "Npt(steps: 1, dt: 0.02, temperature: 1.5, tau: 0.2, pressure: 0.75, tau_p: 0.6, compressibility: 1.3, \
                 coupling: SemiIsotropic)";
    let mut simulation = start(&fluid(2, 0.5, "", stage), device);
    let rows = sample(&mut simulation, 500, 30);
    // The volume has a gamma distribution, whose shape is the number of particles that the pressure counts.
    assert_near(mean(&rows, |row| row.volume), 31.0 * 2.0, 0.05);
    assert_near(variance(&rows, |row| row.volume), 31.0 * 4.0, 0.3);
    let lengths = simulation.bounds().lengths;
    assert!((lengths.x / lengths.y - 1.0).abs() < 1e-6 && (lengths.x / lengths.z - 1.0).abs() > 1e-3, "{lengths}");
}

fn a_minimiser_takes_the_shear_out_of_a_crystal(device: &Device) {
    let run = "run: [Nve(steps: 2, dt: 0.01, deform: (lx: 5, xy: 8, xz: -4, yz: 6)),
        Minimize(steps: 900, tolerance: 1e-3, pressure: 0, coupling: Flexible)]";
    let scene = springs(run);
    let mut simulation = start(&scene, device);
    simulation.advance(2).unwrap();
    assert!(totals(&mut simulation).potential > 1.0);
    simulation.advance(900).unwrap();
    let (found, expected) = (simulation.bounds(), scene.system.state.bounds);
    assert!(
        simulation.has_converged() && found.lengths.distance(expected.lengths) + found.tilt.length() < 1e-3,
        "{found:?}"
    );
}

fn a_flexible_cell_swings_as_its_shear_modulus_says(device: &Device) {
    let run = "velocities: Temperature(0.02), run: [Npt(steps: 1, dt: 0.02, temperature: 0.01, tau: 0.2, pressure: 0,
        tau_p: 0.1, compressibility: 0.007, coupling: Flexible)]";
    let mut simulation = start(&springs(run), device);
    let mut shears = Vec::new();
    for _ in 0..300 {
        simulation.advance(30).unwrap();
        let bounds = simulation.bounds();
        shears.extend((bounds.tilt / bounds.lengths).to_array());
    }
    let volume = simulation.bounds().lengths.element_product();
    assert_near(mean(&shears, |shear| shear * shear), 0.01 / (volume * C44), 0.2);
}

/// Along [100], Young's modulus is 4/3 of C44 and Poisson's ratio is 1/3.
fn the_sides_of_a_pulled_crystal_stay_free(device: &Device) {
    let run = "run: [Npt(steps: 300, dt: 0.01, temperature: 0, tau: 1, pressure: (x: 0, y: 0), tau_p: 0.02,
        compressibility: 0.007, deform: (lz: 0.005))]";
    let scene = springs(run);
    let mut simulation = start(&scene, device);
    simulation.advance(300).unwrap();
    let (strain, stress) = (
        simulation.bounds().lengths / scene.system.state.bounds.lengths - 1.0,
        totals(&mut simulation).pressure_tensor,
    );
    assert_near(strain.z, 0.015 / 18f64.sqrt(), 1e-4);
    assert_near(-strain.x / strain.z, 1.0 / 3.0, 0.02);
    assert_near(-stress[2] / strain.z, 4.0 / 3.0 * C44, 0.02);
}

fn a_thermostat_leaves_the_other_axes_alone(device: &Device) {
    for kind in ["Langevin", "Bussi", "NoseHoover"] {
        let scene = fluid(4, 0.5, "", &format!("{kind}(steps: 1, dt: 0.01, temperature: 3, tau: 0.1, axes: [Y, Z])"));
        let mut simulation = start(&scene, device);
        let first = totals(&mut simulation).pressure_tensor;
        let rows = sample(&mut simulation, 100, 20);
        assert!(rows.iter().all(|row| (row.pressure_tensor[0] / first[0] - 1.0).abs() < 1e-6), "{kind}");
        assert_near(mean(&rows[10..], |row| row.pressure_tensor[1] + row.pressure_tensor[2]), 2.0 * 0.5 * 3.0, 0.03);
    }
}

/// A field drives the halves of a liquid past each other, faster than its particles move by heat.
fn a_thermostat_keeps_the_flow_in_each_slab(device: &Device) {
    const SLABS: usize = 16;
    let scene = scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, velocities: Temperature(1),
        particles: [Lattice(kind: Fcc, density: 0.6, repeat: (3, 3, 8), species: "A")],
        selections: {{ "below": Block(z: (-1, 7.3)) }},
        forces: [{}, Push(force: (1, 0, 0), selection: "below"), Push(name: "back", force: (-1, 0, 0), selection: Not("below"))],
        run: [Bussi(steps: 1, dt: 0.005, temperature: 1, tau: 0.02, flow: (axis: Z, bins: {SLABS}))]"#,
        lennard_jones(1.122)
    ));
    let mut simulation = start(&scene, device);
    simulation.advance(400).unwrap();
    let mut temperatures = Vec::new();
    for _ in 0..30 {
        simulation.advance(10).unwrap();
        let state = &simulation.system().unwrap().state;
        let mut slabs = vec![Vec::new(); SLABS];
        for (position, velocity) in state.positions.iter().zip(&state.velocities) {
            slabs[(position.z / state.bounds.lengths.z * SLABS as f64) as usize].push(*velocity);
        }
        let heat =
            |slab: &Vec<DVec3>| (0..3).map(|axis| slab.len() as f64 * variance(slab, |own| own[axis])).sum::<f64>();
        temperatures.push(slabs.iter().map(heat).sum::<f64>() / (3 * (state.positions.len() - SLABS)) as f64);
    }
    assert_near(mean(&temperatures, |temperature| *temperature), 1.0, 0.04);
    assert!(totals(&mut simulation).temperature > 1.3);
}
