//! The energies and the virial of all forces, as users read them.

use indexmap::IndexMap;

use super::{Interaction, System, TailCorrection};

/// The energies and the virial of a set of particles, with any tail corrections.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// The sum of `terms`.
    pub potential: f64,
    /// The energy of each force, by name.
    pub terms: IndexMap<String, f64>,
    /// The part of `potential` from all pair forces but Coulomb's.
    pub van_der_waals: f64,
    /// The part of `potential` from Coulomb's force.
    pub coulomb: f64,
    /// Σ r⊗f as xx, yy, zz, xy, xz, yz, in energy: positive when repulsive.
    pub virial: [f64; 6],
}

impl System {
    /// The totals of the force `groups`, from an engine's energy for each force and its virial. Missing `tails` are zero.
    pub(crate) fn totals(
        &self,
        groups: u32,
        energies: impl IntoIterator<Item = f64>,
        virial: [f64; 6],
        tails: &[TailCorrection],
        volume: f64,
    ) -> Totals {
        let mut totals = Totals { virial, ..Totals::default() };
        let forces = self.forces.iter().zip(energies).enumerate();
        for (index, (force, energy)) in forces.filter(|(_, (force, _))| force.is_in(groups)) {
            let tail = tails.get(index).copied().unwrap_or_default();
            let energy = energy + tail.energy / volume;
            totals.virial[..self.dimensions].iter_mut().for_each(|component| *component += tail.virial / volume);
            *totals.terms.entry(force.name.clone()).or_default() += energy;
            totals.potential += energy;
            match force.interaction {
                Interaction::Coulomb(_) => totals.coulomb += energy,
                Interaction::Bonded(_)
                | Interaction::External(_)
                | Interaction::Bias(_)
                | Interaction::Function(_)
                | Interaction::Metadynamics(_) => {}
                _ => totals.van_der_waals += energy,
            }
        }
        totals
    }
}
