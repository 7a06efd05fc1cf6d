//! Particle-mesh Ewald on the GPU, within whole runs.

use jostle::scene::Scene;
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
