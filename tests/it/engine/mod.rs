//! The GPU engine against the reference and against itself.

mod attributes;
mod cases;
mod combinations;
mod failures;
mod groups;
mod large;
mod lists;
mod networks;
mod observing;
mod repeatability;
mod size_classes;
mod snippets;

use jostle::scene::Scene;
use jostle::system::{Dynamics, Precision, Stage, State};
use jostle::{Device, Gpu, GpuOptions, Request, Simulation};

use crate::common::{gpu_options, lennard_jones, scene};

/// A small melt of chains, which has lists, exclusions and links.
fn chains(stage: &str) -> Scene {
    scene(&format!(
        r#"units: Lj, species: {{ "A": (mass: 1) }}, velocities: Temperature(1.5), special_bonds: (pair: (0, 0.5, 1)),
        particles: [Lattice(kind: Sc, density: 0.8, repeat: (8, 8, 8), species: "A", chains: (length: 16, bond: "b"))],
        forces: [{}, FeneBond(coeffs: {{ "b": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) }})], run: [{stage}]"#,
        lennard_jones(1.6)
    ))
}

fn plainer_device(change: impl FnOnce(&mut GpuOptions)) -> Device {
    let mut options = gpu_options();
    change(&mut options);
    Gpu::open(&options).unwrap().into()
}

fn state(simulation: &mut Simulation) -> State {
    simulation.system().unwrap().state.clone()
}

/// Holds the forces and the energy at the present positions to the limits of mixed precision.
#[track_caller]
fn assert_forces_are_the_references(simulation: &mut Simulation) {
    let found = simulation.observe(Request::FORCES).unwrap();
    let system = simulation.system().unwrap().clone();
    let mut reference = Simulation::new(system, Vec::new(), &Device::Reference, Precision::Double).unwrap();
    let expected = reference.observe(Request::EVERYTHING).unwrap();
    let count = expected.forces.len() as f64;
    let size = (expected.forces.iter().map(|force| force.length_squared()).sum::<f64>() / count).sqrt();
    let errors: Vec<f64> =
        found.forces.iter().zip(&expected.forces).map(|(found, expected)| found.distance(*expected)).collect();
    let rms = (errors.iter().map(|error| error * error).sum::<f64>() / count).sqrt();
    let worst = errors.iter().copied().fold(0.0, f64::max);
    assert!(
        size > 0.0 && rms <= 2e-5 * size && worst <= 2e-4 * size,
        "step {}: {rms:e} and {worst:e} of {size:e}",
        found.step
    );
    let scale: f64 = expected.atom_energy.iter().map(|energy| energy.abs()).sum();
    assert!(
        (found.potential - expected.potential).abs() <= 2e-6 * scale,
        "{} and {}",
        found.potential,
        expected.potential
    );
}

/// The same for the kernels that take a step, which an observation does not run: the next step, from the lists as they
/// are, must change the velocities as the reference's does. The stage must be `Nve`.
#[track_caller]
fn assert_a_step_is_the_references(simulation: &mut Simulation, limit: f64) {
    let (system, stage) = (simulation.system().unwrap().clone(), Stage::new(Dynamics::Nve, 1, simulation.stage().dt));
    let before = system.state.velocities.clone();
    let mut reference = Simulation::new(system, vec![stage], &Device::Reference, Precision::Double).unwrap();
    let [found, expected] = [simulation, &mut reference].map(|simulation| {
        simulation.advance(1).unwrap();
        state(simulation).velocities
    });
    let kicks = expected.iter().zip(&before).map(|(after, before)| after.distance_squared(*before));
    let size = (kicks.sum::<f64>() / before.len() as f64).sqrt();
    let worst = found.iter().zip(&expected).map(|(found, expected)| found.distance(*expected)).fold(0.0, f64::max);
    assert!(size > 0.0 && worst <= limit * size, "{worst:e} of {size:e}");
}

/// Whether the engine has a buffer of this name, and so works in the way that needs it.
fn has_buffer(simulation: &Simulation, name: &str) -> bool {
    simulation.statistics().device_bytes.contains_key(name)
}
