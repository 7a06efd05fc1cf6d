//! The box and the positions as a file is to have them.

use glam::DVec3;

use super::Frame;
use super::whole::whole_molecules;
use crate::system::{SimulationBox, State};

/// The box, positions and image flags to write, unless they are the frame's own.
///
/// The box is in its least tilted form, and encloses the particles along its open edges.
pub(super) fn place(frame: &Frame, has_images: bool) -> Option<State> {
    let own = &frame.system.state;
    let copy = || State { positions: own.positions.clone(), images: own.images.clone(), ..State::new(own.bounds) };
    // A cell that came as lengths and angles is a crystal's, unless only shear could have made it.
    let most = if frame.source.is_some_and(|source| source.details.has_crystal_cell) { 1.0 } else { 0.5 };
    let SimulationBox { lengths, tilt, .. } = own.bounds;
    let leaning = (tilt / DVec3::new(lengths.x, lengths.x, lengths.y)).abs().max_element() > most + 1e-9;
    let reduced = Some(own.bounds.reduced()).filter(|reduced| leaning && *reduced != own.bounds);
    let mut placed = reduced.map(|bounds| rewrapped(copy(), bounds));
    if !has_images && let Some(positions) = whole_molecules(frame.system, placed.as_ref().unwrap_or(own)) {
        placed.get_or_insert_with(copy).positions = positions;
    }
    if let Some(bounds) = enlarged(placed.as_ref().unwrap_or(own)) {
        placed.get_or_insert_with(copy).bounds = bounds;
    }
    placed
}

/// `state` in another box that repeats in the same way, with the same unwrapped positions.
fn rewrapped(mut state: State, bounds: SimulationBox) -> State {
    for (position, image) in state.positions.iter_mut().zip(&mut state.images) {
        let (inside, crossed) = bounds.wrap(*position);
        (*position, *image) = (inside, bounds.image_of(&state.bounds, *image).saturating_add(crossed));
    }
    State { bounds, ..state }
}

/// The box with its open sides moved past the particles, if any lie beyond them.
fn enlarged(State { bounds, positions, .. }: &State) -> Option<SimulationBox> {
    const MARGIN: f64 = 0.05;
    if bounds.periodic == [true; 3] {
        return None;
    }
    let fractions = positions.iter().map(|&position| bounds.fractions(position - bounds.origin));
    let inside = DVec3::splat(0.5);
    let (low, high) = fractions
        .map(|fraction| DVec3::select(bounds.periodic.into(), inside, fraction))
        .fold((inside, inside), |(low, high), fraction| (low.min(fraction), high.max(fraction)));
    let margin = MARGIN * (high.max(DVec3::ONE) - low.min(DVec3::ZERO));
    let low = DVec3::select(low.cmplt(DVec3::ZERO), low - margin, DVec3::ZERO);
    let scale = DVec3::select(high.cmpge(DVec3::ONE), high + margin, DVec3::ONE) - low;
    (scale != DVec3::ONE && scale.is_finite()).then(|| SimulationBox {
        origin: bounds.origin + bounds.edges() * low,
        lengths: bounds.lengths * scale,
        tilt: bounds.tilt * DVec3::new(scale.y, scale.z, scale.z),
        ..*bounds
    })
}
