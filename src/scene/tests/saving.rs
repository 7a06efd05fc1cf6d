//! A saved scene is the simulation as it stood.

use std::path::Path;

use super::potentials::{cases, tables};
use super::{assert_close, observe, scene};
use crate::scene::Scene;
use crate::system::{Dynamics, Interaction, Ramp};
use crate::{Device, Request, Simulation};

fn saved(scene: &Scene, simulation: &mut Simulation, folder: &Path) -> Scene {
    scene.save(simulation, folder.join("saved.ron")).unwrap();
    Scene::load(folder.join("saved.ron")).unwrap()
}

#[test]
fn every_force_is_saved_under_its_own_kind() {
    let (inputs, elsewhere) = (tables(), tempfile::tempdir().unwrap());
    for case in cases() {
        let scene = case.scene(&inputs);
        let again = saved(&scene, &mut scene.start(&Device::Reference).unwrap(), elsewhere.path());
        let (before, after) = (observe(&scene.system), observe(&again.system));
        assert_close(after.potential, before.potential, 1e-12 * before.potential.abs());
        let (text, kind) = (std::fs::read_to_string(&again.sources[0]).unwrap(), &scene.system.forces[0].name);
        assert!(text.contains(&format!("{kind}(")), "{text}");
    }
}

#[test]
fn a_saved_run_goes_on_as_the_unbroken_one() {
    let scenes = [
        r#"box: (lengths: (6, 6, 9), periodic: (true, true, false)),
        forces: [Gravity(acceleration: (0, 0, -1), group: 3), ReflectingWall(axis: Z), CustomPair(energy: "1/r^6", cutoff: 2)],
        run: [Nve(steps: 30, dt: 0.01, globals: (gz: (0, -3)), frozen: Block(z: (4, 9))), Nve(steps: 10, dt: 0.005)]"#,
        "units: Md, species: {}, particles: [Water(model: Spce, count: 27)], run: [Nve(steps: 25, dt: 0.0005)],
        forces: [LennardJones(cutoff: 0.45, tail: true), Coulomb(cutoff: 0.45, method: Dsf(alpha: 4))]",
        r#"dimensions: 2, particles: [Random(count: 9, density: 0.1, species: "A", orientation: Random)],
        run: [Brownian(steps: 40, dt: 0.01, temperature: 0, friction: 1, propulsion: 2)]"#,
    ];
    for fields in scenes {
        let (scene, folder) = (scene(&format!("{fields}, velocities: Temperature(1)")), tempfile::tempdir().unwrap());
        let mut unbroken = scene.start(&Device::Reference).unwrap();
        unbroken.advance(15).unwrap();
        let mut continued = saved(&scene, &mut unbroken, folder.path()).start(&Device::Reference).unwrap();
        assert_eq!(continued.last_step(), unbroken.last_step() - 15);
        let [expected, found] = [&mut unbroken, &mut continued].map(|simulation| {
            simulation.advance(simulation.last_step() - simulation.step()).unwrap();
            (simulation.observe(Request::TOTALS).unwrap().total, simulation.system().unwrap().state.clone())
        });
        assert_close(found.0, expected.0, 1e-8 * (1.0 + expected.0.abs()));
        for index in 0..scene.system.len() {
            assert_close(found.1.unwrapped(index).distance(expected.1.unwrapped(index)), 0.0, 1e-8);
        }
    }
}

#[test]
fn live_changes_are_saved_and_other_files_are_spared() {
    let scene = scene(
        r#"title: "a \"quoted\"\ntitle", forces: [Push(force: (1, 0, 0))],
        run: [Bussi(steps: 10, dt: 0.01, temperature: (1, 2), tau: 1)],
        output: [Msd(path: "msd.csv", per_decade: 3, selection: Species("B")), Thermo(every: 7)]"#,
    );
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("saved.data"), "someone's input").unwrap();
    std::fs::write(folder.path().join("saved.new.ron"), "someone's scene").unwrap();
    let mut simulation = scene.start(&Device::Reference).unwrap();
    simulation.advance(5).unwrap();
    simulation.edit_coefficients(|forces| forces[0].interaction.globals_mut().unwrap()["fy"] = 4.0).unwrap();
    simulation.edit(|system| system.remove_particles(&[2, 3]).unwrap()).unwrap();
    saved(&scene, &mut simulation, folder.path());
    let again = saved(&scene, &mut simulation, folder.path());

    assert_eq!((&again.title, &again.outputs), (&scene.title, &scene.outputs));
    assert_eq!(again.system.particles, simulation.description().particles);
    assert!(matches!(&again.system.forces[0].interaction, Interaction::External(push) if push.globals["fy"] == 4.0));
    assert_eq!(again.stages[0].dynamics, Dynamics::Bussi { temperature: Ramp { from: 1.5, to: 2.0 }, tau: 1.0 });
    assert_eq!(again.sources[1], folder.path().join("saved.2.data"));
    assert_eq!(std::fs::read_to_string(folder.path().join("saved.data")).unwrap(), "someone's input");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 4);
}
