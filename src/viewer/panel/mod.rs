//! The egui panels: controls on the left, readings on the right, and the picture between them.
//!
//! Nothing here touches the simulation. The panels read its latest overview, and write messages.

mod about;
mod appearance;
mod clicks;
mod controls;
mod forces;
mod legend;
mod physics;
mod plots;
mod readings;
mod records;
mod scenes;
mod shortcuts;
mod speed;
mod style;
#[cfg(test)]
mod tests;
mod timeline;
mod units;
mod viewport;

use std::collections::HashMap;
use std::time::Instant;

use bevy::ecs::system::SystemParam;
use bevy::prelude::{App, Color, IntoScheduleConfigs, MessageReader, MessageWriter, Res, ResMut, Resource, Update};
use bevy::window::FileDragAndDrop;
use bevy_egui::{EguiContexts, EguiTextureHandle, egui};

use self::records::Records;
use super::actions::Edit;
use super::canvas::{self, Canvas, Shown};
use super::news::{Latest, Notice};
use super::stepping::Wanted;
use super::touch::{self, Touch};
use super::trails::{self, Trails};
use super::{Action, HostState, Playback, SceneStarted, Session, SimulationSystems, Tasks};
use crate::error::Result;
use crate::live::Overview;
use crate::simulation::Simulation;

const CONTROLS_WIDTH: f32 = 280.0;
const READINGS_WIDTH: f32 = 320.0;
const NARROWEST_PICTURE: f32 = 280.0;

/// What only the panels need to remember.
#[derive(Resource, Default)]
pub(super) struct Panel {
    hidden: bool,
    shows_keys: bool,
    /// Whether a window that has room for one panel shows the readings in it.
    shows_readings: bool,
    styled: bool,
    is_filled_by_camera: bool,
    files: scenes::Files,
    /// A short message, and when it was posted.
    notice: Option<(String, Instant)>,
    /// By control, the values that it has asked for and that the overview does not show yet.
    held: HashMap<String, f64>,
    is_pointer_down: bool,
    /// The temperature and the volume that the sliders' ranges are laid around.
    usual_temperature: Option<f64>,
    usual_volume: Option<f64>,
}

impl Panel {
    /// Gives the colour that the camera must then clear to, which costs far less than painting it.
    pub fn leave_fill_to_camera(&mut self) -> Color {
        self.is_filled_by_camera = true;
        Color::srgb_u8(style::PANEL_FILL.r(), style::PANEL_FILL.g(), style::PANEL_FILL.b())
    }
}

/// All that the panels show and change.
#[derive(SystemParam)]
pub(super) struct Viewer<'w> {
    session: Res<'w, Session>,
    latest: Res<'w, Latest>,
    records: Res<'w, Records>,
    shown: Res<'w, Shown>,
    tasks: Res<'w, Tasks>,
    panel: ResMut<'w, Panel>,
    playback: ResMut<'w, Playback>,
    host: ResMut<'w, HostState>,
    canvas: ResMut<'w, Canvas>,
    touch: ResMut<'w, Touch>,
    trails: ResMut<'w, Trails>,
    wanted: ResMut<'w, Wanted>,
    actions: MessageWriter<'w, Action>,
    edits: MessageWriter<'w, Edit>,
}

impl Viewer<'_> {
    fn act(&mut self, action: Action) {
        self.actions.write(action);
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Simulation) -> Result<()> + Send + Sync + 'static) {
        self.edits.write(Edit::new(edit));
    }

    /// Shows a `control` for a value of the simulation, and gives the new value if it was changed. The control keeps that
    /// until the simulation has caught up, however long its steps take.
    fn control(&mut self, key: &str, present: f64, control: impl FnOnce(&mut f64) -> bool) -> Option<f64> {
        let mut value = self.panel.held.get(key).copied().unwrap_or(present);
        control(&mut value).then(|| self.panel.held.insert(key.to_owned(), value)).map(|_| value)
    }

    /// The same for a switch.
    fn switch(&mut self, key: &str, present: bool, control: impl FnOnce(&mut bool) -> bool) -> Option<bool> {
        let changed = self.control(key, present.into(), |value| {
            let mut is_on = *value != 0.0;
            let changed = control(&mut is_on);
            *value = is_on.into();
            changed
        });
        changed.map(|value| value != 0.0)
    }
}

/// Adds what the panels keep, but not [`show`], which needs a window.
pub(super) fn plugin(app: &mut App) {
    app.world_mut().get_resource_or_init::<Playback>().rewindable = true;
    app.init_resource::<Panel>()
        .init_resource::<Records>()
        .init_resource::<Touch>()
        .init_resource::<Trails>()
        .add_systems(
            Update,
            (
                open_dropped_files.before(SimulationSystems::Edit),
                touch::apply.in_set(SimulationSystems::Edit),
                (catch_up, records::keep, trails::extend).after(canvas::exchange).in_set(SimulationSystems::Draw),
            ),
        );
}

fn catch_up(
    mut panel: ResMut<Panel>,
    mut touch: ResMut<Touch>,
    latest: Res<Latest>,
    mut started: MessageReader<SceneStarted>,
    mut notices: MessageReader<Notice>,
) {
    if started.read().count() > 0 {
        (panel.usual_temperature, panel.usual_volume, touch.species) = Default::default();
    }
    if latest.is_settled && !panel.is_pointer_down {
        panel.held.clear();
    }
    notices.read().last().into_iter().for_each(|notice| panel.notice = Some((notice.0.clone(), Instant::now())));
}

pub(super) fn show(mut contexts: EguiContexts, viewer: Viewer) {
    let texture = viewer.shown.image.as_ref().map(|image| contexts.add_image(EguiTextureHandle::Weak(image.id())));
    if let Ok(context) = contexts.ctx_mut() {
        lay_out(context, viewer, texture);
    }
}

fn lay_out(context: &egui::Context, mut viewer: Viewer, texture: Option<egui::TextureId>) {
    if !std::mem::replace(&mut viewer.panel.styled, true) {
        // The first pass does not know the size of the window yet.
        context.request_repaint();
        context.add_plugin(clicks::SliderClicks::default());
        return style::apply(context, viewer.panel.is_filled_by_camera);
    }
    viewer.panel.is_pointer_down = context.input(|input| input.pointer.any_down());
    shortcuts::handle(context, &mut viewer);
    // The sections that are open ask again.
    (viewer.wanted.times_passes, viewer.wanted.analyzes) = (false, false);

    let overview = viewer.latest.overview.clone();
    let root = egui::UiBuilder::new().layer_id(egui::LayerId::background()).max_rect(context.viewport_rect());
    let mut ui = egui::Ui::new(context.clone(), "jostle".into(), root);
    // A narrow window keeps its room for the picture.
    let is_narrow = ui.available_width() <= CONTROLS_WIDTH + READINGS_WIDTH + NARROWEST_PICTURE;
    if !viewer.panel.hidden {
        side(&mut ui, egui::Panel::left("controls").exact_size(CONTROLS_WIDTH), |ui| {
            scenes::show(ui, &mut viewer);
            controls::show_playback(ui, &mut viewer);
            if is_narrow {
                ui.horizontal(|ui| {
                    ui.selectable_value(&mut viewer.panel.shows_readings, false, "Controls");
                    ui.selectable_value(&mut viewer.panel.shows_readings, true, "Readings");
                });
            }
            match &overview {
                Some(_) if is_narrow && viewer.panel.shows_readings => show_readings(ui, &mut viewer),
                Some(overview) => show_controls(ui, &mut viewer, overview),
                None => {}
            }
        });
    }
    if !viewer.panel.hidden && !is_narrow {
        side(&mut ui, egui::Panel::right("readings").exact_size(READINGS_WIDTH), |ui| show_readings(ui, &mut viewer));
    }
    let picture = viewport::show(&mut ui, &mut viewer, overview.as_ref(), texture);
    if let Some(overview) = overview.filter(|_| !viewer.panel.hidden) {
        timeline::show(context, picture, &mut viewer, &overview);
        if is_narrow && !viewer.panel.shows_readings {
            readings::show_main(context, picture, &viewer);
        }
    }
    scenes::show_dialog(context, &mut viewer);
    shortcuts::show_list(context, &mut viewer.panel.shows_keys);
}

fn show_controls(ui: &mut egui::Ui, viewer: &mut Viewer, overview: &Overview) {
    controls::show(ui, viewer, overview);
    about::show(ui, viewer, overview);
    if !overview.timeline.is_trajectory {
        style::section(ui, "Physics", true, |ui| physics::show(ui, viewer, overview));
        style::section(ui, "Forces", true, |ui| forces::show(ui, viewer, overview));
    }
    style::section(ui, "Picture", true, |ui| appearance::show(ui, viewer, overview));
}

fn show_readings(ui: &mut egui::Ui, viewer: &mut Viewer) {
    readings::show(ui, viewer);
    speed::show(ui, viewer);
}

fn side(ui: &mut egui::Ui, panel: egui::Panel, contents: impl FnOnce(&mut egui::Ui)) {
    let frame = egui::Frame::side_top_panel(ui.style()).inner_margin(12);
    panel
        .resizable(false)
        .frame(frame)
        .show(ui, |ui| egui::ScrollArea::vertical().auto_shrink(false).show(ui, contents));
}

fn open_dropped_files(mut drops: MessageReader<FileDragAndDrop>, mut actions: MessageWriter<Action>) {
    for drop in drops.read() {
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop {
            actions.write(Action::Open(path_buf.clone()));
        }
    }
}
