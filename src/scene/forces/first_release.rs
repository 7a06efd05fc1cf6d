//! The force fields of a run that release 0.1.0 began. Its checkpoints fit no others, so it goes on with them.

use std::path::Path;

use super::data_file::PAIR_SECTIONS;
use super::styles::Style;
use crate::formats::{read_table, read_table_in};
use crate::scene::draft::Draft;
use crate::system::Units;

/// Takes the Coeffs sections as that release did: in any units, and `lj/charmm` and `lj/long` as plainly cut.
pub(super) fn relax_sections(draft: &mut Draft) {
    for (path, section) in &mut draft.sections {
        section.obstacle = None;
        let mut is_cut = false;
        let pairs = if PAIR_SECTIONS.contains(&section.kind) { section.rows.len() } else { 0 };
        for index in 0..pairs {
            let style = Style::of(section, &section.rows[index]).map(|style| style.plain);
            let row = &mut section.rows[index];
            let repeats = row.values.len() == 4 && row.values[..2] == row.values[2..];
            if style.as_deref().map_or(repeats, |style| ["lj/charmm", "lj/long"].contains(&style)) {
                row.values.truncate(if repeats { 2 } else { row.values.len() });
                (row.style, is_cut) = (Some("lj/cut".into()), true);
            }
        }
        if is_cut {
            let place = format!("{}:{}", path.display(), section.line);
            draft.warnings.push(format!(
                "{place}: this run goes on with plainly cut Lennard-Jones, which is not the file's style"
            ));
        }
    }
}

/// Whether a table's distances are not in `units`, as that release took them to be.
pub(super) fn has_other_lengths(path: &Path, key: &str, units: Units) -> bool {
    let [own, converted] = [read_table(path, key, None, false), read_table_in(path, key, None, false, units)];
    own.is_ok_and(|own| !converted.is_ok_and(|converted| converted.cutoff == own.cutoff))
}
