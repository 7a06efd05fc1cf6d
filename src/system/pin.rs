//! Frozen particles in a box that changes.
//!
//! A frozen object can stay where it is while the box changes around it, and is then *pinned*. A frozen layer that
//! meets its own periodic image cannot, since the box would crush or tear it at the seam, so the box carries it along.

use glam::DVec3;

use super::{Stage, System};

/// The gap, in ranges of the forces, that an object must leave to its own image so as not to count as a layer.
const LEAST_GAP: f64 = 1.5;

impl System {
    /// The middle of the frozen particles, from the box's origin, if `stage` pins them in the present state. The images
    /// that are nearest to it are those that stay, so image flags play no part.
    pub(crate) fn pin(&self, stage: &Stage) -> Option<DVec3> {
        if !stage.changes_box_around_frozen() || stage.remap_frozen == Some(true) {
            return None;
        }
        let (bounds, positions) = (self.state.bounds, &self.state.positions);
        let is_frozen = |index: &usize| self.is_frozen(stage, *index);
        let bonds = self.topology.bonds.atoms.iter().map(|atoms| atoms.map(|atom| atom as usize));
        let lengths = bonds
            .filter(|atoms| atoms.iter().all(is_frozen))
            .map(|[a, b]| bounds.nearest(positions[a] - positions[b]).length());
        let reach = LEAST_GAP * lengths.fold(self.cutoff(), f64::max);

        let frozen = (0..self.len()).filter(is_frozen);
        let mut places: Vec<DVec3> = frozen.map(|index| bounds.wrap(positions[index]).0 - bounds.origin).collect();
        let mut middle = DVec3::ZERO;
        // In the order in which nearest images are chosen.
        for axis in (0..3).rev().filter(|&axis| bounds.periodic[axis]) {
            let length = bounds.lengths[axis];
            let (start, gap) = widest_gap(places.iter().map(|place| place[axis]), length)?;
            if gap < reach.min(0.5 * length) && stage.remap_frozen.is_none() {
                return None;
            }
            // Of the middle's images, the one beside the first particle, which then stays where it is in the box.
            let opposite = start + 0.5 * (gap + length);
            middle[axis] = opposite - length * ((opposite - places[0][axis]) / length).round();
            for place in &mut places {
                *place -= bounds.edges().col(axis) * ((place[axis] - middle[axis]) / length).round();
            }
        }
        Some(middle)
    }
}

/// The start and the width of the widest interval without any of `places`, on a circle of this `length`.
fn widest_gap(places: impl Iterator<Item = f64>, length: f64) -> Option<(f64, f64)> {
    let mut places: Vec<f64> = places.map(|place| place.rem_euclid(length)).collect();
    places.sort_unstable_by(f64::total_cmp);
    places.push(places.first()? + length);
    places.windows(2).map(|pair| (pair[0], pair[1] - pair[0])).max_by(|a, b| a.1.total_cmp(&b.1))
}
