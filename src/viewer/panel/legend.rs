//! What the colours in the picture mean.

use bevy_egui::egui::{self, Align2, Color32, FontId, Painter, Pos2, Rect, vec2};

use super::style::{color, number};
use super::units::{Symbols, titled};
use crate::measure::STRUCTURES;
use crate::picture::{AXIS_COLORS, ColorBy, STRUCTURE_COLORS, species_color};
use crate::system::System;
use crate::viewer::canvas::Canvas;

const MOST_SPECIES: usize = 16;

/// Paints upwards and to the right from `corner`. `range` holds the values at the ends of the colour map.
pub(super) fn paint(
    painter: &Painter,
    corner: Pos2,
    ink: Color32,
    (canvas, range): (&Canvas, glam::Vec2),
    system: &System,
) {
    let (legend, units, attribute) = (Legend { painter, corner, ink }, Symbols::of(system), &canvas.look.attribute);
    let ends = range.to_array().map(|value| number(value.into(), 3));
    let stops = canvas.look.map().stops();
    match canvas.look.color_by {
        ColorBy::Species => {
            let entry = |index: usize| (system.species[index].name.as_str(), species_color(system, index));
            let is_shown = |(name, _): &(&str, _)| canvas.look.hidden.iter().all(|hidden| hidden != name);
            legend.dots((0..system.species.len()).map(entry).filter(is_shown).take(MOST_SPECIES).collect());
        }
        ColorBy::Orientation if !canvas.camera.flat => {
            legend.dots(["along x", "along y", "along z"].into_iter().zip(AXIS_COLORS).collect());
        }
        ColorBy::Orientation => {
            let turn = if system.particles.shapes.iter().any(|shape| shape.x != shape.y) { "180°" } else { "360°" };
            legend.ramp("Direction", stops, ["0°", turn].map(String::from));
        }
        ColorBy::Molecule => legend.ramp("One colour for each molecule", stops, Default::default()),
        ColorBy::Cell => legend.ramp("One colour for each cell", stops, Default::default()),
        ColorBy::Speed => legend.ramp(&titled("Speed", &units.speed), stops, ends),
        ColorBy::Energy => legend.ramp(&titled("Potential energy", &units.energy), stops, ends),
        ColorBy::Stress => legend.ramp(&titled("Trace of the virial", &units.energy), stops, ends),
        ColorBy::Order => legend.ramp("Local crystal order", stops, ends),
        ColorBy::Attribute => legend.ramp(&titled(attribute, units.of_attribute(attribute)), stops, ends),
        ColorBy::Structure => legend.dots(STRUCTURES.into_iter().zip(STRUCTURE_COLORS).collect()),
        ColorBy::Cluster => legend.ramp("One colour for each cluster", stops, Default::default()),
    }
}

struct Legend<'a> {
    painter: &'a Painter,
    corner: Pos2,
    ink: Color32,
}

impl Legend<'_> {
    fn text(&self, offset: egui::Vec2, align: Align2, text: &str) {
        self.painter.text(self.corner + offset, align, text, FontId::proportional(13.0), self.ink);
    }

    fn dots(&self, entries: Vec<(&str, [u8; 3])>) {
        for (line, (name, shade)) in entries.into_iter().rev().enumerate() {
            let height = -8.0 - 19.0 * line as f32;
            self.painter.circle_filled(self.corner + vec2(6.0, height), 6.0, color(shade));
            self.text(vec2(19.0, height), Align2::LEFT_CENTER, name);
        }
    }

    fn ramp(&self, title: &str, stops: [[u8; 3]; 16], [low, high]: [String; 2]) {
        let bar = Rect::from_min_size(self.corner - vec2(0.0, 27.0), vec2(180.0, 9.0));
        let mut mesh = egui::Mesh::default();
        for (index, stop) in (0..).zip(stops) {
            let x = egui::lerp(bar.x_range(), index as f32 / 15.0);
            mesh.colored_vertex(egui::pos2(x, bar.top()), color(stop));
            mesh.colored_vertex(egui::pos2(x, bar.bottom()), color(stop));
            if index > 0 {
                mesh.add_triangle(2 * index - 2, 2 * index - 1, 2 * index);
                mesh.add_triangle(2 * index - 1, 2 * index, 2 * index + 1);
            }
        }
        self.painter.add(mesh);
        self.text(vec2(0.0, -31.0), Align2::LEFT_BOTTOM, title);
        self.text(vec2(0.0, 0.0), Align2::LEFT_BOTTOM, &low);
        self.text(vec2(bar.width(), 0.0), Align2::RIGHT_BOTTOM, &high);
    }
}
