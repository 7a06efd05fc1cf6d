//! The `UNITS:` tag that LAMMPS looks for in the first line of a potential file.

use std::path::Path;

use super::text::{Lines, quoted};
use crate::system::Units;
use crate::{Error, Result};

/// One electronvolt in kcal/mol, as LAMMPS converts potential files, and in kJ/mol.
const KILOCALORIES: f64 = 23.060_549;
const KILOJOULES: f64 = 96.485_332_123_31;
const JOULE: f64 = 1.0 / 1.602_176_634e-19;

/// LAMMPS's unit styles and jostle's `md`, each with its length in ångströms and its energy in electronvolts.
///
/// The bohr has more digits here than in [`units`](super::units). Checkpoints depend on both, so the tables stay apart.
const STYLES: [(&str, f64, f64); 8] = [
    ("metal", 1.0, 1.0),
    ("real", 1.0, 1.0 / KILOCALORIES),
    ("md", 10.0, 1.0 / KILOJOULES),
    ("electron", 0.529_177_210_903, 27.211_386_245_988),
    ("si", 1e10, JOULE),
    ("cgs", 1e8, 1e-7 * JOULE),
    ("micro", 1e4, 1e-15 * JOULE),
    ("nano", 10.0, 1e-21 * JOULE),
];

/// One system's length and energy in the units of another.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scale {
    pub length: f64,
    pub energy: f64,
}

impl Scale {
    pub const NONE: Self = Self { length: 1.0, energy: 1.0 };

    /// From electronvolts and ångströms to `units`. Reduced units take them as they are.
    pub fn of_metal(units: Units) -> Self {
        let style = STYLES.iter().find(|style| format!("{units:?}").eq_ignore_ascii_case(style.0));
        style.map_or(Self::NONE, |style| Self { length: 1.0 / style.1, energy: 1.0 / style.2 })
    }

    /// From the units that a file states to `units`. One that states none is in the `usual` ones, if there are any.
    pub fn of_file(path: &Path, usual: Option<&str>, units: Units) -> Result<Self> {
        let mut lines = Lines::open(path)?;
        let first = lines.next()?.map_or(String::new(), |line| line.text.to_ascii_lowercase());
        let tag = first.split_whitespace().skip_while(|word| word.trim_start_matches('#') != "units:").nth(1);
        // Prose such as "Units: eV and A" is no tag, to LAMMPS or here.
        let style = |name: &str| STYLES.iter().find(|style| style.0 == name);
        let tag =
            tag.map(|tag| tag.trim_end_matches([',', ';', '.'])).filter(|&tag| tag == "lj" || style(tag).is_some());
        let wanted = format!("{units:?}").to_ascii_lowercase();
        match (tag.or(usual).and_then(style), style(&wanted), tag) {
            (Some(from), Some(to), _) => Ok(Self { length: from.1 / to.1, energy: from.2 / to.2 }),
            (_, _, Some(tag)) if tag != wanted => {
                let message = format!(
                    "the file is in {} units, which cannot be converted to `{units:?}`; change the scene's `units`, \
                     or remove the `UNITS:` tag to take the numbers as they are",
                    quoted(tag)
                );
                Err(Error::input(message).at(path, Some(1), None))
            }
            _ => Ok(Self::NONE),
        }
    }
}
