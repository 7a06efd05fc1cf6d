//! The scenes that ship, and those that the manual shows.

use std::path::{Path, PathBuf};

use super::{gpu, with_defaults};
use crate::Request;
use crate::scene::forces::POTENTIALS;
use crate::scene::{GalleryScene, Scene, gallery, workload};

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
        assert_eq!(Scene::parse(&text.replace("count: 320", "count: 20"), name).unwrap().warnings, [""; 0]);
    }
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
    let around = |fields: String| with_defaults(&fields, &["box: (lengths: (20, 20, 20))", &species, &lattice]);
    match code.starts_with(char::is_uppercase) {
        true => ["forces", "particles", "run", "output"].map(|list| around(format!("{list}: [{snippet}]"))).to_vec(),
        false => vec![around(snippet.to_owned())],
    }
}

#[test]
fn every_snippet_in_the_manual_is_a_valid_scene() {
    let mut count = 0;
    for path in files("docs", "md").into_iter().chain([PathBuf::from("README.md")]) {
        let page = std::fs::read_to_string(&path).unwrap();
        for snippet in page.split("```ron\n").skip(1).map(|rest| rest.split_once("```").unwrap().0) {
            let outcomes: Vec<_> = completed(snippet).iter().map(|text| Scene::parse(text, &path).err()).collect();
            // The manual names input files that only its reader has.
            let is_valid =
                |error: &Option<crate::Error>| error.as_ref().is_none_or(|e| e.message().contains("there is no file"));
            assert!(outcomes.iter().any(is_valid), "{path:?}:\n{snippet}\n{outcomes:#?}");
            count += 1;
        }
    }
    assert!(count > 10);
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
