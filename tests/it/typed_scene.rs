//! A scene that is built in Rust, with no text and no file, runs and resumes as any other does.

use std::path::Path;

use jostle::Device;
use jostle::run::Options;
use jostle::scene::Scene;
use jostle::scene::spec::{
    Block, BondedKind, BondedPotential, Chains, Checkpoint, Force, LennardJones, Measurement, Minimize, Mix, Msd,
    Output, PairPotential, Push, Rdf, Selection, Spec, SpecialBonds, Species, Stage, StageKind, Thermo, Thermostat,
    Trajectory, Velocities,
};
use jostle::system::{State, Units};

use crate::common::device;

const FILES: [&str; 4] = ["thermo.csv", "heavy.xyz", "msd.csv", "rdf.csv"];

/// Block copolymers under a push that grows, with a frozen slab.
fn copolymers(temperature: f64) -> Spec {
    let blocks = vec![("A".to_owned(), 3), ("B".to_owned(), 3)];
    let coeffs = [(("A", "A"), [("epsilon", 1.0), ("sigma", 1.0)]), (("B", "B"), [("epsilon", 0.5), ("sigma", 0.9)])];
    let heating = StageKind::Langevin(Thermostat::new(0.002, (temperature, 1.5), 0.5));
    Spec::new(Units::Lj, [Chains::new(6, blocks, "spring", 1.0).count(20).density(0.3)])
        .species([("A", Species::new()), ("B", Species::new().mass(2.0))])
        .selections([("heavy", Selection::Species(vec!["B".into()]))])
        .velocities(Velocities::Temperature(temperature))
        .special_bonds(SpecialBonds::new().pair([0.0, 1.0, 1.0]))
        .forces([
            Force::new(PairPotential::new(LennardJones::new().mix(Mix::Arithmetic), 2.5).shift(true).coeffs(coeffs)),
            Force::new(
                BondedPotential::new(BondedKind::HarmonicBond).coeffs([("spring", [[("k", 99.0), ("r0", 1.0)]])]),
            ),
            Force::new(Push::new([0.0; 3]).selection("heavy")).name("drive"),
        ])
        .run([
            Stage::new(10, Minimize::new()),
            Stage::new(50, heating).globals([("fx", (0.0, 1.0))]).frozen(Block::new().z((0.0, 1.0))),
        ])
        .output([
            Output::from(Thermo::new(10).path(FILES[0])),
            Trajectory::new(FILES[1]).every(20).selection("heavy").into(),
            Measurement::new(FILES[2], Msd::new()).every(10).into(),
            Measurement::new(FILES[3], Rdf::new().bins(20)).every(10).into(),
            Checkpoint::new("run.checkpoint", 1000).into(),
        ])
}

/// Builds the scene afresh, and gives the state in which its run ends.
fn run(spec: &Spec, device: &Device, options: Options) -> jostle::Result<State> {
    let mut run = Scene::from_spec(spec, "")?.run(device, options)?;
    run.advance_to_end()?;
    let state = run.system()?.state.clone();
    run.finish().map(|_| state)
}

#[test]
fn a_scene_from_rust_resumes_to_the_bytes_of_an_unbroken_run() {
    for device in [Device::Reference, device()] {
        let [whole, parts] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let unbroken = run(&copolymers(1.0), &device, Options::new(whole.path())).unwrap();
        let halfway = run(&copolymers(1.0), &device, Options::new(parts.path()).steps(35)).unwrap();
        let resume = || Options::new(parts.path()).resume(parts.path().join("run.checkpoint"));

        let other = run(&copolymers(1.1), &device, resume()).unwrap_err();
        assert!(other.message().contains("another scene"), "{other}");
        assert_ne!(halfway, unbroken);
        assert_eq!(run(&copolymers(1.0), &device, resume()).unwrap(), unbroken);
        for name in FILES {
            let read = |folder: &Path| std::fs::read_to_string(folder.join(name)).unwrap();
            assert!(read(whole.path()).lines().count() > 5, "{name}");
            assert_eq!(read(parts.path()), read(whole.path()), "{name}");
        }
    }
}
