//! LAMMPS has one mass for each type, so a species with several masses takes several types.

use std::collections::HashMap;

use indexmap::IndexSet;

use crate::formats::draft::Draft;
use crate::formats::limits;
use crate::formats::names::type_numbers;
use crate::system::System;

/// Stands in `Masses` between the mass of a further type and the number of its species' first type.
pub(super) const SPECIES_COMMENT: &str = " # species of type ";

/// LAMMPS refuses a mass of 0, so this stands for that of a virtual site.
pub(super) const NO_MASS: f64 = 1e-100;

/// Beyond so many further types, masses are rather a property of each particle.
const MOST_FURTHER: usize = 256;

/// The species and the bits of the mass of each type: one for each species, and then the further ones.
pub(super) struct MassTypes(IndexSet<(u32, u64)>);

impl MassTypes {
    /// One type for each species, with the mass of its first particle.
    pub fn by_species(system: &System) -> Self {
        let mut masses: Vec<f64> = system.species.iter().map(|species| species.mass).collect();
        let particles = system.particles.species.iter().zip(&system.particles.masses);
        particles.rev().for_each(|(&species, &mass)| masses[species as usize] = mass);
        Self((0..).zip(masses.into_iter().map(f64::to_bits)).collect())
    }

    /// With a type for every mass, if that takes few.
    pub fn by_mass(system: &System) -> Option<Self> {
        let Self(mut types) = Self::by_species(system);
        let highest = highest_number(system).unwrap_or(types.len());
        let most = types.len() + MOST_FURTHER.min((limits::SPECIES as usize).saturating_sub(highest));
        let fits = (0..system.len()).all(|index| types.insert_full(key(system, index)).0 < most);
        fits.then_some(Self(types))
    }

    /// The type of a particle, if one has its mass.
    pub fn of_particle(&self, system: &System, index: usize) -> Option<usize> {
        self.0.get_index_of(&key(system, index))
    }

    /// Each type's species and mass.
    pub fn iter(&self) -> impl Iterator<Item = (usize, f64)> {
        self.0.iter().map(|&(species, mass)| (species as usize, f64::from_bits(mass)))
    }

    /// The species' names, and then numbers that count on or names that end in the mass.
    pub fn names(&self, system: &System) -> Vec<String> {
        let (highest, count) = (highest_number(system), system.species.len());
        let name = |(index, (species, mass)): (usize, (usize, f64))| match (index.checked_sub(count), highest) {
            (None, _) => system.species[species].name.clone(),
            (Some(further), Some(highest)) => (highest + further + 1).to_string(),
            (Some(_), None) => format!("{}_{mass:?}", system.species[species].name),
        };
        self.iter().enumerate().map(name).collect()
    }
}

fn key(system: &System, index: usize) -> (u32, u64) {
    (system.particles.species[index], system.particles.masses[index].to_bits())
}

/// If all species are named by numbers.
fn highest_number(system: &System) -> Option<usize> {
    let numbers = type_numbers(system.species.iter().map(|species| species.name.as_str()))?;
    numbers.into_iter().max().map(|number| number as usize)
}

/// Gives the atoms of the further types their `species` and their own masses, unless an edit has broken the scheme.
pub(super) fn join_types(draft: &mut Draft, species: &HashMap<u32, u32>) {
    let count = (draft.names.len() - species.len()) as u32;
    if species.is_empty() || species.iter().any(|(&further, &first)| further < count || first >= count) {
        return;
    }
    let masses = draft.species.iter().map(|&own| draft.species_masses.get(own as usize).copied().flatten());
    let Some(masses) = masses.collect() else { return };
    draft.masses = masses;
    draft.species.iter_mut().for_each(|own| *own = species.get(own).copied().unwrap_or(*own));
    draft.names.truncate(count as usize);
}
