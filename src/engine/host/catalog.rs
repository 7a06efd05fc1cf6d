//! What the engine knows from its system: the forces, and what each id is and is bonded to.

use glam::{DQuat, DVec3};
use indexmap::IndexSet;
use rayon::prelude::*;

use super::HostParticles;
use super::ports::SHARE;
use crate::error::{Error, Result};
use crate::system::{Interaction, SpecialPair, System};

/// All that forces can tell of a particle but its place and its bonds. Numbers are held as bits, to be hashed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Variety {
    species: u32,
    selections: u32,
    mass: u64,
    charge: u64,
    shape: [u64; 3],
}

impl Variety {
    fn new(species: usize, selections: u32, mass: f64, charge: f64, shape: Option<DVec3>) -> Self {
        let shape = shape.unwrap_or_default().to_array().map(f64::to_bits);
        Self { species: species as u32, selections, mass: mass.to_bits(), charge: charge.to_bits(), shape }
    }
}

/// The terms of one bonded force.
pub(super) struct Terms {
    pub force: u32,
    pub arity: usize,
    pub atoms: Vec<u32>,
    pub rows: Vec<u32>,
}

impl Terms {
    /// The force, the particles and the row of each term.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &[u32], u32)> {
        self.atoms.chunks_exact(self.arity).zip(&self.rows).map(|(atoms, &row)| (self.force, atoms, row))
    }
}

pub(super) struct Catalog {
    /// The system with no particles, and so with no terms in its bonded forces.
    pub skeleton: System,
    pub shaped: bool,
    pub ids: Vec<u64>,
    /// By index in the system.
    pub terms: Vec<Terms>,
    pub specials: Vec<SpecialPair>,
    /// First that of a new particle of each species.
    varieties: IndexSet<Variety>,
    variety_by_index: Vec<u32>,
}

impl Catalog {
    pub fn new(system: &System) -> Self {
        let mut skeleton = System::new(system.units, system.state.bounds);
        (skeleton.dimensions, skeleton.species) = (system.dimensions, system.species.clone());
        (skeleton.forces, skeleton.selections) = (system.forces.clone(), system.selections.clone());
        let mut terms = Vec::new();
        for (index, force) in skeleton.forces.iter_mut().enumerate() {
            if let Interaction::Bonded(force) = &mut force.interaction {
                let (atoms, rows) = (std::mem::take(&mut force.atoms), force.term_rows.clone());
                // One row with no atoms keeps the force's code, whichever terms a host's particles turn out to have.
                force.term_rows.truncate(1);
                terms.push(Terms { force: index as u32, arity: force.arity, atoms, rows });
            }
        }
        let (all, species) = (&system.particles, system.species.iter().enumerate());
        let mut varieties: IndexSet<_> =
            species.map(|(index, new)| Variety::new(index, 0, new.mass, new.charge, new.shape)).collect();
        let variety_by_index = (0..system.len()).map(|index| {
            let (species, shape) = (all.species[index] as usize, all.shapes.get(index).copied());
            let variety = Variety::new(species, all.selections[index], all.masses[index], all.charges[index], shape);
            if varieties[species] == variety { species as u32 } else { varieties.insert_full(variety).0 as u32 }
        });
        Self {
            variety_by_index: variety_by_index.collect(),
            varieties,
            shaped: !all.shapes.is_empty() || system.species.iter().any(|species| species.shape.is_some()),
            ids: all.ids.clone(),
            specials: if system.cutoff() > 0.0 { system.special_pairs() } else { Vec::new() },
            terms,
            skeleton,
        }
    }

    pub fn is_linked(&self) -> bool {
        !self.specials.is_empty() || self.terms.iter().any(|terms| !terms.rows.is_empty())
    }

    pub fn index_of(&self, id: u64) -> Option<usize> {
        crate::system::index_among(&self.ids, id)
    }

    /// The varieties that `particles` need, and which of them each one is.
    pub fn classify(&self, particles: &HostParticles<'_>) -> (IndexSet<Variety>, Vec<u32>) {
        let all_plain = self.varieties.len() == self.skeleton.species.len();
        let known = |(&id, &species): (&u64, &u32)| {
            let listed = if all_plain { None } else { self.index_of(id).map(|index| self.variety_by_index[index]) };
            listed.filter(|&variety| self.varieties[variety as usize].species == species).unwrap_or(species)
        };
        let mut chosen: Vec<u32> =
            particles.ids.par_iter().zip(particles.species).with_min_len(SHARE).map(known).collect();
        let mut varieties = self.varieties.clone();
        for (choice, charge) in chosen.iter_mut().zip(particles.charges) {
            let variety = varieties[*choice as usize];
            if variety.charge != charge.to_bits() {
                *choice = varieties.insert_full(Variety { charge: charge.to_bits(), ..variety }).0 as u32;
            }
        }
        (varieties, chosen)
    }

    /// A system with one particle of each variety, from which the kernels and their tables follow.
    pub fn specimens(&self, varieties: &IndexSet<Variety>) -> System {
        let mut system = self.skeleton.clone();
        let particles = &mut system.particles;
        for (id, variety) in (1..).zip(varieties) {
            particles.ids.push(id);
            particles.species.push(variety.species);
            particles.selections.push(variety.selections);
            particles.masses.push(f64::from_bits(variety.mass));
            particles.charges.push(f64::from_bits(variety.charge));
            particles.shapes.extend(self.shaped.then(|| DVec3::from_array(variety.shape.map(f64::from_bits))));
        }
        system.state.orientations.extend(self.shaped.then_some(DQuat::IDENTITY));
        system
    }

    /// A system with the ids and species of `particles`, for what depends on how many there are.
    pub fn census(&self, particles: &HostParticles<'_>) -> System {
        let mut system = self.skeleton.clone();
        (system.particles.ids, system.particles.species) = (particles.ids.to_vec(), particles.species.to_vec());
        system
    }

    pub fn has_tails(&self) -> bool {
        self.skeleton.forces.iter().any(|force| has_tail(&force.interaction))
    }

    /// Refuses the forces that need every particle to gather, which `obstacle` prevents.
    pub fn refuse_part(&self, obstacle: &str) -> Result<()> {
        for force in &self.skeleton.forces {
            let (what, why) = match &force.interaction {
                Interaction::Eam(_) => ("`Eam`", "it needs the density at every particle"),
                Interaction::Coulomb(force) if force.has_mesh() => {
                    ("`Pme`", "it sums over the whole box; `Dsf` and `ReactionField` do not")
                }
                interaction if has_tail(interaction) => {
                    ("`tail`", "it needs the density of the whole box; turn it off, and add it once for all parts")
                }
                _ => continue,
            };
            let name = &force.name;
            return Err(Error::input(format!("{what}, in the force `{name}`, cannot be used with {obstacle}: {why}")));
        }
        Ok(())
    }

    pub fn bytes(&self) -> usize {
        let words: usize = self.terms.iter().map(|terms| terms.atoms.len() + terms.rows.len()).sum();
        size_of_val(&self.ids[..]) + size_of_val(&self.specials[..]) + 4 * (words + self.variety_by_index.len())
    }
}

fn has_tail(interaction: &Interaction) -> bool {
    matches!(interaction, Interaction::Pair(force) if force.tail.is_some())
}
