//! Configurations whose energies are published.

use super::*;
use crate::common::device;

on_both_devices!(a_simple_cubic_wigner_crystal);

#[test]
#[ignore = "needs the samples"]
fn nist_samples_of_lennard_jones() {
    [Device::Reference, device()].iter().for_each(nist_lennard_jones);
}

#[test]
#[ignore = "needs the samples"]
fn nist_samples_of_water() {
    [Device::Reference, device()].iter().for_each(nist_water);
}

/// The scene of a sample in a box with these fields.
fn sample_scene(name: &str, bounds: &str, rest: &str) -> Scene {
    let path = crate::common::sample(&format!("{name}.xyz"));
    scene(&format!("precision: Double, box: ({bounds}), particles: [File(path: {path:?})], {rest}"))
}

fn nist_lennard_jones(device: &Device) {
    let tilted = "lengths: (10, 9.84807753012208, 9.64974312607518), \
        tilt: (1.7364817766693041, 2.5881904510252074, 0.42863479791864567)";
    let cases = [
        ("nist-lj-1", "lengths: (10, 10, 10)", 3, [-4351.540195, -568.6654653, -198.4888837]),
        ("nist-lj-2", "lengths: (8, 8, 8)", 4, [-704.6033197, -655.9875607, -10.22570635]),
        ("nist-lj-4", "lengths: (8, 8, 8)", 3, [-16.7903213, -46.24919675, -0.5451660015]),
        ("nist-lj-triclinic-3", tilted, 3, [-505.7856795, 557.5300432, -29.37186431]),
    ];
    for (name, bounds, cutoff, [energy, virial, tail]) in cases {
        let bare = sample_scene(name, bounds, "units: Lj");
        // The tilted sample numbers its atoms where the others name them, so each is a species of its own.
        let entry = |name: &String| format!("({name:?}, {name:?}): (epsilon: 1, sigma: 1),");
        let entries: String = bare.system.species.iter().map(|species| entry(&species.name)).collect();
        let [plain, corrected] = [false, true].map(|tail| {
            let force =
                format!("LennardJones(cutoff: {cutoff}, tail: {tail}, mix: Geometric, coeffs: {{ {entries} }})");
            let rest = format!("units: Lj, forces: [{force}]");
            totals(&mut start(&sample_scene(name, bounds, &rest), device))
        });
        assert_near(plain.potential, energy, 1e-8);
        assert_near(plain.virial[..3].iter().sum(), virial, 1e-8);
        assert_near(corrected.potential - plain.potential, tail, 1e-8);
    }
}

fn nist_water(device: &Device) {
    const BOLTZMANN: f64 = 0.001_987_206_7;
    let rest = format!(
        r#"units: Real, species: {{ "O": (mass: 16, charge: -0.8476), "H": (mass: 1, charge: 0.4238) }}, forces: [
            LennardJones(cutoff: 10, tail: true, mix: Geometric,
                coeffs: {{ ("O", "O"): (epsilon: {}, sigma: 3.16555789), ("H", "H"): (epsilon: 0, sigma: 1) }}),
            Coulomb(cutoff: 10, method: Pme(tolerance: 1e-6))]"#,
        78.197_431_11 * BOLTZMANN
    );
    let mut scene = sample_scene("nist-spce-1", "lengths: (20, 20, 20)", &rest);
    for oxygen in (0..scene.system.len() as u32).step_by(3) {
        scene.system.topology.bonds.push("OH", [oxygen, oxygen + 1]);
        scene.system.topology.bonds.push("OH", [oxygen, oxygen + 2]);
    }
    let seen = totals(&mut start(&scene, device));
    assert_near(seen.van_der_waals / BOLTZMANN, 9.95387e4 - 8.23715e2, 2e-6);
    assert_near(seen.coulomb / BOLTZMANN, -5.873173e5, 5e-6);
}

/// One charge in a neutralising background, whose energy is Wigner's and whose virial equals that energy.
fn a_simple_cubic_wigner_crystal(device: &Device) {
    let scene = scene(
        r#"units: Lj, box: (lengths: (2, 2, 2), tilt: (2, 0, -2)), species: { "A": (mass: 1, charge: 3) },
        particles: [List(particles: [(species: "A", position: (0.3, 1.1, 0.7))])],
        forces: [Coulomb(cutoff: 2.5, method: Pme(tolerance: 1e-6))]"#,
    );
    let mut simulation = start(&scene, device);
    let (seen, shared) = (totals(&mut simulation), simulation.observe(Request::EVERYTHING).unwrap());
    let energy = -2.837_297_479 * 9.0 / 4.0;
    for found in [seen.potential, shared.atom_energy[0], 3.0 * seen.virial[1], 3.0 * shared.atom_virial[0][2]] {
        assert_near(found, energy, 5e-5);
    }
}
