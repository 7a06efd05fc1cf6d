//! Sorts species into large and small ones, so that a few long cutoffs do not lengthen every list.

use glam::{DVec3, UVec4};
use serde::{Deserialize, Serialize};

use crate::system::System;

/// Each species has a bit in four words.
const MOST_SPECIES: usize = 128;
/// Two classes have to leave at most this share of the pairs, to pay for the second table of cells.
const MOST_SHARE: f64 = 0.6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct SizeClasses {
    /// A bit for each species that is large.
    pub large_species: UVec4,
    /// The particles of each class.
    pub large: u32,
    pub small: u32,
    /// The longest cutoff among small particles, between the classes, and among large ones.
    pub cutoffs: DVec3,
}

impl SizeClasses {
    /// The two classes with the fewest pairs in reach, if they are worth having.
    pub fn of(system: &System) -> Option<Self> {
        let species = Some(system.species.len()).filter(|count| (2..=MOST_SPECIES).contains(count))?;
        let mut counts = vec![0; species];
        system.particles.species.iter().for_each(|&species| counts[species as usize] += 1);
        let cutoffs = cutoff_table(system);
        let split = |least: usize| {
            let is_large = |other: &usize| cutoffs[*other][*other] >= cutoffs[least][least];
            let mut classes = Self::default();
            for large in (0..species).filter(is_large) {
                classes.large_species[large / 32] |= 1 << (large % 32);
                classes.large += counts[large];
            }
            Self { small: system.len() as u32 - classes.large, cutoffs: classes.longest(&cutoffs), ..classes }
        };
        let pairs = |classes: &Self| classes.shares().dot(classes.cutoffs.powf(system.dimensions as f64));
        let best =
            (0..species).map(split).filter(|classes| classes.large > 0).min_by(|a, b| pairs(a).total_cmp(&pairs(b)))?;
        (pairs(&best) < MOST_SHARE * system.cutoff().powi(system.dimensions as i32)).then_some(best)
    }

    /// The share of all pairs that each of the `cutoffs` is for.
    pub fn shares(&self) -> DVec3 {
        let [large, small] =
            [self.large, self.small].map(|count| f64::from(count) / f64::from(self.large + self.small));
        DVec3::new(small * small, 2.0 * small * large, large * large)
    }

    /// Whether they are those of the particles of `system`, with cutoffs that are long enough for its forces.
    pub fn cover(&self, system: &System) -> bool {
        let large = || system.particles.species.iter().map(|&species| self.class(species as usize)).sum::<usize>();
        system.species.len() <= MOST_SPECIES
            && self.longest(&cutoff_table(system)).cmple(self.cutoffs).all()
            && large() == self.large as usize
    }

    /// 1 if the species is large, or else 0.
    fn class(&self, species: usize) -> usize {
        (self.large_species[species / 32] >> (species % 32) & 1) as usize
    }

    fn longest(&self, cutoffs: &[Vec<f64>]) -> DVec3 {
        let mut longest = DVec3::ZERO;
        for (first, row) in cutoffs.iter().enumerate() {
            for (second, &cutoff) in row.iter().enumerate() {
                let known = &mut longest[self.class(first) + self.class(second)];
                *known = known.max(cutoff);
            }
        }
        longest
    }
}

/// By both species, the longest cutoff of any force.
fn cutoff_table(system: &System) -> Vec<Vec<f64>> {
    let species = || 0..system.species.len();
    let longest = |first, second| {
        system.forces.iter().map(|force| force.interaction.cutoff_between(first, second)).fold(0.0, f64::max)
    };
    species().map(|first| species().map(|second| longest(first, second)).collect()).collect()
}
