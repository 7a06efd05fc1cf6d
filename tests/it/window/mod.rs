//! The viewer as a user meets it: the real window, driven with mouse and keys.

mod desktop;

use desktop::{Desktop, Screen, eventually};
use serde_json::{Value, json};

use crate::common;

/// On the temperature slider, near its hot end.
const HOT_END: &str = "192 241";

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
