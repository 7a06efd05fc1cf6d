//! Whole replicas on each rank.

use std::fs;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use super::{Mpi, alone, folder_with, interrupt, launch};
use crate::common::{device_name, failure, json_lines, stdout};

const STUDY: &str = r#"(version: 1, units: Lj, params: { "T": 1, "steps": 200, "dt": 0.004 }, species: { "A": (), "B": (mass: 2) },
    replicas: (params: { "T": [1.2, 1.25, 1.3, 1.35, 1.4] }, exchange: 10), velocities: Temperature("T"),
    particles: [Lattice(kind: Sc, density: 0.6, repeat: (4, 4, 4), species: { "A": 1, "B": 1 })],
    forces: [LennardJones(cutoff: 2, mix: Arithmetic, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1), ("B", "B"): (epsilon: 0.5, sigma: 0.9) })],
    run: [Npt(steps: "steps", dt: "dt", temperature: "T", tau: 0.2, pressure: 1, tau_p: 1, compressibility: 0.1)],
    output: [Thermo(every: 20, path: "log.csv"), Trajectory(path: "path.xyz", every: 100), FreeEnergy(path: "f.csv", every: 20),
        Checkpoint(path: "all.checkpoint", every: 100)])"#;

fn files(folder: &Path) -> Vec<String> {
    let own =
        (0..5).flat_map(|replica| ["log.csv", "path.xyz", "f.csv"].map(|name| format!("replica-{replica}/{name}")));
    own.chain(["f.csv".to_owned()]).map(|name| fs::read_to_string(folder.join(name)).unwrap()).collect()
}

fn without_timings(mut lines: Vec<Value>) -> Vec<Value> {
    let summary = lines.last_mut().unwrap()["summary"].as_object_mut().unwrap();
    summary.retain(|key, _| !["seconds", "steps_per_second"].contains(&key.as_str()));
    lines
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn any_number_of_ranks_of_any_library_gives_the_rows_and_files_of_one_process() {
    let whole = folder_with(STUDY);
    let printed = without_timings(json_lines(&mut alone(&whole, "--device reference --json")));
    assert!(
        printed.last().unwrap()["summary"]["exchange"]["acceptance"]
            .as_array()
            .unwrap()
            .iter()
            .all(|share| share.as_f64() > Some(0.0))
    );
    for (mpi, ranks) in [(Mpi::Open, 2), (Mpi::Open, 4), (Mpi::Mpich, 3), (Mpi::Standard, 2)] {
        let parts = folder_with(STUDY);
        assert_eq!(without_timings(json_lines(&mut launch(mpi, ranks, &parts, "--device reference --json"))), printed);
        assert!(files(parts.path()) == files(whole.path()), "{ranks} ranks");
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn ranks_that_share_a_gpu_repeat_across_a_checkpoint() {
    let [whole, parts] = [(); 2].map(|()| folder_with(STUDY));
    let run = |folder, more: &str| {
        stdout(launch(Mpi::Open, 2, folder, more).args(["--set", "steps=40", "--device", device_name()]))
    };
    run(&whole, "");
    run(&parts, "--steps 20");
    run(&parts, "--resume all.checkpoint");
    assert!(files(parts.path()) == files(whole.path()));
}

#[test]
#[ignore = "needs Open MPI"]
fn after_a_signal_or_a_kill_of_one_rank_any_number_resumes_to_the_same_bytes() {
    let [whole, parts] = [(); 2].map(|()| folder_with(STUDY));
    let flags = "--device reference --set steps=3000";
    stdout(&mut alone(&whole, flags));
    let rows = || fs::read_to_string(parts.path().join("replica-0/log.csv")).unwrap_or_default().lines().count();
    for (signal, victim, ranks, more) in [("-TERM", 1, 2, ""), ("-KILL", 2, 3, "--resume all.checkpoint")] {
        let (enough, command) = (rows() + 13, launch(Mpi::Open, ranks, &parts, &format!("{flags} {more}")));
        interrupt(command, &parts, || rows() >= enough, signal, victim);
    }
    stdout(&mut launch(Mpi::Open, 4, &parts, &format!("{flags} --resume all.checkpoint")));
    assert!(files(parts.path()) == files(whole.path()));
}

#[test]
#[ignore = "needs Open MPI"]
fn a_fault_on_any_rank_is_told_once_and_ends_them_all() {
    let told = |folder: &TempDir, ranks, status, cause: &str| {
        let message = failure(&mut launch(Mpi::Open, ranks, folder, "--device reference"), status);
        assert!(message.matches("error: ").count() == 1 && message.contains(cause), "{message}");
    };
    let folder = folder_with(STUDY);
    fs::create_dir(folder.path().join("replica-4")).unwrap();
    fs::write(folder.path().join("replica-4/log.csv"), "mine").unwrap();
    told(&folder, 2, 2, "rank 1: replica 4: there is output already");
    assert!(!folder.path().join("replica-0").exists());

    let without = |replicas: &str| {
        folder_with(
            &STUDY
                .replace(r#"replicas: (params: { "T": [1.2, 1.25, 1.3, 1.35, 1.4] }, exchange: 10),"#, replicas)
                .replace(r#"FreeEnergy(path: "f.csv", every: 20),"#, ""),
        )
    };
    told(&without("replicas: (count: 2),"), 3, 2, "this scene has only 2");
    let folder = without(r#"replicas: (params: { "dt": [0.5, 0.004] }),"#);
    told(&folder, 2, 1, "replica 0: ");
    assert_eq!(fs::read_to_string(folder.path().join("replica-1/log.csv")).unwrap().lines().count(), 12);
}

#[test]
fn a_launch_with_no_library_is_an_error_and_not_several_runs() {
    let folder = folder_with(STUDY);
    let call = |library: &str| {
        let mut command = alone(&folder, "--device reference --steps 1");
        command.env("PMI_SIZE", "4").env("JOSTLE_MPI_LIBRARY", library);
        command
    };
    assert!(failure(&mut call("./absent.so"), 2).contains("this is one of 4 ranks, but no MPI library opens"));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    stdout(&mut call("none"));
}
