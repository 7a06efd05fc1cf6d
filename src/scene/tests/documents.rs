//! The scenes that ship, and those that the manual shows.

use std::path::{Path, PathBuf};

use super::potentials::tables;
use super::{assert_close, gpu, scene, with_defaults};
use crate::scene::spec::POTENTIALS;
use crate::scene::{GalleryScene, Scene, gallery, workload};
use crate::system::Dynamics;
use crate::{Device, Request, formats};

/// The files in `folder` with this extension. Cargo runs tests from the repository's root.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

#[test]
fn every_scene_file_is_built_in() {
    for path in [files("scenes", "ron"), files("scenes/validation", "ron")].concat() {
        assert_eq!(
            gallery::find(&path).map(|scene| scene.1),
            Some(&*std::fs::read_to_string(&path).unwrap()),
            "{path:?}"
        );
    }
    assert_eq!(Scene::load("melt").unwrap().title, gallery()[0].title);
    assert!(Scene::load("melts").unwrap_err().message().contains("did you mean `melt`?"));
}

#[test]
fn every_gallery_scene_runs() {
    for GalleryScene { name, text, .. } in gallery() {
        // A software device would spend a minute on the million, and learn nothing from it.
        let scene = Scene::parse(&text.replace("(100, 100, 100)", "(20, 20, 20)"), name).unwrap();
        assert_eq!(scene.warnings, [""; 0]);
        let mut simulation = scene.start(gpu()).unwrap_or_else(|error| panic!("{name}: {error}"));
        simulation.advance(10).unwrap_or_else(|error| panic!("{name}: {error}"));
        let (temperature, start) = (simulation.observe(Request::TOTALS).unwrap().temperature, &scene.system.state);
        assert!(temperature > 0.0 && temperature * scene.system.units.boltzmann() < 5.0, "{name}: {temperature}");
        assert_ne!(simulation.system().unwrap().state.positions, start.positions);
    }
}

#[test]
fn the_validation_scenes_load_with_no_warning() {
    for (name, text) in gallery::built_in().filter(|scene| scene.0.starts_with("validation")) {
        // The whole melt takes seconds to build. It keeps a few knots, which its first stage answers for.
        let scene = Scene::parse(&text.replace("count: 320", "count: 20"), name).unwrap();
        assert!(!text.contains("Chains(") || matches!(scene.stages[0].dynamics, Dynamics::Minimize { .. }));
        assert_eq!(scene.warnings, [""; 0]);
    }
}

/// The numbers are those of the first release: they show that a scene keeps its meaning, not that it is right.
#[test]
fn scenes_of_version_1_mean_what_they_did() {
    let start = |name: &str| {
        let scene = Scene::load(Path::new("tests/data/version-1").join(name)).unwrap();
        let mut simulation = scene.start(&Device::Reference).unwrap();
        let seen = simulation.observe(Request::TOTALS).unwrap();
        simulation.advance(simulation.last_step()).unwrap();
        seen
    };
    let (vocabulary, water) = (start("vocabulary.ron"), start("water.ron"));
    assert_close(vocabulary.potential, 308.518_381_044, 1e-7);
    assert_close(vocabulary.kinetic, 42.25, 1e-7);
    assert_close(water.terms["LennardJones"], -21.130_194_029, 1e-7);
    assert_close(water.kinetic, 47.394_879_795, 1e-7);
}

#[test]
fn the_small_workloads_have_the_sizes_that_their_names_say() {
    for (name, atoms) in [("lj-1k", 1000), ("lj-32k", 32_000), ("water-24k", 24_000)] {
        assert_eq!(workload(name).unwrap().system.len(), atoms);
    }
    assert!(workload("lj-33k").is_none());
}

/// A whole scene around a snippet that is a scene, some of its fields, or some items of one of its lists.
fn completed(snippet: &str) -> Vec<String> {
    let code = snippet.lines().find(|line| !line.trim_start().starts_with("//")).unwrap().trim_start();
    if code.starts_with("Scene(") || code.starts_with('(') {
        return vec![snippet.to_owned()];
    }
    let names: Vec<&str> =
        ["A", "B", "Ar"].into_iter().filter(|name| snippet.contains(&format!("\"{name}\""))).collect();
    let names = if names.is_empty() { vec!["A"] } else { names };
    let species = format!("species: {{ {} }}", names.iter().map(|name| format!("{name:?}: (), ")).collect::<String>());
    let lattice = format!("particles: [Lattice(kind: Sc, constant: 4, repeat: (5, 5, 5), species: {:?})]", names[0]);
    // A whole system brings its own species.
    let species = if snippet.contains("OpenMm(") || snippet.contains("Amber(") { "species: {}" } else { &species };
    let around = |fields: String| with_defaults(&fields, &["box: (lengths: (20, 20, 20))", species, &lattice]);
    match code.starts_with(char::is_uppercase) {
        true => ["forces", "particles", "run", "output"].map(|list| around(format!("{list}: [{snippet}]"))).to_vec(),
        false => vec![around(snippet.to_owned())],
    }
}

/// The code in each block of `page` that is marked as `language`.
pub(super) fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap().replace('\r', "");
    let opening = format!("```{language}\n");
    text.split(&opening).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}

/// A folder with a small stand-in for each input file that the manual names.
fn inputs() -> tempfile::TempDir {
    let folder = tables();
    let path = |name: &str| folder.path().join(name);
    std::fs::rename(path("pair.table"), path("pairs.table")).unwrap();
    std::fs::rename(path("metal.eam"), path("CuNi.eam.alloy")).unwrap();
    std::fs::write(path("spring.wgsl"), &blocks(Path::new("docs/forces.md"), "wgsl")[0]).unwrap();
    let atom =
        scene(r#"particles: [Lattice(kind: Sc, constant: 9, repeat: (1, 1, 1), species: "A")], species: (A: ())"#);
    for name in ["melt.gsd", "start.pdb"] {
        formats::write(path(name), &atom.system).unwrap();
    }
    let system = r#"<System><Particles><Particle mass="1"/></Particles><Forces/>
        <PeriodicBoxVectors><A x="2" y="0" z="0"/><B x="0" y="2" z="0"/><C x="0" y="0" z="2"/></PeriodicBoxVectors>
    </System>"#;
    std::fs::write(path("system.xml"), system).unwrap();
    let pointers = format!("1 1 {}1 {}", "0 ".repeat(9), "0 ".repeat(19));
    let ones = "CHARGE MASS ATOM_NAME RESIDUE_LABEL RESIDUE_POINTER ATOM_TYPE_INDEX NONBONDED_PARM_INDEX \
        LENNARD_JONES_ACOEF LENNARD_JONES_BCOEF";
    let empty = "BOND_FORCE_CONSTANT BOND_EQUIL_VALUE ANGLE_FORCE_CONSTANT ANGLE_EQUIL_VALUE DIHEDRAL_FORCE_CONSTANT \
        DIHEDRAL_PERIODICITY DIHEDRAL_PHASE BONDS_INC_HYDROGEN BONDS_WITHOUT_HYDROGEN ANGLES_INC_HYDROGEN \
        ANGLES_WITHOUT_HYDROGEN DIHEDRALS_INC_HYDROGEN DIHEDRALS_WITHOUT_HYDROGEN EXCLUDED_ATOMS_LIST";
    let sections = [("POINTERS", &*pointers), (ones, "1"), (empty, ""), ("NUMBER_EXCLUDED_ATOMS", "0")];
    let text =
        sections.map(|(flags, row)| flags.split(' ').map(|flag| format!("%FLAG {flag}\n{row}\n")).collect::<String>());
    std::fs::write(path("protein.prmtop"), text.concat()).unwrap();
    std::fs::write(path("protein.rst7"), "\n1\n0.0 0.0 0.0\n").unwrap();
    folder
}

#[test]
fn every_snippet_in_the_manual_is_a_valid_scene() {
    let (folder, mut count) = (inputs(), 0);
    for page in files("docs", "md").into_iter().chain([PathBuf::from("README.md")]) {
        for snippet in blocks(&page, "ron") {
            let parse = |text: &String| Scene::parse(text, folder.path().join("snippet.ron")).err();
            let errors: Vec<_> = completed(&snippet).iter().map(parse).collect();
            assert!(errors.iter().any(Option::is_none), "{page:?}:\n{snippet}\n{errors:#?}");
            count += 1;
        }
    }
    assert!(count > 20);
}

#[test]
fn an_openmm_system_takes_no_other_species() {
    let fields =
        r#"units: Md, species: { "Xe": () }, particles: [OpenMm(system: "system.xml", positions: "start.pdb")]"#;
    let error = Scene::parse(&with_defaults(fields, &[]), inputs().path().join("test.ron")).unwrap_err();
    assert!(error.message().contains("the OpenMM system has no species `Xe`"), "{error}");
}

#[test]
fn the_manual_has_a_row_for_every_potential() {
    let page = std::fs::read_to_string(Path::new("docs/forces.md")).unwrap();
    for potential in POTENTIALS {
        let row = page.lines().find(|line| line.starts_with(&format!("| `{}` |", potential.kind)));
        let row = row.unwrap_or_else(|| panic!("docs/forces.md has no row for {}", potential.kind));
        assert!(potential.names().iter().all(|name| row.contains(&format!("`{name}`"))), "{row}");
    }
}
