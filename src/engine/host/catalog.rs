//! What the engine knows from its system: the forces, and what each id is and is bonded to.

use indexmap::IndexSet;
use rayon::prelude::*;

use super::particles::HostParticles;
use crate::engine::forces::{ForceCode, ForceField};
use crate::engine::neighbors::{Links, terms_of};
use crate::engine::store::values::read_by;
use crate::engine::store::{Description, PropertyTable};
use crate::error::{Error, Result};
use crate::gpu::SHARE;
use crate::system::{Interaction, SpecialPair, Species, System};

/// All that forces can tell of a particle but its place and its bonds: its species, and the rest.
pub(super) type Variety = (u32, Description);

pub(super) struct Catalog {
    /// The user's system, less its particles.
    pub system: System,
    pub shaped: bool,
    /// Whether a force leaves the store no slots to spare.
    pub fills_every_slot: bool,
    pub ids: Vec<u64>,
    /// By index in the system.
    pub specials: Vec<SpecialPair>,
    /// What the kernels must allow for, whichever of the system's particles are handed over.
    pub links: Links,
    /// First that of a new particle of each species.
    varieties: IndexSet<Variety>,
    variety_by_index: Vec<u32>,
}

impl Catalog {
    /// Fails for forces that the GPU cannot run.
    pub fn new(system: &System, double: bool) -> Result<Self> {
        let of_species = |(index, new): (u32, &Species)| {
            let shape = new.shape.unwrap_or_default();
            (index, Description { mass: new.mass, charge: new.charge, shape, ..Description::default() })
        };
        let mut varieties: IndexSet<_> = (0..).zip(&system.species).map(of_species).collect();
        let variety_by_index = (0..system.len()).map(|index| {
            // The host turns its particles itself.
            let description = Description { moments: Default::default(), ..Description::of(system, index) };
            let variety @ (species, _) = (system.particles.species[index], description);
            if varieties[species as usize] == variety { species } else { varieties.insert_full(variety).0 as u32 }
        });
        let (forces, specials) =
            (&system.forces, if system.cutoff() > 0.0 { system.special_pairs() } else { Vec::new() });
        if let Some(name) = read_by(forces).first() {
            return Err(Error::input(format!(
                "a pair force reads the attribute `{name}`, which a host's particles lack"
            )));
        }
        if let Some((name, _)) = system.functions().next() {
            return Err(Error::input(format!("the force `{name}` is a function, which the host must call itself")));
        }
        if system.granular().is_some() {
            return Err(Error::input("`Granular` needs velocities and spins, which a host's particles lack"));
        }
        if forces.iter().any(|force| force.interaction.is_bias()) {
            return Err(Error::input(
                "a bias acts on variables of a scene's selections, which a host's particles lack",
            ));
        }
        let catalog = Self {
            variety_by_index: variety_by_index.collect(),
            varieties,
            fills_every_slot: false,
            shaped: !system.particles.shapes.is_empty() || system.species.iter().any(|species| species.shape.is_some()),
            ids: system.particles.ids.clone(),
            links: Links::default().fill(forces, false, system.len(), &specials, terms_of(forces))?.blank(),
            specials,
            system: System {
                dimensions: system.dimensions,
                species: system.species.clone(),
                forces: forces.clone(),
                ..System::new(system.units, system.state.bounds)
            },
        };
        let code = ForceCode::new(
            catalog.field(),
            &catalog.properties(&catalog.varieties)?,
            &catalog.links.weights,
            None,
            double,
        )?;
        Ok(Self { fills_every_slot: code.fills_every_slot(), ..catalog })
    }

    pub fn field(&self) -> ForceField<'_> {
        let System { units, forces, .. } = &self.system;
        ForceField {
            units: *units,
            forces,
            groups: u32::MAX,
            ramps: None,
            derivatives: &[],
            thermostat_dt: None,
            whole: None,
        }
    }

    /// A table with one label for each of `varieties`.
    pub fn properties(&self, varieties: &IndexSet<Variety>) -> Result<PropertyTable> {
        PropertyTable::new(self.system.units, self.system.species.len(), varieties.iter().copied())
    }

    pub fn index_of(&self, id: u64) -> Option<usize> {
        crate::system::index_among(&self.ids, id)
    }

    /// The varieties that `particles` need, and which of them each one is.
    pub fn classify(&self, particles: &HostParticles<'_>) -> (IndexSet<Variety>, Vec<u32>) {
        let all_plain = self.varieties.len() == self.system.species.len();
        let known = |(&id, &species): (&u64, &u32)| {
            let listed = if all_plain { None } else { self.index_of(id).map(|index| self.variety_by_index[index]) };
            listed.filter(|&variety| self.varieties[variety as usize].0 == species).unwrap_or(species)
        };
        let mut chosen: Vec<u32> =
            particles.ids.par_iter().zip(particles.species).with_min_len(SHARE).map(known).collect();
        let mut varieties = self.varieties.clone();
        for (choice, charge) in chosen.iter_mut().zip(particles.charges) {
            let (species, description) = varieties[*choice as usize];
            if description.charge.to_bits() != charge.to_bits() {
                *choice = varieties.insert_full((species, Description { charge: *charge, ..description })).0 as u32;
            }
        }
        (varieties, chosen)
    }

    pub fn has_tails(&self) -> bool {
        self.system.forces.iter().any(|force| has_tail(&force.interaction))
    }

    /// Refuses the forces that need every particle to gather, which `obstacle` prevents.
    pub fn refuse_part(&self, obstacle: &str) -> Result<()> {
        for force in &self.system.forces {
            let (what, why) = match &force.interaction {
                Interaction::Eam(_) => ("`Eam`", "it needs the density at every particle"),
                Interaction::ThreeBody(_) => ("a three-body potential", "it needs all the bonds of every particle"),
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
        let words: usize = terms_of(&self.system.forces).map(|(_, atoms, _)| atoms.len() + 1).sum();
        size_of_val(&self.ids[..]) + size_of_val(&self.specials[..]) + 4 * (words + self.variety_by_index.len())
    }
}

fn has_tail(interaction: &Interaction) -> bool {
    matches!(interaction, Interaction::Pair(force) if force.tail.is_some())
}
