//! Runs that are stopped, killed or out of room, and then go on.

mod changes;
mod first_release;
#[cfg(unix)]
mod signals;

use std::collections::BTreeMap;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

use rand::{Rng, SeedableRng};
use serde_json::Value;

use crate::common::{self, failure};
use crate::workspace::{FLUID, Workspace, number, steps, under_way};

/// Every kind of dynamics, with ramps. The stages end at steps 7, 20, 33, 46, 59, 72 and 85.
const STAGES: &str = "Minimize(steps: 7), Langevin(steps: 13, dt: 0.004, temperature: (1, 2), tau: 0.5),
    NoseHoover(steps: 13, dt: 0.003, temperature: (2, 1), tau: 0.2), Bussi(steps: 13, dt: 0.004, temperature: 1, tau: 0.1),
    Npt(steps: 13, dt: 0.004, temperature: 1, tau: 0.1, pressure: (1, 3), tau_p: 1, compressibility: 0.05),
    Brownian(steps: 13, dt: 0.0001, temperature: 1, friction: 1), Nve(steps: 13, dt: 0.004)";

const OUTPUTS: &str = r#"Thermo(every: 2, path: "thermo.csv"), Checkpoint(path: "run.checkpoint", every: 11),
    Trajectory(path: "a.gsd", every: 3), Trajectory(path: "c.xyz", per_decade: 9),
    Trajectory(path: "d.lammpstrj", every: 5, per_atom: true), Trajectory(path: "e.data", every: 5),
    Rdf(path: "rdf.csv", every: 3, cutoff: 1.5, bins: 10), Msd(path: "msd.csv", every: 4, start: 9)"#;

const RESUME: &str = "--out broken --resume broken/run.checkpoint";

/// Every file in a folder but the checkpoints.
fn results(workspace: &Workspace, folder: &str) -> BTreeMap<String, Vec<u8>> {
    let paths = fs::read_dir(workspace.path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.map(|path| (path.file_name().unwrap().to_string_lossy().into_owned(), fs::read(path).unwrap()));
    files.filter(|(name, _)| !name.contains("checkpoint")).collect()
}

/// Holds the folder `broken`, whose run has ended with `summary`, against a run that nothing stops.
#[track_caller]
fn assert_as_if_unbroken(workspace: &Workspace, summary: &Value) {
    let (_, unbroken) = workspace.run(&format!("--out whole --steps {}", summary["last_step"]));
    assert_eq!(summary["averages"], unbroken["averages"]);
    let (broken, whole) = (results(workspace, "broken"), results(workspace, "whole"));
    assert_eq!(broken.keys().collect::<Vec<_>>(), whole.keys().collect::<Vec<_>>());
    whole.iter().for_each(|(name, bytes)| assert!(broken[name] == *bytes, "{name} differs"));
}

/// The step of the last whole row in the broken run's log, which no checkpoint is more than a row past.
fn last_logged_step(workspace: &Workspace) -> u64 {
    let log = fs::read_to_string(workspace.path("broken/thermo.csv")).unwrap();
    log.lines().filter_map(|line| line.split_once(',')?.0.parse().ok()).next_back().unwrap_or(0)
}

fn stop_in_every_stage(device: &'static str) {
    let workspace = Workspace::new(FLUID, STAGES, OUTPUTS).on(device);
    workspace.run("--out broken --steps 0");
    let mut reached = 0;
    for stop in [3, 13, 20, 27, 41, 52, 65, 79] {
        let (rows, summary) = workspace.run(&format!("{RESUME} --steps {stop}"));
        assert_eq!((steps(&rows)[0], &summary["steps"]), (reached, &(stop - reached).into()));
        reached = stop;
    }
    // Going back to an older checkpoint cuts off what came after it.
    assert_as_if_unbroken(&workspace, &workspace.run(&format!("{RESUME}.previous")).1);
}

#[test]
fn the_reference_goes_on_bit_for_bit_from_any_stage() {
    stop_in_every_stage("reference");
}

#[test]
fn the_gpu_goes_on_bit_for_bit_from_any_stage() {
    stop_in_every_stage(common::device_name());
}

fn kill_at_random_moments(device: &'static str, kills: usize) {
    let workspace = Workspace::new(FLUID, STAGES, OUTPUTS).on(device);
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    let flags = || if workspace.path("broken/run.checkpoint").exists() { RESUME } else { "--out broken" };
    for kill in 0..kills {
        let mut command = workspace.command(&format!("{} --steps 1000000", flags()));
        // Some kills strike during the set-up, while files are being made or cut.
        let mut child =
            if kill % 3 == 0 { command.stdout(Stdio::null()).spawn().unwrap() } else { under_way(command, 1) };
        std::thread::sleep(Duration::from_micros(random.random_range(0..60_000)));
        assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
        child.kill().unwrap();
        child.wait().unwrap();
    }
    let reached = last_logged_step(&workspace);
    assert_as_if_unbroken(&workspace, &workspace.run(&format!("{} --steps {}", flags(), reached.max(85) + 15)).1);
}

#[test]
fn kills_at_random_moments_leave_no_trace_on_the_reference() {
    kill_at_random_moments("reference", 24);
}

#[test]
fn kills_at_random_moments_leave_no_trace_on_the_gpu() {
    kill_at_random_moments(common::device_name(), 5);
}

#[test]
#[cfg(unix)]
fn running_out_of_room_fails_and_leaves_the_last_checkpoint_good() {
    let workspace = Workspace::new(FLUID, STAGES, OUTPUTS);
    let run = workspace.command("--out broken --steps 1000000");
    // Files may hold 100 blocks of 512 bytes: enough for a checkpoint, and for some frames.
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -f 100 && exec "$@""#, "sh"]).arg(run.get_program()).args(run.get_args());
    assert!(failure(limited.current_dir(workspace.path("")), 1).contains("broken/"));
    let (rows, summary) = workspace.run(&format!("{RESUME} --steps 150"));
    assert!(steps(&rows)[0] > 0);
    assert_as_if_unbroken(&workspace, &summary);
}

#[test]
fn a_checkpoint_is_refused_if_it_is_damaged_or_of_another_scene() {
    let workspace = Workspace::new(FLUID, STAGES, OUTPUTS);
    workspace.run("--out broken --steps 15");
    let before = results(&workspace, "broken");
    let refusal = |flags: &str| failure(&mut workspace.command(&format!("{RESUME} {flags}")), 2);
    assert!(refusal("--steps 14").contains("at step 15"));
    for (old, new, part) in [
        ("epsilon: 1", "epsilon: 1.01", "the forces"),
        ("mass: 1", "mass: 2", "the particles"),
        ("density: 0.8", "density: 0.7", "the box"),
        ("tau: 0.5", "tau: 0.6", "stage 2"),
        ("tau: 0.5", "tau: 0.5, frozen: Ids([1])", "stage 2"),
    ] {
        workspace.write_scene(&FLUID.replace(old, new), &STAGES.replace(old, new), OUTPUTS);
        assert!(refusal("").contains(part), "{part}");
    }
    workspace.write_scene(FLUID, STAGES, OUTPUTS);
    let mut bytes = fs::read(workspace.path("broken/run.checkpoint")).unwrap();
    *bytes.iter_mut().nth_back(100).unwrap() ^= 1;
    fs::write(workspace.path("broken/run.checkpoint"), bytes).unwrap();
    assert!(refusal("").contains("damaged") && refusal("").contains("run.checkpoint.previous"));
    assert!(results(&workspace, "broken") == before);
}

#[test]
fn the_previous_checkpoint_stands_in_for_a_damaged_one() {
    // The previous one is of step 0, and then of step 11.
    for stop in [9, 15] {
        let workspace = Workspace::new(FLUID, STAGES, OUTPUTS);
        workspace.run(&format!("--out broken --steps {stop}"));
        fs::write(workspace.path("broken/run.checkpoint"), [0; 99]).unwrap();
        assert_as_if_unbroken(&workspace, &workspace.run(&format!("{RESUME}.previous --steps 20")).1);
    }
}

#[test]
fn a_dcd_file_goes_on_at_its_own_spacing_only() {
    let outputs = r#"Checkpoint(path: "run.checkpoint", every: 11), Trajectory(path: "a.dcd", every: 4)"#;
    let stages = "Minimize(steps: 7), Nve(steps: 30, dt: 0.004)";
    let workspace = Workspace::new(FLUID, stages, outputs);
    workspace.run("--out broken --steps 18");
    assert_as_if_unbroken(&workspace, &workspace.run(&format!("{RESUME}.previous")).1);
    workspace.write_scene(FLUID, stages, &outputs.replace("every: 4", "every: 2"));
    workspace.assert_refused(workspace.command(RESUME), "`a.dcd` has changed");
    workspace.write_scene(FLUID, &format!("{stages}, Nve(steps: 30, dt: 0.001)"), outputs);
    workspace.assert_refused(workspace.command(RESUME), "DCD");
    workspace.assert_refused(workspace.jostle("check scene.ron"), "DCD");
}

#[test]
fn no_other_output_may_write_a_checkpoints_files() {
    for path in ["logs/../run", "./run.previous"] {
        let outputs = format!(r#"Checkpoint(path: "run", every: 5), Thermo(every: 5, path: "{path}")"#);
        assert!(failure(&mut Workspace::new(FLUID, STAGES, &outputs).command(""), 2).contains("two outputs write"));
    }
    let workspace =
        Workspace::new(FLUID, STAGES, r#"Checkpoint(path: "run", every: 5), Thermo(every: 5, path: "log")"#);
    workspace.run("--steps 0");
    // As a kill can leave them.
    fs::hard_link(workspace.path("run"), workspace.path("run.previous")).unwrap();
    workspace.run("--resume run --steps 5");
    #[cfg(unix)]
    {
        fs::remove_file(workspace.path("log")).unwrap();
        fs::hard_link(workspace.path("run"), workspace.path("log")).unwrap();
        workspace.assert_refused(workspace.command("--overwrite"), "two outputs write");
    }
}

#[test]
fn later_stages_and_the_output_may_change_before_a_run_goes_on() {
    let (first, checkpoint) = ("Nve(steps: 10, dt: 0.004)", r#"Checkpoint(path: "run.checkpoint", every: 100)"#);
    let workspace = Workspace::new(FLUID, first, checkpoint);
    workspace.run("--out broken --steps 12");
    let outputs = format!(r#"{checkpoint}, Thermo(every: 4, path: "new.csv")"#);
    workspace.write_scene(FLUID, &format!("{first}, Nve(steps: 10, dt: 0.001)"), &outputs);
    let (rows, _) = workspace.run(RESUME);
    assert!((number(&rows.last().unwrap()["time"]) - 0.058).abs() < 1e-15);
    assert_eq!(workspace.csv("broken/new.csv")["step"], [16.0, 20.0, 22.0]);
}

#[test]
fn another_device_takes_over_ramped_globals_and_thawed_particles() {
    let well = r#"CustomBonded(energy: "g*x1^2", on: Particles, coeffs: { "A": {} }, globals: { "g": 0 })"#;
    let system = FLUID.replace("forces: [", &format!("forces: [{well}, "));
    let stages = r#"Nve(steps: 10, dt: 0.004, frozen: Ids(from: 1, to: 16), globals: { "g": (0, 2) }), Nve(steps: 20, dt: 0.004)"#;
    let workspace = Workspace::new(&system, stages, r#"Checkpoint(path: "run.checkpoint", every: 100)"#);
    let (whole, _) = workspace.run("--out whole");
    let workspace = workspace.on(common::device_name());
    workspace.run("--out broken --steps 20");
    let (resumed, _) = workspace.on("reference").run(RESUME);
    for key in ["potential", "kinetic", "time"] {
        assert!((number(&resumed[1][key]) / number(&whole[1][key]) - 1.0).abs() < 1e-4, "{resumed:?} {whole:?}");
    }
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let size = expected.iter().fold(0.0, |size, value| value.abs().max(size));
    let near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance * size;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(near), "{found:?}, not {expected:?}");
}

#[test]
fn a_gpu_takes_over_a_thermostat_from_the_reference() {
    for kind in ["Bussi", "NoseHoover"] {
        let stage = format!("{kind}(steps: 20, dt: 0.004, temperature: 3, tau: 0.05)");
        let workspace = Workspace::new(FLUID, &stage, r#"Checkpoint(path: "run.checkpoint", every: 100)"#);
        let (whole, _) = workspace.run("--out whole");
        workspace.run("--out broken --steps 10");
        let (resumed, _) = workspace.on(common::device_name()).run(RESUME);
        let [found, expected] = [resumed, whole].map(|rows| ["kinetic", "conserved"].map(|key| number(&rows[1][key])));
        assert_near(&found, &expected, 1e-5);
    }
}

/// Changes the first `old` in a checkpoint to `new`, of the same length, and mends the checksum.
fn rewrite(workspace: &Workspace, path: &str, old: &str, new: &str) {
    let mut bytes = fs::read(workspace.path(path)).unwrap();
    let start = bytes.windows(old.len()).position(|part| part == old.as_bytes()).unwrap();
    bytes[start..][..old.len()].copy_from_slice(new.as_bytes());
    let (content, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(content).to_le_bytes();
    fs::write(workspace.path(path), bytes).unwrap();
}

#[test]
fn another_release_or_engine_layout_costs_only_the_last_bits() {
    let stage = "NoseHoover(steps: 20, dt: 0.004, temperature: 3, tau: 0.05)";
    let workspace = Workspace::new(FLUID, stage, r#"Checkpoint(path: "run.checkpoint", every: 100)"#);
    let workspace = workspace.on(common::device_name());
    let (whole, _) = workspace.run("--out whole");
    let release = env!("CARGO_PKG_VERSION");
    for (old, new) in [(release, "x".repeat(release.len())), ("skin", "rind".to_owned())] {
        workspace.run("--out broken --steps 10 --overwrite");
        rewrite(&workspace, "broken/run.checkpoint", old, &new);
        let output = workspace.command(RESUME).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("not bit for bit"), "{output:?}");
        let last: Value =
            serde_json::from_str(String::from_utf8_lossy(&output.stdout).lines().nth(1).unwrap()).unwrap();
        assert_near(&[number(&last["conserved"])], &[number(&whole[1]["conserved"])], 1e-5);
    }
}
