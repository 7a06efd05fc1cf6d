//! Collective variables, and the biases on them, as plain data.

use glam::DVec3;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::check::require;
use super::model::Model;
use super::{Checksum, Globals, System};
use crate::error::Result;

/// Named formulas over sets of particles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Variables {
    /// Each can read those before it.
    pub formulas: IndexMap<String, String>,
    pub sets: IndexMap<String, ParticleSet>,
}

/// Particles whose unwrapped positions make a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ParticleSet {
    /// By index.
    pub atoms: Vec<u32>,
    /// Empty for the masses.
    pub weights: Vec<f64>,
    /// The positions that `rmsd` compares with, if it is asked for.
    pub reference: Vec<DVec3>,
}

impl ParticleSet {
    /// Each particle's share of the centre.
    pub fn shares(&self, system: &System) -> Vec<f64> {
        let masses = || self.atoms.iter().map(|&atom| system.particles.masses[atom as usize]).collect();
        let weights: Vec<f64> = if self.weights.is_empty() { masses() } else { self.weights.clone() };
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }

    /// The `reference` from its own centre, or zeros.
    pub fn centred_reference(&self, system: &System) -> Vec<DVec3> {
        let centre: DVec3 = self.reference.iter().zip(self.shares(system)).map(|(place, share)| place * share).sum();
        (0..self.atoms.len())
            .map(|member| self.reference.get(member).map_or(DVec3::ZERO, |place| place - centre))
            .collect()
    }

    /// Gives its particles their `new_index`, and drops those that have none.
    pub(super) fn renumber(&mut self, new_index: impl Fn(u32) -> Option<u32>) {
        let kept: Vec<bool> = self.atoms.iter().map(|&atom| new_index(atom).is_some()).collect();
        self.atoms = self.atoms.iter().filter_map(|&atom| new_index(atom)).collect();
        super::rearrange::keep(&mut self.weights, &kept);
        super::rearrange::keep(&mut self.reference, &kept);
    }
}

impl Variables {
    pub fn check(&self, system: &System) -> Result<()> {
        for (name, set) in &self.sets {
            system.check_tuples("selection", &set.atoms, 1, false)?;
            require!(!set.atoms.is_empty(), "a variable reads the selection `{name}`, which holds no particle");
            require!(set.shares(system).iter().all(|share| share.is_finite()), "the selection `{name}` has no mass");
        }
        Ok(())
    }

    pub fn add_to(&self, sum: Checksum) -> Checksum {
        let sum = self.formulas.iter().fold(sum, |sum, (name, formula)| sum.text(name).code(formula));
        self.sets.iter().fold(sum, |sum, (name, ParticleSet { atoms, weights, reference })| {
            sum.text(name).integers(atoms.iter().copied()).numbers(weights.iter().copied()).vectors(reference)
        })
    }
}

/// A formula of the system's variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BiasForce {
    /// The energy.
    pub energy: String,
    /// The globals.
    pub globals: Globals,
    /// Whether it reads where a centre is, and so can change the total momentum.
    pub(crate) anchored: bool,
}

impl Model for BiasForce {
    fn check(&self, _: &System) -> Result<()> {
        Ok(())
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        sum.text("Bias").code(&self.energy).globals(&self.globals)
    }

    fn globals(&self) -> Option<&Globals> {
        Some(&self.globals)
    }

    fn globals_mut(&mut self) -> Option<&mut Globals> {
        Some(&mut self.globals)
    }

    fn is_external(&self) -> bool {
        self.anchored
    }
}
