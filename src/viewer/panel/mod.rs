//! The egui panels: controls on the left, readings on the right, and the picture between them.
//!
//! Nothing here touches the GPU. Changes to the simulation are queued, and go in with the next upload.

mod appearance;
mod controls;
mod forces;
mod legend;
mod physics;
mod readings;
mod scenes;
mod shortcuts;
mod speed;
mod style;
#[cfg(test)]
mod tests;
mod viewport;

use std::time::Instant;

use bevy::ecs::system::SystemParam;
use bevy::prelude::{App, MessageReader, ResMut, Resource, Update};
use bevy::window::FileDragAndDrop;
use bevy_egui::{EguiContexts, EguiTextureHandle, egui};

use super::analysis::Analysis;
use super::canvas::Canvas;
use super::stepping::Timings;
use super::touch::Touch;
use super::{HostState, Playback, Session};

const CONTROLS_WIDTH: f32 = 280.0;
const READINGS_WIDTH: f32 = 320.0;
const NARROWEST_PICTURE: f32 = 280.0;

/// What only the panels need to remember.
#[derive(Resource, Default)]
pub(super) struct Panel {
    hidden: bool,
    shows_keys: bool,
    styled: bool,
    files: scenes::Files,
    /// A short message, and when it was posted.
    notice: Option<(String, Instant)>,
    run: RunMemory,
}

/// What is forgotten when another simulation starts.
#[derive(Default)]
struct RunMemory {
    generation: u64,
    history: readings::History,
    rates: speed::Rates,
    /// One bit for each force group that is switched off.
    silenced_groups: u32,
    /// The sort, if it is not the scene's.
    binning: Option<crate::Binning>,
    /// The temperature that the slider's range is laid around.
    usual_temperature: Option<f64>,
}

/// All that the panels show and change.
#[derive(SystemParam)]
pub(super) struct Viewer<'w> {
    panel: ResMut<'w, Panel>,
    session: ResMut<'w, Session>,
    playback: ResMut<'w, Playback>,
    host: ResMut<'w, HostState>,
    canvas: ResMut<'w, Canvas>,
    touch: ResMut<'w, Touch>,
    timings: ResMut<'w, Timings>,
    analysis: ResMut<'w, Analysis>,
}

impl Viewer<'_> {
    fn post(&mut self, notice: String) {
        self.panel.notice = Some((notice, Instant::now()));
    }

    fn keep_records(&mut self) {
        if self.panel.run.generation != self.session.generation {
            self.panel.run = RunMemory { generation: self.session.generation, ..RunMemory::default() };
            self.touch.species = 0;
        }
        if let Some(observation) = self.session.observation() {
            self.panel.run.history.record(observation);
        }
        if let Some(simulation) = self.session.peek() {
            self.panel.run.rates.record(simulation);
        }
        if let Some(path) = self.canvas.screenshot.take() {
            self.post(format!("Saved {}", path.display()));
        }
        if let Some(path) = self.session.take_saved() {
            // A scene has no way to switch a group off.
            let caveat = if self.panel.run.silenced_groups == 0 { "" } else { ", with every force group on" };
            self.post(format!("Saved {}{caveat}", path.display()));
        }
    }
}

/// Adds what the panels keep, but not [`show`], which needs a window.
pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Panel>()
        .init_resource::<Touch>()
        .init_resource::<Analysis>()
        .add_systems(Update, open_dropped_files);
}

pub(super) fn show(mut contexts: EguiContexts, viewer: Viewer) {
    let texture = contexts.add_image(EguiTextureHandle::Weak(viewer.canvas.image.id()));
    if let Ok(context) = contexts.ctx_mut() {
        lay_out(context, viewer, texture);
    }
}

fn lay_out(context: &egui::Context, mut viewer: Viewer, texture: egui::TextureId) {
    if !std::mem::replace(&mut viewer.panel.styled, true) {
        // The first pass does not know the size of the window yet.
        return style::apply(context);
    }
    if context.input(|input| {
        input.pointer.any_down()
            || input.pointer.delta() != egui::Vec2::ZERO
            || input.is_scrolling()
            || !input.keys_down.is_empty()
    }) {
        viewer.playback.last_input = Some(Instant::now());
    }
    viewer.keep_records();
    shortcuts::handle(context, &mut viewer);
    // The sections that are open ask again.
    (viewer.timings.wanted, viewer.analysis.wanted) = (false, false);

    let root = egui::UiBuilder::new().layer_id(egui::LayerId::background()).max_rect(context.viewport_rect());
    let mut ui = egui::Ui::new(context.clone(), "jostle".into(), root);
    if !viewer.panel.hidden {
        side(&mut ui, egui::Panel::left("controls").exact_size(CONTROLS_WIDTH), |ui| {
            scenes::show(ui, &mut viewer);
            controls::show(ui, &mut viewer);
            style::section(ui, "Physics", true, |ui| physics::show(ui, &mut viewer));
            style::section(ui, "Forces", true, |ui| forces::show(ui, &mut viewer));
            style::section(ui, "Picture", true, |ui| appearance::show(ui, &mut viewer));
        });
    }
    // A narrow window keeps its room for the picture.
    if !viewer.panel.hidden && ui.available_width() > READINGS_WIDTH + NARROWEST_PICTURE {
        side(&mut ui, egui::Panel::right("readings").exact_size(READINGS_WIDTH), |ui| {
            readings::show(ui, &mut viewer);
            speed::show(ui, &mut viewer);
        });
    }
    viewport::show(&mut ui, &mut viewer, texture);
    scenes::show_dialog(context, &mut viewer);
    shortcuts::show_list(context, &mut viewer.panel.shows_keys);
}

fn side(ui: &mut egui::Ui, panel: egui::Panel, contents: impl FnOnce(&mut egui::Ui)) {
    let frame = egui::Frame::side_top_panel(ui.style()).inner_margin(12);
    panel
        .resizable(false)
        .frame(frame)
        .show(ui, |ui| egui::ScrollArea::vertical().auto_shrink(false).show(ui, contents));
}

fn open_dropped_files(mut drops: MessageReader<FileDragAndDrop>, mut session: ResMut<Session>) {
    for drop in drops.read() {
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop {
            session.open(path_buf);
        }
    }
}
