//! The keyboard shortcuts, and the window that lists them.

use bevy_egui::egui::{self, Key, RichText};

use super::style::BRIGHT;
use super::{Viewer, scenes};
use crate::viewer::touch::Tool;

type Shortcut = (Key, &'static str, fn(&mut Viewer));

const SHORTCUTS: [Shortcut; 21] = [
    (Key::Space, "Play or pause", |viewer| viewer.toggle_pause()),
    (Key::Period, "Take one step", |viewer| viewer.step_once()),
    (Key::R, "Reset", |viewer| viewer.session.reset()),
    (Key::ArrowUp, "Twice the steps per frame", |viewer| viewer.scale_pace(2.0)),
    (Key::ArrowDown, "Half the steps per frame", |viewer| viewer.scale_pace(0.5)),
    (Key::PageDown, "Next scene of the gallery", |viewer| scenes::browse(viewer, 1)),
    (Key::PageUp, "Previous scene", |viewer| scenes::browse(viewer, -1)),
    (Key::O, "Open a scene", |viewer| viewer.panel.files.ask_to_open()),
    (Key::S, "Save the state as a scene", |viewer| viewer.panel.files.ask_to_save()),
    (Key::Num1, "Orbit", |viewer| viewer.touch.tool = Tool::Orbit),
    (Key::Num2, "Drag a particle", |viewer| viewer.touch.tool = Tool::Drag),
    (Key::Num3, "Heat", |viewer| viewer.touch.tool = Tool::Heat),
    (Key::Num4, "Cool", |viewer| viewer.touch.tool = Tool::Cool),
    (Key::Num5, "Add particles", |viewer| viewer.touch.tool = Tool::Add),
    (Key::Num6, "Remove particles", |viewer| viewer.touch.tool = Tool::Remove),
    (Key::F, "Fit the box into view", |viewer| viewer.canvas.camera.fit()),
    (Key::C, "Next colouring", |viewer| viewer.canvas.next_coloring()),
    (Key::X, "Slice", |viewer| viewer.canvas.toggle_slice()),
    (Key::P, "Save a screenshot", |viewer| viewer.canvas.wants_screenshot = true),
    (Key::H, "Hide or show the panels", |viewer| viewer.panel.hidden ^= true),
    (Key::K, "This list", |viewer| viewer.panel.shows_keys ^= true),
];

const MOUSE: [(&str, &str); 4] =
    [("Left drag", "Use the tool"), ("Right drag", "Orbit"), ("Middle or Shift drag", "Pan"), ("Wheel", "Zoom")];

pub(super) fn handle(context: &egui::Context, viewer: &mut Viewer) {
    if context.egui_wants_keyboard_input() || viewer.panel.files.is_asking() {
        return;
    }
    let presses: Vec<Key> = context.input(|input| {
        let pressed = |event: &egui::Event| match event {
            // Only stepping is worth repeating while its key is held.
            &egui::Event::Key { key, pressed: true, repeat, .. } if !repeat || key == Key::Period => Some(key),
            _ => None,
        };
        input.events.iter().filter_map(pressed).collect()
    });
    for (_, _, action) in presses.iter().filter_map(|key| SHORTCUTS.iter().find(|shortcut| shortcut.0 == *key)) {
        action(viewer);
    }
}

pub(super) fn show_list(context: &egui::Context, open: &mut bool) {
    let window = egui::Window::new("Keys and mouse").open(open).resizable(false).collapsible(false);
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
