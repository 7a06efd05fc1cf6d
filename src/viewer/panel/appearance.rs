//! Colours, sizes, the slicing plane and the camera.

use bevy_egui::egui::{DragValue, Slider, Ui};
use clap::ValueEnum;
use glam::Vec3;

use super::Viewer;
use super::style::{choice, row, slider};
use crate::picture::{ColorBy, ColorMap, Slice};
use crate::viewer::canvas::Canvas;

impl Canvas {
    pub(super) fn next_coloring(&mut self) {
        let all = ColorBy::value_variants();
        (self.look.color_by, self.look.range) = (all[(self.look.color_by as usize + 1) % all.len()], None);
    }

    /// Cuts away the half of the box that faces the camera, or puts it back.
    pub(super) fn toggle_slice(&mut self) {
        let normal = if self.camera.flat { Vec3::X } else { -self.camera.axes()[2] };
        self.look.slice = self.look.slice.xor(Some(Slice { normal, keep: 0.5 }));
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let canvas = &mut *viewer.canvas;
    let look = &mut canvas.look;
    if choice(ui, "Colour by", &mut look.color_by, ColorBy::value_variants()) {
        look.range = None;
    }
    if look.color_by.is_scalar() {
        choice(ui, "Colour map", &mut look.color_map, ColorMap::value_variants());
        row(ui, "Range", |ui| {
            let mut fixed = look.range.is_some();
            if ui.checkbox(&mut fixed, "Fix").changed() {
                look.range = canvas.renderer.as_ref().filter(|_| fixed).map(|renderer| renderer.value_range().into());
            }
            if let Some((low, high)) = &mut look.range {
                let speed = 0.005 * (*high - *low).abs().max(1e-6);
                ui.add(DragValue::new(low).speed(speed));
                ui.add(DragValue::new(high).speed(speed));
            }
        });
    }
    slider(ui, "Size", Slider::new(&mut look.scale, 0.1..=2.0));
    slider(ui, "Occlusion", Slider::new(&mut look.occlusion, 0.0..=1.0));
    ui.horizontal(|ui| {
        ui.checkbox(&mut canvas.look.bonds, "Bonds");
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
