//! The force fields of a run that release 0.1.0 began. Its checkpoints fit no others, so it goes on with them.

use super::data_file::PAIR_SECTIONS;
use super::styles::Style;
use crate::formats::kept_fault;
use crate::scene::build::particles::Section;

/// Takes the Coeffs sections as that release did: in any units, and `lj/charmm` and `lj/long` as plainly cut.
/// Gives a warning for each that this changes.
pub(in crate::scene::build) fn relax_sections(sections: &mut [Section]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (path, section) in sections {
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
            let warning = kept_fault("cut Lennard-Jones plainly, which is not the file's style");
            warnings.push(format!("{place}: {warning}"));
        }
    }
    warnings
}
