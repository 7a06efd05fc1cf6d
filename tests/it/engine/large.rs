//! Checks at sizes that need a real GPU, where the engine chooses other kernels: `cargo test -- --ignored`.

use jostle::Request;
use jostle::scene::{Scene, workload};
use jostle::system::{Dynamics, Interaction, Stage};

use super::{assert_forces_are_the_references, state};
use crate::common::{device, fluid, lennard_jones};

/// Rounding puts a few pairs in a million on the other side of the cutoff, where a truncated force jumps. The
/// switch makes it smooth without changing the lists.
fn with_smooth_cutoff(mut scene: Scene) -> Scene {
    for force in &mut scene.system.forces {
        if let Interaction::Pair(pair) = &mut force.interaction
            && pair.pairs.iter().all(|pair| pair.cutoff > 1.5)
        {
            pair.switch = Some(1.9);
        }
    }
    scene
}

#[test]
#[ignore = "needs a real GPU"]
fn forces_are_the_references_after_1000_steps() {
    for name in ["lj-32k", "lj-1m", "lj-4m", "polymer-1m", "kob-andersen-256k", "droplet"] {
        let mut simulation = with_smooth_cutoff(workload(name).unwrap()).start(&device()).unwrap();
        simulation.advance(1000).unwrap();
        println!("{name}");
        assert_forces_are_the_references(&mut simulation);
    }
}

#[test]
#[ignore = "needs a real GPU"]
fn large_runs_repeat_whatever_the_batch() {
    for name in ["lj-1m", "polymer-1m", "water-24k"] {
        let scene = workload(name).unwrap();
        let ends = [1, 7, 100].map(|batch| {
            let mut simulation = scene.start(&device()).unwrap();
            while simulation.step() < 100 {
                simulation.advance(batch.min(100 - simulation.step())).unwrap();
                if batch == 1 {
                    simulation.observe(Request::TOTALS).unwrap();
                }
            }
            state(&mut simulation)
        });
        assert!(ends[0] == ends[2] && ends[1] == ends[2], "{name}");
    }
}

/// The change in total energy over the next `steps`, from a line fitted through 100 samples.
fn drift(simulation: &mut jostle::Simulation, steps: u64) -> f64 {
    let mut moments = [0.0; 2];
    for sample in 0..100 {
        simulation.advance(steps / 100).unwrap();
        let offset = (f64::from(sample) - 49.5) / 100.0;
        moments[0] += offset * simulation.observe(Request::TOTALS).unwrap().total;
        moments[1] += offset * offset;
    }
    moments[0] / moments[1]
}

#[test]
#[ignore = "needs a real GPU"]
fn a_melt_keeps_its_energy() {
    for repeat in [20, 64] {
        let mut scene = fluid(repeat, 0.8442, &lennard_jones(2.5), "Nve(steps: 1, dt: 0.005)");
        let system = &mut scene.system;
        system
            .state
            .velocities
            .iter_mut()
            .for_each(|velocity| *velocity *= (system.particles.masses[0] * 1.44 / 1.5).sqrt());
        system.particles.masses.fill(1.0);
        let mut simulation = scene.start(&device()).unwrap();
        simulation.advance(5000).unwrap();
        let per_atom = drift(&mut simulation, 10_000) / scene.system.len() as f64;
        println!("{} atoms drift by {per_atom:.1e} each", scene.system.len());
        assert!(per_atom.abs() < 1e-4);
    }
}

#[test]
#[ignore = "needs a real GPU"]
fn rigid_water_keeps_its_energy() {
    let mut scene = workload("water-24k").unwrap();
    scene.stages[0].steps = 10_000;
    scene.stages.push(Stage::new(Dynamics::Nve, 1, 0.002));
    let mut simulation = scene.start(&device()).unwrap();
    simulation.advance(10_100).unwrap();
    let thermal = 300.0 * scene.system.units.boltzmann();
    // 50,000 steps are a tenth of a nanosecond, and a rigid water has two degrees of freedom for each atom.
    let rate = 10.0 * drift(&mut simulation, 50_000) / thermal / (2 * scene.system.len()) as f64;
    println!("water drifts by {rate:.1e} kT for each degree of freedom and nanosecond");
    assert!(rate.abs() < 0.02);
}
