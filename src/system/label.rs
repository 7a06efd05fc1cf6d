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
    pub const LENGTH: usize = 4;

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

/// What a file of biomolecules calls an atom. Each name keeps its first four characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AtomName<'a> {
    /// Such as `CA`.
    pub atom: &'a str,
    /// Such as `ALA`.
    pub residue: &'a str,
    /// The residue's number.
    pub number: i32,
    /// What tells residues of one number apart.
    pub insertion: &'a str,
    /// Such as `A`.
    pub chain: &'a str,
}

impl super::Particles {
    /// The names of the particle at `index`, if it has any.
    pub fn atom_name(&self, index: usize) -> Option<AtomName<'_>> {
        let Label { atom, residue, .. } = self.labels.get(index)?.as_ref()?;
        let [atom, name, insertion, chain] = [atom, &residue.name, &residue.insertion, &residue.chain].map(Tag::as_str);
        Some(AtomName { atom, residue: name, number: residue.number, insertion, chain })
    }

    /// Names the particles from the first on.
    pub fn set_atom_names<'a>(&mut self, names: impl IntoIterator<Item = AtomName<'a>>) {
        let mut residue = Residue::default();
        let label = |(index, own): (usize, AtomName)| {
            let [atom, name, insertion, chain] = [own.atom, own.residue, own.insertion, own.chain].map(Tag::new);
            let breaks = residue.breaks + i32::from(index > 0 && chain != residue.chain);
            residue = Residue { name, number: own.number, insertion, chain, breaks, ..residue };
            Some(Label { atom, residue, hetero: false })
        };
        self.labels = names.into_iter().take(self.ids.len()).enumerate().map(label).collect();
    }
}
