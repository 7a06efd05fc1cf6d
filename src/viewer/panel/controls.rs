//! Play, pause, pace and the mouse tools.

use bevy_egui::egui::{self, Slider, Ui};

use super::Viewer;
use super::clicks::add_slider;
use super::style::{buttons, row, slider};
use crate::live::Overview;
use crate::viewer::touch::Tool;
use crate::viewer::{Action, Pace};

const MOST_STEPS: u64 = 1000;
const FRAME_RATES: [f64; 2] = [1.0, 600.0];

impl Viewer<'_> {
    fn is_stopped(&self) -> bool {
        self.playback.paused || self.session.is_halted()
    }

    pub(super) fn toggle_pause(&mut self) {
        self.playback.paused = !self.is_stopped();
        if self.session.is_halted() {
            self.act(Action::DismissError);
        }
    }

    pub(super) fn step_once(&mut self) {
        self.playback.paused = true;
        self.playback.single_steps += 1;
    }

    pub(super) fn reverse(&mut self) {
        if !self.session.is_trajectory() {
            self.act(Action::Reverse);
        }
    }

    fn steps_per_frame(&self) -> u64 {
        match self.playback.pace {
            Pace::AtMost(steps) | Pace::Exactly(steps) => steps,
            Pace::Fastest => ((self.records.rates.steps_per_second / 60.0) as u64).clamp(1, MOST_STEPS),
        }
    }

    pub(super) fn scale_pace(&mut self, factor: f64) {
        if self.session.is_trajectory() {
            self.playback.frames_per_second =
                (factor * self.playback.frames_per_second).clamp(FRAME_RATES[0], FRAME_RATES[1]);
        } else {
            self.playback.pace = Pace::AtMost(((self.steps_per_frame() as f64 * factor) as u64).clamp(1, MOST_STEPS));
        }
    }
}

pub(super) fn show_playback(ui: &mut Ui, viewer: &mut Viewer) {
    ui.add_space(4.0);
    let (play, is_run) = (if viewer.is_stopped() { "▶ Play" } else { "⏸ Pause" }, !viewer.session.is_trajectory());
    let clicked = ui.scope(|ui| {
        ui.spacing_mut().button_padding.x = 2.0;
        buttons(ui, &[(play, false, true), ("Step", false, true), ("Reverse", false, is_run), ("Reset", false, true)])
    });
    match clicked.inner {
        Some(0) => {
            viewer.toggle_pause();
            // The button then says so in this frame already.
            ui.ctx().request_discard("play or pause");
        }
        Some(1) => viewer.step_once(),
        Some(2) => viewer.reverse(),
        Some(_) => viewer.act(Action::Reset),
        None => {}
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, overview: &Overview) {
    let is_run = !overview.timeline.is_trajectory;
    if is_run {
        let (mut steps, mut fastest) = (viewer.steps_per_frame(), viewer.playback.pace == Pace::Fastest);
        let moved =
            row(ui, "Steps/frame", |ui| add_slider(ui, Slider::new(&mut steps, 1..=MOST_STEPS).logarithmic(true)));
        if row(ui, "", |ui| ui.checkbox(&mut fastest, "As fast as possible").changed()) || moved {
            viewer.playback.pace = if fastest && !moved { Pace::Fastest } else { Pace::AtMost(steps) };
        }
    } else if overview.timeline.last > 0 {
        slider(
            ui,
            "Frames/s",
            Slider::new(&mut viewer.playback.frames_per_second, FRAME_RATES[0]..=FRAME_RATES[1]).logarithmic(true),
        );
    }

    ui.separator();
    for tools in Tool::ALL.chunks(4) {
        let names: Vec<String> = tools.iter().map(|tool| format!("{tool:?}")).collect();
        let row = tools
            .iter()
            .zip(&names)
            .map(|(&tool, name)| (&name[..], viewer.touch.tool == tool, is_run || !tool.edits()));
        buttons(ui, &row.collect::<Vec<_>>()).into_iter().for_each(|place| viewer.touch.tool = tools[place]);
    }
    if viewer.touch.tool.is_brush() {
        slider(ui, "Brush size", Slider::new(&mut viewer.touch.brush_radius, 0.02..=1.0).logarithmic(true));
    }
    if viewer.touch.tool == Tool::Add {
        let species = &overview.description.system.species;
        let name = |index: usize| species.get(index).map_or("", |species| &species.name);
        row(ui, "Species", |ui| {
            egui::ComboBox::from_id_salt("added").show_index(ui, &mut viewer.touch.species, species.len(), name)
        });
    }
    if !viewer.trails.is_empty() {
        if ui.button("Clear the trails").clicked() {
            viewer.trails.clear();
        }
    } else if viewer.touch.tool == Tool::Trail {
        ui.label("Click a particle to give it a trail.");
    }
}
