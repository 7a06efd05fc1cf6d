//! The periodic box whose fractions the device stores as integers.
//!
//! The *reduced box* is the user's with its tilts reduced and its open edges made far longer than the particles reach.
//! Shaders then know only periodic boundaries, and the difference of two positions wraps to the nearest image by itself.

use glam::{DMat3, DVec3, IVec3};
use serde::{Deserialize, Serialize};

use crate::system::{SimulationBox, State};

/// The bits of a fraction: a word for the forces, and 21 more for integration and for very large boxes.
const FRACTION_BITS: u32 = 53;
const LOW_BITS: u32 = FRACTION_BITS - 32;
/// Particles start in the middle third of an open edge.
const OPEN_FACTOR: f64 = 3.0;
/// How far from its middle they may be placed: a little short of where `reorder.wgsl` calls for a new layout.
pub(super) const OPEN_REACH: f64 = 0.19;

/// A position in fractions of the reduced box's edges.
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

/// How the reduced box follows from the user's box. It stays the same as the box scales and shears.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Reduction {
    /// The reduced box's edges in terms of the user's.
    pub basis: DMat3,
    /// From the user's origin to its own, in the reduced box's edges.
    pub shift: DVec3,
}

impl Reduction {
    /// One that leaves at least `margin` around the `count` particles along open edges, given where each is `unwrapped`.
    pub fn new(bounds: &SimulationBox, count: usize, unwrapped: impl Fn(usize) -> DVec3, margin: f64) -> Self {
        let mut reduction = Self { basis: DMat3::IDENTITY, shift: DVec3::ZERO };
        for (edge, along) in [(1, 0), (2, 1), (2, 0)] {
            if bounds.periodic[along] {
                let times = ((bounds.edges() * reduction.basis.col(edge))[along] / bounds.lengths[along]).round();
                let step = reduction.basis.col(along) * times;
                *reduction.basis.col_mut(edge) -= if bounds.periodic[edge] { step } else { DVec3::ZERO };
            }
        }
        if bounds.periodic.contains(&false) {
            let fractions = (0..count).map(|index| bounds.fractions(unwrapped(index) - bounds.origin));
            let (least, most) =
                fractions.fold((DVec3::ZERO, DVec3::ONE), |(least, most), at| (least.min(at), most.max(at)));
            let factors = OPEN_FACTOR * (most - least + 2.0 * margin / bounds.widths());
            for axis in (0..3).filter(|&axis| !bounds.periodic[axis]) {
                *reduction.basis.col_mut(axis) *= factors[axis];
                reduction.shift[axis] = 0.5 * (least[axis] + most[axis]) / factors[axis] - 0.5;
            }
        }
        reduction
    }

    /// Whether all particles are well inside the reduced box along its open edges.
    pub fn holds(&self, state: &State) -> bool {
        let reduced = self.around(&state.bounds);
        let inside = |index: usize| {
            let off_middle = (reduced.fractions(state.unwrapped(index) - reduced.origin) - 0.5).abs();
            (0..3).all(|axis| reduced.periodic[axis] || off_middle[axis] < OPEN_REACH)
        };
        !reduced.periodic.contains(&false) || (0..state.positions.len()).all(inside)
    }

    /// The reduced box of the user's.
    pub fn around(&self, bounds: &SimulationBox) -> SimulationBox {
        let edges = bounds.edges() * self.basis;
        with_edges(bounds, edges, bounds.origin + edges * self.shift)
    }

    /// The user's box once the reduced box has these `lengths` and `tilt`. Its origin stays.
    pub fn bounds(&self, bounds: &SimulationBox, lengths: DVec3, tilt: DVec3) -> SimulationBox {
        with_edges(bounds, SimulationBox { lengths, tilt, ..*bounds }.edges() * self.basis.inverse(), bounds.origin)
    }

    /// What turns a position and an image in `bounds` into those of the reduced box.
    pub fn fixer(self, bounds: &SimulationBox) -> impl Fn(DVec3, IVec3) -> (Fixed, IVec3) + Sync {
        let reduced = self.around(bounds);
        move |position, image| {
            let image = self.reduced_image(image);
            let whole = DVec3::select(reduced.periodic.into(), image.round(), DVec3::ZERO);
            let (fixed, more) = Fixed::new(reduced.fractions(position - reduced.origin) + (image - whole));
            (fixed, whole.as_ivec3().wrapping_add(more))
        }
    }

    /// An image of the user's box as one of the reduced box. Along open edges it is not whole.
    fn reduced_image(&self, image: IVec3) -> DVec3 {
        if image == IVec3::ZERO { DVec3::ZERO } else { self.basis.inverse() * image.as_dvec3() }
    }

    pub fn user_image(&self, image: IVec3) -> IVec3 {
        (self.basis * image.as_dvec3()).round().as_ivec3()
    }
}

fn with_edges(bounds: &SimulationBox, edges: DMat3, origin: DVec3) -> SimulationBox {
    let lengths = DVec3::new(edges.x_axis.x, edges.y_axis.y, edges.z_axis.z);
    SimulationBox { origin, lengths, tilt: DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y), ..*bounds }
}
