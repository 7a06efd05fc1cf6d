//! The names that a PDB file gave, as words of the other text formats.

use super::names::{escaped, unescaped};
use crate::system::{Label, Tag};

/// The parts of a [`Label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Atom,
    Residue,
    Number,
    Insertion,
    Chain,
    Segment,
    Breaks,
    Hetero,
}

/// Each with its name and type as a property of extended XYZ. The first three are ASE's.
pub(super) const PARTS: [(Part, &str, &str); 8] = [
    (Part::Atom, "atomtypes", "S"),
    (Part::Residue, "residuenames", "S"),
    (Part::Number, "residuenumbers", "I"),
    (Part::Chain, "chain", "S"),
    (Part::Breaks, "chain_breaks", "I"),
    (Part::Hetero, "hetero", "I"),
    (Part::Segment, "segment", "S"),
    (Part::Insertion, "insertion_code", "S"),
];

/// Starts the comment after an atom of a data file, which lists the parts up to the last that it has.
const COMMENT: &str = "# pdb";

impl Part {
    pub fn read(self, word: &str, Label { atom, residue, hetero }: &mut Label) {
        let (tag, number) = (Tag::new(&unescaped(word)), word.parse().unwrap_or(0));
        match self {
            Self::Atom => *atom = tag,
            Self::Residue => residue.name = tag,
            Self::Number => residue.number = number,
            Self::Insertion => residue.insertion = tag,
            Self::Chain => residue.chain = tag,
            Self::Segment => residue.segment = tag,
            Self::Breaks => residue.breaks = number.max(0),
            Self::Hetero => *hetero = number != 0,
        }
    }

    pub fn word(self, Label { atom, residue, hetero }: Label) -> String {
        let tag = |tag: Tag| escaped(tag.as_str(), "");
        match self {
            Self::Atom => tag(atom),
            Self::Residue => tag(residue.name),
            Self::Number => residue.number.to_string(),
            Self::Insertion => tag(residue.insertion),
            Self::Chain => tag(residue.chain),
            Self::Segment => tag(residue.segment),
            Self::Breaks => residue.breaks.to_string(),
            Self::Hetero => u8::from(hetero).to_string(),
        }
    }

    pub fn is_in(self, label: Label) -> bool {
        self.word(label) != self.word(Label::default())
    }
}

pub(super) fn as_comment(label: Label) -> String {
    let count = PARTS.iter().rposition(|part| part.0.is_in(label)).map_or(0, |last| last + 1);
    PARTS[..count].iter().fold(COMMENT.to_owned(), |comment, part| comment + " " + &part.0.word(label))
}

/// What [`as_comment`] wrote at the end of `line`.
pub(super) fn from_comment(line: &str) -> Option<Label> {
    let mut label = Label::default();
    line.split_once(COMMENT)?.1.split_whitespace().zip(PARTS).for_each(|(word, part)| part.0.read(word, &mut label));
    Some(label)
}
