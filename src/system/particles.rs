//! The particles, as one array for each property.

use glam::{DQuat, DVec3, IVec3};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::check::require;
use super::{Contacts, Label, SimulationBox, System};
use crate::error::Result;

/// A type of particle: what pair coefficients are given for, and the defaults of new particles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Species {
    /// The name that scenes and files use.
    pub name: String,
    /// The mass of a new particle.
    pub mass: f64,
    /// The charge of a new particle.
    pub charge: f64,
    /// The three full diameters of a new particle, if it has a shape.
    pub shape: Option<DVec3>,
    /// The radius to draw.
    pub radius: Option<f64>,
    /// The sRGB colour to draw.
    pub color: Option<[u8; 3]>,
    /// The chemical symbol, where a file gives one.
    pub element: Option<String>,
}

impl Species {
    /// A neutral point particle.
    pub fn new(name: impl Into<String>, mass: f64) -> Self {
        Self { name: name.into(), mass, charge: 0.0, shape: None, radius: None, color: None, element: None }
    }
}

/// One of a system's sets of particles. Membership is settled when the system is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection(pub(crate) u8);

impl Selection {
    /// The most selections that a system can have.
    pub(crate) const LIMIT: usize = 32;

    /// Its bit in [`Particles::selections`].
    pub fn bit(self) -> u32 {
        1 << self.0
    }

    /// Whether a particle with these [`Particles::selections`] belongs to it.
    pub fn holds(self, selections: u32) -> bool {
        selections & self.bit() != 0
    }
}

/// The lasting properties of the particles, in ascending id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Particles {
    /// The ids that users see.
    pub ids: Vec<u64>,
    /// Indices into [`System::species`].
    pub species: Vec<u32>,
    /// Masses. A particle without one is a virtual site, or stays where it is.
    pub masses: Vec<f64>,
    /// Charges.
    pub charges: Vec<f64>,
    /// Molecule ids; 0 is none.
    pub molecules: Vec<u64>,
    /// One bit for each [`Selection`].
    pub selections: Vec<u32>,
    /// Full diameters along the body axes, zero for a point. Empty if no particle has a shape.
    pub shapes: Vec<DVec3>,
    /// Further numbers that each particle has, by name. A particle that is added takes those of the last of its species.
    pub(crate) attributes: IndexMap<String, Vec<f64>>,
    /// If a cutoff is a formula of attributes, a length for each particle. No pair's cutoff is over the sum of its two.
    pub(crate) reaches: Vec<f64>,
    // Each of the rest may be shorter than the others, since the particles after its end have none.
    /// By global, how much each charge grows with it.
    pub(crate) charge_slopes: IndexMap<String, Vec<f64>>,
    /// The names that a PDB file gave.
    pub(crate) labels: Vec<Option<Label>>,
    /// Diameters to draw, where those of a species differ.
    pub(crate) diameters: Vec<f64>,
    /// Principal moments of inertia other than a uniform solid's, or zero.
    pub(crate) moments: Vec<DVec3>,
}

impl Particles {
    /// The values of one of the scene's `attributes`.
    pub fn attribute(&self, name: &str) -> Option<&[f64]> {
        self.attributes.get(name).map(Vec::as_slice)
    }

    pub(crate) fn label(&self, index: usize) -> Option<Label> {
        self.labels.get(index).copied().flatten()
    }

    /// The indices of each molecule's particles, in ascending molecule id.
    pub(crate) fn by_molecule(&self) -> Vec<Vec<u32>> {
        let molecule = |&index: &u32| self.molecules[index as usize];
        let mut indices: Vec<u32> = (0..self.molecules.len() as u32).filter(|index| molecule(index) != 0).collect();
        indices.sort_by_key(molecule);
        indices.chunk_by(|a, b| molecule(a) == molecule(b)).map(<[u32]>::to_vec).collect()
    }
}

/// What changes as a system runs, in the order of [`Particles`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct State {
    /// The box.
    pub bounds: SimulationBox,
    /// Positions. A simulation accepts any, and gives them back wrapped into the box.
    pub positions: Vec<DVec3>,
    /// How many of each edge to add to unwrap a position.
    pub images: Vec<IVec3>,
    /// Velocities, at the same instant as the positions.
    pub velocities: Vec<DVec3>,
    /// Rotations from the body frame to the lab frame. Empty if no particle has a shape or a heading.
    pub orientations: Vec<DQuat>,
    /// Angular momenta in the lab frame, as many as there are orientations.
    pub angular_momenta: Vec<DVec3>,
    pub(crate) contacts: Contacts,
}

impl State {
    /// An empty box.
    pub fn new(bounds: SimulationBox) -> Self {
        Self {
            bounds,
            positions: Vec::new(),
            images: Vec::new(),
            velocities: Vec::new(),
            orientations: Vec::new(),
            angular_momenta: Vec::new(),
            contacts: Contacts::default(),
        }
    }

    /// The position that particle `index` would have if it had never been wrapped.
    pub fn unwrapped(&self, index: usize) -> DVec3 {
        self.bounds.unwrap(self.positions[index], self.images[index])
    }

    /// Gives the particle at `index` the position, the velocity and any orientation of `particle`.
    pub(crate) fn set(&mut self, index: usize, particle: &Particle) {
        (self.positions[index], self.velocities[index]) = (particle.position, particle.velocity);
        if let Some(orientation) = self.orientations.get_mut(index) {
            *orientation = particle.orientation.unwrap_or(*orientation);
        }
    }

    /// Where these particles are once they are together. Image flags say that, unless nearest images make them so
    /// compact that there is no doubt, as they do for a file that has no flags.
    pub(crate) fn whole(&self, atoms: &[u32]) -> Vec<DVec3> {
        let bounds = &self.bounds;
        let by_flags: Vec<DVec3> = atoms.iter().map(|&atom| self.unwrapped(atom as usize)).collect();
        let nearest: Vec<DVec3> = by_flags.iter().map(|&at| by_flags[0] + bounds.nearest(at - by_flags[0])).collect();
        let fractions = nearest.iter().map(|&at| bounds.fractions(at - nearest[0]));
        let (low, high) = fractions.fold((DVec3::ZERO, DVec3::ZERO), |(low, high), at| (low.min(at), high.max(at)));
        if (0..3).all(|axis| !bounds.periodic[axis] || (high - low)[axis] < 0.5) { nearest } else { by_flags }
    }
}

/// A particle to add to a [`System`]. Its mass, charge and shape are its species'.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Particle {
    /// An index into [`System::species`].
    pub species: u32,
    /// Where it is.
    pub position: DVec3,
    /// How fast it moves.
    pub velocity: DVec3,
    /// How it is turned.
    pub orientation: Option<DQuat>,
    /// Its molecule's id, or 0.
    pub molecule: u64,
}

impl Particle {
    /// A particle at rest.
    pub fn new(species: u32, position: DVec3) -> Self {
        Self { species, position, ..Self::default() }
    }
}

impl System {
    /// Appends a particle, and gives its id: one more than the highest, those that wait to be poured included.
    ///
    /// # Panics
    /// If the system has no such species.
    pub fn add_particle(&mut self, particle: Particle) -> u64 {
        let (count, species) = (self.len(), &self.species[particle.species as usize]);
        let (particles, state) = (&mut self.particles, &mut self.state);
        let id = particles.ids.last().map_or(0, |&last| last).max(self.reserved_ids) + 1;
        let reaches = Some(&mut particles.reaches).filter(|reaches| !reaches.is_empty());
        for values in particles.attributes.values_mut().chain(reaches) {
            let alike = particles.species.iter().rposition(|&species| species == particle.species);
            values.push(alike.map(|index| &values[index]).or(values.last()).copied().unwrap_or_default());
        }
        particles.ids.push(id);
        particles.species.push(particle.species);
        particles.masses.push(species.mass);
        particles.charges.push(species.charge);
        particles.molecules.push(particle.molecule);
        particles.selections.push(0);
        state.positions.push(particle.position);
        state.images.push(IVec3::ZERO);
        state.velocities.push(particle.velocity);
        if species.shape.is_some() || !particles.shapes.is_empty() {
            particles.shapes.resize(count, DVec3::ZERO);
            particles.shapes.push(species.shape.unwrap_or_default());
        }
        if species.shape.is_some() || particle.orientation.is_some() || !state.orientations.is_empty() {
            state.orientations.resize(count, DQuat::IDENTITY);
            state.orientations.push(particle.orientation.unwrap_or_default());
            state.angular_momenta.resize(count + 1, DVec3::ZERO);
        }
        id
    }

    /// The index of the particle with this id.
    pub fn index_of(&self, id: u64) -> Option<usize> {
        index_among(&self.particles.ids, id)
    }

    /// The selection of this name, among [`selections`](Self::selections).
    pub fn selection(&self, name: &str) -> Option<Selection> {
        self.selections
            .iter()
            .take(Selection::LIMIT)
            .position(|known| known == name)
            .map(|index| Selection(index as u8))
    }

    /// Makes a new selection, of the particles for whose index `is_member` is true.
    pub fn add_selection(&mut self, name: &str, mut is_member: impl FnMut(&Self, usize) -> bool) -> Result<Selection> {
        require!(self.selection(name).is_none(), "there is a selection `{name}` already");
        require!(self.selections.len() < Selection::LIMIT, "a system can have at most {} selections", Selection::LIMIT);
        let selection = Selection(self.selections.len() as u8);
        let members: Vec<bool> = (0..self.len()).map(|index| is_member(self, index)).collect();
        for (bits, is_member) in self.particles.selections.iter_mut().zip(members) {
            *bits = if is_member { *bits | selection.bit() } else { *bits & !selection.bit() };
        }
        self.selections.push(name.to_owned());
        Ok(selection)
    }

    /// The principal moments of inertia of a particle: those that its file gave, else a uniform solid ellipsoid's.
    pub fn moments_of_inertia(&self, index: usize) -> DVec3 {
        let solid = self.solid_moments(index);
        match self.particles.moments.get(index).filter(|_| self.turning_axes(index).contains(&true)) {
            Some(&given) => DVec3::select(given.cmpgt(DVec3::ZERO), given, solid),
            None => solid,
        }
    }

    pub(crate) fn solid_moments(&self, index: usize) -> DVec3 {
        let squares = self.particles.shapes.get(index).map_or(DVec3::ZERO, |shape| shape * shape);
        (squares.element_sum() - squares) * self.particles.masses[index] / 20.0
    }
}

/// The place of `id` among ascending `ids`.
pub(crate) fn index_among(ids: &[u64], id: u64) -> Option<usize> {
    // Most systems number their particles without gaps.
    let guess = id.checked_sub(*ids.first()?)? as usize;
    if ids.get(guess) == Some(&id) { Some(guess) } else { ids.binary_search(&id).ok() }
}
