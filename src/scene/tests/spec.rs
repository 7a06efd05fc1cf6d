//! The typed scene: its way through RON and back, and its errors when it has no text.

use std::path::{Path, PathBuf};

use crate::scene::spec::*;
use crate::scene::{Scene, workload_names, workloads};
use crate::system::Units;

/// Every `.ron` file under `folder`.
fn scene_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.flat_map(|path| if path.is_dir() { scene_files(&path) } else { vec![path] });
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "ron")).collect()
}

fn read(path: &Path) -> Spec {
    Spec::parse(&std::fs::read_to_string(path).unwrap(), path).unwrap()
}

/// Debug output, unlike `==`, also tells the order of a map's entries.
#[track_caller]
fn assert_survives(spec: &Spec) {
    let text = spec.to_ron();
    let again = Spec::parse(&text, "again.ron").unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(format!("{again:?}"), format!("{spec:?}"), "{text}");
}

#[test]
fn every_scene_in_the_repository_survives_the_way_through_ron() {
    for folder in ["scenes", "src", "tests/reference", "tests/data"] {
        let files = scene_files(folder.as_ref());
        assert!(!files.is_empty(), "{folder}");
        files.iter().for_each(|path| assert_survives(&read(path)));
    }
    workload_names().into_iter().for_each(|name| assert_survives(&workloads::spec(name).unwrap()));
}

#[test]
fn a_scene_builds_alike_with_and_without_its_text() {
    for path in scene_files("tests/data".as_ref()) {
        let built = |scene: Scene| (scene.system, scene.stages, scene.outputs, scene.view, scene.warnings.len());
        let from_spec = Scene::from_spec(&read(&path), path.parent().unwrap());
        match (Scene::load(&path), from_spec) {
            (Ok(loaded), Ok(from_spec)) => assert_eq!(built(loaded), built(from_spec), "{path:?}"),
            // Some of these open only to resume a run of the first release.
            (loaded, from_spec) => assert_eq!(loaded.unwrap_err().message(), from_spec.unwrap_err().message()),
        }
    }
}

fn crystal() -> Spec {
    let lattice = Lattice::new(LatticeKind::Sc, "A").constant(1.5).repeat([4, 4, 4]);
    Spec::new(Units::Lj, [lattice]).species([("A", Species::new())])
}

fn pair(kind: PairKind, cutoff: f64, values: &[(&str, f64)]) -> Force {
    PairPotential::new(kind, cutoff).coeffs([(("A", "A"), values.iter().copied())]).into()
}

#[test]
fn awkward_names_and_numbers_survive() {
    let names = ["r", "inf", "true", "None", "Some", "x y", "1", "", "é\"\\\n\u{301}"];
    let values = names.map(|name| (name, 0.1 + 0.2));
    let long_list: Ranges = (0..500).map(|id| id * id).chain([u64::MAX - 1, u64::MAX]).collect();
    let selections = [Selection::Species(Vec::new()), Selection::Ids(long_list), Selection::All(Vec::new())];
    let mut spec = crystal()
        .title(names.concat())
        .seed(u64::MAX)
        .selections(
            names.into_iter().zip(selections.into_iter().chain([Selection::Not(Box::new(Block::new().into()))])),
        )
        .forces(values.map(|value| CustomExternal::new("0").globals([value, ("tiny", 5e-324), ("huge", -f64::MAX)])))
        .view(View::new().scale(0.3).range((-1e-30, 1e30)));
    spec.forces.push(BondedPotential::new(BondedKind::PeriodicDihedral).coeffs([("d", [[("k", 1.0)]; 0])]).into());
    spec.output.clear();
    assert_survives(&spec);
}

#[test]
fn the_text_leaves_out_defaults_and_reads_like_the_manual() {
    let spec = crystal().forces([pair(PairKind::Soft, 2.0, &[("a", 1.0)]).name("bump")]).run([Stage::new(
        10,
        StageKind::Bussi(Thermostat::new(0.01, (1.0, 2.0), 0.5)),
    )
    .frozen("floor")]);
    let expected = r#"Scene(
    version: 1,
    units: Lj,
    species: { "A": () },
    particles: [Lattice(kind: Sc, constant: 1.5, repeat: (4, 4, 4), species: "A")],
    forces: [Soft(cutoff: 2.0, coeffs: { ("A", "A"): (a: 1.0) }, name: "bump")],
    run: [Bussi(steps: 10, dt: 0.01, temperature: (1.0, 2.0), tau: 0.5, frozen: "floor")],
)
"#;
    assert_eq!(spec.to_ron(), expected);
}

#[test]
fn a_scene_from_rust_gets_the_errors_of_its_text_with_a_path() {
    let soft = |cutoff: f64| pair(PairKind::Soft, cutoff, &[("a", 1.0)]);
    let scattered = |builder: Random| Spec { particles: vec![builder.density(0.1).into()], ..crystal() };
    let nve = || Stage::new(1, Nve::new(0.1));
    let outside = |selection: Selection| Selection::Not(Box::new(selection));
    let cases = [
        (crystal().forces([soft(1.0).name("first"), soft(-1.0)]), "forces[1].cutoff", "positive number, not `-1.0`"),
        (crystal().forces([soft(f64::NAN)]), "forces[0].cutoff", "not `NaN`"),
        (crystal().forces([soft(1.0).group(32)]), "forces[0].group", "0 to 31"),
        (crystal().forces([soft(1.0), soft(1.0)]), "forces[1].name", "two forces"),
        (
            crystal().forces([pair(PairKind::Yukawa, 1.0, &[("a", 1.0), ("kappa", -1.0)])]),
            r#"forces[0].coeffs[("A", "A")]["kappa"]"#,
            "`kappa` takes zero or a positive number",
        ),
        (
            crystal().forces([pair(PairKind::Soft, 1.0, &[("a", f64::INFINITY)])]),
            r#"forces[0].coeffs[("A", "A")]["a"]"#,
            "finite",
        ),
        (crystal().forces([CustomPair::new("1/r + exq(r)", 1.0)]), "forces[0].energy", "`exp`"),
        (crystal().forces([Eam::new("absent.eam")]), "forces[0].path", "no file"),
        (crystal().dimensions(4), "dimensions", "from 2 to 3"),
        (crystal().species([("A", Species::new().mass(0.0))]), r#"species["A"].mass"#, "positive"),
        (scattered(Random::new("a").count(5)), "particles[0].species", "did you mean `A`?"),
        (scattered(Random::new("A").count(1 << 40)), "particles[0].count", "250000000"),
        (scattered(Random::new("A").velocity([0.0, 0.0, 1.0])).dimensions(2), "particles[0].velocity", "z = 0"),
        (crystal().run([nve(), nve().frozen(outside("floor".into()))]), "run[1].frozen", "unknown selection"),
        (crystal().run(vec![nve(); 10_001]), "run[10000]", "over the limit"),
        (crystal().output([Thermo::new(0)]), "output[0].every", "at least 1"),
        (crystal().special_bonds(SpecialBonds::new().pair([0.0, 2.0, 0.0])), "special_bonds.pair[1]", "from 0 to 1"),
        (crystal().special_bonds(SpecialBonds::new().pair([1.0; 3])), "special_bonds", "has no effect"),
    ];
    for (spec, field, words) in cases {
        let error = Scene::from_spec(&spec, "").unwrap_err();
        assert_eq!((error.field(), error.place()), (Some(field), None), "{error}");
        assert!(error.to_string().starts_with(&format!("{field}: ")) && error.message().contains(words), "{error}");
        assert_eq!(Scene::parse(&spec.to_ron(), "same.ron").unwrap_err().message(), error.message());
    }

    let deep = (0..1000).fold(Block::new().into(), |inner, _| outside(inner));
    let error = Scene::from_spec(&crystal().selections([("deep", deep)]), "").unwrap_err();
    assert!(error.message().contains("nested too deeply"), "{error}");
    let empty = Scene::from_spec(&crystal().run([nve().frozen(Selection::Ids((99..=99).into()))]), "").unwrap();
    assert_eq!(empty.warnings, ["run[0].frozen: this selection holds no particle"]);
}
