//! Atom styles, which set the columns of the `Atoms` section.

use crate::Result;
use crate::formats::AtomStyle;
use crate::formats::text::{Line, quoted};

/// LAMMPS's other styles. Any other word after the heading is only a comment.
const FOREIGN_STYLES: [&str; 24] = [
    "amoeba",
    "apip",
    "body",
    "bpm",
    "dielectric",
    "dipole",
    "dpd",
    "edpd",
    "electron",
    "line",
    "mdpd",
    "meso",
    "mesont",
    "oxdna",
    "peri",
    "rheo",
    "smd",
    "sph",
    "spin",
    "tdpd",
    "template",
    "tri",
    "wavepacket",
    "granular",
];

const OTHERS: &str = "; write the file as atomic, charge, molecular, full, sphere or ellipsoid";

impl AtomStyle {
    pub(crate) const ALL: [Self; 8] = [
        Self::Atomic,
        Self::Charge,
        Self::Bond,
        Self::Angle,
        Self::Molecular,
        Self::Full,
        Self::Sphere,
        Self::Ellipsoid,
    ];

    /// The style of this name, in any letter case.
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|style| style.name().eq_ignore_ascii_case(name))
    }

    /// The name that LAMMPS uses.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn has_molecule(self) -> bool {
        matches!(self, Self::Bond | Self::Angle | Self::Molecular | Self::Full)
    }

    pub(super) fn has_charge(self) -> bool {
        matches!(self, Self::Charge | Self::Full)
    }

    /// Whether the two have a column in common, besides those of every style.
    fn overlaps(self, other: Self) -> bool {
        [Self::has_molecule, Self::has_charge, Self::is_finite].iter().any(|has| has(self) && has(other))
    }

    /// Whether each particle has its own density and spin.
    pub(super) fn is_finite(self) -> bool {
        matches!(self, Self::Sphere | Self::Ellipsoid)
    }
}

/// One style, or a hybrid of two that have no column in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Style {
    pub first: AtomStyle,
    /// In a hybrid, the position follows the type, and then come the columns of each style in turn.
    pub second: Option<AtomStyle>,
}

impl Style {
    pub fn plain(first: AtomStyle) -> Self {
        Self { first, second: None }
    }

    pub fn parts(self) -> impl Iterator<Item = AtomStyle> {
        std::iter::once(self.first).chain(self.second)
    }

    pub fn name(self) -> String {
        self.second.map_or(self.first.name(), |second| format!("hybrid {} {}", self.first.name(), second.name()))
    }

    pub fn is_finite(self) -> bool {
        self.parts().any(AtomStyle::is_finite)
    }

    /// Without image flags.
    pub fn columns(self) -> usize {
        let own = |part: AtomStyle| {
            usize::from(part.has_molecule()) + usize::from(part.has_charge()) + 2 * usize::from(part.is_finite())
        };
        5 + self.parts().map(own).sum::<usize>()
    }

    /// The style that the comment after the heading names.
    pub fn hinted(heading: &Line) -> Result<Option<Self>> {
        let comment = heading.text.split('#').nth(1).unwrap_or_default().trim().to_ascii_lowercase();
        // A suffix such as /kk names an accelerator.
        let words: Vec<&str> = comment.split_whitespace().flat_map(|word| word.split('/').next()).collect();
        let refusal =
            |advice| heading.error(format!("jostle cannot honour the atom style {}{advice}", quoted(&comment)));
        match words[..] {
            ["hybrid", first, second] => match AtomStyle::named(first).zip(AtomStyle::named(second)) {
                Some((first, second)) if !first.overlaps(second) => Ok(Some(Self { first, second: Some(second) })),
                _ => Err(refusal(OTHERS)),
            },
            ["hybrid", ..] => {
                Err(refusal("; it reads two styles that the heading names, as in `# hybrid ellipsoid bond`"))
            }
            [word, ..] if FOREIGN_STYLES.contains(&word) => Err(refusal(OTHERS)),
            _ => Ok(words.first().and_then(|word| AtomStyle::named(word)).map(Self::plain)),
        }
    }
}
