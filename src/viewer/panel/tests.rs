//! The panels without a window: egui gets made-up input, and the reference runs the simulation.

use std::time::{Duration, Instant};

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::{App, Entity, IntoScheduleConfigs, MinimalPlugins, Mut, Update};
use bevy::window::FileDragAndDrop;
use bevy_egui::egui::{self, Event, Key, Modifiers, Pos2};

use super::Viewer;
use crate::scene::Scene;
use crate::simulation::{Device, Observation};
use crate::system::{Dynamics, Stage};
use crate::viewer::canvas::{Canvas, Shown, adopt_view};
use crate::viewer::{Playback, Session, SimulationPlugin, SimulationSystems};

/// A right angle with arms of 1.5, whose ends are out of each other's reach.
const CORNER: &str = r#"(
    version: 1, title: "Corner", units: Lj, box: (lengths: (10, 10, 10)), species: { "A": (mass: 1) },
    particles: [List(
        particles: [(species: "A", position: (3.5, 2, 2)), (species: "A", position: (2, 2, 2)), (species: "A", position: (2, 3.5, 2))],
        angles: [(type: "a", atoms: (1, 2, 3))],
    )],
    forces: [
        LennardJones(cutoff: 2, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) }),
        HarmonicAngle(coeffs: { "a": (k: 2, theta0: 120) }),
        CustomBonded(energy: "lift + 0*distance(p1, p2)", terms: [(atoms: [1, 2])], globals: { "lift": 7 }),
    ],
    run: [Npt(steps: 100, dt: 0.001, temperature: 1, tau: 1, pressure: 0.125, tau_p: 1, compressibility: 0.1)],
)"#;

struct Desk {
    app: App,
    context: egui::Context,
    size: egui::Vec2,
    /// The texts of the last frame, each with its middle.
    texts: Vec<(String, Pos2)>,
}

impl Desk {
    /// With the scene paused at its start.
    fn new(scene: &str) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, SimulationPlugin::default().on(Device::Reference), super::plugin))
            .add_message::<FileDragAndDrop>()
            .init_resource::<Shown>()
            .init_resource::<Canvas>()
            .add_systems(Update, adopt_view.in_set(SimulationSystems::Draw));
        app.world_mut().resource_mut::<Playback>().paused = true;
        let mut desk =
            Self { app, context: egui::Context::default(), size: egui::vec2(1440.0, 900.0), texts: Vec::new() };
        desk.session().start(Scene::parse(scene, "test.ron").unwrap()).unwrap();
        desk.send([]);
        desk
    }

    fn session(&mut self) -> Mut<'_, Session> {
        self.app.world_mut().resource_mut()
    }

    fn seen(&mut self) -> Observation {
        let session = self.session();
        assert!(session.error().is_none(), "{:?}", session.error());
        session.observation().unwrap().clone()
    }

    fn stage(&mut self) -> Stage {
        self.session().live().peek().unwrap().stage().clone()
    }

    fn frame(&mut self, events: Vec<Event>) {
        let screen_rect = Some(egui::Rect::from_min_size(Pos2::ZERO, self.size));
        self.context.begin_pass(egui::RawInput { screen_rect, events, ..Default::default() });
        let context = self.context.clone();
        let lay_out = move |viewer: Viewer| super::lay_out(&context, viewer, Default::default());
        self.app.world_mut().run_system_once(lay_out).unwrap();
        let mut output = self.context.end_pass();
        output.textures_delta.clear();
        let text = |clipped: &egui::epaint::ClippedShape| match &clipped.shape {
            egui::Shape::Text(text) => Some((text.galley.text().to_owned(), text.visual_bounding_rect().center())),
            _ => None,
        };
        self.texts = output.shapes.iter().filter_map(text).collect();
        self.app.update();
    }

    /// Takes a frame for each event, and a few for the layout to settle.
    fn send(&mut self, events: impl IntoIterator<Item = Event>) {
        events.into_iter().for_each(|event| self.frame(vec![event]));
        (0..3).for_each(|_| self.frame(Vec::new()));
    }

    #[track_caller]
    fn find(&self, text: &str) -> Pos2 {
        self.texts.iter().find(|known| known.0 == text).unwrap_or_else(|| panic!("no `{text}` in {:?}", self.texts)).1
    }

    fn click_at(&mut self, pos: Pos2) {
        let (button, modifiers) = (egui::PointerButton::Primary, Modifiers::NONE);
        let [down, up] = [true, false].map(|pressed| Event::PointerButton { pos, button, pressed, modifiers });
        self.send([Event::PointerMoved(pos), down, up]);
    }

    #[track_caller]
    fn click(&mut self, text: &str) {
        self.click_at(self.find(text));
    }

    /// Opens the coefficients of a force.
    #[track_caller]
    fn unfold(&mut self, force: &str) {
        let name = self.find(force);
        self.click_at(self.texts.iter().find(|(text, at)| text == "Edit" && (at.y - name.y).abs() < 5.0).unwrap().1);
    }

    /// Takes frames until a text shows.
    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        let start = Instant::now();
        while self.texts.iter().all(|known| known.0 != text) {
            assert!(start.elapsed().as_secs() < 60, "no `{text}` in {:?}", self.texts);
            std::thread::sleep(Duration::from_millis(20));
            self.frame(Vec::new());
        }
    }

    /// Types over the number that shows as `old`.
    #[track_caller]
    fn retype(&mut self, old: &str, new: &str) {
        self.click(old);
        self.send([Event::Text(new.into()), key(Key::Enter, true), key(Key::Enter, false)]);
    }
}

fn key(key: Key, pressed: bool) -> Event {
    Event::Key { key, physical_key: None, pressed, repeat: false, modifiers: Modifiers::NONE }
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn a_force_is_switched_off_and_on() {
    let mut desk = Desk::new(CORNER);
    let all = desk.seen().potential;
    desk.click("CustomBonded");
    assert_near(desk.seen().potential, all - 7.0);
    desk.click("CustomBonded");
    assert_near(desk.seen().potential, all);
}

#[test]
fn coefficients_are_typed_as_in_a_scene() {
    let mut desk = Desk::new(CORNER);
    desk.retype("7.000", "-3");
    assert_near(desk.seen().terms["CustomBonded"], -3.0);

    desk.unfold("HarmonicAngle");
    desk.retype("120.0", "135");
    assert_near(desk.seen().terms["HarmonicAngle"], 45_f64.to_radians().powi(2));

    desk.unfold("LennardJones");
    desk.retype("1.000", "2.5");
    let two_pairs = 2.0 * 4.0 * 2.5 * (1.5_f64.powi(-12) - 1.5_f64.powi(-6));
    assert_near(desk.seen().terms["LennardJones"], two_pairs);
    // No scene could hold a negative epsilon.
    desk.retype("2.500", "-1");
    assert_near(desk.seen().terms["LennardJones"], two_pairs);
}

#[test]
fn a_global_that_the_stage_ramps_is_shown_and_heeded() {
    let mut desk = Desk::new(&CORNER.replace("tau_p: 1,", r#"tau_p: 1, globals: { "lift": (4, 5) },"#));
    desk.retype("4.000", "9");
    assert_near(desk.seen().terms["CustomBonded"], 9.0);
}

#[test]
fn the_pressure_slider_squeezes_the_box() {
    let mut desk = Desk::new(CORNER);
    desk.click_at(desk.find("0.125") - egui::vec2(36.0, 0.0));
    let Dynamics::Npt { pressure, .. } = desk.stage().dynamics else { panic!("the stage has changed its kind") };
    assert!(pressure.from == pressure.to && (3.0..=5.0).contains(&pressure.to), "{pressure:?}");

    desk.app.world_mut().resource_mut::<Playback>().single_steps = 100;
    desk.send([]);
    // In an almost empty box, ln V falls at the rate of compressibility × pressure / tau_p.
    let rate = -(desk.seen().volume / 1000.0).ln() / 0.1;
    assert!((rate / (0.1 * pressure.to) - 1.0).abs() < 0.3, "{rate} under {pressure:?}");
}

#[test]
fn a_click_that_fits_in_one_frame_moves_a_slider() {
    let mut desk = Desk::new(CORNER);
    let (pos, button) = (desk.find("0.00100") - egui::vec2(100.0, 0.0), egui::PointerButton::Primary);
    desk.frame(
        [true, false].map(|pressed| Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE }).into(),
    );
    desk.send([]);
    assert!(desk.stage().dt < 0.0005, "{}", desk.stage().dt);
}

#[test]
fn a_half_typed_time_step_does_not_reach_the_run() {
    let mut desk = Desk::new(CORNER);
    desk.click("0.00100");
    desk.send([Event::Text("2".into())]);
    assert_eq!(desk.stage().dt, 0.001);
    desk.send([Event::Text("e-3".into()), key(Key::Enter, true)]);
    assert_eq!(desk.stage().dt, 0.002);
}

#[test]
fn a_held_key_repeats_steps_but_not_the_pause() {
    let mut desk = Desk::new(CORNER);
    desk.send([true, true, true, false].map(|pressed| key(Key::Period, pressed)));
    assert_eq!(desk.seen().step, 3);
    desk.send([true, true, false].map(|pressed| key(Key::Space, pressed)));
    assert!(!desk.app.world().resource::<Playback>().paused);
}

#[test]
fn a_converged_minimisation_gives_nothing_new_to_draw() {
    let stage = CORNER.lines().find(|line| line.contains("Npt")).unwrap();
    let mut desk = Desk::new(&CORNER.replace(stage, "run: [Minimize(steps: 100, tolerance: 1000)],"));
    desk.click("▶ Play");
    let changes = desk.session().live().changes();
    desk.send([]);
    assert_eq!(desk.session().live().changes(), changes);
}

#[test]
fn a_dropped_file_is_opened() {
    let (mut desk, folder) = (Desk::new(CORNER), tempfile::tempdir().unwrap());
    let path_buf = folder.path().join("dropped.ron");
    std::fs::write(&path_buf, CORNER.replace("Corner", "Dropped")).unwrap();
    desk.app.world_mut().write_message(FileDragAndDrop::DroppedFile { window: Entity::PLACEHOLDER, path_buf });
    desk.wait_for("Dropped");
}

#[test]
fn a_saved_view_has_the_camera_and_the_pace() {
    let mut desk = Desk::new(CORNER);
    let mut canvas = desk.app.world_mut().resource_mut::<Canvas>();
    canvas.camera.orbit(glam::Vec2::new(10_f32.to_radians(), -2_f32.to_radians()));
    let view = canvas.present_view(crate::viewer::Pace::AtMost(12));
    assert!(glam::Vec2::from(view.angles).abs_diff_eq([42.0, 20.0].into(), 1e-3) && view.steps_per_frame == Some(12));
}

#[test]
fn a_small_window_keeps_the_main_readings_with_their_units() {
    let mut desk = Desk::new(&CORNER.replace("units: Lj", "units: Metal"));
    desk.size = egui::vec2(800.0, 600.0);
    desk.send([]);
    for unit in [" ps", " K", " bar", " eV"] {
        let is_shown =
            |(text, at): &(String, Pos2)| text.ends_with(unit) && (280.0..800.0).contains(&at.x) && at.y < 600.0;
        assert!(desk.texts.iter().any(is_shown), "no{unit} in {:?}", desk.texts);
    }
    desk.click("Readings");
    desk.find("Kinetic");
}

#[test]
fn the_key_that_opens_a_dialog_is_not_typed_into_it() {
    let mut desk = Desk::new(CORNER);
    // The key is held for long enough to repeat.
    (0..4).for_each(|_| desk.frame(vec![key(Key::S, true), Event::Text("s".into())]));
    desk.send([key(Key::S, false)]);
    desk.find("saved.ron");
    desk.send([Event::Text("s".into())]);
    assert!(desk.texts.iter().all(|text| text.0 != "saved.ron"), "{:?}", desk.texts);
}

#[test]
fn a_scene_describes_itself_and_a_count_among_its_parameters_is_rounded() {
    let fields = r#"description: "Two\n  lines.\n\nAnother.", params: { "n": 4 }, selections: { "a": Ids([1]), "b": Ids([2]) },
        variables: { "gap": "distance(com(a), com(b))" }, units: Lj"#;
    let mut desk = Desk::new(&CORNER.replace("units: Lj", fields).replace("steps: 100", r#"steps: "n""#));
    for text in ["Two lines.", "Another.", "gap", "1.5000 σ"] {
        desk.find(text);
    }
    desk.retype("4.00", "6.7");
    desk.wait_for("7.00");
    assert_eq!(desk.stage().steps, 7);
}

#[test]
fn a_figure_keeps_its_decimals_when_it_crosses_a_power_of_ten() {
    assert_eq!([10.02, 9.98, -0.0004].map(|value| super::style::steady(value, 10.02, 4)), ["10.02", "9.98", "-0.00"]);
}
