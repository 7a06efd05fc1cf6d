//! The particles that a picture leaves out, by the name of a selection, a species or a residue, or as `water`.

use crate::error::{Error, Result, suggestion};
use crate::formats::elements_of_particles;
use crate::system::{System, Units};

const WATER: &str = "water";
/// What programs call a residue of water.
const WATER_RESIDUES: [&str; 7] = ["HOH", "WAT", "SOL", "H2O", "TIP3", "TIP4", "SPC"];

/// Whether each particle goes by one of the `names`.
pub(crate) fn hidden(system: &System, names: &[String]) -> Vec<bool> {
    let mut hidden = vec![false; system.len()];
    for members in names.iter().filter_map(|name| members(system, name)) {
        hidden.iter_mut().zip(members).for_each(|(hidden, is_member)| *hidden |= is_member);
    }
    hidden
}

/// The names that are worth offering.
pub(crate) fn hideable(system: &System) -> Vec<String> {
    // A selection that a field spells out is named by its text.
    let selections = system.selections.iter().filter(|name| !name.contains('('));
    let species = system.species.iter().map(|species| &species.name).filter(|_| system.species.len() > 1);
    let water = water(system).map(|_| WATER.to_owned());
    water.into_iter().chain(selections.chain(species).cloned()).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

pub(crate) fn check_hidden(system: &System, name: &str) -> Result<()> {
    members(system, name).map(drop).ok_or_else(|| {
        let advice = suggestion(name, hideable(system).iter().map(String::as_str));
        Error::input(format!("there is no selection, species or residue `{name}` to hide{advice}"))
    })
}

fn members(system: &System, name: &str) -> Option<Vec<bool>> {
    let particles = &system.particles;
    if let Some(selection) = system.selection(name) {
        Some(particles.selections.iter().map(|&bits| selection.holds(bits)).collect())
    } else if let Some(species) = system.species.iter().position(|species| species.name == name) {
        Some(particles.species.iter().map(|&own| own as usize == species).collect())
    } else if name == WATER {
        water(system)
    } else {
        in_residues(system, &[name])
    }
}

fn in_residues(system: &System, names: &[&str]) -> Option<Vec<bool>> {
    let is_in = |index| system.particles.label(index).is_some_and(|own| names.contains(&own.residue.name.as_str()));
    Some((0..system.len()).map(is_in).collect::<Vec<_>>()).filter(|members| members.contains(&true))
}

/// The residues of water, or else the molecules of one oxygen, two hydrogens and any sites without mass.
fn water(system: &System) -> Option<Vec<bool>> {
    in_residues(system, &WATER_RESIDUES).or_else(|| {
        let elements = Some(system).filter(|system| system.units != Units::Lj).map(elements_of_particles)?;
        let mut members = vec![false; system.len()];
        for piece in system.pieces().into_iter().filter(|piece| (3..=5).contains(&piece.len())) {
            let atoms = piece.iter().map(|&atom| atom as usize);
            let massive = atoms.clone().filter(|&atom| system.particles.masses[atom] > 0.0);
            let mut symbols: Vec<_> = massive.map(|atom| elements[atom].map_or("", |own| own.symbol)).collect();
            symbols.sort_unstable();
            atoms.for_each(|atom| members[atom] = symbols == ["H", "H", "O"]);
        }
        Some(members).filter(|members| members.contains(&true))
    })
}
