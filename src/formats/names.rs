//! Names as single words of a text file.

use std::borrow::Cow;
use std::collections::HashSet;

/// `name` as one word that reads back the same. What would end it, and any of `separators`, is `%` and its byte in hex.
pub(super) fn escaped(name: &str, separators: &str) -> String {
    let mut word = String::new();
    for (place, letter) in name.char_indices() {
        let troubles = match letter {
            '%' => escape_at(&name.as_bytes()[place..]).is_some(),
            '"' => place == 0,
            '#' => !name.starts_with(|first: char| first.is_ascii_alphabetic()),
            _ => is_blank(letter) || separators.contains(letter),
        };
        if troubles {
            word.extend(letter.to_string().bytes().map(|byte| format!("%{byte:02X}")));
        } else {
            word.push(letter);
        }
    }
    if word.is_empty() { "%00".into() } else { word }
}

/// Undoes [`escaped`].
pub(super) fn unescaped(word: &str) -> Cow<'_, str> {
    if !word.contains('%') {
        return word.into();
    }
    let (mut bytes, mut rest) = (Vec::new(), word.as_bytes());
    while let Some(&first) = rest.first() {
        let (byte, length) = escape_at(rest).map_or((first, 1), |byte| (byte, 3));
        bytes.extend(Some(byte).filter(|&byte| byte != 0));
        rest = &rest[length..];
    }
    String::from_utf8(bytes).map_or(word.into(), Cow::Owned)
}

fn escape_at(text: &[u8]) -> Option<u8> {
    let &[b'%', high, low, ..] = text else { return None };
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter.is_control()
}

/// Distinct labels that LAMMPS takes. A name that is one already stays as it is.
pub(super) fn type_labels(names: &[&str]) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().map(ToString::to_string).collect();
    let mut used = HashSet::new();
    let label = |&name: &&str| {
        let mut label = name.replace(|letter: char| is_blank(letter) || letter == '#', "_");
        // No label may start like a number or a wildcard.
        if label.chars().next().is_none_or(|first| first.is_ascii_digit() || "*+".contains(first)) {
            label.insert(0, 'T');
        }
        if label != name || !used.insert(name.to_owned()) {
            while !taken.insert(label.clone()) {
                label.push('_');
            }
        }
        label
    };
    names.iter().map(label).collect()
}

/// The number that LAMMPS is to give each type, if every name is one. If not, types count from 1 and need labels.
pub(super) fn type_numbers<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<Vec<u32>> {
    let number = |name: &str| name.parse::<u16>().ok().filter(|&number| number > 0 && number.to_string() == name);
    names.into_iter().map(|name| number(name).map(u32::from)).collect()
}
