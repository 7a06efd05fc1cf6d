//! Checks at sizes that need a real GPU, where the engine chooses other kernels: `cargo test -- --ignored engine::large`.

use jostle::Request;
use jostle::glam::DVec3;
use jostle::scene::{Scene, workload};
use jostle::system::{Dynamics, Interaction, Stage};

use super::{assert_a_step_is_the_references, assert_forces_are_the_references, groups, state};
use crate::common::{device, fluid, lennard_jones};
use crate::pme::error_of_a_kick;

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
fn a_step_of_much_water_is_within_its_tolerance() {
    let mut scene = workload("water-648k").unwrap();
    let mut simulation = scene.start(&device()).unwrap();
    simulation.advance(1000).unwrap();
    scene.system.state = state(&mut simulation);
    scene.system.state.velocities.fill(DVec3::ZERO);
    scene.system.constraints.clear();
    scene.stages = vec![Stage::new(Dynamics::Nve, 1, 0.002)];
    let error = error_of_a_kick(&scene);
    println!("a step of water errs by {error:.1e}");
    assert!(error < 5e-4);
}

#[test]
#[ignore = "needs a real GPU"]
fn rigid_water_keeps_its_energy() {
    for (name, settling, steps) in [("water-24k", 10_000, 50_000), ("water-648k", 3000, 10_000)] {
        let mut scene = workload(name).unwrap();
        scene.stages[0].steps = settling;
        scene.stages.push(Stage::new(Dynamics::Nve, 1, 0.002));
        let mut simulation = scene.start(&device()).unwrap();
        simulation.advance(settling + 100).unwrap();
        let (thermal, nanoseconds) = (300.0 * scene.system.units.boltzmann(), 2e-6 * steps as f64);
        // A rigid water has two degrees of freedom for each atom.
        let rate = drift(&mut simulation, steps) / nanoseconds / thermal / (2 * scene.system.len()) as f64;
        println!("{name} drifts by {rate:.1e} kT for each degree of freedom and nanosecond");
        assert!(rate.abs() < 0.02);
    }
}

#[test]
#[ignore = "needs a real GPU"]
fn steps_of_many_molecules_find_every_pair() {
    let mut simulation = groups::start(&groups::branched(36, 5.0, "Nve(steps: 1, dt: 0.005)"));
    for _ in 0..3 {
        simulation.advance(301).unwrap();
        assert_forces_are_the_references(&mut simulation);
        assert_a_step_is_the_references(&mut simulation, 3e-4);
    }
}
