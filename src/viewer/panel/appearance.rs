//! Colours, sizes, what is hidden, the slicing plane and the camera.

use bevy_egui::egui::{Button, ComboBox, DragValue, Slider, Ui};
use clap::ValueEnum;
use glam::Vec3;

use super::Viewer;
use super::style::{choice, row, slider, slider_in};
use super::units::Symbols;
use crate::live::Overview;
use crate::picture::{ColorBy, ColorMap, Look, Slice, attribute_names};
use crate::system::System;
use crate::viewer::canvas::Canvas;

/// More names than this are left out of the list of what can be hidden.
const MOST_HIDEABLE: usize = 24;

/// The colourings that say something of `system`.
fn colorings(system: &System) -> Vec<ColorBy> {
    let applies = |by: &ColorBy| match by {
        ColorBy::Orientation => !system.state.orientations.is_empty(),
        ColorBy::Structure => system.dimensions == 3,
        ColorBy::Energy | ColorBy::Stress | ColorBy::Cell => !system.forces.is_empty(),
        _ => true,
    };
    ColorBy::value_variants().iter().copied().filter(applies).collect()
}

pub(super) fn next_coloring(viewer: &mut Viewer) {
    let Some(all) = viewer.latest.overview.as_ref().map(|overview| colorings(&overview.description.system)) else {
        return;
    };
    let look = &mut viewer.canvas.look;
    let next = all.iter().position(|&by| by == look.color_by).map_or(0, |place| (place + 1) % all.len());
    (look.color_by, look.range) = (all[next], None);
}

fn show_coloring(ui: &mut Ui, look: &mut Look, overview: &Overview) {
    let system = &overview.description.system;
    if choice(ui, "Colour by", &mut look.color_by, &colorings(system)) {
        look.range = None;
        look.attribute = attribute_names(system).next().unwrap_or_default().into();
    }
    if look.color_by == ColorBy::Attribute {
        row(ui, "Attribute", |ui| {
            ComboBox::from_id_salt("attribute").width(150.0).selected_text(&look.attribute).show_ui(ui, |ui| {
                for name in attribute_names(system) {
                    if ui.selectable_label(look.attribute == name, name).clicked() {
                        (look.attribute, look.range) = (name.into(), None);
                    }
                }
            })
        });
    } else if look.color_by == ColorBy::Cluster {
        let (diameter, mut is_chosen) = (2.0 * f64::from(overview.description.radius), look.cluster_cutoff.is_some());
        if row(ui, "Cutoff", |ui| ui.checkbox(&mut is_chosen, "Other than first neighbors").changed()) {
            look.cluster_cutoff = is_chosen.then_some(1.3 * diameter);
        }
        if let Some(cutoff) = &mut look.cluster_cutoff {
            slider_in(
                ui,
                "",
                &Symbols::of(system).length,
                Slider::new(cutoff, 0.2 * diameter..=6.0 * diameter).logarithmic(true),
            );
        }
    }
}

fn show_hidden(ui: &mut Ui, look: &mut Look, overview: &Overview) {
    let offered = overview.description.hideable.iter().take(MOST_HIDEABLE);
    let names: indexmap::IndexSet<String> = offered.chain(&look.hidden).cloned().collect();
    if !names.is_empty() {
        ui.horizontal_wrapped(|ui| {
            ui.label("Hide");
            for name in names {
                match look.hidden.iter().position(|hidden| *hidden == name) {
                    place if !ui.add(Button::new(&name).selected(place.is_some())).clicked() => {}
                    Some(place) => drop(look.hidden.remove(place)),
                    None => look.hidden.push(name),
                }
            }
        });
    }
}

impl Canvas {
    /// Cuts away the half of the box that faces the camera, or puts it back.
    pub(super) fn toggle_slice(&mut self) {
        let normal = if self.camera.flat { Vec3::X } else { -self.camera.axes()[2] };
        self.look.slice = self.look.slice.xor(Some(Slice { normal, keep: 0.5 }));
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, overview: &Overview) {
    let canvas = &mut *viewer.canvas;
    let look = &mut canvas.look;
    show_coloring(ui, look, overview);
    if look.color_by.is_scalar() {
        choice(ui, "Colour map", &mut look.color_map, ColorMap::value_variants());
        row(ui, "Range", |ui| {
            let mut fixed = look.range.is_some();
            if ui.checkbox(&mut fixed, "Fix").changed() {
                look.range = fixed.then_some(viewer.shown.value_range.into());
            }
            if let Some((low, high)) = &mut look.range {
                let speed = 0.005 * (*high - *low).abs().max(1e-6);
                ui.add(DragValue::new(low).speed(speed));
                ui.add(DragValue::new(high).speed(speed));
            }
        });
    }
    show_hidden(ui, look, overview);
    slider(ui, "Size", Slider::new(&mut look.scale, 0.1..=2.0));
    slider(ui, "Occlusion", Slider::new(&mut look.occlusion, 0.0..=1.0));
    ui.horizontal_wrapped(|ui| {
        ui.checkbox(&mut canvas.look.bonds, "Bonds");
        if !overview.description.system.walls(|_| None).is_empty() {
            ui.checkbox(&mut canvas.look.walls, "Walls");
        }
        ui.checkbox(&mut canvas.look.outline, "Box");
        ui.checkbox(&mut canvas.look.white, "White");
        if ui.checkbox(&mut canvas.look.slice.is_some(), "Slice").changed() {
            canvas.toggle_slice();
        }
    });
    let (facing, flat) = (-canvas.camera.axes()[2], canvas.camera.flat);
    if let Some(slice) = &mut canvas.look.slice {
        slider(ui, "Keep", Slider::new(&mut slice.keep, 0.0..=1.0));
        row(ui, "Across", |ui| {
            for (name, normal) in
                [("x", Vec3::X), ("y", Vec3::Y), ("z", Vec3::Z), ("view", facing), ("flip", -slice.normal)]
            {
                if !(flat && normal.z != 0.0) && ui.small_button(name).clicked() {
                    slice.normal = normal;
                }
            }
        });
    }
    ui.horizontal(|ui| {
        if ui.button("Fit").clicked() {
            canvas.camera.fit();
        }
        canvas.wants_screenshot |= ui.button("Screenshot").clicked();
        if !canvas.camera.flat {
            ui.checkbox(&mut canvas.camera.perspective, "Perspective");
        }
    });
}
