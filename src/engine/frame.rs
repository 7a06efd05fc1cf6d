//! The periodic cell whose fractions the device stores as integers.
//!
//! It is the user's box with its tilts reduced and its open edges stretched far past the particles, so that shaders
//! know one kind of boundary, and the difference of two positions wraps to the nearest image by itself.

use glam::{DMat3, DVec3, IVec3};
use serde::{Deserialize, Serialize};

use crate::system::{SimulationBox, State};

/// The bits of a fraction: a word for the forces, and 21 more for integration and for very large boxes.
const FRACTION_BITS: u32 = 53;
const LOW_BITS: u32 = FRACTION_BITS - 32;
/// Particles start in the middle third of an open edge.
const OPEN_STRETCH: f64 = 3.0;
/// How far from its middle they may be placed: a little short of where `reorder.wgsl` calls for a new frame.
pub(super) const OPEN_REACH: f64 = 0.19;

/// A position in fractions of the frame's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Fixed {
    pub high: [u32; 3],
    pub low: [u32; 2],
}

impl Fixed {
    /// Splits fractions into whole edges and the rest.
    #[inline]
    pub fn new(fractions: DVec3) -> (Self, IVec3) {
        // `floor` is a slow call on plain x86-64, so this truncates, and borrows an edge if the rest is negative.
        let whole = fractions.as_ivec3();
        let bits = ((fractions - whole.as_dvec3()) * (1u64 << FRACTION_BITS) as f64).as_i64vec3();
        let [x, y, z] = (bits & ((1 << LOW_BITS) - 1)).to_array();
        let low = x | y << LOW_BITS | z << (2 * LOW_BITS);
        (
            Self { high: (bits >> LOW_BITS).as_uvec3().to_array(), low: [low as u32, (low >> 32) as u32] },
            whole.wrapping_add((bits >> FRACTION_BITS).as_ivec3()),
        )
    }

    pub fn fractions(self) -> DVec3 {
        let low = u64::from(self.low[1]) << 32 | u64::from(self.low[0]);
        let bits = |axis: usize| {
            u64::from(self.high[axis]) << LOW_BITS | (low >> (LOW_BITS as usize * axis) & ((1 << LOW_BITS) - 1))
        };
        DVec3::from_array([0, 1, 2].map(|axis| bits(axis) as f64)) / (1u64 << FRACTION_BITS) as f64
    }

    /// The faces crossed on the short way here from `anchor`.
    pub fn crossings(self, anchor: [u32; 3]) -> IVec3 {
        IVec3::from_array([0, 1, 2].map(|axis| {
            let moved = self.high[axis].wrapping_sub(anchor[axis]) as i32;
            ((i64::from(anchor[axis]) + i64::from(moved)) >> 32) as i32
        }))
    }
}

/// How the frame follows from the user's box. It stays the same as the box scales and shears.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Frame {
    /// The frame's edges in terms of the box's.
    pub basis: DMat3,
    /// From the box's origin to the frame's, in the frame's edges.
    pub shift: DVec3,
}

impl Frame {
    /// A frame that leaves at least `margin` around the particles along open edges.
    pub fn new(state: &State, margin: f64) -> Self {
        let bounds = &state.bounds;
        let mut frame = Self { basis: DMat3::IDENTITY, shift: DVec3::ZERO };
        for (edge, along) in [(1, 0), (2, 1), (2, 0)] {
            if bounds.periodic[along] {
                let times = ((bounds.edges() * frame.basis.col(edge))[along] / bounds.lengths[along]).round();
                let step = frame.basis.col(along) * times;
                *frame.basis.col_mut(edge) -= if bounds.periodic[edge] { step } else { DVec3::ZERO };
            }
        }
        if bounds.periodic.contains(&false) {
            let fractions =
                (0..state.positions.len()).map(|index| bounds.fractions(state.unwrapped(index) - bounds.origin));
            let (least, most) =
                fractions.fold((DVec3::ZERO, DVec3::ONE), |(least, most), at| (least.min(at), most.max(at)));
            let stretch = OPEN_STRETCH * (most - least + 2.0 * margin / bounds.widths());
            for axis in (0..3).filter(|&axis| !bounds.periodic[axis]) {
                *frame.basis.col_mut(axis) *= stretch[axis];
                frame.shift[axis] = 0.5 * (least[axis] + most[axis]) / stretch[axis] - 0.5;
            }
        }
        frame
    }

    /// Whether all particles are well inside the frame along its open edges.
    pub fn holds(&self, state: &State) -> bool {
        let cell = self.around(&state.bounds);
        let inside = |index: usize| {
            let off_middle = (cell.fractions(state.unwrapped(index) - cell.origin) - 0.5).abs();
            (0..3).all(|axis| cell.periodic[axis] || off_middle[axis] < OPEN_REACH)
        };
        !cell.periodic.contains(&false) || (0..state.positions.len()).all(inside)
    }

    /// The frame of the user's box, as a box.
    pub fn around(&self, bounds: &SimulationBox) -> SimulationBox {
        let edges = bounds.edges() * self.basis;
        with_edges(bounds, edges, bounds.origin + edges * self.shift)
    }

    /// The user's box once the frame has these `lengths` and `tilt`. Its origin stays.
    pub fn bounds(&self, bounds: &SimulationBox, lengths: DVec3, tilt: DVec3) -> SimulationBox {
        with_edges(bounds, SimulationBox { lengths, tilt, ..*bounds }.edges() * self.basis.inverse(), bounds.origin)
    }

    /// An image of the box as an image of the frame. Along open edges it is not whole.
    pub fn image_of_frame(&self, image: IVec3) -> DVec3 {
        if image == IVec3::ZERO { DVec3::ZERO } else { self.basis.inverse() * image.as_dvec3() }
    }

    pub fn image_of_box(&self, image: IVec3) -> IVec3 {
        (self.basis * image.as_dvec3()).round().as_ivec3()
    }
}

fn with_edges(bounds: &SimulationBox, edges: DMat3, origin: DVec3) -> SimulationBox {
    let lengths = DVec3::new(edges.x_axis.x, edges.y_axis.y, edges.z_axis.z);
    SimulationBox { origin, lengths, tilt: DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y), ..*bounds }
}
