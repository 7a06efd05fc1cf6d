//! One system, divided in space.

use std::fs;
use std::process::Command;

use rand::{Rng, SeedableRng};
use serde_json::Value;
use tempfile::TempDir;

use super::{Mpi, alone, folder_with, interrupt, launch};
use crate::common::{binary, device_name, failure, json_lines, repository, stdout};

/// A melt whose particles cross the box several times in a thousand steps.
const MELT: &str = r#"(version: 1, units: Lj, params: { "steps": 1000, "dt": 0.003, "cells": 4 }, species: { "A": () },
    particles: [Lattice(kind: Fcc, density: 0.4, repeat: ("cells", "cells", "cells"), species: "A")], velocities: Temperature(8),
    forces: [LennardJones(cutoff: 2.5, shift: true, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })],
    run: [Nve(steps: "steps", dt: "dt")],
    output: [Thermo(every: 20, path: "log.csv"), Trajectory(path: "path.xyz", every: 100), Msd(path: "msd.csv", every: 100),
        Checkpoint(path: "run.checkpoint", every: 60)])"#;

fn on_gpu(mut command: Command) -> Command {
    command.args(["--device", device_name()]);
    command
}

fn check(script: &str, mpi: Mpi, more_of_launcher: &str, arguments: &str) {
    let launcher: Vec<String> = mpi.launcher().iter().map(|word| format!("'{word}'")).collect();
    let mut command = Command::new("python3");
    command.arg(repository(script)).arg("--bin").arg(binary()).args(["--device", device_name(), "--launcher"]);
    let output = command.arg(launcher.join(" ") + more_of_launcher).args(arguments.split(' ')).output().unwrap();
    let [printed, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{printed}{errors}");
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn reference_cases_of_every_kind_hold() {
    for (mpi, ranks, cases) in [
        (Mpi::Open, 2, "gay-berne-biaxial charmm-data tip4p-pme polydisperse"),
        (Mpi::Mpich, 3, "data-replicate tersoff-sic bias-centres"),
        (Mpi::Standard, 4, "lj-triclinic salt-pme granular-hertz"),
    ] {
        check("tests/check-reference", mpi, &format!(" -n {ranks}"), cases);
    }
}

#[test]
#[ignore = "needs Open MPI"]
fn fluids_and_boxes_move_as_in_one_process_and_resume_bit_for_bit() {
    check("tests/check-ranks", Mpi::Open, "", "melt dpd biases metal");
}

#[test]
#[ignore = "needs MPICH"]
fn molecules_and_grains_move_as_in_one_process_and_resume_bit_for_bit() {
    check("tests/check-ranks", Mpi::Mpich, "", "chains water bodies grains");
}

fn totals(lines: &[Value]) -> Vec<f64> {
    lines.iter().filter_map(|line| line["total"].as_f64()).collect()
}

fn files(folder: &TempDir) -> [String; 3] {
    ["log.csv", "path.xyz", "msd.csv"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap())
}

#[test]
#[ignore = "needs Open MPI"]
fn a_hot_melt_keeps_its_energy_and_a_rank_that_is_killed_resumes_to_the_same_bytes() {
    let [whole, parts] = [(); 2].map(|()| folder_with(MELT));
    let energies = totals(&json_lines(&mut on_gpu(launch(Mpi::Open, 3, &whole, "--json"))));
    assert!(energies.iter().all(|energy| (energy / energies[0] - 1.0).abs() < 2e-3), "{energies:?}");
    let [_, _, displacements] = files(&whole);
    let last: f64 = displacements.lines().last().unwrap().split(',').nth(2).unwrap().parse().unwrap();
    // A brick is under 3 wide.
    assert!(last > 12.0, "{displacements}");

    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(20);
    let rows = || fs::read_to_string(parts.path().join("log.csv")).unwrap_or_default().lines().count();
    for (signal, more) in [("-KILL", ""), ("-TERM", "--resume run.checkpoint"), ("-KILL", "--resume run.checkpoint")] {
        let enough = rows() + random.random_range(4..9);
        let ranks = on_gpu(launch(Mpi::Open, 3, &parts, more));
        interrupt(ranks, &parts, || rows() >= enough, signal, random.random_range(0..3));
    }
    stdout(&mut on_gpu(launch(Mpi::Open, 3, &parts, "--resume run.checkpoint")));
    assert!(files(&parts) == files(&whole));
}

#[test]
#[ignore = "needs Open MPI"]
fn a_checkpoint_resumes_on_any_other_number_of_ranks() {
    let [whole, parts] = [(); 2].map(|()| folder_with(MELT));
    let flags = |steps: u32| format!("--json --precision double --steps {steps}");
    let last = |command| json_lines(&mut on_gpu(command)).iter().rev().find_map(|line| line["potential"].as_f64());
    last(launch(Mpi::Open, 4, &parts, &flags(30)));
    let resumed = |steps| format!("{} --resume run.checkpoint", flags(steps));
    last(alone(&parts, &resumed(60)));
    last(launch(Mpi::Open, 3, &parts, &resumed(90)));
    let [divided, single] = [launch(Mpi::Open, 2, &parts, &resumed(120)), alone(&whole, &flags(120))].map(last);
    assert!((divided.unwrap() / single.unwrap() - 1.0).abs() < 1e-9, "{divided:?} for {single:?}");
}

#[test]
#[ignore = "needs Open MPI"]
fn a_rank_that_is_its_own_neighbor_gives_the_plain_energies() {
    let flags = "--json --overwrite --set cells=10 --set dt=0.0002 --steps 400";
    let folder = folder_with(MELT);
    let own = totals(&json_lines(&mut on_gpu(launch(Mpi::Open, 1, &folder, &format!("{flags} --own-halos")))));
    let plain = totals(&json_lines(&mut on_gpu(alone(&folder, flags))));
    assert!(own.len() == 21 && own.iter().zip(&plain).all(|(own, plain)| (own / plain - 1.0).abs() < 1e-6));
}

#[test]
#[ignore = "needs Open MPI"]
fn each_rank_holds_only_its_share() {
    let folder = folder_with(&MELT.replace(r#"("cells", "cells", "cells")"#, r#"("cells", 5, 5)"#));
    let largest = |ranks: u32| {
        let flags = format!("--json --steps 1 --overwrite --set cells={}", 50 * ranks);
        let summary = json_lines(&mut on_gpu(launch(Mpi::Open, ranks, &folder, &flags))).pop().unwrap();
        let shares = summary["summary"]["gpu_bytes_by_rank"].as_array().unwrap();
        assert_eq!(shares.len(), ranks as usize);
        shares.iter().filter_map(Value::as_f64).fold(0.0, f64::max)
    };
    let [of_two, of_four] = [2, 4].map(largest);
    assert!(of_four < 1.05 * of_two, "twice the particles on twice the ranks take {of_four} for {of_two}");
}

#[test]
#[ignore = "needs Open MPI"]
fn a_fault_is_told_once_with_its_rank_and_leaves_the_checkpoint_whole() {
    let told = |command, status| {
        let message = failure(&mut on_gpu(command), status);
        assert_eq!(message.matches("error: ").count(), 1, "{message}");
        message
    };
    let folder = folder_with(MELT);
    let message = told(launch(Mpi::Open, 3, &folder, "--set cells=3"), 2);
    assert!(message.contains("the box is too small for 3 ranks") && message.contains("use 2"), "{message}");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);

    let folder = folder_with(&MELT.replace(r#"dt: "dt")]"#, r#"dt: "dt"), Nve(steps: 50, dt: 0.1)]"#));
    let message = told(launch(Mpi::Open, 3, &folder, "--set steps=70"), 1);
    assert!(["error: rank ", "step 7", "particle"].iter().all(|part| message.contains(part)), "{message}");
    stdout(&mut on_gpu(launch(Mpi::Open, 3, &folder, "--set steps=70 --steps 70 --resume run.checkpoint")));

    let mut two_runs = launch(Mpi::Open, 1, &folder, "--seed 1 : -n 1");
    two_runs.arg(binary()).args(["run", "scene.ron", "--seed", "2"]);
    assert!(told(two_runs, 2).contains("rank 1 has other arguments"));
}

#[test]
#[ignore = "needs Open MPI"]
fn on_the_cpu_the_first_rank_gives_the_files_of_one_process() {
    let [whole, parts] = [(); 2].map(|()| folder_with(MELT));
    stdout(&mut alone(&whole, "--device reference --steps 200"));
    stdout(&mut launch(Mpi::Open, 2, &parts, "--device reference --steps 200"));
    assert!(files(&parts) == files(&whole));
}
