//! The keyboard shortcuts, and the window that lists them.

use bevy_egui::egui::{self, Key, RichText};

use super::style::BRIGHT;
use super::{Viewer, about, appearance, scenes};
use crate::viewer::Action;
use crate::viewer::touch::Tool;

type Shortcut = (Key, &'static str, fn(&mut Viewer));

const SHORTCUTS: [Shortcut; 28] = [
    (Key::Space, "Play or pause", |viewer| viewer.toggle_pause()),
    (Key::Period, "Take one step", |viewer| viewer.step_once()),
    (Key::R, "Reset", |viewer| viewer.act(Action::Reset)),
    (Key::T, "Reverse time", |viewer| viewer.reverse()),
    (Key::ArrowLeft, "Back: a frame, or a moment of the run", |viewer| viewer.act(Action::SeekBy(-1))),
    (Key::ArrowRight, "Forward again", |viewer| viewer.act(Action::SeekBy(1))),
    (Key::Z, "Undo the latest change", |viewer| viewer.act(Action::Undo)),
    (Key::ArrowUp, "Twice the pace", |viewer| viewer.scale_pace(2.0)),
    (Key::ArrowDown, "Half the pace", |viewer| viewer.scale_pace(0.5)),
    (Key::PageDown, "Next scene of the gallery", |viewer| scenes::browse(viewer, 1)),
    (Key::PageUp, "Previous scene", |viewer| scenes::browse(viewer, -1)),
    (Key::N, "Next replica", |viewer| about::browse_replicas(viewer, 1)),
    (Key::B, "Previous replica", |viewer| about::browse_replicas(viewer, -1)),
    (Key::O, "Open a scene or a trajectory", |viewer| viewer.panel.files.ask_to_open()),
    (Key::S, "Save the state as a scene", |viewer| viewer.panel.files.ask_to_save()),
    (Key::Num1, "Orbit", |viewer| viewer.touch.tool = Tool::Orbit),
    (Key::Num2, "Drag a particle", |viewer| viewer.touch.tool = Tool::Drag),
    (Key::Num3, "Heat", |viewer| viewer.touch.tool = Tool::Heat),
    (Key::Num4, "Cool", |viewer| viewer.touch.tool = Tool::Cool),
    (Key::Num5, "Add molecules", |viewer| viewer.touch.tool = Tool::Add),
    (Key::Num6, "Remove molecules", |viewer| viewer.touch.tool = Tool::Remove),
    (Key::Num7, "Give a particle a trail", |viewer| viewer.touch.tool = Tool::Trail),
    (Key::F, "Fit the box into view", |viewer| viewer.canvas.camera.fit()),
    (Key::C, "Next colouring", appearance::next_coloring),
    (Key::X, "Slice", |viewer| viewer.canvas.toggle_slice()),
    (Key::P, "Save a screenshot", |viewer| viewer.canvas.wants_screenshot = true),
    (Key::H, "Hide or show the panels", |viewer| viewer.panel.hidden ^= true),
    (Key::K, "This list", |viewer| viewer.panel.shows_keys ^= true),
];

const MOUSE: [(&str, &str); 4] =
    [("Left drag", "Use the tool"), ("Right drag", "Orbit"), ("Middle or Shift drag", "Pan"), ("Wheel", "Zoom")];

/// Only these are worth repeating while they are held.
const REPEATING: [Key; 3] = [Key::Period, Key::ArrowLeft, Key::ArrowRight];

pub(super) fn handle(context: &egui::Context, viewer: &mut Viewer) {
    if !context.egui_wants_keyboard_input() && !viewer.panel.files.is_asking() {
        obey(context, viewer);
    }
    // A key comes with its letter, which must not be typed into the dialog that it has opened.
    if let Some(key) = viewer.panel.files.opened_by {
        context.input_mut(|input| {
            input
                .events
                .retain(|event| !matches!(event, egui::Event::Text(text) if text.eq_ignore_ascii_case(key.name())));
            viewer.panel.files.opened_by.take_if(|_| !input.key_down(key));
        });
    }
}

fn obey(context: &egui::Context, viewer: &mut Viewer) {
    let presses: Vec<Key> = context.input(|input| {
        let pressed = |event: &egui::Event| match event {
            &egui::Event::Key { key, pressed: true, repeat, .. } if !repeat || REPEATING.contains(&key) => Some(key),
            _ => None,
        };
        input.events.iter().filter_map(pressed).collect()
    });
    for &(key, _, action) in presses.iter().filter_map(|key| SHORTCUTS.iter().find(|shortcut| shortcut.0 == *key)) {
        action(viewer);
        if viewer.panel.files.is_asking() {
            return viewer.panel.files.opened_by = Some(key);
        }
    }
}

pub(super) fn show_list(context: &egui::Context, open: &mut bool) {
    let window = egui::Window::new("Keys and mouse")
        .open(open)
        .resizable(false)
        .collapsible(false)
        .vscroll(true)
        .default_height(560.0);
    window.default_pos([300.0, 20.0]).show(context, |ui| {
        egui::Grid::new("keys").spacing([18.0, 1.0]).show(ui, |ui| {
            for (keys, meaning) in SHORTCUTS.iter().map(|&(key, meaning, _)| (key.name(), meaning)).chain(MOUSE) {
                ui.label(RichText::new(keys).color(BRIGHT));
                ui.label(meaning);
                ui.end_row();
            }
        });
    });
}
