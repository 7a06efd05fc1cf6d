//! What to say of a kind or a field that does not exist: its name here, that jostle lacks it, or the likely typo.

use super::foreign::{LACKING, SYNONYMS};

/// Names from other programs, in lower case and between spaces, each with what to say of it.
pub(in crate::scene) type Hints = &'static [(&'static str, &'static str)];

/// Advice to append to a message about the unknown `name`, where one of `known` belongs.
pub(in crate::scene) fn advice(name: &str, known: &[&str], hints: Hints) -> String {
    let plain = plain(name);
    let is_among = |names: &str| names.split(' ').any(|other| other == plain);
    if let Some(own) = known.iter().find(|own| self::plain(own) == plain) {
        return format!("; did you mean `{own}`?");
    }
    if let Some((_, hint)) = hints.iter().find(|hint| is_among(hint.0)) {
        return format!("; {hint}");
    }
    if let Some((_, _, feature, instead)) = LACKING.iter().find(|row| known.contains(&row.0) && is_among(row.1)) {
        return format!("; jostle has no {feature}{}{instead}", if instead.is_empty() { "" } else { ": " });
    }
    if let Some((_, _, own)) = SYNONYMS.iter().find(|row| known.contains(&row.0) && is_among(row.1)) {
        return format!("; jostle calls that {own}");
    }
    let mut meant = known.iter().filter(|own| is_typo(&plain, &self::plain(own)));
    match (meant.next(), meant.next()) {
        (Some(own), None) => format!("; did you mean `{own}`?"),
        _ if known.is_empty() => "; it has none".to_owned(),
        _ => format!("; known: `{}`", known.join("`, `")),
    }
}

/// A name without its letter case and punctuation.
fn plain(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether `name` is a slip of the fingers for `own`. Names that differ by more, or in a digit, or in one letter of a
/// few, are apt to be different physics, as `Tip4p` and `Tip3p` or `Nph` and `Npt` are.
fn is_typo(name: &str, own: &str) -> bool {
    let digits = |name: &str| name.matches(char::is_numeric).collect::<String>();
    let most_slips = if own.len() < 10 { 1 } else { 2 };
    if name.len().abs_diff(own.len()) > most_slips || digits(name) != digits(own) {
        return false;
    }
    let swapped = name.len() == own.len() && name.chars().all(|letter| own.contains(letter));
    strsim::osa_distance(name, own) <= most_slips && (name.len().max(own.len()) > 4 || swapped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_foreign_name_is_written_as_it_is_looked_up() {
        for names in LACKING.iter().map(|row| row.1).chain(SYNONYMS.iter().map(|row| row.1)) {
            assert!(names.split(' ').all(|name| !name.is_empty() && plain(name) == name), "{names}");
        }
    }
}
