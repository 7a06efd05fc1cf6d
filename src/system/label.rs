//! What a PDB file calls an atom. No force reads it.

use serde::{Deserialize, Serialize};

/// At most four printable ASCII characters.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Tag([u8; 4]);

impl std::fmt::Debug for Tag {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.as_str().fmt(formatter)
    }
}

impl Tag {
    /// The start of `text` without blanks around it. Any character that a PDB file cannot hold becomes `_`.
    pub fn new(text: &str) -> Self {
        let mut letters = text.trim().chars().map(|letter| if letter.is_ascii_graphic() { letter as u8 } else { b'_' });
        Self([(); 4].map(|()| letters.next().unwrap_or(0)))
    }

    /// Padded with zeros.
    pub fn bytes(self) -> [u8; 4] {
        self.0
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }

    pub fn is_empty(self) -> bool {
        self.0[0] == 0
    }
}

/// The name of an atom, and its residue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Label {
    pub atom: Tag,
    pub residue: Residue,
    /// Whether its record is `HETATM`.
    pub hetero: bool,
}

/// What the atoms of one residue share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Residue {
    pub name: Tag,
    pub number: i32,
    pub insertion: Tag,
    pub chain: Tag,
    pub segment: Tag,
    /// How many `TER` records come before it, which part chains of the same name.
    pub breaks: i32,
}

impl Label {
    /// The most breaks that any of `labels` has.
    pub fn last_break(labels: &[Option<Self>]) -> Option<i32> {
        labels.iter().flatten().map(|label| label.residue.breaks).max()
    }
}
