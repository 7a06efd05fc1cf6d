//! The checkpoints and files that release 0.1.0 wrote.

use std::fs;

use jostle::formats::{Frames, ReadOptions};
use serde_json::Value;

use super::{assert_near, results};
use crate::common;
use crate::workspace::{FLUID, Workspace, number, steps};

const RESUME: &str = "--resume run.checkpoint";

/// A copy of a folder that the first release wrote, and that is never to be written anew.
fn version_1(folder: &str, device: &'static str) -> Workspace {
    let (workspace, kept) = (Workspace::new(FLUID, "", "").on(device), common::repository("tests/data/version-1"));
    workspace.copy_files(&kept.join(folder), "");
    if kept.join(folder).join("end").is_dir() {
        workspace.copy_files(&kept.join(folder).join("end"), "end");
    }
    workspace
}

/// Goes on from a checkpoint of version 1, and holds every table against those of a run that nothing stops.
fn open_version_1(workspace: &Workspace, checkpoint: &str, step: u64, tolerance: f64) {
    let (rows, resumed) = workspace.run(&format!("--resume {checkpoint}"));
    // A table that is resumed in the last stage keeps the earlier stages' samples, which the first release mixed in.
    if step == 20 {
        let scene = fs::read_to_string(workspace.path("scene.ron")).unwrap();
        fs::write(workspace.path("scene.ron"), scene.replace(", bins: ", ", start: 0, bins: ")).unwrap();
    }
    let (_, whole) = workspace.run("--out whole");
    assert_eq!(steps(&rows)[0], step);
    let means = |summary: &Value| -> Vec<f64> {
        summary["averages"].as_array().unwrap().iter().map(|stage| number(&stage["total"]["mean"])).collect()
    };
    assert_near(&means(&resumed), &means(&whole), tolerance);
    for name in results(workspace, "whole").into_keys() {
        if name.ends_with(".csv") {
            let (found, expected) = (workspace.csv(&name), workspace.csv(&format!("whole/{name}")));
            expected.iter().for_each(|(column, expected)| assert_near(&found[column], expected, tolerance));
        } else {
            let [found, expected] = ["", "whole/"].map(|folder| {
                common::stdout(&mut workspace.jostle(&format!("convert {folder}{name} {folder}{name}.xyz --json")))
            });
            assert_eq!(found, expected, "{name}");
        }
    }
}

#[test]
fn a_version_1_checkpoint_of_the_reference_opens_on_both_devices() {
    for (device, tolerance) in [("reference", 1e-10), (common::device_name(), 1e-4)] {
        open_version_1(&version_1("melt", device), "melt.checkpoint", 20, tolerance);
    }
}

/// The reference cannot use the GPU's own section, just as no later release can.
#[test]
fn version_1_checkpoints_of_a_gpu_keep_thermostats_constraints_and_spins() {
    for (checkpoint, step) in [("bussi.checkpoint", 4), ("npt.checkpoint", 12), ("chain.checkpoint", 20)] {
        open_version_1(&version_1("rods", "reference"), checkpoint, step, 1e-4);
    }
    open_version_1(&version_1("rods", common::device_name()), "chain.checkpoint", 20, 1e-4);
}

/// Goes on from step 20 to the end in two calls, the second from a checkpoint of this release.
///
/// Every log keeps its rows and gains two, and every trajectory has frames of the same particles up to step 40.
fn resumed(folder: &str) -> Workspace {
    let workspace = version_1(folder, "reference");
    let before = workspace.everything();
    assert_eq!(steps(&workspace.run(&format!("{RESUME} --steps 30")).0)[0], 20);
    let (rows, summary) = workspace.run(RESUME);
    assert_eq!(steps(&rows), [30, 40]);
    let samples = summary["averages"].as_array().unwrap().iter().map(|stage| number(&stage["samples"]));
    assert!(samples.sum::<f64>() >= 3.0, "{summary}");

    let scene = fs::read_to_string(workspace.path("scene.ron")).unwrap();
    for (path, old) in before.iter().filter_map(|(path, old)| Some((path, old.as_ref()?))) {
        let (name, new) = (path.file_name().unwrap().to_str().unwrap(), fs::read(path).unwrap());
        if old.starts_with(b"step,") && !path.starts_with(workspace.path("end")) {
            assert!(new.starts_with(old) && workspace.csv(name)["step"] == [0.0, 10.0, 20.0, 30.0, 40.0], "{name}");
        } else if let Some((_, rest)) = scene.split_once(&format!("Trajectory(path: {name:?}, every: ")) {
            let frames: Vec<_> = Frames::open(path, &ReadOptions::default()).unwrap().map(Result::unwrap).collect();
            let expected = if name.ends_with(".data") { 1 } else { 1 + 40 / rest[..2].parse::<usize>().unwrap() };
            assert!(frames.len() == expected && new != *old, "{name}");
            let particles = frames.iter().map(|frame| (&frame.system.particles.ids, &frame.system.particles.species));
            assert!(particles.collect::<Vec<_>>().windows(2).all(|pair| pair[0] == pair[1]), "{name}");
        }
    }
    workspace
}

/// Holds tables against those that the first release wrote when it went on from the same checkpoint.
#[track_caller]
fn assert_as_then(workspace: &Workspace, tables: &[&str], tolerance: f64) {
    for name in tables {
        let found = workspace.csv(name);
        for (column, expected) in workspace.csv(&format!("end/{name}")) {
            println!("{name}: {column}");
            assert_near(&found[&column], &expected, tolerance);
        }
    }
}

#[test]
fn scattered_particles_keep_their_selections_noise_and_sums() {
    let tables = [
        "thermo.csv",
        "pressure.csv",
        "rdf.csv",
        "profile.csv",
        "rdf-without-start.csv",
        "profile-without-start.csv",
        "msd.csv",
    ];
    assert_as_then(&resumed("gas"), &tables, 1e-9);
}

#[test]
fn chains_keep_their_selections() {
    assert_as_then(&resumed("chains"), &["thermo.csv", "gyration.csv", "bonds.csv"], 1e-9);
}

#[test]
fn water_impropers_tables_and_metals_go_on_as_they_would_have() {
    for folder in ["water", "improper", "metal", "metal-without-mass"] {
        assert_as_then(&resumed(folder), &["thermo.csv"], 1e-8);
    }
}

#[test]
fn a_run_goes_on_from_files_that_are_read_otherwise_today() {
    for folder in ["openmm", "openmm-box", "converted-table"] {
        let workspace = resumed(folder);
        assert_eq!(workspace.csv("thermo.csv")["volume"], workspace.csv("end/thermo.csv")["volume"]);
    }
}

#[test]
fn a_run_keeps_a_wrong_force_and_says_so() {
    for (folder, fault) in [
        ("table-energies", "`UNITS:` tag"),
        ("improper-sign", "a sign"),
        ("openmm-long-bond", "not periodic"),
        ("funcfl-ends", "the ends"),
    ] {
        let workspace = version_1(folder, "reference");
        let output = workspace.command(&format!("{RESUME} --steps 30")).output().unwrap();
        let warnings = String::from_utf8_lossy(&output.stderr);
        assert!(warnings.lines().any(|line| line.contains(fault) && line.contains("start anew")), "{output:?}");
        workspace.run(RESUME);
        assert_as_then(&workspace, &["thermo.csv"], 1e-9);
    }
}

#[test]
fn a_run_keeps_the_particles_and_the_box_that_were_read_for_it() {
    for folder in ["data-in-other-units", "xyz-with-vel", "pdb-elements", "pdb-alternates", "gsd-moments", "dcd-cell"] {
        println!("{folder}");
        assert_as_then(&resumed(folder), &["thermo.csv"], 1e-9);
    }
}

#[test]
fn a_run_that_was_killed_before_its_first_interval_starts_over_in_its_own_folder_only() {
    let workspace = version_1("killed", "reference");
    workspace.copy_files(&workspace.path(""), "other");
    // Another run of the scene, at another temperature, differs in nothing that version 1 has a checksum of.
    super::rewrite(&workspace, "other/run.checkpoint", "reference", "elsewhere");
    workspace.assert_refused(workspace.command(&format!("{RESUME} --out other")), "other/thermo.csv");
    open_version_1(&workspace, "run.checkpoint", 0, 1e-12);
}

#[test]
fn a_checkpoint_that_has_been_moved_away_keeps_its_files() {
    let workspace = version_1("gas", "reference");
    fs::rename(workspace.path("run.checkpoint"), workspace.path("end/run.checkpoint")).unwrap();
    workspace.run("--resume end/run.checkpoint");
    assert_as_then(&workspace, &["thermo.csv"], 1e-9);
}

#[test]
fn what_version_1_has_a_checksum_of_is_still_compared() {
    for (folder, old, new, part) in [
        ("gas", "epsilon: 0.5", "epsilon: 0.6", "the forces"),
        ("gas", "mass: 2.0", "mass: 3.0", "the particles"),
        ("gas", "(4, 4, 4)", "(4, 4, 5)", "the box"),
        ("gas", "tau: 0.5", "tau: 0.6", "stage 2"),
        ("metal", "63.546", "60.0", "the particles"),
        ("openmm", "dt: 0.0005", "dt: 0.001", "stage 1"),
    ] {
        let workspace = version_1(folder, "reference");
        let scene = fs::read_to_string(workspace.path("scene.ron")).unwrap();
        fs::write(workspace.path("scene.ron"), scene.replace(old, new)).unwrap();
        workspace.assert_refused(workspace.command(RESUME), part);
    }
}
