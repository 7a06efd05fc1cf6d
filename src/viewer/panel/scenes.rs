//! The gallery, and opening and saving scenes.

use bevy_egui::egui::{self, RichText, Ui};
use egui_file_dialog::{DialogMode, DialogState, FileDialog};

use super::Viewer;
use super::style::BRIGHT;
use crate::scene::{GalleryScene, gallery};
use crate::viewer::Action;

pub(super) struct Files {
    gallery: Vec<GalleryScene>,
    dialog: FileDialog,
    /// The key that opened the dialog, for as long as it is down.
    pub opened_by: Option<egui::Key>,
}

impl Default for Files {
    fn default() -> Self {
        Self { gallery: gallery(), dialog: FileDialog::new().default_file_name("saved.ron"), opened_by: None }
    }
}

impl Files {
    pub fn ask_to_open(&mut self) {
        self.dialog.pick_file();
    }

    pub fn ask_to_save(&mut self) {
        self.dialog.save_file();
    }

    pub fn is_asking(&self) -> bool {
        *self.dialog.state() == DialogState::Open
    }
}

/// Opens the built-in scene that is `offset` places from the present one.
pub(super) fn browse(viewer: &mut Viewer, offset: isize) {
    let (gallery, title) = (&viewer.panel.files.gallery, viewer.session.scene().map(|scene| scene.title.as_str()));
    let next = gallery.iter().position(|scene| Some(scene.title) == title).map_or(0, |index| index as isize + offset);
    if let Some(&scene) = gallery.get(next.rem_euclid(gallery.len().max(1) as isize) as usize) {
        viewer.act(Action::OpenBuiltIn(scene));
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    ui.horizontal(|ui| {
        ui.label(RichText::new("jostle").size(20.0).color(BRIGHT));
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            ui.toggle_value(&mut viewer.panel.shows_keys, "Keys");
            if ui.button("Save").on_hover_text("Save the present state as a scene").clicked() {
                viewer.panel.files.ask_to_save();
            }
            if ui.button("Open").on_hover_text("Open a scene or a trajectory, or drop one on the window").clicked() {
                viewer.panel.files.ask_to_open();
            }
        });
    });
    let title = viewer.session.scene().map_or("No scene", |scene| &scene.title).to_owned();
    let list = egui::ComboBox::from_id_salt("gallery").width(ui.available_width()).truncate();
    list.selected_text(&title).show_ui(ui, |ui| {
        for &scene in &viewer.panel.files.gallery {
            if ui.selectable_label(scene.title == title, scene.title).clicked() {
                viewer.actions.write(Action::OpenBuiltIn(scene));
            }
        }
    });
    for warning in viewer.session.scene().iter().flat_map(|scene| &scene.warnings) {
        ui.label(RichText::new(warning).small().color(ui.visuals().warn_fg_color));
    }
}

pub(super) fn show_dialog(context: &egui::Context, viewer: &mut Viewer) {
    let dialog = &mut viewer.panel.files.dialog;
    dialog.update(context);
    match (dialog.mode(), dialog.take_picked()) {
        (DialogMode::SaveFile, Some(path)) => viewer.act(Action::Save(path)),
        (_, Some(path)) => viewer.act(Action::Open(path)),
        (_, None) => {}
    }
}
