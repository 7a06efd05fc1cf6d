//! Boxes as other programs describe them.

use glam::{DMat3, DVec3};

use crate::system::SimulationBox;

/// A box with any three edges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub origin: DVec3,
    /// As columns.
    pub edges: DMat3,
    pub periodic: [bool; 3],
}

impl Cell {
    /// A periodic cell with a corner at zero.
    pub fn new(edges: DMat3) -> Self {
        Self { origin: DVec3::ZERO, edges, periodic: [true; 3] }
    }

    /// From LAMMPS's lengths and tilt.
    pub fn tilted(origin: DVec3, lengths: DVec3, tilt: DVec3) -> Self {
        Self { origin, ..Self::new(SimulationBox { tilt, ..SimulationBox::new(lengths) }.edges()) }
    }

    /// From a crystallographer's lengths, and the cosines of α, β and γ. Lengths of zero stand for no cell.
    pub fn crystal(lengths: DVec3, cosines: DVec3) -> Option<Self> {
        // A right angle's cosine comes out as 6e-17, which would tilt the box.
        let cosines = DVec3::select(cosines.abs().cmplt(DVec3::splat(1e-12)), DVec3::ZERO, cosines);
        let b = DVec3::new(cosines.z, (1.0 - cosines.z * cosines.z).sqrt(), 0.0);
        let cy = (cosines.x - cosines.y * cosines.z) / b.y;
        let c = DVec3::new(cosines.y, cy, (1.0 - cosines.y * cosines.y - cy * cy).sqrt());
        let edges = DMat3::from_cols(DVec3::X * lengths.x, b * lengths.y, c * lengths.z);
        (lengths != DVec3::ZERO).then(|| Self::new(edges))
    }

    pub fn is_left_handed(&self) -> bool {
        self.edges.determinant() < 0.0
    }

    /// The same region with a along x and b in the xy plane, and the rotation that took it there, if one was needed.
    /// A left-handed cell has its third edge reversed. A cell without volume gives nothing.
    pub fn upright(&self) -> Option<(SimulationBox, Option<DMat3>)> {
        let (mut origin, DMat3 { x_axis: a, y_axis: b, z_axis: mut c }) = (self.origin, self.edges);
        if self.is_left_handed() {
            (origin, c) = (origin + c, -c);
        }
        let turned = [a.y, a.z, b.z] != [0.0; 3] || a.x < 0.0 || b.y < 0.0;
        let rotation = turned.then(|| {
            let (x, z) = (a.normalize(), a.cross(b).normalize());
            DMat3::from_cols(x, z.cross(x), z).transpose()
        });
        let [origin, a, b, c] = [origin, a, b, c].map(|vector| rotation.map_or(vector, |turn| turn * vector));
        let (lengths, tilt) = (DVec3::new(a.x, b.y, c.z), DVec3::new(b.x, c.x, c.y));
        let sound = origin.is_finite()
            && tilt.is_finite()
            && lengths.element_product().is_normal()
            && lengths.cmpgt(DVec3::new(a.length(), b.length(), c.length()) * 1e-9).all();
        sound.then_some((SimulationBox { origin, lengths, tilt, periodic: self.periodic }, rotation))
    }
}

/// The lengths of a box's edges, and the cosines of α, β and γ.
pub(super) fn lengths_and_cosines(bounds: &SimulationBox) -> (DVec3, DVec3) {
    let DMat3 { x_axis: a, y_axis: b, z_axis: c } = bounds.edges();
    let cosine = |u: DVec3, v: DVec3| u.normalize().dot(v.normalize());
    (DVec3::new(a.length(), b.length(), c.length()), DVec3::new(cosine(b, c), cosine(a, c), cosine(a, b)))
}

/// An open box around `positions`, with a margin.
pub(super) fn enclosing(positions: &[DVec3]) -> SimulationBox {
    let low = positions.iter().copied().reduce(DVec3::min).unwrap_or_default();
    let high = positions.iter().copied().reduce(DVec3::max).unwrap_or_default();
    let margin = (0.05 * (high - low).max_element()).max(1.0);
    SimulationBox { origin: low - margin, periodic: [false; 3], ..SimulationBox::new(high - low + 2.0 * margin) }
}
