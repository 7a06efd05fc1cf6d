//! Rounds on this thread and on their own, on the CPU and on the default adapter.

use std::sync::Arc;
use std::sync::mpsc::channel;

use glam::{DVec3, Vec2};

use super::*;
use crate::backend::Request;
use crate::gpu::{Gpu, GpuOptions};
use crate::picture::{Camera, Look, hidden, hideable};
use crate::scene::Scene;
use crate::simulation::{Device, Observation, Simulation};
use crate::system::System;

const LIQUID: &str = r#"(
    version: 1, units: Lj, params: { "T": 1.2, "epsilon": 1, "kick": 1.2, "cells": 4 },
    species: { "A": (mass: 1) },
    particles: [Lattice(kind: Fcc, density: 0.8, repeat: ("cells", 4, 4), species: "A")],
    velocities: Temperature("kick"),
    forces: [LennardJones(cutoff: 2.5, shift: true, coeffs: { ("A", "A"): (epsilon: "epsilon", sigma: 1) })],
    run: [NoseHoover(steps: 30, dt: 0.004, temperature: "T", tau: 0.1), Nve(steps: 1000, dt: 0.002)],
)"#;

const BRINE: &str = r#"(
    version: 1, units: Real, box: (lengths: (30, 30, 30)),
    species: { "Ca": (charge: 2), "Cl": (charge: -1) },
    particles: [Random(count: 30, species: { "Ca": 1, "Cl": 2 }, min_distance: 6), Water(model: Spce, count: 60, min_distance: 3.5)],
    velocities: Temperature(300),
    forces: [
        LennardJones(cutoff: 9, mix: Arithmetic, coeffs: { ("Ca", "Ca"): (epsilon: 0.4, sigma: 2.4), ("Cl", "Cl"): (epsilon: 0.1, sigma: 4.4) }),
        Coulomb(cutoff: 9, method: Pme(tolerance: 1e-3)),
    ],
    run: [Nve(steps: 100, dt: 1)],
)"#;

fn devices() -> [Device; 2] {
    [Device::Reference, Gpu::open(&GpuOptions::default()).unwrap().into()]
}

fn scene(text: &str) -> Arc<Scene> {
    Scene::parse(text, "test.ron").unwrap().into()
}

/// A runner whose rounds are taken on this thread.
struct Driver(Runner);

impl Driver {
    fn new(text: &str, device: &Device) -> Self {
        let mut driver = Self(Runner::new(TaskList::default(), Gate::default()));
        driver.live().install(Loaded::start(scene(text), device).unwrap()).unwrap();
        driver.round(0);
        driver
    }

    fn live(&mut self) -> &mut Live {
        self.0.recall()
    }

    fn simulation(&mut self) -> &mut Simulation {
        self.live().peek().unwrap()
    }

    fn seen(&mut self) -> Observation {
        self.simulation().observe(Request::TOTALS).unwrap()
    }

    #[track_caller]
    fn round(&mut self, steps: u64) -> Overview {
        self.0.apply(Settings { pace: Pace::Exactly(steps), keeps_past: true, ..Settings::default() });
        self.live().step(true);
        self.live().observe(true);
        let overview = |report| match report {
            Report::Overview(overview) => Some(*overview),
            Report::Mistake(error) | Report::Failure(error) => panic!("{error}"),
            _ => None,
        };
        self.0.reports().filter_map(overview).last().unwrap()
    }

    fn seek(&mut self, seek: Seek) -> Overview {
        self.live().seek(seek).unwrap();
        self.round(0)
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs().max(1.0), "{found} is not {expected}");
}

#[test]
fn a_run_is_rewound_across_a_stage_and_an_edit_and_taken_up_again() {
    for device in devices() {
        let mut driver = Driver::new(LIQUID, &device);
        driver.round(20);
        let before = driver.seen();
        driver.live().edit(|simulation| simulation.try_edit(|system| system.remove_particles(&[1, 2, 3]))).unwrap();
        driver.round(30);
        let latest = driver.seen();

        let overview = driver.seek(Seek::Undo);
        assert_eq!((overview.step, overview.description.system.len()), (20, 256));
        assert_near(driver.seen().conserved.unwrap(), before.conserved.unwrap(), 1e-6);
        assert_eq!(driver.seek(Seek::To(0)).step, 0);
        let overview = driver.seek(Seek::To(u64::MAX));
        assert_eq!((overview.step, overview.time, overview.description.system.len()), (50, latest.time, 253));
        assert_near(driver.seen().total, latest.total, 1e-6);

        // From the moment before the edit it goes where a run that was never touched does, and its future is gone.
        driver.seek(Seek::Undo);
        let timeline = driver.round(30).timeline;
        let mut untouched = scene(LIQUID).start(&device).unwrap();
        untouched.advance(50).unwrap();
        assert_near(driver.seen().potential, untouched.observe(Request::TOTALS).unwrap().potential, 1e-5);
        assert_eq!((timeline.position, driver.seek(Seek::By(1)).description.system.len()), (timeline.last, 256));
    }
}

#[test]
fn rewinding_a_pour_takes_its_grains_back() {
    let silo = crate::scene::gallery().into_iter().find(|scene| scene.name == "silo").unwrap().text;
    let mut driver = Driver::new(&silo.replace("every: 1000", "every: 900").replace("6000", "300"), &Device::Reference);
    assert_eq!(driver.round(1000).description.system.len(), 200);
    let first = driver.seen();
    assert_eq!(driver.seek(Seek::To(0)).description.system.len(), 0);
    assert_eq!((driver.round(1000).description.system.len(), driver.simulation().waiting()), (200, 100));
    assert_near(driver.seen().kinetic, first.kinetic, 1e-9);
}

#[test]
fn a_parameter_restarts_the_run_only_if_it_decides_the_start() {
    let (mut driver, first) = (Driver::new(LIQUID, &Device::Reference), scene(LIQUID));
    let mut set = |name: &str, value: f64| {
        driver.live().install(Loaded::start(Arc::clone(&first), &Device::Reference).unwrap()).unwrap();
        driver.round(20);
        let (before, changed) = (driver.seen(), first.with_param(name, value).unwrap());
        driver
            .live()
            .install(Loaded { continues: true, ..Loaded::start(changed.into(), &Device::Reference).unwrap() })
            .unwrap();
        (before, driver.round(0), driver.seen())
    };
    let (before, _, after) = set("epsilon", 2.0);
    assert_eq!(
        (after.step, after.time, after.kinetic, after.params["epsilon"]),
        (20, before.time, before.kinetic, 2.0)
    );
    assert_near(after.potential, 2.0 * before.potential, 1e-12);
    let (_, overview, _) = set("T", 0.5);
    assert_eq!((overview.step, overview.stage.unwrap().0.dynamics.temperature().unwrap().to), (20, 0.5));
    let (_, _, after) = set("kick", 3.0);
    assert_eq!(after.step, 0);
    assert_near(after.temperature, 3.0, 1e-12);
    let (_, overview, _) = set("cells", 5.0);
    assert_eq!((overview.step, overview.description.system.len()), (0, 320));
}

#[test]
fn a_parameter_keeps_the_edits_of_what_it_does_not_set() {
    for device in devices() {
        for (name, value, strength, bath) in [("T", 0.5, 3.0, 0.5), ("epsilon", 2.0, 2.0, 4.0)] {
            let mut driver = Driver::new(LIQUID, &device);
            driver.round(10);
            let (unedited, mut stage) = (driver.seen().potential, driver.simulation().stage().clone());
            (*stage.dynamics.temperature_mut().unwrap(), stage.dt) = (4.0.into(), 0.001);
            let stronger = scene(LIQUID).with_param("epsilon", 3.0).unwrap().system.forces;
            driver.live().edit(|simulation| simulation.set_stage(stage)).unwrap();
            driver.live().edit(|own| own.edit_coefficients(|forces| forces.clone_from_slice(&stronger))).unwrap();

            let changed = Loaded::start(scene(LIQUID).with_param(name, value).unwrap().into(), &device).unwrap();
            driver.live().install(Loaded { continues: true, ..changed }).unwrap();
            assert_near(driver.seen().potential, strength * unedited, 1e-5);
            let overview = driver.round(10);
            assert_eq!((overview.step, overview.stage.unwrap().0.dynamics.temperature().unwrap().to), (20, bath));
            assert_near(overview.time, 10.0 * 0.004 + 10.0 * 0.001, 1e-12);
        }
    }
}

#[test]
fn an_undone_parameter_stays_undone_and_is_not_undone_twice() {
    let mut driver = Driver::new(LIQUID, &Device::Reference);
    driver.round(5);
    driver.live().edit(reverse).unwrap();
    driver.round(5);
    // A seek ends the gesture.
    driver.seek(Seek::By(0));
    let changed = Loaded::start(scene(LIQUID).with_param("epsilon", 2.0).unwrap().into(), &Device::Reference).unwrap();
    driver.live().install(Loaded { continues: true, ..changed }).unwrap();
    driver.round(5);
    driver.0.queue(|live| live.seek(Seek::Undo));
    driver.0.finish_jobs();
    assert!(
        driver
            .0
            .reports()
            .any(|report| matches!(report, Report::Rewound(scene) if scene.system.params["epsilon"] == 1.0))
    );
    assert_eq!(driver.round(5).step, 15);
    assert_eq!(driver.seek(Seek::Undo).step, 5);
}

#[test]
fn each_force_is_switched_by_its_name() {
    for device in devices() {
        let (brine, mut simulation) = (scene(BRINE), scene(BRINE).start(&device).unwrap());
        let all = simulation.observe(Request::TOTALS).unwrap();
        for (name, other) in [("Coulomb", "LennardJones"), ("LennardJones", "Coulomb")] {
            switch_force(&mut simulation, &brine, name, false).unwrap();
            assert_near(simulation.observe(Request::TOTALS).unwrap().potential, all.terms[other], 1e-5);
            let folder = tempfile::tempdir().unwrap();
            assert!(
                save(&mut simulation, &brine, &folder.path().join("saved.ron"))
                    .unwrap()
                    .ends_with("with every force on")
            );
            assert!(
                Scene::load(folder.path().join("saved.ron"))
                    .unwrap()
                    .system
                    .forces
                    .iter()
                    .all(|force| force.group == 0)
            );
            switch_force(&mut simulation, &brine, name, true).unwrap();
            assert_near(simulation.observe(Request::TOTALS).unwrap().potential, all.potential, 1e-5);
        }
    }
}

#[test]
fn a_reversed_run_returns_to_its_start() {
    let text = LIQUID.replace(r#"NoseHoover(steps: 30, dt: 0.004, temperature: "T", tau: 0.1), "#, "");
    let mut driver = Driver::new(&text, &Device::Reference);
    let start = driver.seen().potential;
    driver.round(200);
    assert!(driver.seen().potential > start + 50.0);
    driver.live().edit(reverse).unwrap();
    driver.round(200);
    assert_near(driver.seen().potential, start, 1e-9);
}

#[test]
fn an_ideal_gas_between_walls_follows_its_adiabat() {
    let gas = r#"(
        version: 1, units: Lj, box: (lengths: (10, 10, 10), periodic: (true, false, false)), species: { "A": (mass: 1) },
        particles: [Random(count: 200, species: "A")], velocities: Temperature(1),
        forces: [ReflectingWall(axis: Y), ReflectingWall(axis: Z)], run: [Nve(steps: 1, dt: 0.01)],
    )"#;
    let mut driver = Driver::new(gas, &Device::Reference);
    driver.live().set_volume(500.0).unwrap();
    while driver.round(100).volume_goal.is_some() {}
    let seen = driver.seen();
    assert_near(seen.volume, 500.0, 1e-12);
    assert_near(seen.temperature, 2_f64.powf(2.0 / 3.0), 1e-9);
    // The walls stay where they are when a slider builds the scene anew.
    let rebuilt = Loaded::start(scene(&gas.replace("dt: 0.01", "dt: 0.02")), &Device::Reference).unwrap();
    driver.live().install(Loaded { continues: true, ..rebuilt }).unwrap();
    assert!(driver.round(200).step > seen.step);
    let side = 500_f64.cbrt();
    assert!(
        driver
            .simulation()
            .positions()
            .unwrap()
            .iter()
            .all(|at| at.min_element() >= 0.0 && at.max_element() <= side + 1e-9)
    );
}

#[test]
fn a_change_of_volume_does_the_work_of_the_pressure() {
    for text in [LIQUID, BRINE] {
        let mut simulation = scene(text).start(&Device::Reference).unwrap();
        simulation.advance(20).unwrap();
        let before = simulation.observe(Request::TOTALS).unwrap();
        simulation.edit(|system| system.scale_volume(1.0 + 1e-7)).unwrap();
        let (after, system) = (simulation.observe(Request::TOTALS).unwrap(), simulation.system().unwrap());
        assert!(!system.is_off_constraints(&system.state));
        let pressure = -(after.total - before.total) / (after.volume - before.volume) * system.units.pressure();
        assert_near(pressure, before.pressure, 0.02);
    }
}

fn brush(simulation: &Simulation, effect: Effect, place: Vec2, look: Look) -> Brush {
    let mut camera = Camera::new(3, &look);
    camera.follow(&simulation.bounds(), 1.0);
    Brush { effect, camera, look, place, radius: 0.2, seed: place.x.to_bits().into() }
}

fn stroke(simulation: &mut Simulation, effect: Effect, place: Vec2, look: Look) -> System {
    let stroke = brush(simulation, effect, place, look).stroke(simulation).unwrap();
    stroke.into_iter().for_each(|stroke| stroke.apply(simulation).unwrap());
    simulation.system().unwrap().clone()
}

#[test]
fn only_a_stroke_that_changes_something_drops_the_later_moments() {
    let mut driver = Driver::new(LIQUID, &Device::Reference);
    driver.round(20);
    for (place, last_step) in [(Vec2::splat(5.0), 20), (Vec2::ZERO, 0)] {
        driver.seek(Seek::To(0));
        let brush = brush(driver.simulation(), Effect::Cool, place, Look::default());
        driver.live().brush(&brush).unwrap();
        assert_eq!(driver.seek(Seek::To(u64::MAX)).step, last_step);
    }
}

#[test]
fn brushes_take_whole_molecules_and_keep_the_charge() {
    let mut simulation = scene(BRINE).start(&Device::Reference).unwrap();
    let count = |system: &System, name: &str| hidden(system, &[name.into()]).into_iter().filter(|&is| is).count();
    let census = |system: &System| {
        let [calcium, chloride, oxygen, hydrogen] = ["Ca", "Cl", "OW", "HW"].map(|name| count(system, name));
        assert_eq!((chloride, hydrogen, count(system, "water")), (2 * calcium, 2 * oxygen, 3 * oxygen));
        assert_eq!(
            (system.constraints.len(), system.particles.by_molecule().iter().filter(|own| own.len() == 3).count()),
            (3 * oxygen, oxygen)
        );
        assert!(!system.is_off_constraints(&system.state));
        [calcium, oxygen]
    };
    assert_eq!(hideable(simulation.description()), ["water", "Ca", "Cl", "OW", "HW"]);
    assert_eq!(census(simulation.description()), [10, 60]);

    let species = |name: &str| scene(BRINE).system.species.iter().position(|own| own.name == name).unwrap();
    let [calcium, water] = census(&stroke(&mut simulation, Effect::Add(species("Cl")), Vec2::ZERO, Look::default()));
    assert!(calcium > 10 && water == 60);
    let added = census(&stroke(&mut simulation, Effect::Add(species("HW")), Vec2::splat(0.2), Look::default()));
    assert!(added[0] == calcium && added[1] > 60);
    simulation.advance(10).unwrap();

    // What is hidden is out of reach.
    let without_water = Look { hidden: vec!["water".into()], ..Look::default() };
    let removed = census(&stroke(&mut simulation, Effect::Remove, Vec2::ZERO, without_water));
    assert!(removed[0] < calcium && removed[1] == added[1]);
    for x in [-0.4, -0.2, 0.2, 0.4] {
        assert!(census(&stroke(&mut simulation, Effect::Remove, Vec2::X * x, Look::default()))[1] < added[1]);
    }

    let before = simulation.system().unwrap().state.velocities.clone();
    let cooled = stroke(&mut simulation, Effect::Cool, Vec2::Y * 0.3, Look::default());
    let is_cooled = |&atom: &u32| cooled.state.velocities[atom as usize] != before[atom as usize];
    let molecules = cooled.pieces();
    assert!(molecules.iter().all(|own| own.iter().all(is_cooled) || !own.iter().any(is_cooled)));
    assert!(molecules.iter().any(|own| own.len() == 3 && is_cooled(&own[0])));
}

#[test]
fn maxwells_curve_lies_on_the_speeds_of_a_mixture_or_of_rigid_molecules_in_equilibrium() {
    let mixture = |dimensions, lattice| {
        format!(
            r#"dimensions: {dimensions}, species: {{ "He": (), "Ar": () }},
            particles: [Lattice(kind: {lattice}, constant: 5, species: {{ "He": 0.7, "Ar": 0.3 }})]"#
        )
    };
    let water = r#"box: (lengths: (300, 300, 300)), particles: [Water(model: Tip4pEw, count: 30000)],
        forces: [LennardJones(cutoff: 9)]"#;
    for fields in [mixture(2, "Square, repeat: (200, 200)"), mixture(3, "Sc, repeat: (34, 34, 34)"), water.into()] {
        let text = format!("(version: 1, units: Real, velocities: Temperature(300), {fields})");
        let mut simulation = scene(&text).start(&Device::Reference).unwrap();
        let curves = analysis::Analysis::new(&simulation).unwrap().measure(&mut simulation, 300.0).unwrap();
        let peak = curves.maxwell.iter().fold(0.0, |peak, point| point[1].max(peak));
        assert!(peak > 0.0 && curves.is_of_groups == (fields == water));
        // Three intervals of the curve span a bar, which Simpson's second rule averages over.
        for (bar, points) in curves.speeds.chunks(2).zip(curves.maxwell.windows(4).step_by(3)) {
            let mean = (points[0][1] + 3.0 * (points[1][1] + points[2][1]) + points[3][1]) / 8.0;
            assert!((bar[0][1] - mean).abs() < 0.05 * peak, "{bar:?} against {mean} for {fields}");
        }
    }
}

#[test]
fn replicas_step_together_and_an_edit_goes_to_the_one_that_is_shown() {
    let text = LIQUID.replace("units: Lj,", r#"units: Lj, replicas: (params: { "kick": [1, 2, 3] }),"#);
    for device in devices() {
        let mut driver = Driver::new(&text, &device);
        driver.live().show_replica(2).unwrap();
        assert_near(driver.seen().temperature, 3.0, 1e-6);
        driver.live().edit(|simulation| simulation.try_edit(|system| system.remove_particles(&[5]))).unwrap();
        assert_eq!(driver.round(10).replica, [2, 3]);
        assert_eq!(driver.seek(Seek::Undo).step, 0);
        driver.live().show_replica(1).unwrap();
        let (overview, mut alone) =
            (driver.round(5), scene(&text).replicas.as_ref().unwrap().scenes[1].start(&device).unwrap());
        alone.advance(15).unwrap();
        assert_eq!((overview.step, overview.description.system.len(), driver.seen().replica), (15, 256, Some(1)));
        assert_near(driver.seen().potential, alone.observe(Request::TOTALS).unwrap().potential, 1e-5);
    }
}

#[test]
fn a_replica_that_blows_up_is_the_one_shown() {
    let text = LIQUID.replace("units: Lj,", r#"units: Lj, replicas: (params: { "kick": [1, 1e12, 2] }),"#);
    // A thermostat would tame it.
    let text = text
        .replace(r#"NoseHoover(steps: 30, dt: 0.004, temperature: "T", tau: 0.1), "#, "")
        .replace(r#""T": 1.2, "#, "");
    let Driver(mut runner) = Driver::new(&text, &Device::Reference);
    runner.apply(Settings { pace: Pace::Exactly(20), ..Settings::default() });
    runner.recall().step(true);
    assert!(
        runner
            .reports()
            .any(|report| matches!(report, Report::Failure(error) if error.to_string().contains("replica 1")))
    );
    assert_eq!(runner.recall().peek().unwrap().replica, Some(1));
}

#[test]
fn the_caller_goes_on_while_a_round_is_held_up_and_the_bits_are_those_of_plain_steps() {
    for device in devices() {
        let Driver(mut runner) = Driver::new(LIQUID, &device);
        let ((release, released), running) =
            (channel::<()>(), Settings { keeps_past: true, analyzes: true, times_passes: true, ..Settings::default() });
        runner.queue(move |_| {
            released.recv().ok();
            Ok(())
        });
        // Were these to wait for the round, they would never return.
        (0..3).for_each(|_| runner.run(running.clone()));
        assert_eq!(runner.reports().count(), 0);
        drop(release);
        while !runner.reports().any(|report| matches!(report, Report::Overview(overview) if overview.step > 60)) {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        let (watched, mut plain) = (runner.recall().peek().unwrap(), scene(LIQUID).start(&device).unwrap());
        plain.advance(watched.step()).unwrap();
        let positions: [Vec<DVec3>; 2] = [watched.positions().unwrap(), plain.positions().unwrap()];
        assert!(positions[0] == positions[1], "on {}", device.name());
    }
}
