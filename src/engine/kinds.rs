//! Particles that are alike share one record of mass, charge, shape and selections, so a step reads few bytes.

use std::collections::HashMap;

use glam::{DVec3, UVec3};

use super::shared::shared_struct;
use crate::error::{Error, Result};
use crate::system::System;

shared_struct! {
    /// What particles that are alike have in common. Masses and moments are in energy per velocity².
    struct Kind {
        semi_axes: DVec3,
        charge: f64,
        /// Zero for a point.
        inverse_moments: DVec3,
        mass: f64,
        /// 1 for each body axis that a thermostat acts on.
        turning_axes: UVec3,
        selections: u32,
        inverse_mass: f64,
    }
}

pub(super) struct Kinds {
    pub records: Vec<Kind>,
    /// The index of one particle of each kind.
    pub examples: Vec<usize>,
    /// The low bits of a label that hold the species. The rest hold the kind.
    pub species_bits: u32,
    /// Each particle's label, which travels in the fourth word of its position.
    pub labels: Vec<u32>,
}

impl Kinds {
    pub fn new(system: &System) -> Result<Self> {
        let particles = &system.particles;
        let species_bits = system.species.len().next_power_of_two().ilog2();
        let shape = |index: usize| particles.shapes.get(index).copied().unwrap_or_default();
        let (mut known, mut examples, mut latest) = (HashMap::new(), Vec::new(), None);
        let labels = (0..system.len()).map(|index| {
            let numbers = [particles.masses[index], particles.charges[index]].map(f64::to_bits);
            let body = [shape(index), particles.moments.get(index).copied().unwrap_or_default()];
            let key = (numbers, body.map(|part| part.to_array().map(f64::to_bits)), particles.selections[index]);
            let kind = match latest {
                Some((same, kind)) if same == key => kind,
                _ => *known.entry(key).or_insert_with(|| {
                    examples.push(index);
                    examples.len() as u32 - 1
                }),
            };
            latest = Some((key, kind));
            kind << species_bits | particles.species[index]
        });
        let labels = labels.collect();
        if (examples.len() as u64) << species_bits > 1 << 32 {
            let (species, kinds) = (system.species.len(), examples.len());
            return Err(Error::input(format!(
                "{species} species with {kinds} different masses, charges and shapes are too many"
            )));
        }
        let inertia = system.units.inertia();
        let record = |&index: &usize| Kind {
            semi_axes: 0.5 * shape(index),
            charge: particles.charges[index],
            inverse_moments: system
                .moments_of_inertia(index)
                .map(|moment| if moment > 0.0 { 1.0 / (inertia * moment) } else { 0.0 }),
            mass: inertia * particles.masses[index],
            turning_axes: UVec3::from_array(system.turning_axes(index).map(u32::from)),
            selections: particles.selections[index],
            inverse_mass: 1.0 / (inertia * particles.masses[index]),
        };
        Ok(Self { records: examples.iter().map(record).collect(), examples, species_bits, labels })
    }
}
