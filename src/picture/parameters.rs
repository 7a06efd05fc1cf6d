//! The numbers that the shaders need for one picture.

use glam::{BVec3, Vec2, Vec3};

use super::camera::corners;
use super::color::{AXIS_COLORS, STRUCTURE_COLORS};
use super::subject::{Spread, Subject};
use super::{Camera, ColorBy, Look, Quality, Slice};
use crate::gpu::shaders::picture::Parameters;
use crate::system::SimulationBox;

impl Slice {
    /// The plane as a normal and an offset from the box's origin. It stands only where it cuts the box.
    pub fn plane(self, bounds: &SimulationBox) -> (Vec3, f32) {
        let normal = self.normal.normalize_or(Vec3::X);
        let (low, high) = extent(corners(bounds).map(|corner| corner.dot(normal))).into();
        (normal, low + (high - low) * self.keep)
    }
}

fn extent(values: [f32; 8]) -> Vec2 {
    Vec2::new(values.into_iter().fold(f32::MAX, f32::min), values.into_iter().fold(f32::MIN, f32::max))
}

impl Parameters {
    /// All but the grid and the value range, which follow from where the particles turn out to be.
    pub(super) fn new(subject: &Subject, look: &Look, camera: &Camera, quality: Quality) -> Self {
        let Subject { bounds, appearances, walls, .. } = subject;
        // The subject for a new colouring may be still to come.
        let look = &Look { color_by: subject.color_by, ..look.clone() };
        let ([right, up, forward], half_size) = (camera.axes(), camera.half_size(1.0));
        let (normal, offset) = look.slice.map_or((Vec3::ZERO, 1.0), |slice| slice.plane(bounds));
        let mut stops = look.map().stops();
        if look.color_by == ColorBy::Orientation && !camera.flat {
            stops[..AXIS_COLORS.len()].copy_from_slice(&AXIS_COLORS);
        } else if look.color_by == ColorBy::Structure {
            stops[..STRUCTURE_COLORS.len()].copy_from_slice(&STRUCTURE_COLORS);
        }
        let smallest_radius = appearances.sizes.first().map_or(1.0, |&(radius, _)| radius);
        let mut depth_range = extent(corners(bounds).map(|corner| camera.project(corner).1));
        depth_range.y += appearances.mean_radius;
        Self {
            eye: camera.eye(),
            perspective: camera.perspective.into(),
            right: right * half_size.x,
            particle_count: appearances.ids.len() as u32,
            up: up * half_size.y,
            stick_count: if look.bonds { 2 * appearances.bond_count } else { 0 },
            forward,
            ellipsoids: appearances.ellipsoids.into(),
            edges: [0, 1, 2].map(|axis| bounds.edges().col(axis).as_vec3().extend(0.0)),
            periodic: BVec3::from(bounds.periodic).into(),
            flat: camera.flat.into(),
            slice: normal.extend(offset),
            size: quality.size,
            samples: quality.samples,
            scale: look.scale,
            // Small particles end up as thick as their sticks.
            stick_radius: smallest_radius * look.scale.min(0.5),
            color_by: look.color_by as u32,
            ray_budget: quality.rays,
            depth_range,
            occlusion: if quality.rays > 0 { look.occlusion.clamp(0.0, 1.0) } else { 0.0 },
            line_width: if look.outline { (quality.size.y as f32 / 800.0).max(1.0) } else { 0.0 },
            light_background: look.white.into(),
            color_map: stops
                .map(|[red, green, blue]| [red, green, blue, 255].map(|part| f32::from(part) / 255.0).into()),
            wall_count: if look.walls { walls.len().min(Self::default().walls.len()) as u32 } else { 0 },
            walls: std::array::from_fn(|number| walls.get(number).copied().unwrap_or_default()),
            marks_spin: appearances.spin.into(),
            ..Self::default()
        }
    }

    /// Whether a pixel or a particle takes about as long to draw as it did under `earlier`.
    pub(super) fn costs_as_much_as(&self, earlier: &Self) -> bool {
        let cost = |of: &Self| (of.samples, of.ray_budget, of.scale, of.stick_count > 0, of.occlusion > 0.0);
        cost(self) == cost(earlier)
    }

    /// Lays a grid of about one cell for each shape over the particles, whose entries number at most `most_entries`.
    pub(super) fn lay_grid(
        &mut self,
        Subject { bounds, appearances, .. }: &Subject,
        spread: &Spread,
        most_entries: u64,
    ) {
        // A particle that has flown far from an open box is not worth coarser cells for all the others.
        let corners = corners(bounds);
        let margin = 2.0 * corners[7].length() + 5.0 * spread.deviation.truncate().as_vec3();
        let mean = spread.mean.truncate().as_vec3();
        let largest_radius = self.scale * appearances.sizes.last().map_or(0.0, |&(radius, _)| radius);
        let radius = self.scale * appearances.mean_radius;
        let padding =
            1.001 * largest_radius.max(radius) + if self.stick_count > 0 { 4.0 * appearances.mean_radius } else { 0.0 };
        let low = spread.low.truncate().as_vec3().max(mean - margin) - padding;
        let size = spread.high.truncate().as_vec3().min(mean + margin) + padding - low;

        let shapes = (appearances.shown() + u64::from(self.stick_count / 2)) as f64;
        let most_cells = (1.5 * shapes).max(64.0).min(most_entries as f64 / 2.0);
        let cells = |width: f32| (size / width).ceil().max(Vec3::ONE);
        let mut width = (2.01 * radius).max(size.max_element() / 2048.0).max(1e-20);
        while f64::from(cells(width).element_product()) > most_cells && width.is_finite() {
            width *= 1.05;
        }
        let touched = |diameter: f32| ((diameter / width).ceil() + 1.0).powi(3) as u64;
        let by_particles =
            appearances.sizes.iter().map(|&(radius, count)| count.saturating_mul(touched(2.0 * self.scale * radius)));
        let entries = by_particles.fold(10 * u64::from(self.stick_count) + (1 << 16), u64::saturating_add);
        (self.grid_origin, self.cell_width, self.grid_size) = (low, width, cells(width).as_uvec3());
        self.entry_capacity = entries.min(most_entries) as u32;
        self.occlusion_reach = (0.3 * size.length()).min(48.0 * width).max(24.0 * appearances.mean_radius);
    }
}
