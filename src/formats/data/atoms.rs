//! The `Atoms` section, whose columns may fit more than one style.

use glam::IVec3;

use super::header::{Header, Kind};
use super::style::Style;
use super::types::Types;
use crate::formats::draft::Draft;
use crate::formats::text::Line;
use crate::formats::{AtomStyle, labels};
use crate::{Error, Result};

/// The section as one style reads it.
pub(super) struct Reading {
    pub style: Style,
    /// For spheres and ellipsoids, `masses` holds densities so far.
    pub draft: Draft,
    /// The ids whose ellipsoid flag is set, ascending once the section is read.
    pub flagged: Vec<u64>,
}

impl Reading {
    pub fn new(style: Style) -> Self {
        Self { style, draft: Draft::default(), flagged: Vec::new() }
    }

    fn read_row(&mut self, mut line: Line, types: &Types) -> Result<()> {
        let Style { first, second } = self.style;
        let id = line.integer("the atom id")?;
        self.draft.ids.push(id);
        self.draft.lines.push(line.number);
        if second.is_none() {
            self.read_molecule(first, &mut line)?;
            self.draft.species.push(types.take(&mut line)?);
            self.read_properties(first, id, &mut line)?;
            self.draft.positions.push(line.vector("a coordinate")?);
        } else {
            self.draft.species.push(types.take(&mut line)?);
            self.draft.positions.push(line.vector("a coordinate")?);
            for part in self.style.parts() {
                self.read_molecule(part, &mut line)?;
                self.read_properties(part, id, &mut line)?;
            }
        }
        let draft = &mut self.draft;
        if draft.positions.len() == 1 || !draft.labels.is_empty() {
            let label = labels::from_comment(line.text).or((!draft.labels.is_empty()).then(Default::default));
            label.into_iter().for_each(|label| draft.push_label(label));
        }
        // Rows that differ in this are broken rows, whose columns cannot be trusted.
        if (draft.positions.len() == 1 && !line.is_spent()) || !draft.images.is_empty() {
            let mut flag = || line.integer("an image flag");
            draft.images.push(IVec3::new(flag()?, flag()?, flag()?));
        }
        line.finish("as many columns as the first atom has")
    }

    fn read_molecule(&mut self, style: AtomStyle, line: &mut Line) -> Result<()> {
        if style.has_molecule() {
            self.draft.molecules.push(line.integer("the molecule id")?);
        }
        Ok(())
    }

    fn read_properties(&mut self, style: AtomStyle, id: u64, line: &mut Line) -> Result<()> {
        match style {
            AtomStyle::Charge | AtomStyle::Full => self.draft.charges.push(line.number("the charge")?),
            AtomStyle::Sphere => match line.number("the diameter")? {
                diameter if diameter >= 0.0 => self.draft.diameters.push(diameter),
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
            self.draft.masses.push(line.positive("the density")?);
        }
        Ok(())
    }
}

/// Reads the section in every style that it fits so far.
pub(super) struct Readings {
    alive: Vec<Reading>,
    stated: Option<Style>,
    /// The line of the heading.
    pub line: usize,
}

impl Readings {
    pub fn new(stated: Option<Style>, line: usize) -> Self {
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

    fn candidates(&self, first: Line, header: &Header) -> Result<Vec<Style>> {
        use AtomStyle::{Atomic, Charge, Ellipsoid, Full, Molecular, Sphere};
        let columns = first.count();
        let fits = |style: &Style| [style.columns(), style.columns() + 3].contains(&columns);
        if let Some(style) = self.stated {
            let (name, needed) = (style.name(), style.columns());
            let message = format!(
                "style {name} has {needed} columns, or {} with image flags, but this row has {columns}",
                needed + 3
            );
            return if fits(&style) { Ok(vec![style]) } else { Err(first.error(message)) };
        }
        let mut styles: Vec<_> =
            [Atomic, Charge, Molecular, Full, Sphere, Ellipsoid].map(Style::plain).into_iter().filter(fits).collect();
        // With no ellipsoid, that style reads just as spheres of no size do.
        styles.retain(|&style| (style.first == Ellipsoid) == (header.ellipsoids > 0));
        let first_bonded = Kind::Bond as usize;
        if header.counts[first_bonded..].iter().chain(&header.types[first_bonded..]).any(|&count| count > 0) {
            prefer(&mut styles, |style| style.first.has_molecule());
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
            let names = self.alive.iter().map(|reading| match reading.style.first {
                AtomStyle::Molecular => "molecular (or bond or angle, which read alike)".into(),
                style => style.name(),
            });
            return Err(Error::input(format!(
                "the columns of `Atoms` fit the styles {}; say which with `style`, as in `style: {:?}`, or with a \
                 heading such as `Atoms # {}`",
                names.collect::<Vec<_>>().join(" and "),
                self.alive[0].style.first,
                self.alive[0].style.name(),
            )));
        }
        let mut reading = self.alive.pop().unwrap_or_else(|| Reading::new(Style::plain(AtomStyle::Atomic)));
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
