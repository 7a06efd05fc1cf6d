//! The picture, the mouse in it, and what is painted over it.

use bevy_egui::egui::{self, Align2, Color32, PointerButton, Pos2, Rect, Response, RichText, Stroke, Ui};
use glam::{UVec2, Vec2, Vec3};

use super::style::{ALARM, BRIGHT, number, reading};
use super::{Viewer, legend};
use crate::gpu::shaders::ParticleView;
use crate::picture::ColorBy;
use crate::system::System;
use crate::viewer::touch::Tool;

const RADIANS_PER_POINT: f32 = 0.007;
const NOTICE_SECONDS: u64 = 4;

/// Converts between points of the window and [places](crate::picture::Camera) in the picture.
#[derive(Clone, Copy)]
struct PictureArea(Rect);

impl PictureArea {
    fn shift(self, points: egui::Vec2) -> Vec2 {
        2.0 * Vec2::new(points.x / self.0.width(), -points.y / self.0.height())
    }

    fn place(self, point: Pos2) -> Vec2 {
        self.shift(point - self.0.center())
    }

    fn point(self, place: Vec2) -> Pos2 {
        self.0.center() + 0.5 * egui::vec2(place.x, -place.y) * self.0.size()
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, texture: egui::TextureId) {
    let rect = ui.available_rect_before_wrap();
    let response = ui.allocate_rect(rect, egui::Sense::CLICK | egui::Sense::DRAG);
    let pixels = (rect.size() * ui.pixels_per_point()).round();
    viewer.canvas.size = UVec2::new(pixels.x as u32, pixels.y as u32);
    if viewer.canvas.size.min_element() == 0 {
        return;
    }
    let (painter, filled) = (ui.painter_at(rect), viewer.canvas.filled);
    if filled == Vec2::ZERO {
        painter.rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
    } else {
        painter.image(texture, rect, Rect::from_min_max(Pos2::ZERO, egui::pos2(filled.x, filled.y)), Color32::WHITE);
    }
    steer(ui, &response, PictureArea(rect), viewer);
    decorate(&painter, PictureArea(rect), viewer);
    let with_energy = matches!(viewer.canvas.look.color_by, ColorBy::Energy | ColorBy::Stress);
    if let Some(((index, view), simulation)) = viewer.touch.hovered.zip(viewer.session.peek())
        && let Some(pointer) = response.hover_pos().filter(|_| !response.dragged())
    {
        let area = egui::Area::new("particle".into()).order(egui::Order::Tooltip).interactable(false);
        area.fixed_pos(pointer + egui::vec2(18.0, 14.0)).show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| {
                describe(ui, simulation.description(), simulation.bounds().origin, index, &view, with_energy);
            });
        });
    }
    messages(ui.ctx(), rect, viewer);
}

fn steer(ui: &Ui, response: &Response, area: PictureArea, viewer: &mut Viewer) {
    let (shift, scroll, pinch, origin, left_down) = ui.input(|input| {
        let pointer = &input.pointer;
        (
            input.modifiers.shift,
            input.smooth_scroll_delta.y,
            input.zoom_delta(),
            pointer.press_origin(),
            pointer.primary_down(),
        )
    });
    let (camera, touch) = (&mut viewer.canvas.camera, &mut *viewer.touch);
    touch.pointer = response.interact_pointer_pos().or(response.hover_pos()).map(|point| area.place(point));
    let uses_tool = touch.tool != Tool::Orbit && !shift;
    let held = (response.is_pointer_button_down_on() && left_down) || response.clicked();
    touch.pressed = origin.map(|point| area.place(point)).or(touch.pointer).filter(|_| held && uses_tool);

    let delta = response.drag_delta();
    if delta != egui::Vec2::ZERO && !(uses_tool && left_down) {
        if shift || camera.flat || response.dragged_by(PointerButton::Middle) {
            camera.pan(area.shift(delta));
        } else {
            camera.orbit(RADIANS_PER_POINT * Vec2::new(-delta.x, delta.y));
        }
    }
    let factor = pinch * (0.003 * scroll).exp();
    if let Some(place) = touch.pointer.filter(|_| factor != 1.0) {
        camera.zoom(factor, place);
    }
}

/// Paints the legend, the brush, the spring and the rings around the particles at fault.
fn decorate(painter: &egui::Painter, area: PictureArea, viewer: &mut Viewer) {
    let (canvas, touch) = (&*viewer.canvas, &*viewer.touch);
    let ink = if canvas.look.white { Color32::from_gray(30) } else { BRIGHT };
    if let Some(simulation) = viewer.session.peek() {
        legend::paint(painter, area.0.left_bottom() + egui::vec2(16.0, -14.0), ink, canvas, simulation.description());
    }
    let ring = |position: Vec3, color: Color32| {
        let (place, depth) = canvas.camera.project(position);
        let radius = canvas.radius() * canvas.look.scale / canvas.camera.half_size(depth).y * area.0.height() / 2.0;
        (depth > 0.0).then(|| {
            painter.circle_stroke(area.point(place), radius + 6.0, Stroke::new(2.0, color));
            area.point(place)
        })
    };
    for &mark in &canvas.marks {
        ring(mark, ALARM);
    }
    let Some(pointer) = touch.pointer.map(|place| area.point(place)) else { return };
    if let Some(particle) = touch.grip.and_then(|grip| ring(grip.position, ink)) {
        painter.line_segment([particle, pointer], Stroke::new(2.0, ink));
    }
    if touch.tool.is_brush() {
        painter.circle(
            pointer,
            touch.brush_radius * area.0.height() / 2.0,
            ink.gamma_multiply(0.06),
            Stroke::new(1.5, ink),
        );
    }
}

fn describe(ui: &mut Ui, system: &System, origin: glam::DVec3, index: usize, view: &ParticleView, with_energy: bool) {
    let particles = &system.particles;
    let Some(id) = particles.ids.get(index) else { return };
    ui.set_width(230.0);
    let species = &system.species[particles.species[index] as usize].name;
    ui.label(RichText::new(format!("{species}, id {id}")).color(BRIGHT));
    let vector = |vector: glam::DVec3| {
        vector.to_array()[..system.dimensions].iter().map(|&part| number(part, 3)).collect::<Vec<_>>().join(" ")
    };
    let velocity = view.velocity.as_dvec3();
    reading(ui, None, "Position", &vector(origin + view.position.as_dvec3()));
    reading(ui, None, "Velocity", &vector(velocity));
    let (charge, molecule) = (particles.charges[index], particles.molecules[index]);
    let numbers = [
        ("Speed", velocity.length(), true),
        ("Mass", particles.masses[index], true),
        ("Charge", charge, charge != 0.0),
        ("Energy", view.energy.into(), with_energy),
        ("Virial", view.virial.into(), with_energy),
    ];
    for (name, value, _) in numbers.into_iter().filter(|&(.., shown)| shown) {
        reading(ui, None, name, &number(value, 4));
    }
    if molecule != 0 {
        reading(ui, None, "Molecule", &molecule.to_string());
    }
}

/// Shows the error, the loading of a scene and the latest notice at the top of the picture.
fn messages(context: &egui::Context, rect: Rect, viewer: &mut Viewer) {
    viewer.panel.notice.take_if(|(_, posted)| posted.elapsed().as_secs() >= NOTICE_SECONDS);
    let notice = viewer.panel.notice.as_ref().map(|(text, _)| text.as_str());
    let notice = if viewer.session.is_loading() { Some("Loading the scene…") } else { notice };
    if notice.is_none() && viewer.session.error().is_none() {
        return;
    }
    let area = egui::Area::new("messages".into()).pivot(Align2::LEFT_TOP).fade_in(false);
    area.fixed_pos(rect.left_top() + egui::vec2(16.0, 16.0)).show(context, |ui| {
        ui.set_max_width((rect.width() - 32.0).clamp(120.0, 720.0));
        let frame = egui::Frame::popup(ui.style()).inner_margin(10);
        let errors = [
            ("The run stopped at its last good step", &viewer.session.failure),
            ("That did not work", &viewer.session.mistake),
        ];
        let errors: Vec<_> =
            errors.into_iter().filter_map(|(heading, error)| Some((heading, error.as_ref()?.to_string()))).collect();
        if !errors.is_empty() {
            frame.stroke(Stroke::new(2.0, ALARM)).show(ui, |ui| {
                for (heading, message) in errors {
                    ui.label(RichText::new(heading).color(ALARM));
                    ui.add(egui::Label::new(RichText::new(message).monospace().color(BRIGHT)).wrap());
                }
                if ui.button("Dismiss").clicked() {
                    viewer.playback.paused |= viewer.session.is_halted();
                    viewer.session.dismiss_error();
                }
            });
        }
        if let Some(notice) = notice {
            frame.show(ui, |ui| ui.add(egui::Label::new(notice).extend()));
        }
    });
}
