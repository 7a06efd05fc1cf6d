//! The panels without a window: egui gets made-up input, and the reference runs the simulation.

use std::time::{Duration, Instant};

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::{App, Assets, Entity, Image, MinimalPlugins, Mut};
use bevy::window::FileDragAndDrop;
use bevy_egui::egui::{self, Event, Key, Modifiers, Pos2};

use super::Viewer;
use crate::scene::Scene;
use crate::simulation::{Device, Observation};
use crate::system::{Dynamics, Stage};
use crate::viewer::canvas::Canvas;
use crate::viewer::{Playback, Session, SimulationPlugin};

/// A right angle with arms of 1.5, whose ends are out of each other's reach.
const CORNER: &str = r#"(
    version: 1, title: "Corner", units: Lj, box: (lengths: (10, 10, 10)), species: { "A": (mass: 1) },
    particles: [List(
        particles: [(species: "A", position: (3.5, 2, 2)), (species: "A", position: (2, 2, 2)), (species: "A", position: (2, 3.5, 2))],
        angles: [(type: "a", atoms: (1, 2, 3))],
    )],
    forces: [
        LennardJones(cutoff: 2, coeffs: { ("A", "A"): (epsilon: 1, sigma: 1) }),
        HarmonicAngle(group: 1, coeffs: { "a": (k: 2, theta0: 120) }),
        CustomBonded(group: 2, energy: "lift + 0*distance(p1, p2)", terms: [(atoms: [1, 2])], globals: { "lift": 7 }),
    ],
    run: [Npt(steps: 100, dt: 0.001, temperature: 1, tau: 1, pressure: 0.125, tau_p: 1, compressibility: 0.1)],
)"#;

struct Desk {
    app: App,
    context: egui::Context,
    /// The texts of the last frame, each with its middle.
    texts: Vec<(String, Pos2)>,
}

impl Desk {
    /// With the scene paused at its start.
    fn new(scene: &str) -> Self {
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, SimulationPlugin::default().on(Device::Reference), super::plugin))
            .add_message::<FileDragAndDrop>()
            .init_resource::<Assets<Image>>()
            .init_resource::<Canvas>();
        app.world_mut().resource_mut::<Playback>().paused = true;
        let mut desk = Self { app, context: egui::Context::default(), texts: Vec::new() };
        desk.context.all_styles_mut(|style| style.animation_time = 0.0);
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
        self.session().peek().unwrap().stage().clone()
    }

    fn frame(&mut self, events: Vec<Event>) {
        let screen_rect = Some(egui::Rect::from_min_size(Pos2::ZERO, egui::vec2(1440.0, 900.0)));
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
fn a_group_is_switched_off_and_on() {
    let mut desk = Desk::new(CORNER);
    let all = desk.seen().potential;
    desk.click("Group 2");
    assert_near(desk.seen().potential, all - 7.0);
    desk.click("Group 2");
    assert_near(desk.seen().potential, all);
}

#[test]
fn coefficients_are_typed_as_in_a_scene() {
    let mut desk = Desk::new(CORNER);
    desk.retype("7.000", "-3");
    assert_near(desk.seen().terms["CustomBonded"], -3.0);

    desk.click("HarmonicAngle");
    desk.retype("120.0", "135");
    assert_near(desk.seen().terms["HarmonicAngle"], 45_f64.to_radians().powi(2));

    desk.click("LennardJones");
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
    desk.click_at(desk.find("0.125") - egui::vec2(45.0, 0.0));
    let Dynamics::Npt { pressure, .. } = desk.stage().dynamics else { panic!("the stage has changed its kind") };
    assert!(pressure.from == pressure.to && (3.0..=5.0).contains(&pressure.to), "{pressure:?}");

    desk.app.world_mut().resource_mut::<Playback>().single_steps = 100;
    desk.send([]);
    // In an almost empty box, ln V falls at the rate of compressibility × pressure / tau_p.
    let rate = -(desk.seen().volume / 1000.0).ln() / 0.1;
    assert!((rate / (0.1 * pressure.to) - 1.0).abs() < 0.3, "{rate} under {pressure:?}");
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
    let revision = desk.session().revision;
    desk.send([]);
    assert_eq!(desk.session().revision, revision);
}

#[test]
fn a_dropped_file_is_opened() {
    let (mut desk, folder) = (Desk::new(CORNER), tempfile::tempdir().unwrap());
    let path_buf = folder.path().join("dropped.ron");
    std::fs::write(&path_buf, CORNER.replace("Corner", "Dropped")).unwrap();
    desk.app.world_mut().write_message(FileDragAndDrop::DroppedFile { window: Entity::PLACEHOLDER, path_buf });
    let start = Instant::now();
    while desk.texts.iter().all(|text| text.0 != "Dropped") {
        assert!(start.elapsed().as_secs() < 60, "{:?}", desk.session().error());
        std::thread::sleep(Duration::from_millis(20));
        desk.frame(Vec::new());
    }
}

#[test]
fn a_saved_view_has_the_camera_and_the_pace() {
    let mut desk = Desk::new(CORNER);
    let mut canvas = desk.app.world_mut().resource_mut::<Canvas>();
    canvas.camera.orbit(glam::Vec2::new(10_f32.to_radians(), -2_f32.to_radians()));
    let view = super::scenes::present_view(&canvas, crate::viewer::Pace::AtMost(12));
    assert!(glam::Vec2::from(view.angles).abs_diff_eq([42.0, 20.0].into(), 1e-3) && view.steps_per_frame == Some(12));
}
