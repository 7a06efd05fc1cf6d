//! The viewer as a user meets it: the real window, driven with mouse and keys.

mod desktop;

use desktop::{Desktop, Screen, eventually};
use serde_json::{Value, json};

use crate::common;

/// On the temperature slider, near its hot end.
const HOT_END: &str = "174 241";

const LIQUID: &str = r##"(
    version: 1, title: "Liquid", units: Lj,
    species: { "A": (mass: 1, color: "#00ff00") },
    particles: [Lattice(kind: Fcc, density: 0.8, repeat: (4, 4, 4), species: "A")],
    velocities: Temperature(1.0),
    forces: [LennardJones(cutoff: 2.5, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) })],
    run: [Langevin(steps: 100, dt: 0.005, temperature: 1.0, tau: 0.05)],
)"##;

/// One particle at rest, in a bath that stops it wherever it is let go.
const LONER: &str = r##"(
    version: 1, title: "Loner", units: Lj, dimensions: 2,
    box: (lengths: (20, 20)),
    species: { "A": (mass: 1, radius: 1, color: "#00ff00") },
    particles: [List(particles: [(species: "A", position: (10, 10))])],
    forces: [Soft(cutoff: 2, coeffs: { ("A", "A"): (a: 1) })],
    run: [Langevin(steps: 100, dt: 0.005, temperature: 0, tau: 0.2)],
    view: (steps_per_frame: 20),
)"##;

fn particles(screen: &Screen) -> Vec<[usize; 2]> {
    let mut points = screen.find(|[red, green, blue]| green > 90 && green / 2 > red.max(blue));
    // The legend's dot is to the left, and the plots are to the right.
    points.retain(|point| (320..1120).contains(&point[0]));
    points
}

fn panels(screen: &Screen) -> Vec<[usize; 2]> {
    screen.find(|color| color == [0x16, 0x19, 0x21])
}

fn error_frame(screen: &Screen) -> Vec<[usize; 2]> {
    screen.find(|color| color == [0xff, 0x5c, 0x6c])
}

fn centre(points: &[[usize; 2]]) -> [usize; 2] {
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<usize>() / points.len().max(1))
}

fn number(status: &Value, key: &str) -> f64 {
    status[key].as_f64().unwrap_or(f64::NAN)
}

#[test]
fn the_window_shows_the_run_and_obeys_its_controls() {
    let mut desktop = Desktop::open(LIQUID);
    desktop.wait_for("steps", |status| number(status, "step") > 10.0);
    let screen = desktop
        .wait_to_see("particles and panels", |screen| particles(screen).len() > 5000 && panels(screen).len() > 10000);
    let lettering = screen.find(|color| color.iter().all(|&channel| channel > 140));
    assert!(lettering.iter().any(|point| point[0] < 280) && lettering.iter().any(|point| point[0] > 1120));

    desktop.act("key space");
    let paused = number(&desktop.wait_for("the pause", |status| status["paused"] == true), "step");
    for steps in [1.0, 2.0] {
        desktop.act("key period");
        let status = desktop.wait_for("one step", |status| number(status, "step") >= paused + steps);
        assert_eq!(number(&status, "step"), paused + steps);
    }

    desktop.act("key p");
    eventually("the screenshot", || {
        std::fs::read(desktop.path("jostle-001.png")).ok().filter(|bytes| bytes.len() > 10000)
    });

    desktop.act(&format!("mousemove {HOT_END} mousedown 1"));
    desktop.wait_for("a hotter bath", |status| number(status, "bath_temperature") > 3.0);
    desktop.act("mouseup 1 key space");
    desktop.wait_for("a hotter liquid", |status| number(status, "temperature") > 2.5);

    desktop.on_window("windowsize %1 800 500");
    desktop.wait_for("a smaller picture", |status| status["picture"] == json!([520, 500]));
    desktop.wait_to_see("the particles within it", |screen| {
        let particles = particles(screen);
        particles.len() > 1500 && particles.iter().all(|&[x, y]| x < 800 && y < 500)
    });

    desktop.act("key space key r");
    desktop.wait_for("the reset", |status| status["step"] == 0 && status["bath_temperature"] == 1.0);
    desktop.act("key Next");
    let status = desktop.wait_for("another scene", |status| status["title"] == jostle::scene::gallery()[0].title);
    assert!(status["atoms"] != 256 && status["error"].is_null(), "{status}");
}

#[test]
fn the_mouse_drags_adds_and_removes_particles() {
    let mut desktop = Desktop::open(LONER);
    let [x, y] = centre(&particles(&desktop.wait_to_see("the particle", |screen| particles(screen).len() > 100)));
    desktop.act(&format!("key 2 mousemove {x} {y} mousedown 1"));
    let goal = [x + 200, y - 150];
    desktop.act(&format!("mousemove {} {}", goal[0], goal[1]));
    desktop.wait_to_see("the particle at the pointer", |screen| {
        centre(&particles(screen)).iter().zip(goal).all(|(&now, goal)| now.abs_diff(goal) < 12)
    });

    desktop.act("mouseup 1 key space");
    desktop.wait_for("the pause", |status| status["paused"] == true);
    desktop.act(&format!("key 5 mousemove {} {} click 1", x - 200, y + 150));
    let added = desktop.wait_for("more particles", |status| number(status, "atoms") > 1.0);
    desktop.act("key 3 click 1");
    let heated = desktop.wait_for("heat", |status| number(status, "kinetic") > number(&added, "kinetic") + 1e-3);
    desktop.act("key 4 click 1");
    desktop.wait_for("cold", |status| number(status, "kinetic") < number(&heated, "kinetic"));
    desktop.act(&format!("key 6 mousemove {} {} click 1", goal[0], goal[1]));
    desktop.wait_for("one particle fewer", |status| {
        status["atoms"].as_u64() == heated["atoms"].as_u64().map(|atoms| atoms - 1)
    });
    desktop.wait_to_see("only the new ones", |screen| particles(screen).iter().all(|point| point[0] < x));
}

#[test]
fn mistakes_are_shown_and_the_last_good_state_stays() {
    let mut desktop = Desktop::open(LIQUID);
    let save = |desktop: &Desktop, text: String| std::fs::write(desktop.path("scene.ron"), text).unwrap();

    save(&desktop, LIQUID.replace("cutoff", "cutof"));
    let broken = desktop.wait_for("the mistake", |status| status["error"].is_string());
    let message = broken["error"].as_str().unwrap();
    assert!(message.starts_with("scene.ron:6:") && message.contains("`cutoff`"), "{message}");
    desktop.wait_to_see("the message over the particles", |screen| {
        !error_frame(screen).is_empty() && particles(screen).len() > 5000
    });
    desktop.wait_for("the old run to go on", |status| number(status, "step") > number(&broken, "step"));

    save(&desktop, LIQUID.replace("dt: 0.005", "dt: 0.3").replace("tau: 0.05", "tau: 100"));
    let blown = desktop.wait_for("the blow-up", |status| status["culprits"][0].is_u64());
    assert!(blown["paused"] == true && blown["potential"].is_f64(), "{blown}");

    save(&desktop, LIQUID.replace("(4, 4, 4)", "(3, 3, 3)").replace("2.5", "2.2"));
    desktop.wait_for("the mended scene", |status| {
        status["atoms"] == 108 && status["error"].is_null() && number(status, "step") > 0.0
    });
    desktop.wait_to_see("no message", |screen| error_frame(screen).is_empty());

    desktop.act("key space");
    let paused = desktop.wait_for("the pause", |status| status["paused"] == true);
    desktop.act("key s");
    let dialog_fill = [0x1c, 0x20, 0x2a];
    desktop.wait_to_see("the dialog", |screen| screen.find(|color| color == dialog_fill).len() > 1000);
    desktop.act("key Return");
    let saved = eventually("the saved scene", || {
        Some(desktop.path("saved.ron")).filter(|path| path.metadata().is_ok_and(|file| file.len() > 0))
    });
    let rows = common::json_lines(common::jostle().arg("energy").arg(saved).args(["--json", "--device", "reference"]));
    assert!((number(&rows[0], "potential") / number(&paused, "potential") - 1.0).abs() < 1e-4, "{} {paused}", rows[0]);
}

#[test]
fn an_unreachable_display_gives_a_headless_run() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("scene.ron"), LONER).unwrap();
    let mut command = common::jostle();
    command.args(["scene.ron", "--json", "--device", common::device_name()]).current_dir(&folder);
    let rows = common::json_lines(command.env("DISPLAY", "malformed"));
    assert_eq!(rows.last().unwrap()["summary"]["steps"], 100);
}

#[test]
fn the_window_fits_a_small_screen() {
    let mut desktop = Desktop::open_on("1100x640", LONER);
    let fits = |size: &Value| size[0].as_u64().unwrap() < 1100 - 400 && size[1].as_u64().unwrap() < 640;
    desktop.wait_for("a picture with room for both panels", |status| fits(&status["picture"]));
}

/// The middle of the timeline's slider in a window of 1440×900, and its two ends.
const TIMELINE: [&str; 3] = ["659 877", "354 877", "963 877"];

#[test]
fn a_trajectory_plays_with_the_topology_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    let drifting = r##"(
        version: 1, units: Lj, box: (lengths: (20, 2, 10)), species: { "A": (mass: 1, radius: 1, color: "#00ff00") },
        particles: [List(particles: [(species: "A", position: (2, 1, 5), velocity: (1, 0, 0))])],
        run: [Nve(steps: 160, dt: 0.1)], output: [Trajectory(path: "run.dcd", every: 4)], view: (angles: (0, 0)),
    )"##;
    std::fs::write(folder.path().join("run.ron"), drifting).unwrap();
    common::stdout(common::jostle().args(["run", "run.ron", "--device", "reference"]).current_dir(&folder));
    let mut desktop = Desktop::open_in(folder, "1440x900", &["run.dcd"]);
    let frame = |status: &Value| number(&status["timeline"], "position");
    let status = desktop.wait_for("the playback", |status| status["timeline"]["last"] == 40 && frame(status) > 2.0);
    assert_eq!(status["title"], "run.dcd, with the topology of run");

    // The particle is green only in the topology. It crosses the picture, which spans 280 to 1120.
    for (place, wanted, columns) in
        [(TIMELINE[1], 0.0, 320..450), (TIMELINE[2], 40.0, 950..1100), (TIMELINE[0], 20.0, 680..720)]
    {
        desktop.act(&format!("mousemove {place} click 1"));
        let status = desktop.wait_for("the frame", |status| status["paused"] == true && frame(status) == wanted);
        assert_eq!(number(&status, "step"), 4.0 * wanted);
        desktop.wait_to_see("the particle there", |screen| columns.contains(&centre(&particles(screen))[0]));
    }
    desktop.act("key Left key Left key period");
    let status = desktop.wait_for("the frame before", |status| frame(status) == 19.0);
    assert!(["temperature", "kinetic", "potential"].iter().all(|key| status[key].is_null()), "{status}");
}

#[test]
fn a_run_is_rewound_and_a_slider_sets_a_parameter() {
    let scene = LIQUID
        .replace("units: Lj,", r#"units: Lj, params: { "T": 1.0 },"#)
        .replace("temperature: 1.0", r#"temperature: "T""#);
    let mut desktop = Desktop::open(&scene);
    let before = desktop.wait_for("a past", |status| number(&status["timeline"], "last") > 2.0);
    // The parameters come first, so its slider is where the temperature's is without them.
    desktop.act("mousemove 180 241 click 1");
    let set = desktop.wait_for("the parameter", |status| number(&status["params"], "T") > 1.3);
    assert!(set["bath_temperature"] == set["params"]["T"] && number(&set, "step") >= number(&before, "step"), "{set}");

    desktop.act("key z");
    let undone = desktop.wait_for("the undo", |status| status["paused"] == true && status["bath_temperature"] == 1.0);
    assert!(undone["params"]["T"] == 1.0 && number(&undone, "step") >= number(&before, "step"), "{undone}");
    desktop.act(&format!("mousemove {} click 1", TIMELINE[1]));
    let start = desktop.wait_for("the start", |status| status["step"] == 0);
    assert!((number(&start, "temperature") - 1.0).abs() < 1e-5, "{start}");
    desktop.act("key period");
    let status = desktop.wait_for("a step from there", |status| status["step"] == 1);
    assert_eq!(status["timeline"], json!({ "first": 0, "last": 1, "position": 1 }));
}

#[test]
fn the_brushes_act_on_whole_molecules_and_are_undone() {
    let water = r#"(
        version: 1, units: Real, box: (lengths: (30, 30, 30)), particles: [Water(model: Spce, count: 100, min_distance: 3.5)],
        forces: [LennardJones(cutoff: 9)], run: [Langevin(steps: 100, dt: 1, temperature: 300, tau: 100)],
    )"#;
    let mut desktop = Desktop::open(water);
    desktop.act("key space");
    desktop.wait_for("the pause", |status| status["paused"] == true);
    desktop.act("key 6 mousemove 700 450 click 1");
    let fewer = number(&desktop.wait_for("fewer atoms", |status| number(status, "atoms") < 300.0), "atoms");
    desktop.act("key z");
    desktop.wait_for("the undo", |status| status["atoms"] == 300);
    desktop.act("key 5 click 1");
    let more = desktop.wait_for("more atoms", |status| number(status, "atoms") > 300.0);
    assert!(fewer % 3.0 == 0.0 && number(&more, "atoms") % 3.0 == 0.0, "{fewer} {more}");
    desktop.act("key space");
    let status = desktop.wait_for("steps", |status| {
        number(status, "step") > number(&more, "step") + 10.0 || status["error"].is_string()
    });
    assert!(status["error"].is_null(), "{status}");
}
