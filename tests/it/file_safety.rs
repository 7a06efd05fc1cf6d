//! A run never harms a file that is not its own, and never loses its own.

use std::fs;
use std::process::{Child, Stdio};

use crate::common::{self, failure, stdout};
use crate::workspace::{FLUID, Workspace, steps, under_way};

const STAGE: &str = "Langevin(steps: 20, dt: 0.004, temperature: 1, tau: 1)";
const CHECKPOINT: &str = r#"Checkpoint(path: "run.checkpoint", every: 1000000)"#;
const ENDLESS: &str = "--steps 100000000";

/// One output of each kind, with its file.
const KINDS: [(&str, &str); 8] = [
    (r#"Thermo(every: 5, path: "thermo.csv")"#, "thermo.csv"),
    (r#"Msd(every: 5, path: "msd.csv")"#, "msd.csv"),
    (r#"Rdf(every: 5, path: "rdf.csv", cutoff: 1.5, bins: 9)"#, "rdf.csv"),
    (r#"Trajectory(every: 5, path: "a.gsd")"#, "a.gsd"),
    (r#"Trajectory(every: 5, path: "a.dcd")"#, "a.dcd"),
    (r#"Trajectory(every: 5, path: "a.xyz")"#, "a.xyz"),
    (r#"Trajectory(every: 5, path: "a.data")"#, "a.data"),
    (CHECKPOINT, "run.checkpoint"),
];

fn every_kind() -> String {
    KINDS.map(|kind| kind.0).join(", ")
}

/// Kills a run once it has logged some rows, with no checkpoint but that of its start.
fn kill(workspace: &Workspace, folder: &str, flags: &str) {
    let rows = || fs::read_to_string(workspace.path(folder).join("thermo.csv")).unwrap().lines().count();
    let child = under_way(workspace.command(&format!("--out {folder} {flags} {ENDLESS}")), 1);
    let wanted = rows() + 3;
    kill_when(child, || rows() >= wanted);
}

fn kill_when(mut child: Child, is_due: impl Fn() -> bool) {
    while !is_due() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

/// The runs `early`, `killed` and `stopped` of one seed, and the finished `other` of another on the same lattice.
fn four_runs() -> Workspace {
    let workspace = Workspace::new(&format!("seed: 2, {FLUID}"), STAGE, &every_kind());
    workspace.run("--out other");
    workspace.write_scene(FLUID, STAGE, &every_kind());
    workspace.run("--out early --steps 0");
    workspace.run("--out stopped --steps 10");
    kill(&workspace, "killed", "");
    workspace
}

#[test]
fn a_wrong_folder_is_refused_whichever_file_it_holds() {
    let workspace = four_runs();
    for (_, name) in KINDS {
        fs::create_dir(workspace.path("wrong")).unwrap();
        fs::copy(workspace.path("other").join(name), workspace.path("wrong").join(name)).unwrap();
        for run in ["early", "killed", "stopped"] {
            workspace.assert_refused(workspace.command(&format!("--resume {run}/run.checkpoint --out wrong")), name);
        }
        fs::remove_dir_all(workspace.path("wrong")).unwrap();
    }
}

#[test]
fn a_file_of_another_run_is_noticed_among_a_runs_own() {
    let workspace = four_runs();
    for run in ["early", "killed", "stopped"] {
        for name in KINDS[..7].iter().map(|kind| kind.1).chain(["run.checkpoint.previous"]) {
            let (path, aside) = (workspace.path(run).join(name), workspace.path("aside"));
            let moved = fs::rename(&path, &aside).is_ok();
            fs::copy(workspace.path("other").join(name), &path).unwrap();
            workspace.assert_refused(workspace.command(&format!("--resume {run}/run.checkpoint --out {run}")), name);
            if moved { fs::rename(&aside, &path) } else { fs::remove_file(&path) }.unwrap();
        }
        // A folder that has moved is still the run's own.
        fs::rename(workspace.path(run), workspace.path("moved")).unwrap();
        workspace.run("--resume moved/run.checkpoint --out moved");
        assert_eq!(fs::read_dir(workspace.path("moved")).unwrap().count(), KINDS.len() + 1);
        fs::remove_dir_all(workspace.path("moved")).unwrap();
    }
}

/// Asserts that the run in `killed` is refused with each file of `twin` in its place, and resumes with its own.
fn assert_only_its_own_files_resume(workspace: &Workspace, names: &[&str]) {
    let resume = "--resume killed/run.checkpoint --out killed --steps 20";
    for name in names {
        let (path, aside) = (workspace.path("killed").join(name), workspace.path("aside"));
        let moved = fs::rename(&path, &aside).is_ok();
        fs::copy(workspace.path("twin").join(name), &path).unwrap();
        workspace.assert_refused(workspace.command(resume), name);
        if moved { fs::rename(&aside, &path) } else { fs::remove_file(&path) }.unwrap();
    }
    workspace.run(resume);
}

#[test]
fn a_run_killed_after_its_first_records_takes_no_file_that_begins_with_the_same() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("--out twin");
    // No second record is ever due.
    workspace.write_scene(FLUID, STAGE, &every_kind().replace("every: 5", "every: 1000000000"));
    let child = under_way(workspace.command(&format!("--out killed {ENDLESS}")), 1);
    let has_row = || fs::read_to_string(workspace.path("killed/msd.csv")).unwrap().lines().count() == 2;
    kill_when(child, || workspace.path("killed/a.data").is_file() && has_row());
    let [own, twin] = ["killed", "twin"].map(|run| fs::read(workspace.path(run).join("a.xyz")).unwrap());
    assert!(!own.is_empty() && twin.starts_with(&own));
    assert_only_its_own_files_resume(&workspace, &KINDS.map(|kind| kind.1)[..7]);
}

#[test]
fn a_run_killed_before_its_first_records_takes_no_file_at_all() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("--out twin");
    workspace.write_scene(FLUID, STAGE, CHECKPOINT);
    workspace.run("--out killed --steps 1");
    workspace.write_scene(FLUID, STAGE, &every_kind().replace("every: 5", "every: 1000000000"));
    kill_when(
        under_way(workspace.command(&format!("--out killed --resume killed/run.checkpoint {ENDLESS}")), 1),
        || true,
    );
    assert_only_its_own_files_resume(&workspace, &KINDS.map(|kind| kind.1)[..7]);
}

#[test]
fn a_killed_run_takes_no_file_that_holds_all_of_its_own_and_more() {
    let names = ["thermo.csv", "msd.csv", "a.gsd", "a.dcd", "a.xyz"];
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    kill(&workspace, "killed", "");
    // The log may lag behind the other files, by the rows that wait to be written.
    let logged = fs::read_to_string(workspace.path("killed/thermo.csv")).unwrap().lines().count();
    let frames = fs::read_to_string(workspace.path("killed/a.xyz")).unwrap().matches("Lattice").count();
    workspace.run(&format!("--out twin --steps {}", 5 * (logged.max(frames) + 200)));
    assert_only_its_own_files_resume(&workspace, &names);
}

#[test]
fn runs_of_one_scene_and_branches_of_one_run_are_told_apart() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("--out twin");
    workspace.run("--out trunk --steps 10");
    workspace.run("--out branch --resume trunk/run.checkpoint");
    kill(&workspace, "twig", "--resume trunk/run.checkpoint");
    for (from, to) in
        [("trunk", "twin"), ("trunk", "branch"), ("twig", "branch"), ("twig", "trunk"), ("branch", "twig")]
    {
        workspace.assert_refused(workspace.command(&format!("--resume {from}/run.checkpoint --out {to}")), to);
    }
    workspace.run("--resume twig/run.checkpoint --out twig");
}

#[test]
fn a_log_that_only_begins_alike_is_never_cut() {
    let log = r#"Thermo(every: 100, path: "thermo.csv")"#;
    for (run, other) in [("a", "b"), ("c", "c")] {
        let workspace = Workspace::new(FLUID, STAGE, &format!("{log}, {CHECKPOINT}"));
        workspace.run(&format!("--out {run}"));
        workspace.write_scene(&format!("seed: 2, {FLUID}"), STAGE, log);
        workspace.run(&format!("--out {other} --overwrite"));
        workspace.write_scene(FLUID, STAGE, &format!("{log}, {CHECKPOINT}"));
        workspace
            .assert_refused(workspace.command(&format!("--resume {run}/run.checkpoint --out {other}")), "thermo.csv");
    }
}

#[test]
fn a_copied_folder_that_has_gone_through_other_stages_is_another_run() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("--out a");
    workspace.copy_files(&workspace.path("a"), "b");
    workspace.write_scene(FLUID, &format!("{STAGE}, Nve(steps: 5, dt: 0.004)"), &every_kind());
    workspace.run("--out b --resume b/run.checkpoint");
    workspace.write_scene(FLUID, &format!("{STAGE}, {STAGE}"), &every_kind());
    workspace.assert_refused(workspace.command("--out b --resume a/run.checkpoint"), "b/run.checkpoint");
    fs::copy(workspace.path("a/run.checkpoint"), workspace.path("b/kept")).unwrap();
    workspace.assert_refused(workspace.command("--out b --resume b/kept"), "b/run.checkpoint");
    workspace.run("--out b --resume b/kept --overwrite");
    assert_eq!(workspace.csv("b/thermo.csv")["step"], [0.0, 5.0, 10.0, 15.0, 20.0, 25.0, 30.0, 35.0, 40.0]);
}

#[test]
fn a_copied_folder_that_has_gone_further_is_another_run() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("--out a --steps 10");
    workspace.copy_files(&workspace.path("a"), "b");
    workspace.run("--out b --resume b/run.checkpoint");
    workspace.assert_refused(workspace.command("--out b --resume a/run.checkpoint --steps 15"), "b/run.checkpoint");
}

#[test]
fn a_checkpoint_in_another_runs_folder_proves_nothing() {
    let workspace = four_runs();
    fs::remove_file(workspace.path("other/run.checkpoint.previous")).unwrap();
    for run in ["early", "killed"] {
        fs::copy(workspace.path(run).join("run.checkpoint"), workspace.path("other/run.checkpoint")).unwrap();
        workspace.assert_refused(workspace.command("--resume other/run.checkpoint --out other"), "other/");
    }
}

#[test]
fn a_run_goes_back_to_a_copy_of_an_earlier_checkpoint() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("--out a --steps 7");
    fs::copy(workspace.path("a/run.checkpoint"), workspace.path("a/copy")).unwrap();
    workspace.run("--out a --resume a/run.checkpoint");
    let results =
        || KINDS[..7].iter().map(|kind| fs::read(workspace.path("a").join(kind.1)).unwrap()).collect::<Vec<_>>();
    let whole = results();
    let output = workspace.command("--out a --resume a/copy").output().unwrap();
    let notice = "going back to step 7 drops the checkpoint of step 20";
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains(notice), "{output:?}");
    fs::copy(workspace.path("a/copy"), workspace.path("a/run.checkpoint")).unwrap();
    assert_eq!(steps(&workspace.run("--out a --resume a/run.checkpoint").0)[0], 7);
    assert!(results() == whole);
}

#[test]
fn a_fresh_run_spares_a_lone_previous_checkpoint_and_files_named_like_drafts() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    let names = ["run.checkpoint.previous", "run.checkpoint.partial", "rdf.csv.partial", "a.data.partial"];
    names.iter().for_each(|name| fs::write(workspace.path(name), "precious").unwrap());
    workspace.assert_refused(workspace.command(""), "run.checkpoint.previous");
    workspace.run("--overwrite");
    names[1..].iter().for_each(|name| assert_eq!(fs::read(workspace.path(name)).unwrap(), b"precious"));
}

#[test]
fn a_run_that_cannot_start_leaves_no_trace() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.assert_refused(workspace.jostle("run scene.ron --out new/folder --device no-such-card"), "no device");
    workspace.assert_refused(workspace.command("--out new/folder --resume absent"), "absent");
    workspace.run("");
    fs::remove_file(workspace.path("a.xyz")).unwrap();
    fs::create_dir(workspace.path("a.xyz")).unwrap();
    workspace.assert_refused(workspace.command("--overwrite"), "it is a folder");
}

#[test]
fn a_file_has_one_writer_until_that_is_killed() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    fs::write(workspace.path("in.xyz"), "1\n\nC 0 0 0\n").unwrap();
    let mut first = under_way(workspace.command(ENDLESS), 1);
    let others = [
        workspace.command("--overwrite"),
        workspace.command("--resume run.checkpoint"),
        workspace.command("--out new/.. --overwrite"),
        workspace.jostle("convert in.xyz a.xyz --overwrite"),
        workspace.jostle("render scene.ron --png rdf.csv --overwrite"),
    ];
    let outcomes = others.map(|mut command| command.output().unwrap());
    workspace.write_scene(FLUID, STAGE, r#"Thermo(every: 5, path: "beside.csv")"#);
    let beside = workspace.command("").output().unwrap();
    first.kill().unwrap();
    first.wait().unwrap();
    for output in outcomes {
        let is_named = String::from_utf8_lossy(&output.stderr).contains("another jostle");
        assert!(is_named && output.status.code() == Some(2), "{output:?}");
    }
    assert!(beside.status.success(), "{beside:?}");
    workspace.write_scene(FLUID, STAGE, &every_kind());
    workspace.run("--resume run.checkpoint");
}

#[test]
fn of_two_runs_that_start_together_one_writes_everything() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    for round in 0..4 {
        let start = |_| {
            workspace.command(&format!("--out {round}")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        let mut statuses = [0, 1].map(start).map(|mut child| child.wait().unwrap().code());
        statuses.sort();
        assert_eq!(statuses, [Some(0), Some(2)]);
        assert_eq!(workspace.csv(&format!("{round}/thermo.csv"))["step"], [0.0, 5.0, 10.0, 15.0, 20.0]);
    }
}

#[test]
fn an_output_is_never_an_input() {
    let workspace = Workspace::new("", "", "");
    workspace.copy_files(&common::repository("tests/data/version-1/improper"), "in");
    let scene = r#"version: 1, units: Real, particles: [File(path: "in/start.data")],
        forces: [HarmonicImproper(), Table(coeffs: { ("1", "1"): (path: "in/soft.table", key: "SOFT") })]"#;
    fs::hard_link(workspace.path("in/start.data"), workspace.path("hard")).unwrap();
    let mut paths = vec!["scene.ron", "in/start.data", "in/soft.table", "new/../in/start.data", "hard"];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in", workspace.path("linked")).unwrap();
        paths.push("linked/soft.table");
    }
    for path in paths {
        workspace.write_scene(scene, "Nve(steps: 1, dt: 1)", &format!(r#"Checkpoint(every: 1, path: "{path}")"#));
        workspace.assert_refused(workspace.jostle("check scene.ron"), "is the input");
        workspace.assert_refused(workspace.command("--overwrite"), "is the input");
    }
    workspace.write_scene(scene, "Nve(steps: 1, dt: 1)", r#"Trajectory(every: 1, path: "start.data")"#);
    workspace.run("");
    workspace.assert_refused(workspace.jostle("check scene.ron --out in"), "is the input");
    fs::hard_link(workspace.path("in/start.data"), workspace.path("hard.data")).unwrap();
    workspace.assert_refused(workspace.jostle("convert in/start.data hard.data --overwrite"), "is the input");
    fs::hard_link(workspace.path("in/soft.table"), workspace.path("a-00001.png")).unwrap();
    for flags in ["a-00001.png", "a.png --steps 1 --every 1"] {
        let mut render = workspace.jostle(&format!("render scene.ron --overwrite --png {flags}"));
        render.args(["--device", common::device_name()]);
        workspace.assert_refused(render, "is the input");
    }
}

#[test]
fn convert_replaces_a_file_only_on_request() {
    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("");
    workspace.assert_refused(workspace.jostle("convert a.data a.gsd"), "--overwrite");
    assert!(stdout(&mut workspace.jostle("convert a.data a.gsd --overwrite")).contains("1 frame"));
    assert!(failure(&mut workspace.command("--resume run.checkpoint --overwrite"), 2).contains("a.gsd"));
}

#[test]
#[cfg(unix)]
fn replacing_keeps_links_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let workspace = Workspace::new(FLUID, STAGE, &every_kind());
    workspace.run("--out plain");
    ["store", "soft", "hard"].iter().for_each(|folder| fs::create_dir(workspace.path(folder)).unwrap());
    let stored = |name: &str| workspace.path("store").join(name);
    for (_, name) in KINDS {
        fs::write(stored(name), "old").unwrap();
        fs::set_permissions(stored(name), PermissionsExt::from_mode(0o640)).unwrap();
        symlink(format!("../store/{name}"), workspace.path("soft").join(name)).unwrap();
    }
    workspace.run("--out soft --overwrite --steps 10");
    workspace.run("--out soft --resume soft/run.checkpoint");
    let is_as_plain =
        |name: &str| fs::read(stored(name)).unwrap() == fs::read(workspace.path("plain").join(name)).unwrap();
    assert!(KINDS[..7].iter().all(|kind| is_as_plain(kind.1)));
    assert_eq!(steps(&workspace.run("--out soft --resume soft/run.checkpoint.previous --steps 10").0), [10]);
    stdout(&mut workspace.jostle("convert plain/a.gsd soft/a.xyz --overwrite"));
    for (_, name) in KINDS {
        assert!(workspace.path("soft").join(name).is_symlink(), "{name}");
        assert_eq!(stored(name).metadata().unwrap().permissions().mode() & 0o777, 0o640, "{name}");
        fs::hard_link(stored(name), workspace.path("hard").join(name)).unwrap();
    }
    workspace.run("--out hard --overwrite");
    assert!(KINDS[..7].iter().all(|kind| is_as_plain(kind.1)));
}
