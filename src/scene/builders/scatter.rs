//! The `Random` builder.

use std::f64::consts::PI;

use super::grid::Grid;
use super::placement::Placement;
use crate::error::Result;
use crate::scene::draft::Draft;
use crate::scene::random::Purpose;
use crate::scene::syntax::Node;

pub(super) const FIELDS: &[&str] =
    &["count", "density", "species", "min_distance", "region", "orientation", "velocity"];

/// The share of space that spheres cover, one `diameter` across, at a number `density`.
pub(super) fn packing(dimensions: usize, density: f64, diameter: f64) -> f64 {
    density * diameter * diameter * if dimensions == 2 { PI / 4.0 } else { PI / 6.0 * diameter }
}

pub(super) fn add(draft: &mut Draft, placement: &Placement) -> Result<()> {
    // Enough to come within a few hundredths of the packing at which random addition jams.
    const TRIES_EACH: usize = 200;
    const SPARE_TRIES: usize = 1_000_000;
    let (record, dimensions) = (placement.record, placement.dimensions);
    let count = placement.count(&draft.system, 1)?;
    let species = placement.species(draft, count)?;
    let distance = record.or("min_distance", 0.0, Node::not_negative)?;
    let crowded = |why: String| {
        let advice = "lower `min_distance` and start the run with `Minimize`, or use a `Lattice`";
        record.place("min_distance").error(format!("{why}; {advice}"))
    };
    // A handful of particles can reach out of the space that their centres are confined to.
    let covered = packing(dimensions, count as f64 / placement.volume()?, distance);
    let jammed = if dimensions == 2 { 0.547 } else { 0.384 };
    if count > 1000 && covered > jammed && placement.record.get("region").is_none() {
        return Err(crowded(format!("these particles would cover {covered:.2} of the box, but jam at {jammed}")));
    }

    let others = &draft.system.state.positions;
    let mut grid = (distance > 0.0).then(|| Grid::new(&placement.bounds, dimensions, distance, others.len() + count));
    grid.iter_mut().for_each(|grid| others.iter().for_each(|&position| grid.insert(position)));
    let mut stream = placement.stream(Purpose::Positions, 0);
    let mut positions = Vec::with_capacity(count);
    let mut tries = SPARE_TRIES;
    while positions.len() < count {
        let position = placement.candidate(&mut stream);
        if placement.allows(position) && grid.as_ref().is_none_or(|grid| grid.is_clear(position)) {
            grid.iter_mut().for_each(|grid| grid.insert(position));
            positions.push(position);
            tries = (tries + TRIES_EACH).min(SPARE_TRIES);
        } else if tries == 0 {
            return Err(crowded(format!("there is room for only {} of the {count} particles", positions.len())));
        } else {
            tries -= 1;
        }
    }
    placement.add(&mut draft.system, &positions, &species, true)
}
