//! From the names, ids and axes that a scene gives to the indices that a system uses.

use indexmap::IndexSet;

use super::report::Report;
use crate::error::{Result, suggestion};
use crate::scene::spec::{Axis, Value};
use crate::system::{Species, System};

/// The names of a system's species, in their order.
pub(super) struct SpeciesNames(IndexSet<String>);

impl SpeciesNames {
    pub fn new(species: &[Species]) -> Self {
        Self(species.iter().map(|species| species.name.clone()).collect())
    }

    /// The index of the species that a field of the scene names.
    pub fn index(&self, report: &Report, name: &String) -> Result<usize> {
        self.0.get_index_of(name).ok_or_else(|| {
            let advice = match self.0.is_empty() {
                true => format!("; declare it, as in `species: {{ {name:?}: (mass: 1.0) }}`"),
                false => suggestion(name, self.0.iter().map(String::as_str)),
            };
            report.error(name, format!("unknown species `{name}`{advice}"))
        })
    }
}

/// The index of the particle whose `id` a field of the scene gives.
pub(super) fn particle(report: &Report, system: &System, id: &u64) -> Result<u32> {
    let ids = &system.particles.ids;
    system.index_of(*id).map(|index| index as u32).ok_or_else(|| match (ids.first(), ids.last()) {
        (Some(first), Some(last)) => {
            report.error(id, format!("no particle has id {id}; ids run from {first} to {last}"))
        }
        _ => report.error(id, format!("no particle has id {id}; there are no particles yet")),
    })
}

/// The indices of `N` different particles.
pub(super) fn particles<const N: usize, Ids>(report: &Report, system: &System, ids: &Ids) -> Result<[u32; N]>
where
    Ids: Value + AsRef<[u64]>,
{
    if ids.as_ref().len() != N {
        return Err(report.expected(ids, format_args!("{N} ids")));
    }
    let mut atoms = [0; N];
    for (place, id) in ids.as_ref().iter().enumerate() {
        atoms[place] = particle(report, system, id)?;
        if atoms[..place].contains(&atoms[place]) {
            return Err(report.error(id, "this particle is listed twice"));
        }
    }
    Ok(atoms)
}

/// 0, 1 or 2, for an axis that the system has.
pub(super) fn axis(report: &Report, system: &System, axis: &Axis) -> Result<usize> {
    match *axis as usize {
        index if index < system.dimensions => Ok(index),
        _ => Err(report.expected(axis, "`X` or `Y` in two dimensions")),
    }
}

/// The reverse of [`particle`], for a scene that is being saved.
pub(in crate::scene) fn ids(system: &System, atoms: &[u32]) -> Vec<u64> {
    atoms.iter().map(|&atom| system.particles.ids[atom as usize]).collect()
}
