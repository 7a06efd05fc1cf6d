//! Forces whose numbers come from a file of their own.

use std::path::Path;

use super::pair::{complete, pair_entries};
use crate::error::Result;
use crate::formats::{read_eam, read_table};
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{Interaction, SpeciesPairs};

pub(super) fn table(draft: &mut Draft, record: &Record, name: &str) -> Result<Interaction> {
    let (cutoff, shift) = (record.maybe("cutoff", Node::positive)?, record.or("shift", false, Node::flag)?);
    let mut given = SpeciesPairs::from_fn(draft.system.species.len(), |_, _| None);
    let mut entries = String::new();
    for ([a, b], node) in pair_entries(draft, record.need("coeffs")?)? {
        let entry = node.record(&["path", "key", "cutoff"])?;
        let (path, key) = (draft.input(entry.need("path")?)?, entry.need("key")?.string()?);
        let cutoff = entry.maybe("cutoff", Node::positive)?.or(cutoff);
        let table = read_table(&path, &key, cutoff, shift).map_err(|error| node.blame(error))?;
        let [first, second] = [a, b].map(|index| &draft.system.species[index].name);
        let (path, cutoff) = (absolute(&path), table.cutoff);
        entries += &format!("({first:?}, {second:?}): (path: {path:?}, key: {key:?}, cutoff: {cutoff:?}), ");
        *given.get_mut(a, b) = Some(table);
    }
    draft.tabulated.insert(name.to_owned(), format!("shift: {shift}, coeffs: {{ {entries}}}"));
    complete(draft, record, given, "").map(Interaction::Table)
}

/// A species that `elements` leaves out is its own element, or the one that it is named after.
pub(super) fn eam(draft: &mut Draft, record: &Record, name: &str) -> Result<Interaction> {
    let path = draft.input(record.need("path")?)?;
    let species = &draft.system.species;
    let mut elements: Vec<String> =
        species.iter().map(|kind| kind.element.as_ref().unwrap_or(&kind.name).clone()).collect();
    for (key, element) in record.or("elements", Vec::new(), Node::entries)? {
        elements[draft.species(key)?] = element.string()?;
    }
    let force = read_eam(&path, &elements, draft.system.units)?;
    let entries = species.iter().zip(&elements).map(|(species, element)| format!("{:?}: {element:?}", species.name));
    let fields = format!("path: {:?}, elements: {{ {} }}", absolute(&path), entries.collect::<Vec<_>>().join(", "));
    draft.tabulated.insert(name.to_owned(), fields);
    Ok(Interaction::Eam(force))
}

/// A path that a scene saved in any folder can use.
pub(in crate::scene) fn absolute(path: &Path) -> String {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned()
}
