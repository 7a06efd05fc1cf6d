//! For each field of each format, whether it is kept, ignored or refused.
//!
//! A row of a table is a file that differs from a plain one in one field, and what must come of that.

use std::fmt::Debug;

use jostle::{ErrorKind, Result};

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
