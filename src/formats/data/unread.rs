//! Sections that jostle has no use for, such as class 2 cross terms and those of a fix.

use super::header::Section;
use super::{ById, Sections};
use crate::Result;
use crate::formats::text::{Line, Lines, parse_number, quoted};
use crate::formats::{CoefficientKind, Unread};

/// The cross terms that only the class 2 style of an angle, a dihedral or an improper has, and CHARMM's of dihedrals.
const CROSS_TERMS: [(&str, CoefficientKind); 10] = [
    ("BondBond Coeffs", CoefficientKind::Angle),
    ("BondAngle Coeffs", CoefficientKind::Angle),
    ("UreyBradley Coeffs", CoefficientKind::Angle),
    ("MiddleBondTorsion Coeffs", CoefficientKind::Dihedral),
    ("EndBondTorsion Coeffs", CoefficientKind::Dihedral),
    ("AngleTorsion Coeffs", CoefficientKind::Dihedral),
    ("AngleAngleTorsion Coeffs", CoefficientKind::Dihedral),
    ("BondBond13 Coeffs", CoefficientKind::Dihedral),
    ("AngleAngle Coeffs", CoefficientKind::Improper),
    ("CMAP", CoefficientKind::Dihedral),
];

impl Sections {
    /// Reads a section as text. Its rows end at the next heading, since only its own fix knows their number.
    pub(super) fn pass_over(&mut self, lines: &mut Lines) -> Result<()> {
        let heading = lines.expect("a heading")?;
        let (refusal, line) = (Section::refuse(&heading), heading.number);
        let mut unread = Unread { heading: heading.text.trim().into(), line, rows: String::new() };
        self.skip_column_names(lines)?;
        while let Some(row) = lines.next_filled()? {
            if !self.starts_row(&row) {
                lines.put_back();
                break;
            }
            // A remark in the header must not take the box with it.
            if { row }.any(|word| ["atoms", "types", "xlo", "ylo", "zlo", "xy", "avec", "origin"].contains(&word)) {
                return Err(refusal);
            }
            unread.rows.extend([row.text.trim(), "\n"]);
        }
        if unread.rows.is_empty() {
            return Err(refusal);
        }
        self.unread.push(unread);
        Ok(())
    }

    /// LAMMPS skips the line after a heading, whatever it holds. A file that was written by hand may have a row there.
    pub(super) fn skip_column_names(&self, lines: &mut Lines) -> Result<()> {
        if lines.next()?.is_some_and(|line| self.starts_row(&line) || Section::headed_by(&line).is_some()) {
            lines.put_back();
        }
        Ok(())
    }

    fn starts_row(&self, line: &Line) -> bool {
        let is_first = |word| parse_number(word).is_some() || self.types.iter().any(|types| types.has_label(word));
        { *line }.next().is_some_and(is_first) && Section::headed_by(line).is_none()
    }

    /// Takes the section of this `name`, if it gives each atom one value, as `fix property/atom` does.
    pub(super) fn take_property<T: std::str::FromStr>(&mut self, name: &str) -> Vec<ById<T>> {
        let Some(place) = self.unread.iter().position(|unread| unread.name().eq_ignore_ascii_case(name)) else {
            return Vec::new();
        };
        let line = self.unread[place].line;
        let row = |text| match Line::new("".as_ref(), line, text).collect::<Vec<_>>()[..] {
            [id, value] => Some(ById {
                id: id.parse().ok()?,
                line,
                value: parse_number(value).filter(|value| value.is_finite()).and(value.parse().ok())?,
            }),
            _ => None,
        };
        let rows: Option<Vec<_>> = self.unread[place].rows.lines().map(row).collect();
        rows.inspect(|_| drop(self.unread.remove(place))).unwrap_or_default()
    }

    /// Warns of what is passed over, and keeps forces from taking coefficients that it belongs to.
    pub(super) fn note_unread(&mut self) {
        for unread in &self.unread {
            let name = quoted(unread.name());
            self.warnings.push(format!("the section {name} on line {} is passed over: no force has it", unread.line));
            let Some(&(known, kind)) = CROSS_TERMS.iter().find(|term| term.0.eq_ignore_ascii_case(unread.name()))
            else {
                continue;
            };
            // A section that names no style may be of class 2, whose pairs and impropers look like any others.
            let is_tied = |section: &&mut crate::formats::CoefficientSection| match known {
                "CMAP" => section.kind == kind,
                _ => section.style.is_none() && section.rows.iter().all(|row| row.style.is_none()),
            };
            for section in self.coefficients.iter_mut().filter(is_tied) {
                section.obstacle.get_or_insert(format!("the file's force field also has {name}, which jostle lacks"));
            }
        }
    }
}

impl Unread {
    fn name(&self) -> &str {
        self.heading.split('#').next().unwrap_or_default().trim()
    }

    /// Whether its rows are about types rather than atoms, and so hold for a part or a copy of the system too.
    pub(in crate::formats) fn is_by_type(&self) -> bool {
        self.name().ends_with("Coeffs")
    }
}
