//! Forces from tables, as plain data.

use serde::{Deserialize, Serialize};

use super::check::{check_splines, not_negative, positive};
use super::model::Model;
use super::{Checksum, SpeciesPairs, Spline, System};
use crate::error::Result;

/// The tabulated energy of one pair of species, as [`read_table`](crate::formats::read_table) gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TabulatedPair {
    /// The distance from which on the pair does not interact.
    pub cutoff: f64,
    /// The energy against r, with any shift applied. A pair closer than its start stops the run.
    pub energy: Spline,
    /// The force, −dE/dr, against r.
    pub force: Spline,
}

impl Model for SpeciesPairs<TabulatedPair> {
    fn check(&self, system: &System) -> Result<()> {
        system.check_species_count(self.species())?;
        self.iter().try_for_each(|pair| not_negative("cutoff", pair.cutoff))?;
        check_splines(self.iter().flat_map(|pair| [&pair.energy, &pair.force]))
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        self.iter().fold(sum.text("Table"), |sum, TabulatedPair { cutoff, energy, force }| {
            sum.numbers([*cutoff]).spline(energy).spline(force)
        })
    }

    fn cutoff(&self) -> f64 {
        self.iter().map(|pair| pair.cutoff).fold(0.0, f64::max)
    }

    fn cutoff_between(&self, first: usize, second: usize) -> f64 {
        self.get(first, second).cutoff
    }
}

/// The embedded-atom method: E = Σᵢ Fᵢ(Σⱼ ρⱼ(r)) + Σ φ(r). Pairs whose weight is zero are left out of it.
///
/// [`read_eam`](crate::formats::read_eam) makes one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EamForce {
    /// The range of ρ and φ.
    pub cutoff: f64,
    /// F against density, for each species.
    pub embedding: Vec<Spline>,
    /// The density that each species gives its neighbors, against r. In a Finnis-Sinclair alloy each has one for every
    /// species of neighbor, in a row.
    pub density: Vec<Spline>,
    /// r·φ against r.
    pub scaled_pair: SpeciesPairs<Spline>,
}

impl EamForce {
    /// The densities that each species has: one, or one for every species.
    pub(crate) fn densities_each(&self) -> usize {
        self.density.len() / self.embedding.len().max(1)
    }
}

impl Model for EamForce {
    fn check(&self, system: &System) -> Result<()> {
        positive("cutoff", self.cutoff)?;
        system.check_species_count(self.embedding.len())?;
        if self.density.len() != self.embedding.len().pow(2) {
            system.check_species_count(self.density.len())?;
        }
        system.check_species_count(self.scaled_pair.species())?;
        check_splines(self.embedding.iter().chain(&self.density).chain(self.scaled_pair.iter()))
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let Self { cutoff, embedding, density, scaled_pair } = self;
        embedding
            .iter()
            .chain(density)
            .chain(scaled_pair.iter())
            .fold(sum.text("Eam").numbers([*cutoff]), Checksum::spline)
    }

    fn cutoff(&self) -> f64 {
        self.cutoff
    }
}
