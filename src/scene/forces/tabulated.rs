//! Forces whose numbers come from a file of their own.

use std::path::Path;

use super::first_release;
use super::pair::{complete, pair_entries};
use crate::error::Result;
use crate::formats::{EamFile, read_table, read_table_in};
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{Interaction, Species, SpeciesPairs, Units};

pub(super) fn table(draft: &mut Draft, record: &Record, name: &str) -> Result<Interaction> {
    let (cutoff, shift) = (record.maybe("cutoff", Node::positive)?, record.or("shift", false, Node::flag)?);
    let mut given = SpeciesPairs::from_fn(draft.system.species.len(), |_, _| None);
    let mut entries = String::new();
    for ([a, b], node) in pair_entries(draft, record.need("coeffs")?)? {
        let entry = node.record(&["path", "key", "cutoff"])?;
        let (path, key) = (draft.input(entry.need("path")?)?, entry.need("key")?.string()?);
        let cutoff = entry.maybe("cutoff", Node::positive)?.or(cutoff);
        let mut table = read_table_in(&path, &key, cutoff, shift, draft.system.units);
        if draft.loading.as_first_release {
            let converted = std::mem::replace(&mut table, read_table(&path, &key, cutoff, shift));
            if converted.as_ref().ok() != table.as_ref().ok() {
                first_release::warn(draft, node, "ignored this table's `UNITS:` tag");
            }
        }
        let table = table.map_err(|error| node.blame(error))?;
        let [first, second] = [a, b].map(|index| &draft.system.species[index].name);
        let (path, cutoff) = (absolute(&path), table.cutoff);
        entries += &format!("({first:?}, {second:?}): (path: {path:?}, key: {key:?}, cutoff: {cutoff:?}), ");
        *given.get_mut(a, b) = Some(table);
    }
    draft.tabulated.insert(name.to_owned(), format!("shift: {shift}, coeffs: {{ {entries}}}"));
    complete(draft, record, given, "").map(Interaction::Table)
}

/// A species that `elements` leaves out is its own element, or the one that it is named after.
pub(super) fn eam(draft: &mut Draft, scene: &Record, record: &Record, name: &str) -> Result<Interaction> {
    let path = draft.input(record.need("path")?)?;
    let (mut file, units) = (EamFile::read(&path)?, draft.system.units);
    if draft.loading.as_first_release {
        draft.warnings.extend(file.relax(units));
    }
    let species = &draft.system.species;
    // A funcfl file has one element, which suits any species that is not known to be another.
    let default =
        |kind: &Species| kind.element.clone().or(file.only_element().map(Into::into)).unwrap_or(kind.name.clone());
    let mut elements: Vec<String> = species.iter().map(default).collect();
    for (key, element) in record.or("elements", Vec::new(), Node::entries)? {
        elements[draft.species(key)?] = element.string()?;
    }
    let force = file.force(&elements, units)?;
    let entries = species.iter().zip(&elements).map(|(species, element)| format!("{:?}: {element:?}", species.name));
    let fields = format!("path: {:?}, elements: {{ {} }}", absolute(&path), entries.collect::<Vec<_>>().join(", "));
    draft.tabulated.insert(name.to_owned(), fields);
    if draft.system.units != Units::Lj {
        for (index, element) in elements.iter().enumerate() {
            settle_mass(draft, scene, record, index, file.mass(element)?);
        }
    }
    Ok(Interaction::Eam(force))
}

/// LAMMPS takes masses from the potential, so a data file that is meant for one often has 1 in their place.
fn settle_mass(draft: &mut Draft, scene: &Record, record: &Record, index: usize, mass: f64) {
    let (species, particles) = (&mut draft.system.species[index], &mut draft.system.particles);
    let stated = scene.get("species").and_then(|all| all.peek(&species.name)?.peek("mass"));
    if stated.is_some() || mass <= 0.0 || (species.mass / mass - 1.0).abs() < 0.02 {
        return;
    }
    if species.mass == 1.0 && !draft.loading.as_first_release {
        species.mass = mass;
        let own = particles.masses.iter_mut().zip(&particles.species).filter(|(_, kind)| **kind as usize == index);
        own.for_each(|(placeholder, _)| *placeholder = mass);
    } else {
        let message =
            format!("`{}` keeps its mass of {}, but the potential is for one of {mass}", species.name, species.mass);
        draft.warn(record.node, message);
    }
}

/// A path that a scene saved in any folder can use.
pub(in crate::scene) fn absolute(path: &Path) -> String {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned()
}
