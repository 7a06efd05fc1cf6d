//! What a host hands over in a step, and what must be true of it.

use glam::{DQuat, DVec3};
use rayon::prelude::*;

use crate::engine::exchange::{FARTHEST_IMAGE, can_turn};
use crate::error::{Error, Result};
use crate::gpu::SHARE;
use crate::system::SimulationBox;

/// A host's particles at one step, as one array for each property: its own in any order, and then the ghosts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HostParticles<'a> {
    /// The box. A host whose ghosts are periodic images leaves those edges open.
    pub bounds: SimulationBox,
    /// The ids, by which bonded terms, exclusions, shapes and default charges are found in the engine's system.
    /// A ghost has the id of the particle that it stands for. An id that the system lacks has no bonds.
    pub ids: &'a [u64],
    /// Indices into the system's species.
    pub species: &'a [u32],
    /// Positions, wrapped or not.
    pub positions: &'a [DVec3],
    /// Charges. Empty for those of the system.
    pub charges: &'a [f64],
    /// Rotations from the body's axes to the lab's. They may be left empty if the system has no shapes.
    pub orientations: &'a [DQuat],
    /// How many particles at the end of the arrays are ghosts, which exert forces but get none.
    pub ghosts: usize,
    /// Who finds the pairs.
    pub neighbors: Neighbors<'a>,
}

/// Who finds the pairs of a host's particles.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub enum Neighbors<'a> {
    /// The device, which builds its lists anew only when particles have moved too far.
    #[default]
    Device,
    /// The host, with this list.
    List(NeighborList<'a>),
    /// The host, with the last list that it gave. The ids must be the same as then, and in the same order.
    SameList,
}

/// A host's own neighbor list, by places in the arrays of [`HostParticles`].
///
/// It is a *full* list: a row names, once, every particle within the cutoff of the row's own, so most pairs are in two
/// rows. It may name more, bonded partners too. An owned particle without a row is treated as a ghost is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NeighborList<'a> {
    /// The particle of each row: any of the owned ones, in any order.
    pub particles: &'a [u32],
    /// Row `r` is `neighbors[starts[r]..starts[r + 1]]`.
    pub starts: &'a [usize],
    /// The rows, one after the other.
    pub neighbors: &'a [u32],
}

impl<'a> NeighborList<'a> {
    /// A list with one row for each of `particles`, and one more of `starts`.
    pub fn new(particles: &'a [u32], starts: &'a [usize], neighbors: &'a [u32]) -> Self {
        Self { particles, starts, neighbors }
    }
}

impl<'a> HostParticles<'a> {
    /// Particles with the system's charges and no ghosts, whose pairs the device finds.
    pub fn new(bounds: SimulationBox, ids: &'a [u64], species: &'a [u32], positions: &'a [DVec3]) -> Self {
        let neighbors = Neighbors::Device;
        Self { bounds, ids, species, positions, charges: &[], orientations: &[], ghosts: 0, neighbors }
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn owned(&self) -> usize {
        self.len() - self.ghosts
    }

    /// Checks what takes no pass over the particles. `shaped` says whether they need orientations.
    pub(super) fn check_lengths(&self, shaped: bool) -> Result<()> {
        const MOST_PARTICLES: usize = 1 << 27;
        let count = self.len();
        if count > MOST_PARTICLES {
            return Err(Error::input(format!("{count} particles are too many for one GPU")));
        } else if self.ghosts > count {
            return Err(Error::input(format!("there are {} ghosts among only {count} particles", self.ghosts)));
        }
        let arrays = [
            ("species", self.species.len(), true),
            ("positions", self.positions.len(), true),
            ("charges", self.charges.len(), false),
            ("orientations", self.orientations.len(), shaped),
        ];
        match arrays.into_iter().find(|&(_, length, needed)| length != count && (needed || length > 0)) {
            Some((what, length, _)) if length < count => {
                Err(self.blame(length, &format!("is missing from the {what}: there are {length} for {count} ids")))
            }
            Some((what, length, _)) => Err(Error::input(format!(
                "the particle at index {count} has no id: there are {length} {what} for {count} ids"
            ))),
            None => Ok(()),
        }
    }

    pub(super) fn check_values(&self, species: usize) -> Result<()> {
        let bounds = &self.bounds;
        let reach = DVec3::select(bounds.periodic.into(), DVec3::splat(FARTHEST_IMAGE), DVec3::MAX);
        let placed = |position: &DVec3| bounds.fractions(position - bounds.origin).abs().cmplt(reach).all();
        self.each(self.positions, placed, "has a position that is not finite, or absurdly far from the box")?;
        self.each(self.species, |&index| (index as usize) < species, "has a species that does not exist")?;
        self.each(self.charges, |charge| charge.is_finite(), "has a charge that is not finite")?;
        self.each(self.orientations, can_turn, "has a quaternion that is zero or not finite")
    }

    fn each<T: Sync>(&self, values: &[T], valid: impl Fn(&T) -> bool + Sync, fault: &str) -> Result<()> {
        let is_valid = values.par_chunks(SHARE).all(|values| values.iter().all(&valid));
        let culprit = if is_valid { None } else { values.iter().position(|value| !valid(value)) };
        culprit.map_or(Ok(()), |index| Err(self.blame(index, fault)))
    }

    pub(super) fn blame(&self, index: usize, fault: &str) -> Error {
        let id = self.ids[index];
        Error::input(format!("particle {id}, at index {index}, {fault}")).involving([id])
    }
}

/// Which particles the device holds.
#[derive(Default)]
pub(super) struct Identities {
    pub ids: Vec<u64>,
    species: Vec<u32>,
    charges: Vec<f64>,
    ghosts: usize,
}

impl Identities {
    /// Whether `particles` are these, in this order.
    pub fn names(&self, particles: &HostParticles<'_>) -> bool {
        self.ghosts == particles.ghosts && equal(&self.ids, particles.ids)
    }

    /// Whether they have the same species and charges too.
    pub fn describes(&self, particles: &HostParticles<'_>) -> bool {
        self.names(particles) && equal(&self.species, particles.species) && equal(&self.charges, particles.charges)
    }

    pub fn record(&mut self, particles: &HostParticles<'_>) {
        particles.ids.par_iter().copied().with_min_len(SHARE).collect_into_vec(&mut self.ids);
        particles.species.par_iter().copied().with_min_len(SHARE).collect_into_vec(&mut self.species);
        particles.charges.par_iter().copied().with_min_len(SHARE).collect_into_vec(&mut self.charges);
        self.ghosts = particles.ghosts;
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.ids[..]) + size_of_val(&self.species[..]) + size_of_val(&self.charges[..])
    }
}

fn equal<T: bytemuck::Pod>(first: &[T], second: &[T]) -> bool {
    let [first, second] = [first, second].map(|values| bytemuck::cast_slice::<T, u8>(values).par_chunks(32 * SHARE));
    first.len() == second.len() && first.zip(second).all(|(first, second)| first == second)
}
