//! For each field of each format, whether it is kept, ignored or refused.
//!
//! A row of a table is a file that differs from a plain one in one field, and what must come of that.

mod data;
mod dcd;
mod dump;
mod gsd;
mod pdb;
mod xyz;

use std::fmt::Debug;

use jostle::formats::{self, CoefficientKind};
use jostle::glam::DVec3;
use jostle::system::{System, Units};
use jostle::{ErrorKind, Result};

use super::{Folder, options};

/// What a reader does with a field.
pub(super) enum Fate<T> {
    /// It shows in what is read: this holds with the field, and not for the plain file.
    Kept(fn(&T) -> bool),
    /// The file reads just as the plain one does.
    Ignored,
    /// It is an error of input that names a file and holds these words.
    Refused(&'static str),
}

/// Asserts the fate of each row, which is the name of a field and a file that has it.
#[track_caller]
pub(super) fn prove<F, T: PartialEq + Debug>(
    plain: F,
    read: impl Fn(&F) -> Result<T>,
    rows: impl IntoIterator<Item = (&'static str, F, Fate<T>)>,
) {
    let plain = read(&plain).unwrap();
    let broken = |(field, file, fate): (&str, F, Fate<T>)| {
        let found = read(&file);
        let holds = match (&found, fate) {
            (Ok(found), Fate::Kept(shows)) => shows(found) && !shows(&plain),
            (Ok(found), Fate::Ignored) => *found == plain,
            (Err(error), Fate::Refused(words)) => {
                error.kind() == ErrorKind::Input && error.place().is_some() && error.message().contains(words)
            }
            _ => false,
        };
        (!holds).then(|| format!("{field}: {found:?}"))
    };
    let broken: Vec<String> = rows.into_iter().filter_map(broken).collect();
    assert!(broken.is_empty(), "these fields have another fate:\n{}", broken.join("\n\n"));
}

/// `text` with `to` in place of every `from`, which it must hold.
#[track_caller]
pub(super) fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "there is no {from:?} to edit");
    text.replace(from, to)
}

/// All that a file of particles gives to a scene.
#[derive(Debug, PartialEq)]
struct Found {
    system: System,
    has_box: bool,
    step: u64,
    time: f64,
    coefficients: Vec<(CoefficientKind, Option<String>, Vec<Vec<f64>>)>,
}

impl Found {
    /// The last frame of a file with this name.
    fn read(name: &str, content: impl AsRef<[u8]>, units: Units) -> Result<Self> {
        let formats::Structure { system, has_box, step, time, coefficients, .. } =
            formats::read(Folder::new().put(name, content), &options(units, -1))?;
        let numbers = |section: formats::CoefficientSection| {
            (section.kind, section.style, section.rows.into_iter().map(|row| row.values).collect())
        };
        Ok(Self { system, has_box, step, time, coefficients: coefficients.into_iter().map(numbers).collect() })
    }

    fn names(&self) -> Vec<&str> {
        super::species_names(&self.system)
    }

    /// Whether the particles have something that only the files which they are written to show.
    fn carries(&self, words: &str) -> bool {
        format!("{:?}", self.system.particles).contains(words)
    }
}

/// Whether a vector has these components, to a part in a million.
fn is(found: DVec3, expected: [f64; 3]) -> bool {
    found.distance(expected.into()) <= 1e-6 * DVec3::from(expected).length()
}

fn near(found: f64, expected: f64) -> bool {
    is(found * DVec3::X, [expected, 0.0, 0.0])
}
