//! The commands, as a user's script sees them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::common::{self, failure, json_lines, stdout};
use crate::workspace::{FLUID, Workspace, number, steps};

const NVE: &str = "Nve(steps: 25, dt: 0.004)";

/// Two atoms, `distance` apart, under a Lennard-Jones force in group 0 and a soft one in group 2.
fn pair(distance: f64) -> String {
    format!(
        r#"version: 1, units: Lj, box: (lengths: (9, 9, 9)), species: {{ "A": (mass: 2) }},
        particles: [List(particles: [
            (species: "A", position: (1, 1, 1), velocity: (0, 3, 0)), (species: "A", position: ({}, 1, 1))])],
        forces: [
            LennardJones(cutoff: 3, coeffs: {{ ("A", "A"): (epsilon: 1, sigma: 1) }}),
            Soft(name: "a, \"b\"", group: 2, cutoff: 2, coeffs: {{ ("A", "A"): (a: 5) }})]"#,
        1.0 + distance
    )
}

/// Hides every adapter from the Vulkan loader.
fn without_gpu(command: &mut std::process::Command) -> &mut std::process::Command {
    command.env("WGPU_BACKEND", "vulkan").env("VK_ICD_FILENAMES", "none.json").env("VK_DRIVER_FILES", "none.json")
}

#[test]
fn devices_lists_the_adapters_and_the_reference() {
    let devices = json_lines(common::jostle().args(["devices", "--json"]));
    assert!(devices.iter().any(|device| device["device"] == common::device_name() && device["problem"].is_null()));
    assert_eq!(devices.last().unwrap()["device"], "reference");
}

#[test]
fn a_slip_in_the_command_or_the_scene_is_named() {
    let workspace = Workspace::new(FLUID, NVE, "");
    for (words, advice) in [
        ("rnu scene.ron", "did you mean `run`?"),
        ("--device reference run scene.ron", "`jostle run ...`"),
        ("check scene", "did you mean `scene.ron`?"),
    ] {
        let message = failure(&mut workspace.jostle(words), 2);
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn energy_gives_the_closed_forms_of_the_groups_asked_for() {
    let workspace = Workspace::new(&pair(1.0), "", "");
    let energy = |flags: &str| {
        json_lines(&mut workspace.jostle(&format!("energy scene.ron --device reference --json {flags}"))).remove(0)
    };
    let all = energy("");
    assert_eq!(
        (&all["device"], &all["precision"], &all["ids"]),
        (&json!("reference"), &json!("double"), &json!([1, 2]))
    );
    assert!((number(&all["potential"]) - 5.0).abs() < 1e-12 && number(&all["kinetic"]) == 9.0);
    assert!(all.get("atom_energy").is_none() && all.get("torques").is_none());

    let first = energy("--groups 0,5 --per-atom");
    assert_eq!(first["terms"].as_object().unwrap().keys().collect::<Vec<_>>(), ["LennardJones"]);
    for (value, expected) in
        [(&first["forces"][1][0], 24.0), (&first["virial"][0], 24.0), (&first["atom_virial"][0][0], 12.0)]
    {
        assert!((number(value) - expected).abs() < 1e-12);
    }
}

#[test]
fn run_prints_the_first_step_each_thermo_step_and_the_last() {
    let workspace = Workspace::new(FLUID, NVE, r#"Thermo(every: 10, path: "logs/thermo.csv")"#);
    let (rows, summary) = workspace.run("--out results");
    assert_eq!(steps(&rows), [0, 10, 20, 25]);
    assert_eq!((&summary["steps"], &summary["atoms"], &summary["complete"]), (&json!(25), &json!(32), &json!(true)));
    assert!((number(&summary["steps_per_second"]) * number(&summary["seconds"]) - 25.0).abs() < 1e-9);
    let log = workspace.csv("results/logs/thermo.csv");
    for key in ["step", "time", "temperature", "potential", "kinetic", "total", "pressure", "volume"] {
        assert_eq!(log[key], rows.iter().map(|row| number(&row[key])).collect::<Vec<_>>(), "{key}");
    }
    assert_eq!(log["energy_LennardJones"], log["potential"]);
    assert_eq!(steps(&workspace.run("--steps 40").0), [0, 10, 20, 30, 40]);
    assert_eq!(steps(&workspace.run("--steps 0 --overwrite").0), [0]);
}

#[test]
fn a_minimisation_that_converges_shortens_the_run_and_takes_no_time() {
    let minimize = "Minimize(steps: 100000, tolerance: 1e-3)";
    let workspace = Workspace::new(&pair(1.0), minimize, "");
    let converged = *steps(&workspace.run("--steps 200000").0).last().unwrap();
    assert!((1..5000).contains(&converged));

    workspace.write_scene(&pair(1.0), &format!("{minimize}, Nve(steps: 0, dt: 1), {NVE}"), "");
    let (rows, _) = workspace.run("");
    assert_eq!(steps(&rows), [0, converged + 25]);
    assert_eq!(rows[1]["time"], 0.1);
}

#[test]
fn earlier_output_is_replaced_only_on_request() {
    let workspace = Workspace::new(FLUID, NVE, r#"Thermo(every: 10, path: "a.csv"), Thermo(every: 5, path: "b.csv")"#);
    fs::write(workspace.path("b.csv"), "precious").unwrap();
    assert!(failure(&mut workspace.command(""), 2).contains("--overwrite"));
    assert_eq!(fs::read_to_string(workspace.path("b.csv")).unwrap(), "precious");
    assert!(!workspace.path("a.csv").exists());
    workspace.run("--overwrite");
    assert_eq!(workspace.csv("b.csv")["step"].len(), 6);
}

#[test]
fn bad_arguments_get_status_2_and_a_reason() {
    let workspace = Workspace::new(FLUID, "", "");
    let mistakes = [
        ("run scene.ron --device reference --steps 5", "no stage"),
        ("run scene.ron --device no-such-card", "no device matches"),
        ("run scene.ron --resume scene.ron", "not a jostle checkpoint"),
        ("run absent.ron", "absent.ron"),
        ("energy scene.ron --groups 32", "32"),
        ("energy scene.ron --precision half", "mixed"),
        ("bench lj32k", "lj-32k"),
        ("new scene.ron", "exists"),
        ("--json devices", "the command comes first"),
        ("--json run scene.ron", "the command comes first"),
        ("rn scene.ron", "did you mean `run`"),
        ("view", "needs no command"),
        ("view scene.ron", "needs no command"),
    ];
    for (words, reason) in mistakes {
        let message = failure(&mut workspace.jostle(words), 2);
        assert!(message.contains(reason), "{words}: {message}");
    }
}

#[test]
fn a_run_that_blows_up_fails_and_prints_no_nan() {
    for device in ["reference", common::device_name()] {
        let workspace = Workspace::new(&pair(0.0), NVE, "Thermo(every: 1)").on(device);
        let output = workspace.command("").output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains("step 0"), "{message}");
        assert!(output.stdout.is_empty());
    }
}

#[test]
fn a_closed_pipe_ends_a_run_unless_it_writes_files() {
    for (steps, output) in [(u32::MAX, "Thermo(every: 1)"), (600, r#"Thermo(every: 1, path: "log.csv")"#)] {
        let workspace = Workspace::new(&pair(1.5), NVE, output);
        let mut command = workspace.command(&format!("--steps {steps}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        if steps == 600 {
            assert_eq!(fs::read_to_string(workspace.path("log.csv")).unwrap().lines().count(), 602);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_and_no_gpu_a_short_run_stands_in_and_says_so() {
    let workspace = Workspace::new(FLUID, NVE, r#"Thermo(every: 1, path: "log.csv")"#);
    let output = without_gpu(&mut workspace.jostle("scene.ron")).env_remove("DISPLAY").output().unwrap();
    let (results, notices) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && notices.contains("no display") && notices.contains("no GPU"), "{notices}");
    assert!(results.contains("25 steps of 32 atoms") && results.contains("on reference"), "{results}");
    assert!(!workspace.path("log.csv").exists());

    let mut on_wayland = workspace.jostle("scene.ron --device reference");
    let output = on_wayland.env_remove("DISPLAY").env("WAYLAND_DISPLAY", "absent").output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("XWayland"), "{output:?}");
}

/// Leaves the loader no driver but lavapipe, as on a machine with no hardware GPU.
#[test]
#[cfg(target_os = "linux")]
fn a_software_adapter_runs_only_what_names_it_or_needs_it() {
    let workspace = Workspace::new(FLUID, NVE, "");
    let shader = "fn bonded(term: Term) -> Outcome { var outcome: Outcome; return outcome; }";
    fs::write(workspace.path("flat.wgsl"), shader).unwrap();
    let scene = r#"(version: 1, units: Lj, species: { "A": () }, particles: [Random(count: 2, density: 0.1, species: "A")],
        forces: [WgslBonded(path: "flat.wgsl", terms: [(atoms: [1])])], run: [Nve(steps: 1, dt: 0.01)])"#;
    fs::write(workspace.path("shader.ron"), scene).unwrap();
    for (words, device, notices) in [
        ("energy scene.ron", "reference", 1),
        ("run scene.ron", "reference", 1),
        ("bench scene.ron scene.ron --warm-up 1", "reference", 1),
        ("energy scene.ron --device reference", "reference", 0),
        ("energy scene.ron --device llvmpipe", "llvmpipe", 0),
        ("energy shader.ron", "llvmpipe", 1),
    ] {
        let output = workspace.jostle(words).arg("--json").env("VK_LOADER_DRIVERS_SELECT", "*lvp*").output().unwrap();
        let (results, said) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success() && results.contains(&format!(r#""device":"{device}"#)), "{words}: {output:?}");
        assert_eq!(said.matches("no GPU").count(), notices, "{words}: {said}");
    }
}

#[test]
fn the_scene_that_new_writes_passes_check_on_no_gpu() {
    let workspace = Workspace::new(FLUID, "", "");
    stdout(&mut workspace.jostle("new mine"));
    let facts = json_lines(without_gpu(&mut workspace.jostle("check mine.ron --json"))).remove(0);
    assert_eq!((&facts["atoms"], &facts["warnings"]), (&json!(2048), &json!([])));
    stdout(&mut workspace.jostle("new liquid --from validation/lj-liquid"));
    assert_eq!(json_lines(&mut workspace.jostle("check liquid.ron --json"))[0]["atoms"], 500);
}

#[test]
fn check_prints_a_line_of_any_length() {
    let title = "long ".repeat(20_000) + "title";
    let workspace = Workspace::new(&format!("title: {title:?}, {FLUID}"), NVE, "");
    assert!(stdout(&mut workspace.jostle("check scene.ron")).contains(&title));
}

#[test]
fn the_printed_wgsl_is_a_whole_module() {
    let workspace = Workspace::new(&pair(1.0), NVE, "");
    let text = stdout(without_gpu(&mut workspace.jostle("check scene.ron --print-wgsl --precision double")));
    assert!(text.contains("f64") && !naga::front::wgsl::parse_str(&text).unwrap().entry_points.is_empty());
}

#[test]
fn bench_times_the_last_stage_of_a_scene() {
    let workspace = Workspace::new(FLUID, &format!("Minimize(steps: 5), {NVE}"), "");
    let mut command = workspace.jostle("bench scene.ron --warm-up 3 --binning merge --json");
    let outcome = json_lines(command.args(["--device", common::device_name()])).remove(0);
    assert_eq!((&outcome["name"], &outcome["steps"]), (&json!("scene.ron"), &json!(25)));
    assert_eq!(number(&outcome["bytes_per_atom"]), number(&outcome["gpu_bytes"]) / 32.0);
    assert!(outcome["stages"].as_object().unwrap().values().map(number).sum::<f64>() > 0.0);
}

#[test]
fn completions_know_the_flags() {
    assert!(stdout(common::jostle().args(["completions", "bash"])).contains("--overwrite"));
}
