//! Three-body potentials and crystals, against closed forms and published numbers.

use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::{Device, Request};

use super::{assert_near, sample, start, totals};
use crate::common::{device, scene};

on_both_devices!(
    any_cell_of_silicon_has_the_same_energy,
    silicon_relaxes_to_its_published_lattice,
    hot_silicon_keeps_its_energy,
    a_species_can_stay_out_of_a_three_body_force,
);

/// In Stillinger and Weber's silicon each bond of this length has an energy of −ε, and no angle has any.
const BOND: f64 = 1.122_462_048_309_373 * 2.0951;
const CONSTANT: f64 = 2.309_401_076_758_503 * BOND;
const COHESION: f64 = -2.0 * 2.1683;

fn silicon(lattice: &str, rest: &str) -> Scene {
    scene(&format!(r#"units: Metal, species: {{ "Si": () }}, particles: [Lattice({lattice}, species: "Si")], {rest}"#))
}

/// The smallest are so narrow that an atom is bonded to several images of another.
fn any_cell_of_silicon_has_the_same_energy(device: &Device) {
    let basis = "basis: [(position: (0, 0, 0)), (position: (0.25, 0.25, 0.25))]";
    for (cell, atoms) in [
        ("kind: Diamond, repeat: (1, 1, 1)".to_owned(), 8),
        ("kind: Diamond, repeat: (2, 1, 2), orient: (x: (1, -1, 0), y: (1, 1, -2), z: (1, 1, 1))".to_owned(), 192),
        (format!("kind: Fcc, {basis}, repeat: (2, 2, 3), orient: (x: (1, 0, 0), y: (1, 1, 0))"), 96),
        (format!("kind: Custom(a: (0, 0.5, 0.5), b: (0.5, 0, 0.5), c: (0.5, 0.5, 0)), {basis}, repeat: (1, 1, 1)"), 2),
    ] {
        let scene = silicon(&format!("{cell}, constant: {CONSTANT}"), "forces: [StillingerWeber()]");
        let seen = start(&scene, device).observe(Request::FORCES).unwrap();
        assert_eq!(scene.system.len(), atoms, "{cell}");
        assert_near(seen.potential / atoms as f64, COHESION, 1e-6);
        assert!(seen.forces.iter().all(|force| force.length() < 1e-4) && seen.pressure.abs() < 10.0, "{cell}");
    }
}

/// Tersoff (1988) gives 5.432 Å, 4.63 eV and a C11 of 1.5 Mbar; Balamane, Halicioglu and Tiller (1992) give 1.425.
fn silicon_relaxes_to_its_published_lattice(device: &Device) {
    let mut scene = Scene::load("validation/silicon").unwrap();
    let mut relaxed = |stages: usize| {
        scene.stages.truncate(stages);
        let mut simulation = start(&scene, device);
        simulation.advance(simulation.last_step()).unwrap();
        assert!(simulation.has_converged());
        (simulation.bounds().lengths, totals(&mut simulation).potential)
    };
    let ((pressed, _), (free, energy)) = (relaxed(2), relaxed(1));
    assert_near(free.z / 2.0, 5.432, 1e-4);
    assert_near(energy / 64.0, -4.63, 2e-4);
    assert_near(pressed.x, free.x, 1e-9);
    assert_near(1000.0 / (1.0 - pressed.z / free.z), 1.425e6, 0.01);
}

fn hot_silicon_keeps_its_energy(device: &Device) {
    for force in ["Tersoff()", "StillingerWeber()"] {
        let rest = format!("forces: [{force}], velocities: Temperature(9000), run: [Nve(steps: 400, dt: 0.0002)]");
        let mut simulation = start(&silicon("kind: Diamond, constant: 5.43, repeat: (3, 3, 1)", &rest), device);
        let first = totals(&mut simulation);
        for row in sample(&mut simulation, 4, 100) {
            assert!(
                row.kinetic < 0.9 * first.kinetic && (row.total - first.total).abs() < 1e-3 * first.kinetic,
                "{row:?}"
            );
        }
    }
}

fn a_species_can_stay_out_of_a_three_body_force(device: &Device) {
    let scene = scene(&format!(
        r#"units: Real, species: {{ "Si": (), "He": () }}, forces: [StillingerWeber(elements: {{ "He": "NULL" }})],
        particles: [Lattice(kind: Fcc, constant: {CONSTANT}, repeat: (2, 2, 2), species: "Si", basis: [
            (position: (0, 0, 0)), (position: (0.25, 0.25, 0.25)), (position: (0.45, 0.5, 0.5), species: "He")])]"#
    ));
    assert_eq!(scene.system.particles.species.iter().sum::<u32>(), 32);
    assert_near(totals(&mut start(&scene, device)).potential / 64.0, 23.060549 * COHESION, 1e-6);
}

#[test]
fn a_turned_lattice_fills_its_region() {
    let lattice = format!(
        "kind: Diamond, constant: {CONSTANT}, orient: Turn(axis: (1, 2, 3), degrees: 40), \
         region: Sphere(center: (20, 20, 20), radius: 18)"
    );
    let positions = silicon(&lattice, "box: (lengths: (40, 40, 40))").system.state.positions;
    assert_near(positions.len() as f64, 8.0 * 4.18879 * (18.0 / CONSTANT).powi(3), 0.02);
    let middle = positions.iter().find(|position| position.distance(DVec3::splat(20.0)) < 3.0).unwrap();
    let bonds: Vec<_> =
        positions.iter().map(|other| other - middle).filter(|bond| (bond.length() - BOND).abs() < 1e-9).collect();
    let turn = jostle::glam::DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 40f64.to_radians());
    assert_eq!(bonds.len(), 4);
    assert!(bonds.iter().all(|&bond| (turn.inverse() * bond).abs().distance(DVec3::splat(CONSTANT / 4.0)) < 1e-9));
}

#[test]
fn a_gpu_names_an_atom_that_has_too_many_bonds() {
    let scene = silicon("kind: Fcc, constant: 2.7, repeat: (4, 4, 4)", "forces: [StillingerWeber()]");
    let error = scene.start(&device()).and_then(|mut simulation| simulation.observe(Request::TOTALS)).unwrap_err();
    assert!(error.message().contains("over 32 neighbors within the cutoff of `StillingerWeber`"), "{error}");
    assert!(totals(&mut start(&scene, &Device::Reference)).potential > 0.0);
}
