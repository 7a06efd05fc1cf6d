//! The moment at which lists were built, and how long they last.

use glam::{DMat3, DVec3, IVec3};

use crate::cpu;
use crate::system::{SimulationBox, State};

/// The narrowest and the widest skin, in cutoffs.
const SKINS: [f64; 2] = [0.04, 0.8];

/// All that decides the lists. A checkpoint holds it, so that a run goes on with the same ones.
pub(in crate::reference) struct Anchor {
    pub step: u64,
    /// How far the lists reach beyond each cutoff.
    pub skin: f64,
    pub bounds: SimulationBox,
    /// From the box's origin to each particle's image in the upright brick lx × ly × lz, which holds exactly one image
    /// of each point however tilted the box is.
    pub places: Vec<DVec3>,
    /// The edges to add to each unwrapped position to reach that image.
    pub shifts: Vec<IVec3>,
}

impl Anchor {
    pub(super) fn new(state: &State, skin: f64, step: u64) -> Self {
        let (bounds, edges, count) = (state.bounds, state.bounds.edges(), state.positions.len());
        let image = |index: usize| {
            let (mut place, mut shift) = (state.positions[index] - bounds.origin, IVec3::ZERO);
            for axis in [2, 1, 0] {
                if bounds.periodic[axis] && !(0.0..bounds.lengths[axis]).contains(&place[axis]) {
                    let count = -(place[axis] / bounds.lengths[axis]).floor();
                    (place, shift[axis]) = (place + edges.col(axis) * count, count as i32);
                }
            }
            (place, shift)
        };
        let places = cpu::collect(count, |index| image(index).0);
        let shifts = cpu::collect(count, |index| image(index).1.wrapping_sub(state.images[index]));
        Self { step, skin, bounds, places, shifts }
    }

    /// Whether it could have been made for a system with this `cutoff`.
    pub fn is_sound(&self, cutoff: f64) -> bool {
        let most = DVec3::select(self.bounds.periodic.into(), 2.0 * self.bounds.lengths, DVec3::MAX);
        (0.0..=cutoff).contains(&self.skin) && self.places.iter().all(|place| place.abs().cmple(most).all())
    }

    /// Finds the present `places`. Gives whether the lists still hold every pair within `cutoff`, given how far the box
    /// has strained and the two fastest particles have moved.
    pub(super) fn follow(&self, state: &State, cutoff: f64, places: &mut Vec<DVec3>) -> bool {
        let (origin, edges) = (state.bounds.origin, state.bounds.edges());
        let strain = (edges - self.bounds.edges()) * self.bounds.edges().inverse();
        let is_strained = strain != DMat3::ZERO;
        let largest_two = |[first, second]: [f64; 2], next: f64| match next > second {
            true => [first.max(next), first.min(next)],
            false => [first, second],
        };
        places.resize(self.places.len(), DVec3::ZERO);
        let farthest = cpu::map(cpu::pieces(places), |(start, places)| {
            let now = state.positions[start..].iter().zip(&state.images[start..]);
            let then = self.places[start..].iter().zip(&self.shifts[start..]);
            let squares = places.iter_mut().zip(now.zip(then)).map(|(place, ((&position, image), (&old, &shift)))| {
                let crossed = image.wrapping_add(shift);
                *place = position - origin;
                if crossed != IVec3::ZERO {
                    *place += edges * crossed.as_dvec3();
                }
                place.distance_squared(if is_strained { old + strain * old } else { old })
            });
            squares.fold([0.0; 2], largest_two)
        });
        let moved: f64 = farthest.into_iter().flatten().fold([0.0; 2], largest_two).map(f64::sqrt).iter().sum();
        let shrinkage = strain.to_cols_array().iter().map(|part| part * part).sum::<f64>().sqrt();
        (cutoff + self.skin) * (1.0 - shrinkage) - moved >= cutoff
    }

    pub(super) fn first_skin(cutoff: f64) -> f64 {
        0.15 * cutoff
    }

    /// The skin for the lists that replace these at `step`, by a model of the cost and never by a timing. It takes the
    /// life of a list to grow as its skin does, and its `lanes` for each particle as the cube of its reach.
    pub(super) fn next_skin(&self, cutoff: f64, lanes: f64, step: u64) -> f64 {
        /// What a build costs for each particle and for each lane, in lanes of one step.
        const BUILD: [f64; 2] = [60.0, 1.0];
        let life = step.saturating_sub(self.step).max(1) as f64;
        let cost = |&skin: &f64| {
            let growth = (cutoff + skin) / (cutoff + self.skin);
            let lanes = lanes * growth * growth * growth;
            lanes + (BUILD[0] + BUILD[1] * lanes) / (life * skin / self.skin)
        };
        let skins = [0.8, 0.92, 1.0, 1.08, 1.25].map(|by| (by * self.skin).clamp(SKINS[0] * cutoff, SKINS[1] * cutoff));
        skins.into_iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(self.skin)
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.places[..]) + size_of_val(&self.shifts[..])
    }
}
