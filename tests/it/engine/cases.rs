//! The answers of LAMMPS and OpenMM in `../shared/reference`, compared by the script that comes with them.

use std::process::Command;

use crate::common::{binary, device_name, shared};

fn cases_hold(device: &str, precision: &str) {
    let Some(script) = shared("check-reference") else { return };
    let mut command = Command::new("python3");
    command.arg(script).arg("--bin").arg(binary()).args(["--device", device, "--precision", precision]);
    let output = command.output().unwrap();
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
