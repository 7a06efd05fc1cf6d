//! The answers of LAMMPS and OpenMM in `tests/reference`, compared by `tests/check-reference`.

use std::process::Command;

use jostle::scene::Scene;
use jostle::{Device, Request};

use crate::common::{binary, device_name, repository};

fn cases_hold(device: &str, precision: &str) {
    let script = repository("tests/check-reference");
    let mut command = Command::new("python3");
    command.arg(script).arg("--bin").arg(binary()).args(["--device", device, "--precision", precision]);
    let output = command.output().expect("the comparisons need python3; scripts/test installs it");
    assert!(
        output.status.success(),
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn on_the_reference() {
    cases_hold("reference", "double");
}

#[test]
fn in_single_precision() {
    cases_hold(device_name(), "single");
}

#[test]
fn in_mixed_precision() {
    cases_hold(device_name(), "mixed");
}

#[test]
fn in_double_precision() {
    cases_hold(device_name(), "double");
}

#[test]
fn scenes_of_other_programs_files_are_saved_whole() {
    for case in [
        "openmm-peptide",
        "data-coeffs",
        "gay-berne-spheres",
        "rings",
        "charmm-data",
        "tersoff-sic",
        "eam-fs-alloy",
        "polydisperse",
        "rigid-linear",
        "virtual-sites",
        "tip4p-pme",
        "granular-hertz",
    ] {
        let scene = Scene::load(repository("tests/reference").join(case).join("scene.ron")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let saved = folder.path().join("saved.ron");
        scene.save(&mut scene.start(&Device::Reference).unwrap(), &saved).unwrap();
        let again = Scene::load(saved).unwrap();
        let [before, after] = [&scene, &again]
            .map(|scene| scene.start(&Device::Reference).unwrap().observe(Request::TOTALS).unwrap().total);
        assert!((after - before).abs() <= 1e-10 * before.abs(), "{case}: {after} for {before}");
        assert_eq!(again.system.constraints.len(), scene.system.constraints.len());
    }
}
