//! The `Atoms` section, whose columns may fit more than one style.

use clap::ValueEnum;
use glam::IVec3;

use super::header::{Header, Kind};
use super::types::Types;
use crate::formats::AtomStyle;
use crate::formats::draft::Draft;
use crate::formats::text::{Line, quoted};
use crate::{Error, Result};

/// LAMMPS's other styles. Any other word after the heading is only a comment.
const FOREIGN_STYLES: [&str; 25] = [
    "amoeba",
    "apip",
    "body",
    "bpm",
    "dielectric",
    "dipole",
    "dpd",
    "edpd",
    "electron",
    "hybrid",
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

impl AtomStyle {
    /// The name that LAMMPS uses.
    pub(super) fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn has_molecule(self) -> bool {
        matches!(self, Self::Bond | Self::Angle | Self::Molecular | Self::Full)
    }

    pub(super) fn has_charge(self) -> bool {
        matches!(self, Self::Charge | Self::Full)
    }

    /// Whether each particle has its own density and spin.
    pub(super) fn is_finite(self) -> bool {
        matches!(self, Self::Sphere | Self::Ellipsoid)
    }

    /// Without image flags.
    fn columns(self) -> usize {
        5 + usize::from(self.has_molecule()) + usize::from(self.has_charge()) + 2 * usize::from(self.is_finite())
    }

    /// The style that the comment after the heading names.
    pub(super) fn hinted(heading: &Line) -> Result<Option<Self>> {
        let Some(word) = super::style_comment(heading) else { return Ok(None) };
        let name = word.split('/').next().unwrap_or_default();
        if FOREIGN_STYLES.contains(&name) {
            return Err(heading.error(format!("jostle cannot honour the atom style {}", quoted(&word))));
        }
        Ok(Self::from_str(name, true).ok())
    }
}

/// The section as one style reads it.
pub(super) struct Reading {
    pub style: AtomStyle,
    /// For spheres and ellipsoids, `masses` holds densities so far.
    pub draft: Draft,
    /// The ids whose ellipsoid flag is set, ascending once the section is read.
    pub flagged: Vec<u64>,
}

impl Reading {
    pub fn new(style: AtomStyle) -> Self {
        Self { style, draft: Draft::default(), flagged: Vec::new() }
    }

    fn read_row(&mut self, mut line: Line, types: &Types) -> Result<()> {
        let (style, draft) = (self.style, &mut self.draft);
        let id = line.integer("the atom id")?;
        draft.ids.push(id);
        draft.lines.push(line.number);
        if style.has_molecule() {
            draft.molecules.push(line.integer("the molecule id")?);
        }
        draft.species.push(types.take(&mut line)?);
        match style {
            AtomStyle::Charge | AtomStyle::Full => draft.charges.push(line.number("the charge")?),
            AtomStyle::Sphere => match line.number("the diameter")? {
                diameter if diameter >= 0.0 => draft.diameters.push(diameter),
                _ => return Err(line.error("the diameter is negative")),
            },
            AtomStyle::Ellipsoid => match line.word("the ellipsoid flag")? {
                "0" => {}
                "1" => self.flagged.push(id),
                word => return Err(line.unexpected(word, "an ellipsoid flag of 0 or 1")),
            },
            _ => {}
        }
        if style.is_finite() {
            draft.masses.push(line.positive("the density")?);
        }
        draft.positions.push(line.vector("a coordinate")?);
        // Rows that differ in this are broken rows, whose columns cannot be trusted.
        if (draft.positions.len() == 1 && !line.is_spent()) || !draft.images.is_empty() {
            let mut flag = || line.integer("an image flag");
            draft.images.push(IVec3::new(flag()?, flag()?, flag()?));
        }
        line.finish("as many columns as the first atom has")
    }
}

/// Reads the section in every style that it fits so far.
pub(super) struct Readings {
    alive: Vec<Reading>,
    stated: Option<AtomStyle>,
    /// The line of the heading.
    pub line: usize,
}

impl Readings {
    pub fn new(stated: Option<AtomStyle>, line: usize) -> Self {
        Self { alive: Vec::new(), stated, line }
    }

    pub fn read_row(&mut self, line: Line, header: &Header, types: &Types) -> Result<()> {
        if self.alive.is_empty() {
            self.alive = self.candidates(line, header)?.into_iter().map(Reading::new).collect();
        }
        let mut failures = Vec::new();
        self.alive.retain_mut(|reading| {
            reading.read_row(line, types).map_err(|error| failures.push((reading.style, error))).is_ok()
        });
        if !self.alive.is_empty() {
            return Ok(());
        }
        if failures.iter().all(|(_, error)| error.message() == failures[0].1.message()) {
            return Err(failures.swap_remove(0).1);
        }
        let causes: Vec<String> =
            failures.iter().map(|(style, error)| format!("as {}, {}", style.name(), error.message())).collect();
        Err(line.error(format!("the row fits no atom style: {}", causes.join("; "))))
    }

    fn candidates(&self, first: Line, header: &Header) -> Result<Vec<AtomStyle>> {
        use AtomStyle::{Atomic, Charge, Ellipsoid, Full, Molecular, Sphere};
        let columns = first.count();
        let fits = |style: &AtomStyle| [style.columns(), style.columns() + 3].contains(&columns);
        if let Some(style) = self.stated {
            let (name, needed) = (style.name(), style.columns());
            let message = format!(
                "style {name} has {needed} columns, or {} with image flags, but this row has {columns}",
                needed + 3
            );
            return if fits(&style) { Ok(vec![style]) } else { Err(first.error(message)) };
        }
        let mut styles: Vec<_> =
            [Atomic, Charge, Molecular, Full, Sphere, Ellipsoid].into_iter().filter(fits).collect();
        // With no ellipsoid, that style reads just as spheres of no size do.
        styles.retain(|&style| (style == Ellipsoid) == (header.ellipsoids > 0));
        let first_bonded = Kind::Bond as usize;
        if header.counts[first_bonded..].iter().chain(&header.types[first_bonded..]).any(|&count| count > 0) {
            prefer(&mut styles, |style| style.has_molecule());
        }
        if styles.is_empty() {
            return Err(
                first.error(format!("no atom style that jostle reads has {columns} columns and fits the header"))
            );
        }
        Ok(styles)
    }

    /// Chooses among the styles that are left, by whether the file has masses by type, and spins among its velocities.
    pub fn settle(mut self, has_masses: bool, has_spins: Option<bool>) -> Result<Reading> {
        if let Some(has_spins) = has_spins {
            prefer(&mut self.alive, |reading| reading.style.is_finite() == has_spins);
        }
        if has_masses {
            prefer(&mut self.alive, |reading| !reading.style.is_finite());
        }
        if self.alive.len() > 1 {
            let names = self.alive.iter().map(|reading| match reading.style {
                AtomStyle::Molecular => "molecular (or bond or angle, which read alike)".into(),
                style => style.name(),
            });
            return Err(Error::input(format!(
                "the columns of `Atoms` fit the styles {}; say which with `style`, as in `style: {:?}`, or with a \
                 heading such as `Atoms # {}`",
                names.collect::<Vec<_>>().join(" and "),
                self.alive[0].style,
                self.alive[0].style.name(),
            )));
        }
        let mut reading = self.alive.pop().unwrap_or_else(|| Reading::new(AtomStyle::Atomic));
        reading.flagged.sort_unstable();
        Ok(reading)
    }
}

/// Keeps the candidates that `fit`, if any does.
fn prefer<T>(candidates: &mut Vec<T>, fit: impl Fn(&T) -> bool) {
    if candidates.iter().any(&fit) {
        candidates.retain(fit);
    }
}
