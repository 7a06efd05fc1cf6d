//! Parameters, replicas, free energies, and the measurements of transport and structure.

mod free_energies;
mod params;
#[cfg(target_os = "linux")]
mod replicas;
mod structure;
mod transport;
mod variables;

use jostle::run::{Estimate, Options, StudySummary, Summary};
use jostle::scene::Scene;
use jostle::{Device, Observation};

use crate::common::device;

fn both_devices() -> [Device; 2] {
    [Device::Reference, device()]
}

fn run(scene: &Scene, device: &Device) -> Summary {
    let folder = tempfile::tempdir().unwrap();
    let mut run = scene.run(device, Options::new(folder.path())).unwrap();
    run.advance_to_end().unwrap();
    run.finish().unwrap()
}

fn study_with(scene: &Scene, device: &Device, options: Options) -> (StudySummary, Vec<Observation>) {
    let mut replicas = scene.run_replicas(device, options).unwrap();
    replicas.advance(u64::MAX).unwrap();
    (replicas.finish().unwrap(), replicas.take_rows())
}

fn study(scene: &Scene, device: &Device) -> (StudySummary, Vec<Observation>) {
    study_with(scene, device, Options::new(tempfile::tempdir().unwrap().path()))
}

/// Within four standard errors, which must themselves be under `largest_error`.
#[track_caller]
fn assert_agrees(found: Estimate, exact: f64, largest_error: f64) {
    let error = found.error.unwrap();
    assert!(error < largest_error && (found.mean - exact).abs() < 4.0 * error, "{found:?} for {exact}");
}
