//! Particles that are poured in and let out during a run.

use std::path::Path;

use jostle::run::{Measurement, Options, Output, Stages};
use jostle::scene::Scene;
use jostle::{Device, Request};

use super::start;
use crate::common::scene;

on_both_devices!(
    grains_fall_freely_from_the_pour_to_the_outlet,
    a_resumed_pour_writes_the_same_files,
    molecules_come_and_go_whole,
    a_pour_ends_when_its_region_stays_full,
);

/// Two sizes of grain in a column with these `walls`.
fn column(walls: &str, run: &str) -> String {
    format!(
        r#"units: Lj, species: {{ "A": (mass: 1, shape: (1, 1, 1)), "B": (mass: 2, shape: (1.4, 1.4, 1.4)) }},
        box: (lengths: (6, 6, 12), periodic: (true, true, false)),
        particles: [Random(count: 30, species: {{ "A": 0.5, "B": 0.5 }})], run: [{run}],
        forces: [Gravity(acceleration: (0, 0, -1)), Granular(model: Hooke, kn: 2000, gamma_n: 20, friction: 0.5, walls: [{walls}])]"#
    )
}

const FLOOR: &str = "Plane(point: (0, 0, 0), normal: (0, 0, 1))";

fn grains_fall_freely_from_the_pour_to_the_outlet(device: &Device) {
    let run =
        "Nve(steps: 1000, dt: 0.01, pour: (region: Block(z: (10, 10.001)), count: 8, every: 100, velocity: (0, 0, -2)),
        outlet: (region: Not(Block(z: (3, 20))), every: 20))";
    let mut simulation = start(&scene(&column("", run)), device);
    assert_eq!((simulation.description().len(), simulation.waiting()), (0, 30));
    simulation.advance(150).unwrap();
    let system = simulation.system().unwrap();
    assert_eq!(system.particles.ids, Vec::from_iter(1..=16));
    for (index, position) in system.state.positions.iter().enumerate() {
        let time = if index < 8 { 1.5 } else { 0.5 };
        assert!((position.z - (10.0 - 2.0 * time - 0.5 * time * time)).abs() < 2e-3, "{position}");
    }
    // A batch is 7 lower after 225 steps, and the outlet next looks after 240.
    let mut count_after =
        |steps| simulation.advance(steps).and_then(|()| simulation.observe(Request::TOTALS)).unwrap().particles;
    assert_eq!([90, 1, 100, 659].map(&mut count_after), [24, 16, 14, 0].map(Some));
}

fn silo() -> Scene {
    let run =
        "Nve(steps: 700, dt: 0.005, pour: (region: Block(z: (4, 6)), count: 9, every: 200, velocity: (0, 0, -3))),
        Nve(steps: 300, dt: 0.005, outlet: (region: Block(x: (0, 2), z: (0, 1.5)), every: 50))";
    scene(&column(FLOOR, run))
}

fn a_resumed_pour_writes_the_same_files(device: &Device) {
    let mut scene = silo();
    scene.outputs = vec![
        Output::thermo_file("thermo.csv", 30),
        Output::trajectory("frames.gsd", 100),
        Output::measurement(Measurement::density_profile(2, 6, Stages::All), "profile.csv", 50),
        Output::checkpoint("run.checkpoint", 1000),
    ];
    let run = |options: Options| {
        let mut run = scene.run(device, options).unwrap();
        run.advance_to_end().unwrap();
        run.finish().unwrap()
    };
    let [whole, parts] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let counts: Vec<_> =
        run(Options::new(whole.path())).records.rows.iter().map(|row| row.particles.unwrap()).collect();
    assert!(counts[0] == 0 && counts.contains(&30) && counts[counts.len() - 1] < 28, "{counts:?}");
    run(Options::new(parts.path()).steps(400));
    for steps in [433, 810, 1000] {
        run(Options::new(parts.path()).resume(parts.path().join("run.checkpoint")).steps(steps));
    }
    for name in ["thermo.csv", "frames.gsd", "profile.csv"] {
        let read = |folder: &Path| std::fs::read(folder.join(name)).unwrap();
        assert!(read(whole.path()) == read(parts.path()), "{name}");
    }
}

fn molecules_come_and_go_whole(device: &Device) {
    let scene = scene(
        r#"units: Lj, species: { "A": (mass: 1) }, box: (lengths: (9, 9, 30), periodic: (true, true, false)),
        particles: [Chains(count: 12, length: 3, species: "A", bond: "link", bond_length: 1)],
        forces: [Gravity(acceleration: (0, 0, -1)), HarmonicBond(coeffs: { "link": (k: 100, r0: 1) })],
        run: [Nve(steps: 600, dt: 0.01, pour: (region: Block(z: (14, 18)), count: 3, every: 100, min_distance: 1),
            outlet: (region: Block(z: (0, 10)), every: 5))]"#,
    );
    let (mut simulation, mut most) = (start(&scene, device), 0);
    for _ in 0..30 {
        simulation.advance(20).unwrap();
        let (row, system) = (simulation.observe(Request::TOTALS).unwrap(), simulation.description());
        assert_eq!(2 * system.len(), 3 * system.topology.bonds.atoms.len());
        assert!(row.terms["HarmonicBond"] < 1e-4, "{row:?}");
        most = most.max(system.len());
    }
    assert!(most > 27 && simulation.description().len() < 18 && simulation.waiting() == 0);
}

fn a_pour_ends_when_its_region_stays_full(device: &Device) {
    let run =
        "Nve(steps: 900, dt: 0.002, pour: (region: Block(x: (0, 2), y: (0, 2), z: (0.7, 1)), count: 1, every: 10))";
    let error = start(&scene(&column(FLOOR, run)), device).advance(900).unwrap_err();
    assert!(error.message().contains("the `pour` of stage 1 has no room left"), "{error}");
}

#[test]
fn a_saved_scene_pours_the_rest() {
    let (scene, folder) = (silo(), tempfile::tempdir().unwrap());
    let mut simulation = start(&scene, &Device::Reference);
    simulation.advance(300).unwrap();
    scene.save(&mut simulation, folder.path().join("later.ron")).unwrap();
    let mut later = start(&Scene::load(folder.path().join("later.ron")).unwrap(), &Device::Reference);
    assert_eq!((later.description().len(), later.waiting()), (18, 12));
    later.advance(400).unwrap();
    assert_eq!(later.description().len(), 30);
}

#[test]
fn mistakes_are_named_at_their_place() {
    let stage = |pour: &str| column(FLOOR, &format!("Nve(steps: 9, dt: 0.001,\npour: ({pour}, every: 5))"));
    for (fields, message) in [
        (stage("region: Block(z: (5, 5.1)), count: 30"), "test.ron:4:16: the `region` has room for only"),
        (stage("region: Block(z: (0, 0.4)), count: 1"), "room for only 0 of a batch of 1"),
        (column(FLOOR, "Minimize(steps: 9, outlet: (region: Block(z: (0, 1)), every: 1))"), "`Minimize` takes no"),
    ] {
        let error = Scene::parse(&format!("(version: 1, {fields})"), "test.ron").unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
    let mut scene = silo();
    for (output, message) in [
        (Output::trajectory("frames.dcd", 10), "a DCD or XTC file cannot"),
        (Output::measurement(Measurement::msd(), "msd.csv", 10), "needs the same particles"),
    ] {
        scene.outputs = vec![output];
        assert!(scene.check_outputs(".").unwrap_err().message().contains(message));
    }
}
