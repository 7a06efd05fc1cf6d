//! Particles that are alike share one row of mass, charge, shape and selections, so a step reads few bytes.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use glam::{DVec3, UVec3};

use crate::error::{Error, Result};
use crate::gpu::shaders::engine::Properties;
use crate::system::{System, Units};

/// All that kernels can tell of a particle but its species, its state and its bonds. Two are equal if their bits are.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::engine) struct Description {
    pub mass: f64,
    pub charge: f64,
    pub shape: DVec3,
    /// Moments of inertia, if they are not those of a solid body.
    pub moments: DVec3,
    pub selections: u32,
    /// If a global changes its charge, one more than its index, which gives it a row of its own.
    pub own_row: u32,
}

impl Description {
    pub fn of(system: &System, index: usize) -> Self {
        let particles = &system.particles;
        Self {
            mass: particles.masses[index],
            charge: particles.charges[index],
            shape: particles.shapes.get(index).copied().unwrap_or_default(),
            moments: particles.moments.get(index).copied().unwrap_or_default(),
            selections: particles.selections[index],
            own_row: if system.has_charge_slope(index) { index as u32 + 1 } else { 0 },
        }
    }

    fn bits(&self) -> ([u64; 8], [u32; 2]) {
        let ([a, b, c], [x, y, z]) = (self.shape.to_array(), self.moments.to_array());
        ([self.mass, self.charge, a, b, c, x, y, z].map(f64::to_bits), [self.selections, self.own_row])
    }
}

impl PartialEq for Description {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Description {}

impl Hash for Description {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.bits().hash(hasher);
    }
}

/// None of the `charges` is larger in size. If globals change some, it is rounded up so that it seldom changes with them.
pub(in crate::engine) fn largest_charge(charges: impl Iterator<Item = f64>, have_slopes: bool) -> f64 {
    let largest = charges.map(f64::abs).fold(0.0, f64::max);
    if have_slopes { 4.0 * (largest / 4.0).ceil().max(1.0) } else { largest }
}

pub(in crate::engine) struct PropertyTable {
    pub descriptions: Vec<Description>,
    pub rows: Vec<Properties>,
    /// The low bits of a label that hold the species. The rest hold the row.
    pub species_bits: u32,
    /// Each particle's label, which travels in the fourth word of its position.
    pub labels: Vec<u32>,
}

impl PropertyTable {
    /// For `particles`, each with one of so many `species`, which nothing turns.
    pub fn new(units: Units, species: usize, particles: impl Iterator<Item = (u32, Description)>) -> Result<Self> {
        let species_bits = species.next_power_of_two().ilog2();
        let (mut known, mut descriptions, mut latest) = (HashMap::new(), Vec::new(), None);
        let labels = particles.map(|(species, description)| {
            let row = match latest {
                Some((same, row)) if same == description => row,
                _ => *known.entry(description).or_insert_with(|| {
                    descriptions.push(description);
                    descriptions.len() as u32 - 1
                }),
            };
            latest = Some((description, row));
            row << species_bits | species
        });
        let labels = labels.collect();
        if (descriptions.len() as u64) << species_bits > 1 << 32 {
            let rows = descriptions.len();
            return Err(Error::input(format!(
                "{species} species with {rows} different masses, charges and shapes are too many"
            )));
        }
        let row = |description: &Description| Properties {
            semi_axes: 0.5 * description.shape,
            charge: description.charge,
            mass: units.inertia() * description.mass,
            selections: description.selections,
            inverse_mass: if description.mass > 0.0 { 1.0 / (units.inertia() * description.mass) } else { 0.0 },
            ..Properties::default()
        };
        Ok(Self { rows: descriptions.iter().map(row).collect(), descriptions, species_bits, labels })
    }

    /// Whether a global changes any charge.
    pub fn has_charge_slopes(&self) -> bool {
        self.descriptions.iter().any(|description| description.own_row != 0)
    }

    pub fn largest_charge(&self) -> f64 {
        largest_charge(self.rows.iter().map(|row| row.charge), self.has_charge_slopes())
    }

    /// Takes over the `charges` of the particles that have rows of their own.
    pub fn set_own_charges(&mut self, charges: &[f64]) {
        for (description, row) in self.descriptions.iter_mut().zip(&mut self.rows).filter(|own| own.0.own_row != 0) {
            let charge = charges[description.own_row as usize - 1];
            (description.charge, row.charge) = (charge, charge);
        }
    }

    /// For the particles of `system`, with their moments of inertia.
    pub fn of(system: &System) -> Result<Self> {
        let particles =
            (0..system.len()).map(|index| (system.particles.species[index], Description::of(system, index)));
        let mut table = Self::new(system.units, system.species.len(), particles)?;
        // Rows are numbered in the order of their first particles.
        let mut next = 0;
        for (index, label) in table.labels.iter().enumerate() {
            if (label >> table.species_bits) as usize == next {
                let inverse = |moment: f64| if moment > 0.0 { 1.0 / (system.units.inertia() * moment) } else { 0.0 };
                table.rows[next].inverse_moments = system.moments_of_inertia(index).map(inverse);
                table.rows[next].turning_axes = UVec3::from_array(system.turning_axes(index).map(u32::from));
                next += 1;
            }
        }
        Ok(table)
    }
}
