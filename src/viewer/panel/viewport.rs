//! The picture, the mouse in it, and what is painted over it.

use bevy_egui::egui::{self, Align2, Color32, PointerButton, Pos2, Rect, Response, RichText, Stroke, Ui};
use glam::{UVec2, Vec2, Vec3};

use super::style::{ALARM, BRIGHT, number, reading, series_color};
use super::units::{Symbols, quantity};
use super::{Viewer, legend, timeline};
use crate::gpu::shaders::ParticleView;
use crate::live::Overview;
use crate::picture::ColorBy;
use crate::viewer::Action;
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

/// Gives where the picture is.
pub(super) fn show(
    ui: &mut Ui,
    viewer: &mut Viewer,
    overview: Option<&Overview>,
    texture: Option<egui::TextureId>,
) -> Rect {
    let rect = ui.available_rect_before_wrap();
    let response = ui.allocate_rect(rect, egui::Sense::CLICK | egui::Sense::DRAG);
    let pixels = (rect.size() * ui.pixels_per_point()).round();
    viewer.canvas.size = UVec2::new(pixels.x as u32, pixels.y as u32);
    if viewer.canvas.size.min_element() == 0 {
        return rect;
    }
    let painter = ui.painter_at(rect);
    match texture {
        Some(texture) => {
            painter.image(texture, rect, Rect::from_min_max(Pos2::ZERO, egui::pos2(1.0, 1.0)), Color32::WHITE)
        }
        None => painter.rect_filled(rect, 0.0, ui.visuals().extreme_bg_color),
    };
    steer(ui, &response, PictureArea(rect), viewer);
    overview.into_iter().for_each(|overview| decorate(&painter, PictureArea(rect), viewer, overview));
    let with_energy = matches!(viewer.canvas.look.color_by, ColorBy::Energy | ColorBy::Stress);
    if let Some(((id, view), overview)) = viewer.shown.probe.and_then(|probe| probe.particle).zip(overview)
        && let Some(pointer) = response.hover_pos().filter(|_| !response.dragged() && viewer.canvas.pointer.is_some())
    {
        let area = egui::Area::new("particle".into()).order(egui::Order::Tooltip).interactable(false);
        area.fixed_pos(pointer + egui::vec2(18.0, 14.0)).show(ui.ctx(), |ui| {
            egui::Frame::popup(ui.style()).show(ui, |ui| describe(ui, overview, id, &view, with_energy));
        });
    }
    messages(ui.ctx(), rect, viewer);
    rect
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

/// Paints the legend, the trails, the brush, the spring and the rings around the particles at fault.
fn decorate(painter: &egui::Painter, area: PictureArea, viewer: &Viewer, overview: &Overview) {
    let (canvas, touch, shown) = (&*viewer.canvas, &*viewer.touch, &*viewer.shown);
    let ink = if canvas.look.white { Color32::from_gray(30) } else { BRIGHT };
    let corner =
        area.0.left_bottom() + egui::vec2(16.0, -14.0 - if viewer.panel.hidden { 0.0 } else { timeline::HEIGHT });
    legend::paint(painter, corner, ink, (canvas, shown.value_range), &overview.description.system);

    let point = |position: Vec3| {
        Some(canvas.camera.project(position)).filter(|own| own.1 > 0.0).map(|own| (area.point(own.0), own.1))
    };
    let ring = |id: u64, color: Color32| {
        let (centre, depth) = point(shown.particle(id)?.position)?;
        let radius =
            overview.description.radius * canvas.look.scale / canvas.camera.half_size(depth).y * area.0.height() / 2.0;
        painter.circle_stroke(centre, radius + 6.0, Stroke::new(2.0, color));
        Some(centre)
    };
    for (number, (&id, trail)) in viewer.trails.iter().enumerate() {
        let (color, footprints) = (series_color(5 + number), Vec::from_iter(trail.iter().copied()));
        // A particle that leaves through one face comes in through another. A file may hold no images to tell that by.
        let is_near = |a: Vec3, b: Vec3| (a - b).abs().cmplt(overview.bounds.lengths.as_vec3() / 2.0).all();
        for stretch in footprints.chunk_by(|a, b| a.image == b.image && is_near(a.position, b.position)) {
            painter
                .line(stretch.iter().filter_map(|own| Some(point(own.position)?.0)).collect(), Stroke::new(1.8, color));
        }
        ring(id, color);
    }
    viewer.session.culprits().iter().for_each(|&id| _ = ring(id, ALARM));
    let Some(pointer) = touch.pointer.map(|place| area.point(place)) else { return };
    if let Some(particle) = touch.grip.and_then(|grip| ring(grip.id, ink)) {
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

fn describe(ui: &mut Ui, overview: &Overview, id: u64, view: &ParticleView, with_energy: bool) {
    let (system, units) = (&overview.description.system, Symbols::of(&overview.description.system));
    let (Some(index), particles) = (system.index_of(id), &system.particles) else { return };
    ui.set_width(270.0);
    let species = &system.species[particles.species[index] as usize].name;
    let name = system.particles.atom_name(index).map(|own| format!(", {} of {} {}", own.atom, own.residue, own.number));
    ui.label(RichText::new(format!("{species}, id {id}{}", name.unwrap_or_default())).color(BRIGHT));
    let vector = |vector: glam::DVec3, unit: &str| {
        let parts: Vec<_> = vector.to_array()[..system.dimensions].iter().map(|&part| number(part, 3)).collect();
        format!("{} {unit}", parts.join(" "))
    };
    let (velocity, charge, molecule) = (view.velocity.as_dvec3(), particles.charges[index], particles.molecules[index]);
    reading(ui, None, "Position", &vector(overview.bounds.origin + view.position.as_dvec3(), &units.length));
    reading(ui, None, "Velocity", &vector(velocity, &units.speed));
    let numbers = [
        ("Speed", velocity.length(), &units.speed[..], true),
        ("Mass", particles.masses[index], units.mass, true),
        ("Charge", charge, units.charge, charge != 0.0),
        ("Energy", view.energy.into(), &units.energy, with_energy),
        ("Virial", view.virial.into(), &units.energy, with_energy),
    ];
    let attributes =
        particles.attributes.iter().map(|(name, values)| (&name[..], values[index], units.of_attribute(name), true));
    for (name, value, unit, _) in numbers.into_iter().chain(attributes).filter(|&(.., shown)| shown) {
        reading(ui, None, name, &quantity(value, 4, unit));
    }
    if molecule != 0 {
        reading(ui, None, "Molecule", &molecule.to_string());
    }
}

/// Shows the error, the tasks under way and the latest notice at the top of the picture.
fn messages(context: &egui::Context, rect: Rect, viewer: &mut Viewer) {
    viewer.panel.notice.take_if(|(_, posted)| posted.elapsed().as_secs() >= NOTICE_SECONDS);
    let (notice, tasks) = (viewer.panel.notice.as_ref().map(|(text, _)| text.clone()), viewer.tasks.running());
    if notice.is_none() && tasks.is_empty() && viewer.session.error().is_none() {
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
                    viewer.act(Action::DismissError);
                }
            });
        }
        for task in tasks {
            frame.show(ui, |ui| {
                ui.add(egui::Label::new(format!("{}…", task.label)).extend());
                task.progress
                    .map(|progress| ui.add(egui::ProgressBar::new(progress).desired_width(180.0).desired_height(6.0)));
            });
        }
        notice.map(|notice| frame.show(ui, |ui| ui.add(egui::Label::new(notice).extend())));
    });
}
