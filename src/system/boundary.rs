//! The box and its walls.

use glam::{DMat3, DVec3, IVec3};
use serde::{Deserialize, Serialize};

/// A box whose edges are a = (lx, 0, 0), b = (xy, ly, 0) and c = (xz, yz, lz), as in LAMMPS.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SimulationBox {
    /// The corner where the edges start.
    pub origin: DVec3,
    /// lx, ly, lz.
    pub lengths: DVec3,
    /// xy, xz, yz, in units of length.
    pub tilt: DVec3,
    /// Whether each edge is periodic. Along an open one, particles may leave the box.
    pub periodic: [bool; 3],
}

impl SimulationBox {
    /// An upright, periodic box with a corner at zero.
    pub fn new(lengths: DVec3) -> Self {
        Self { origin: DVec3::ZERO, lengths, tilt: DVec3::ZERO, periodic: [true; 3] }
    }

    /// The edges, as columns.
    pub fn edges(&self) -> DMat3 {
        let (lengths, tilt) = (self.lengths, self.tilt);
        DMat3::from_cols(
            DVec3::X * lengths.x,
            DVec3::new(tilt.x, lengths.y, 0.0),
            DVec3::new(tilt.y, tilt.z, lengths.z),
        )
    }

    /// The volume, or in two dimensions the area.
    pub fn volume(&self, dimensions: usize) -> f64 {
        self.lengths.to_array()[..dimensions].iter().product()
    }

    /// The distances between opposite faces.
    pub fn widths(&self) -> DVec3 {
        let inverse = self.edges().inverse();
        DVec3::from_array([0, 1, 2].map(|axis| inverse.row(axis).length_recip()))
    }

    /// How many of each edge make up `vector`.
    #[inline]
    pub fn fractions(&self, vector: DVec3) -> DVec3 {
        let z = vector.z / self.lengths.z;
        let y = (vector.y - self.tilt.z * z) / self.lengths.y;
        DVec3::new((vector.x - self.tilt.x * y - self.tilt.y * z) / self.lengths.x, y, z)
    }

    /// Moves `position` into the box along the periodic edges, and gives the number of each edge taken off.
    pub fn wrap(&self, position: DVec3) -> (DVec3, IVec3) {
        let image = DVec3::select(self.periodic.into(), self.fractions(position - self.origin).floor(), DVec3::ZERO);
        (position - self.edges() * image, image.as_ivec3())
    }

    /// Undoes [`wrap`](Self::wrap).
    pub fn unwrap(&self, position: DVec3, image: IVec3) -> DVec3 {
        position + self.edges() * image.as_dvec3()
    }

    /// The image of `separation` that bonded terms use: the shortest along z, then y, then x.
    #[inline]
    pub fn nearest(&self, separation: DVec3) -> DVec3 {
        let is_short = (0..3).all(|axis| separation[axis].abs() < 0.49 * self.lengths[axis]);
        if is_short { separation } else { self.shortened(separation) }
    }

    fn shortened(&self, mut separation: DVec3) -> DVec3 {
        let edges = self.edges();
        for axis in (0..3).rev().filter(|&axis| self.periodic[axis]) {
            separation -= edges.col(axis) * (separation[axis] / self.lengths[axis]).round();
        }
        separation
    }

    /// The image flags that go as far in this box as `image` does in `other`, which repeats in the same way.
    pub(crate) fn image_of(&self, other: &Self, image: IVec3) -> IVec3 {
        self.fractions(other.edges() * image.as_dvec3()).round().as_ivec3()
    }

    /// The least tilted box that repeats in the same way. Shear makes a box ever narrower, but not this one.
    pub(crate) fn reduced(&self) -> Self {
        let shortened = |axis: usize| {
            let earlier = [0, 1, 2].map(|other| other < axis && self.periodic[other] && self.periodic[axis]);
            Self { periodic: earlier, ..*self }.nearest(self.edges().col(axis))
        };
        let (b, c) = (shortened(1), shortened(2));
        Self { tilt: DVec3::new(b.x, c.x, c.y), ..*self }
    }
}

/// A flat wall across an open axis, which mirrors the position and velocity of a particle that crosses it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reflector {
    /// 0, 1 or 2 for x, y or z.
    pub axis: usize,
    /// The wall's coordinate along the axis.
    pub position: f64,
    /// Whether particles stay above that coordinate, rather than below.
    pub keeps_above: bool,
}

impl Reflector {
    /// A wall that keeps particles above `position`.
    pub fn floor(axis: usize, position: f64) -> Self {
        Self { axis, position, keeps_above: true }
    }

    /// A wall that keeps particles below `position`.
    pub fn ceiling(axis: usize, position: f64) -> Self {
        Self { axis, position, keeps_above: false }
    }
}
