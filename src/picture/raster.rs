//! A quick picture on the CPU, with a depth buffer and no occlusion, for moving particles where there is no real GPU.
//!
//! Each shape is drawn as if its rays were parallel, at the scale that it has in the picture. Colours stay in sRGB.

use std::f32::consts::TAU;

use glam::{Mat3, Quat, UVec2, Vec2, Vec3};

use super::Pixels;
use crate::gpu::shaders::picture::{Impostor, Parameters, Wall};

/// Towards the lamp and halfway from there to the camera, with x to the right, y up and z towards the camera.
const LAMP: Vec3 = Vec3::new(-0.388, 0.601, 0.698);
const HALFWAY: Vec3 = Vec3::new(-0.211, 0.326, 0.922);
/// The lines of a wall's grid along the box's diagonal, and round a cylinder.
const WALL_LINES: i32 = 24;

pub(super) struct Raster<'a> {
    parameters: &'a Parameters,
    /// From the picture's right, up and backwards to the box's axes.
    axes: Mat3,
    /// The pixels in a unit of length: at a depth of 1 under perspective.
    magnification: f32,
    colors: Vec<[u8; 4]>,
    depths: Vec<f32>,
    /// The shape in each pixel.
    hits: Vec<u32>,
}

impl<'a> Raster<'a> {
    /// Gives the picture, and the number of the shape in each pixel.
    pub fn draw(parameters: &'a Parameters, shapes: &[Impostor]) -> (Pixels, Vec<u32>) {
        let Parameters { size, right, up, forward, .. } = *parameters;
        let count = size.element_product() as usize;
        let mut raster = Self {
            parameters,
            axes: Mat3::from_cols(right.normalize(), up.normalize(), -forward),
            magnification: 0.5 * size.y as f32 / up.length(),
            colors: Vec::with_capacity(count),
            depths: vec![f32::MAX; count],
            hits: vec![u32::MAX; count],
        };
        for (x, y) in (0..size.y).flat_map(|y| (0..size.x).map(move |x| (x, y))) {
            raster.colors.push(opaque(raster.backdrop(UVec2::new(x, y).as_vec2())));
        }
        // From the front to the back, most pixels of most shapes fail the first test.
        let shown = (0..).zip(shapes).filter(|(_, shape)| shape.radii.x > 0.0);
        let mut order: Vec<(f32, u32)> =
            shown.map(|(number, shape)| (raster.project(shape.centre).z, number)).collect();
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        order.into_iter().for_each(|(_, number)| raster.draw_shape(number, &shapes[number as usize]));
        raster.draw_box();
        parameters.walls[..parameters.wall_count as usize].iter().for_each(|wall| raster.draw_wall(wall));
        (Pixels { size, bytes: raster.colors.into_flattened() }, raster.hits)
    }

    fn backdrop(&self, pixel: Vec2) -> Vec3 {
        let edge = ((pixel / self.parameters.size.as_vec2() - Vec2::new(0.5, 0.42)).length_squared() / 0.55).min(1.0);
        let dark = Vec3::new(33.0, 38.0, 50.0).lerp(Vec3::new(15.0, 18.0, 25.0), edge * edge * (3.0 - 2.0 * edge));
        if self.parameters.light_background != 0 { Vec3::splat(255.0) } else { dark }
    }

    /// The pixels in a unit of length at `depth`.
    fn scale(&self, depth: f32) -> f32 {
        if self.parameters.perspective != 0 { self.magnification / depth } else { self.magnification }
    }

    /// The pixel and the depth of a point.
    fn project(&self, point: Vec3) -> Vec3 {
        let seen = self.axes.transpose() * (point - self.parameters.eye);
        (self.parameters.size.as_vec2() / 2.0 + Vec2::new(seen.x, -seen.y) * self.scale(-seen.z)).extend(-seen.z)
    }

    fn draw_shape(&mut self, number: u32, shape: &Impostor) {
        let (start, reach) = (self.project(shape.centre), shape.radii.max_element());
        let end = if shape.is_stick != 0 { self.project(shape.centre + shape.pose.truncate()) } else { start };
        let scale = self.scale(start.z);
        let to_body = Mat3::from_quat(Quat::from_vec4(shape.pose).conjugate()) * self.axes;
        if shape.radii.min_element() < reach {
            // In these coordinates the ellipsoid is a unit sphere.
            let squeezed = Mat3::from_diagonal(shape.radii.recip()) * to_body;
            let from_middle = (start.truncate() - self.parameters.size.as_vec2() / 2.0) / self.magnification;
            let slant = if self.parameters.perspective != 0 { from_middle } else { Vec2::ZERO };
            let (inwards, rate) = (squeezed * Vec3::new(slant.x, -slant.y, -1.0)).normalize_and_length();
            return self.fill(number, shape, [start, end], |pixel| {
                let offset = (pixel - start.truncate()) / scale;
                let from_centre = squeezed * Vec3::new(offset.x, -offset.y, 0.0);
                let (along, across) = (from_centre.dot(inwards), from_centre.reject_from_normalized(inwards));
                let half_chord = Some(1.0 - across.length_squared()).filter(|&square| square > 0.0)?.sqrt();
                let normal = (squeezed.transpose() * (across - half_chord * inwards)).normalize();
                Some((start.z - (along + half_chord) / rate, normal, 1.0))
            });
        }
        // A sphere is a stick of no length.
        let (span, radius, has_patches) =
            (end - start, reach * scale, self.parameters.marks_spin != 0 && shape.is_stick == 0);
        let per_length = span.truncate() / span.truncate().length_squared().max(1e-6);
        self.fill(number, shape, [start, end], |pixel| {
            let nearest = start + (pixel - start.truncate()).dot(per_length).clamp(0.0, 1.0) * span;
            let offset = (pixel - nearest.truncate()) / radius;
            let height = Some(1.0 - offset.length_squared()).filter(|&square| square > 0.0)?.sqrt();
            let normal = Vec3::new(offset.x, -offset.y, height);
            let is_dark = has_patches && (to_body * normal).element_product() > 0.0;
            Some((nearest.z - height * reach, normal, if is_dark { 0.73 } else { 1.0 }))
        });
    }

    /// Shades the pixels around a shape whose axis has these `ends`. `surface` gives its depth, normal and tone at one.
    fn fill(
        &mut self,
        number: u32,
        shape: &Impostor,
        ends: [Vec3; 2],
        surface: impl Fn(Vec2) -> Option<(f32, Vec3, f32)>,
    ) {
        let (&Parameters { size, depth_range, flat, .. }, reach) = (self.parameters, shape.radii.max_element());
        let (low, high) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        let (front, margin) = (low.z - reach, reach * self.scale(low.z));
        if front <= 0.0 {
            return;
        }
        let (first, last) =
            ((low.truncate() - margin).as_uvec2(), (high.truncate() + margin + 1.0).as_uvec2().min(size));
        let distance = ((low.z - depth_range.x) / (depth_range.y - depth_range.x)).clamp(0.0, 1.0);
        let fog = if flat != 0 { 0.0 } else { 0.55 * distance * distance };
        let [red, green, blue, _] = shape.color.to_le_bytes().map(f32::from);
        let (color, haze) = (Vec3::new(red, green, blue) * (1.0 - fog), self.backdrop(low.truncate()) * fog);
        for y in first.y..last.y {
            for x in first.x..last.x {
                let index = (y * size.x + x) as usize;
                if front < self.depths[index]
                    && let Some((depth, normal, tone)) = surface(UVec2::new(x, y).as_vec2() + 0.5)
                    && depth < self.depths[index]
                {
                    let light = (0.2 + 0.42 * normal.z + 0.46 * normal.dot(LAMP).max(0.0)) * tone;
                    let glint = 110.0 * (1.0 - fog) * normal.dot(HALFWAY).max(0.5).powi(64);
                    (self.colors[index], self.depths[index], self.hits[index]) =
                        (opaque(color * light + haze + glint), depth, number);
                }
            }
        }
    }

    fn draw_line(&mut self, ends: [Vec3; 2], ink: Vec3) {
        let (size, [from, to]) = (self.parameters.size, ends.map(|end| self.project(end)));
        let pixels = (to - from).truncate().abs().max_element().ceil().clamp(1.0, 8192.0);
        for step in 0..=pixels as u32 {
            let point = self.project(ends[0].lerp(ends[1], step as f32 / pixels));
            let (pixel, is_inside) = (point.truncate().as_uvec2(), point.min_element() > 0.0);
            let index = (pixel.y.min(size.y - 1) * size.x + pixel.x.min(size.x - 1)) as usize;
            let is_covered =
                if self.parameters.flat != 0 { self.hits[index] != u32::MAX } else { self.depths[index] < point.z };
            if is_inside && pixel.cmplt(size).all() && !is_covered {
                self.colors[index] = opaque(ink);
            }
        }
    }

    fn edges(&self) -> Mat3 {
        let [x, y, z] = self.parameters.edges.map(|edge| edge.truncate());
        Mat3::from_cols(x, y, z)
    }

    fn draw_box(&mut self) {
        let (edges, ink) = (
            self.edges(),
            if self.parameters.light_background != 0 { Vec3::splat(65.0) } else { Vec3::new(96.0, 106.0, 128.0) },
        );
        for (axis, corner) in (0..3)
            .flat_map(|axis| (0..4).map(move |corner| (axis, corner)))
            .filter(|_| self.parameters.line_width > 0.0)
        {
            let start =
                edges.col((axis + 1) % 3) * (corner & 1) as f32 + edges.col((axis + 2) % 3) * (corner >> 1) as f32;
            self.draw_line([start, start + edges.col(axis)], ink);
        }
    }

    /// As a grid of lines, which turns or slides with it.
    fn draw_wall(&mut self, wall: &Wall) {
        let (edges, is_flat, direction) = (self.edges(), self.parameters.flat != 0, wall.direction);
        let first = direction.cross(if direction.z.abs() > 0.7 { Vec3::X } else { Vec3::Z }).normalize();
        let (second, side) = (direction.cross(first), (edges * Vec3::ONE).length() / WALL_LINES as f32);
        let from_middle = |along: Vec3| ((edges * Vec3::splat(0.5) - wall.point).dot(along) / side).round();
        let node = |across: f32, along: f32| match wall.radius {
            0.0 => wall.point + side * ((from_middle(first) + across) * first + (from_middle(second) + along) * second),
            radius => {
                let turn = Vec2::from_angle(wall.turn + TAU * across / WALL_LINES as f32);
                wall.point
                    + radius.abs() * (turn.x * first + turn.y * second)
                    + side * (from_middle(direction) + along) * direction
            }
        };
        let (inverse, ink) = (
            edges.inverse(),
            if self.parameters.light_background != 0 { Vec3::splat(190.0) } else { Vec3::new(72.0, 80.0, 100.0) },
        );
        let is_in_box = |point: Vec3| {
            let fractions = (inverse * point - 0.5).abs();
            (if is_flat { fractions.with_z(0.0) } else { fractions }).max_element() <= 0.501
        };
        let range = || (-WALL_LINES / 2..WALL_LINES / 2).map(|line| line as f32);
        for (across, along) in range().flat_map(|across| range().map(move |along| (across, along))) {
            // Each side of a square is drawn in quarters, so that it ends near the box's face.
            for (quarter, way) in (0..4).flat_map(|quarter| [Vec2::X, Vec2::Y].map(|way| (quarter as f32, way / 4.0))) {
                let ends = [quarter, quarter + 1.0].map(|part| node(across + part * way.x, along + part * way.y));
                if ends.into_iter().all(is_in_box) {
                    self.draw_line(ends, ink);
                }
            }
        }
    }
}

fn opaque(color: Vec3) -> [u8; 4] {
    [color.x as u8, color.y as u8, color.z as u8, 255]
}
