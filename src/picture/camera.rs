//! A camera that orbits the box, with z up, or looks flat at a two-dimensional system.

use std::ops::Range;

use glam::{BVec3, Vec2, Vec3};

use super::Look;
use crate::system::SimulationBox;

/// The tangent of half the vertical field of view.
const SPREAD: f32 = 0.24;
/// The picture over the box, along the side where that is least, just after a fit.
const MARGIN: f32 = 1.08;
/// A fitted camera stays put while the box takes up this much of the picture.
const TOLERATED_SPAN: Range<f32> = 0.6..0.99;

/// Positions are relative to the box's origin. *Places* in the picture run from −1 to 1, with y up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Camera {
    /// In radians about z; at zero the camera looks along y.
    azimuth: f32,
    elevation: f32,
    /// From the box's centre to the point that the camera orbits.
    offset: Vec3,
    centre: Vec3,
    diagonal: f32,
    /// Half the height of the view at that point.
    half_height: f32,
    aspect: f32,
    /// Whether it keeps the whole box in view when the picture or the box changes.
    fitted: bool,
    /// How much the first fit is magnified.
    first_zoom: f32,
    pub flat: bool,
    pub perspective: bool,
}

/// The corners of the box.
pub(super) fn corners(bounds: &SimulationBox) -> [Vec3; 8] {
    let edges = bounds.edges().as_mat3();
    std::array::from_fn(|corner| edges * Vec3::from(BVec3::from([1, 2, 4].map(|bit| corner & bit != 0))))
}

impl Camera {
    /// The camera that `look` starts with. It must [`follow`](Self::follow) a box before use.
    pub fn new(dimensions: usize, look: &Look) -> Self {
        let flat = dimensions == 2;
        let (azimuth, elevation) = if flat { (0.0, 90.0) } else { look.angles };
        Self {
            azimuth: azimuth.to_radians(),
            elevation: elevation.to_radians(),
            offset: Vec3::ZERO,
            centre: Vec3::ZERO,
            diagonal: 1.0,
            half_height: 1.0,
            aspect: 0.0,
            fitted: true,
            first_zoom: look.zoom,
            flat,
            perspective: !flat,
        }
    }

    /// Takes note of the present box, and of the picture's width over its height.
    pub fn follow(&mut self, bounds: &SimulationBox, aspect: f32) {
        let corners = corners(bounds);
        self.centre = corners[7] / 2.0;
        self.diagonal = 2.0 * corners.iter().map(|corner| corner.distance(self.centre)).fold(0.0, f32::max);
        let reshaped = std::mem::replace(&mut self.aspect, aspect) != aspect;
        // A box that breathes under a barostat should be seen to.
        if self.fitted && (reshaped || !TOLERATED_SPAN.contains(&self.span(corners).1)) {
            (self.offset, self.half_height) = (Vec3::ZERO, self.diagonal / aspect.min(1.0));
            // Under perspective each correction changes the picture a little more than it means to.
            for _ in 0..6 {
                self.pan(-self.span(corners).0);
                self.half_height *= MARGIN * self.span(corners).1;
            }
            let zoom = std::mem::replace(&mut self.first_zoom, 1.0);
            (self.half_height, self.fitted) = (self.half_height / zoom, zoom == 1.0);
            // The offset centres the corners, and a closer look is for the middle.
            self.offset *= f32::from(zoom <= 1.0);
        }
    }

    /// The middle of the places of `points`, and how far they reach from it.
    fn span(&self, points: [Vec3; 8]) -> (Vec2, f32) {
        let places = points.map(|point| self.project(point).0);
        let (low, high) =
            (places.into_iter().fold(Vec2::MAX, Vec2::min), places.into_iter().fold(Vec2::MIN, Vec2::max));
        (low.midpoint(high), (high - low).max_element() / 2.0)
    }

    /// Brings the whole box into view at the next [`follow`](Self::follow).
    pub fn fit(&mut self) {
        (self.half_height, self.fitted) = (100.0 * self.diagonal, true);
    }

    /// Turns about the target by an azimuth and an elevation, in radians.
    pub fn orbit(&mut self, angles: Vec2) {
        use std::f32::consts::FRAC_PI_2;
        if !self.flat {
            self.azimuth += angles.x;
            self.elevation = (self.elevation + angles.y).clamp(-FRAC_PI_2, FRAC_PI_2);
            self.fitted = false;
        }
    }

    /// The azimuth and the elevation in degrees, as a [`Look`] has them.
    pub fn angles(&self) -> (f32, f32) {
        (self.azimuth.to_degrees() % 360.0, self.elevation.to_degrees())
    }

    /// Moves what is seen by a difference of places.
    pub fn pan(&mut self, shift: Vec2) {
        let [right, up, _] = self.axes();
        self.offset -= (right * shift.x * self.aspect + up * shift.y) * self.half_height;
        self.fitted = false;
    }

    /// Magnifies by `factor` about a place.
    pub fn zoom(&mut self, factor: f32, place: Vec2) {
        self.pan(-place);
        self.half_height = (self.half_height / factor).clamp(1e-3 * self.diagonal, 20.0 * self.diagonal);
        self.pan(place);
    }

    /// Right, up and forward.
    pub fn axes(&self) -> [Vec3; 3] {
        let right = Vec2::from_angle(self.azimuth).extend(0.0);
        let forward = Vec3::Z.cross(right) * self.elevation.cos() - Vec3::Z * self.elevation.sin();
        [right, right.cross(forward), forward]
    }

    /// The depth of the point that the camera orbits.
    pub fn target_depth(&self) -> f32 {
        if self.perspective { self.half_height / SPREAD } else { 3.0 * self.diagonal }
    }

    pub fn eye(&self) -> Vec3 {
        self.centre + self.offset - self.axes()[2] * self.target_depth()
    }

    /// Half the width and height of the view at `depth`.
    pub fn half_size(&self, depth: f32) -> Vec2 {
        Vec2::new(self.aspect, 1.0) * if self.perspective { SPREAD * depth } else { self.half_height }
    }

    /// The place and the depth of a point.
    pub fn project(&self, point: Vec3) -> (Vec2, f32) {
        let [across, height, depth] = self.axes().map(|axis| axis.dot(point - self.eye()));
        (Vec2::new(across, height) / self.half_size(depth), depth)
    }

    /// The point with this place and depth.
    pub fn unproject(&self, place: Vec2, depth: f32) -> Vec3 {
        let ([right, up, forward], offset) = (self.axes(), place * self.half_size(depth));
        self.eye() + right * offset.x + up * offset.y + forward * depth
    }
}
