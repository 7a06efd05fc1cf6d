//! Protein Data Bank files. Their lengths are in ångströms.

mod atom;
mod bonds;
mod names;
mod read;
mod write;

pub(super) use atom::element_of_name;
pub(super) use bonds::bond_by_element;
pub(super) use names::labels;
pub(super) use read::Reader;
pub(super) use write::write;

/// Starts a line that lists the atom names of a species that is no element.
const SPECIES_REMARK: &str = "REMARK 999 SPECIES ";

/// The text in the columns `first` to `last`, counted from 1.
pub(super) fn field(text: &str, first: usize, last: usize) -> &str {
    text.get(first - 1..last.min(text.len())).unwrap_or_default()
}
