//! Particle-mesh Ewald on the GPU, within whole runs.

use jostle::glam::DVec3;
use jostle::scene::Scene;
use jostle::system::{Force, Interaction};
use jostle::{Device, Observation, Request, Simulation};

use crate::common;

/// Charges with a net sum in a tilted box, which the run stretches and shears.
const PLASMA: &str = r#"Scene(version: 1, units: Lj, box: (lengths: (5, 5.5, 6), tilt: (1.5, -1, 2)),
    species: { "A": (mass: 1, charge: 1), "B": (mass: 1, charge: -0.7) }, velocities: Temperature(0.5),
    particles: [Random(count: 60, species: { "A": 0.5, "B": 0.5 }, min_distance: 0.9)],
    forces: [Coulomb(cutoff: 2.2, method: Pme(tolerance: 1e-4))],
    run: [Nve(steps: 6, dt: 0.005, deform: (lx: 8, lz: -6, xy: 10))])"#;

fn start(device: &Device) -> Simulation {
    Scene::parse(PLASMA, "plasma.ron").unwrap().start(device).unwrap()
}

#[test]
fn the_gpu_follows_a_changing_box_as_the_reference_does() {
    let [found, expected] = [common::device(), Device::open(Some("reference")).unwrap()].map(|device| {
        let mut simulation = start(&device);
        simulation.advance(6).unwrap();
        [Request::TOTALS, Request::EVERYTHING].map(|request| simulation.observe(request).unwrap())
    });
    let numbers = |[totals, all]: &[Observation; 2]| {
        [
            vec![totals.potential, all.potential],
            [totals.virial, all.virial].concat(),
            all.forces.iter().flat_map(|force| force.to_array()).collect(),
            all.atom_energy.clone(),
            all.atom_virial.concat(),
        ]
    };
    for (kind, (found, expected)) in numbers(&found).iter().zip(numbers(&expected)).enumerate() {
        let errors: f64 = found.iter().zip(&expected).map(|(found, expected)| (found - expected).powi(2)).sum();
        let error = (errors / expected.iter().map(|value| value * value).sum::<f64>()).sqrt();
        assert!(error < 1e-4, "array {kind}: {error:e}");
    }
}

#[test]
fn observing_leaves_a_run_as_it_is() {
    let (mut plain, mut watched) = (start(&common::device()), start(&common::device()));
    plain.advance(6).unwrap();
    for request in [Request::TOTALS, Request::EVERYTHING, Request::TOTALS] {
        watched.observe(request).unwrap();
        watched.advance(2).unwrap();
    }
    assert_eq!(plain.system().unwrap().state, watched.system().unwrap().state);
}

/// The relative RMS difference between the GPU's and the reference's changes of velocity in one step. It tests the
/// kernel that steps, which an observation does not run.
pub fn error_of_a_kick(scene: &Scene) -> f64 {
    let [found, expected] = [common::device(), Device::Reference].map(|device| {
        let mut simulation = scene.start(&device).unwrap();
        simulation.advance(1).unwrap();
        simulation.system().unwrap().state.velocities.clone()
    });
    let distance = |other: &[DVec3]| other.iter().zip(&expected).map(|(a, b)| a.distance_squared(*b)).sum::<f64>();
    (distance(&found) / distance(&scene.system.state.velocities)).sqrt()
}

#[test]
fn a_step_is_within_the_tolerance_whichever_species_act() {
    let cores = |second: f64| {
        format!(
            r#"LennardJones(cutoff: 2.5, mix: Arithmetic, coeffs: {{ ("A", "A"): (epsilon: 0.2, sigma: 1),
                ("B", "B"): (epsilon: {second}, sigma: 1), ("C", "C"): (epsilon: 0, sigma: 1) }})"#
        )
    };
    let coincident = r#"List(particles: [(species: "C", position: (1, 1, 1)), (species: "C", position: (1, 1, 1))]),"#;
    let cases =
        [(cores(0.0), "", 5e-4), (cores(0.0), "", 1e-5), (cores(0.4), "", 1e-4), (String::new(), coincident, 5e-4)];
    for (cores, neutral, tolerance) in cases {
        let scene = common::scene(&format!(
            r#"units: Lj, box: (lengths: (6, 6, 6)),
            species: {{ "B": (mass: 1, charge: -1), "A": (mass: 2, charge: 1), "C": (mass: 1) }},
            particles: [{neutral} Random(count: 120, species: {{ "A": 0.5, "B": 0.5 }}, min_distance: 0.9)],
            forces: [Coulomb(cutoff: 2.2, method: Pme(tolerance: {tolerance})), {cores}],
            run: [Nve(steps: 1, dt: 0.005)]"#
        ));
        let error = error_of_a_kick(&scene);
        assert!(error < tolerance, "{error:e} at {tolerance:e}");
    }
}

#[test]
fn a_species_that_had_no_core_can_be_given_one() {
    let scene = common::scene(
        r#"units: Md, particles: [Water(model: Spce, count: 64)], forces: [LennardJones(cutoff: 0.6)],
        run: [Nve(steps: 1, dt: 0.001)]"#,
    );
    let [found, expected] = [common::device(), Device::Reference].map(|device| {
        let mut simulation = scene.start(&device).unwrap();
        let before = simulation.observe(Request::TOTALS).unwrap().potential;
        let give_core = |forces: &mut [Force]| match &mut forces[0].interaction {
            Interaction::Pair(force) => force.pairs.get_mut(0, 1).values = vec![0.5, 0.2],
            other => panic!("{other:?}"),
        };
        simulation.edit_coefficients(give_core).unwrap();
        simulation.observe(Request::TOTALS).unwrap().potential - before
    });
    assert!(expected.abs() > 1.0 && (found / expected - 1.0).abs() < 1e-5, "{found} against {expected}");
}
