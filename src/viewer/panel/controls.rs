//! Play, pause, pace and the mouse tools.

use bevy_egui::egui::{self, Ui};

use super::Viewer;
use super::style::{row, slider};
use crate::viewer::Pace;
use crate::viewer::touch::Tool;

const MOST_STEPS: u64 = 1000;

impl Viewer<'_> {
    fn is_stopped(&self) -> bool {
        self.playback.paused || self.session.is_halted()
    }

    pub(super) fn toggle_pause(&mut self) {
        self.playback.paused = !self.is_stopped();
        if self.session.is_halted() {
            self.session.dismiss_error();
        }
    }

    pub(super) fn step_once(&mut self) {
        self.playback.paused = true;
        self.playback.single_steps += 1;
    }

    fn steps_per_frame(&self) -> u64 {
        match self.playback.pace {
            Pace::AtMost(steps) | Pace::Exactly(steps) => steps,
            Pace::Fastest => self.timings.last.steps.clamp(1, MOST_STEPS),
        }
    }

    pub(super) fn scale_pace(&mut self, factor: f64) {
        self.playback.pace = Pace::AtMost(((self.steps_per_frame() as f64 * factor) as u64).clamp(1, MOST_STEPS));
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let third = egui::vec2((ui.available_width() - 2.0 * ui.spacing().item_spacing.x) / 3.0, 22.0);
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        let mut button = |text: &str| ui.add_sized(third, egui::Button::new(text)).clicked();
        if button(if viewer.is_stopped() { "▶ Play" } else { "⏸ Pause" }) {
            viewer.toggle_pause();
        }
        if button("⏭ Step") {
            viewer.step_once();
        }
        if button("⟲ Reset") {
            viewer.session.reset();
        }
    });
    let (mut steps, mut fastest) = (viewer.steps_per_frame(), viewer.playback.pace == Pace::Fastest);
    let moved =
        row(ui, "Steps/frame", |ui| ui.add(egui::Slider::new(&mut steps, 1..=MOST_STEPS).logarithmic(true)).changed());
    if row(ui, "", |ui| ui.checkbox(&mut fastest, "As fast as possible").changed()) || moved {
        viewer.playback.pace = if fastest && !moved { Pace::Fastest } else { Pace::AtMost(steps) };
    }

    ui.separator();
    for tools in Tool::ALL.chunks(3) {
        ui.horizontal(|ui| {
            for &tool in tools {
                if ui
                    .add_sized(third, egui::Button::new(format!("{tool:?}")).selected(viewer.touch.tool == tool))
                    .clicked()
                {
                    viewer.touch.tool = tool;
                }
            }
        });
    }
    if viewer.touch.tool.is_brush() {
        slider(ui, "Brush size", egui::Slider::new(&mut viewer.touch.brush_radius, 0.02..=1.0).logarithmic(true));
    }
    if let Some(simulation) = viewer.session.peek().filter(|_| viewer.touch.tool == Tool::Add) {
        let species = &simulation.description().species;
        let name = |index: usize| species.get(index).map_or("", |species| &species.name);
        row(ui, "Species", |ui| {
            egui::ComboBox::from_id_salt("added").show_index(ui, &mut viewer.touch.species, species.len(), name)
        });
    }
}
