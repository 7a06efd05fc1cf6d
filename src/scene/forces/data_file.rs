//! Coefficients from the Coeffs sections of LAMMPS data files.

use std::collections::HashMap;
use std::path::PathBuf;

use super::Potential;
use crate::error::{Error, Result};
use crate::formats::{CoefficientKind, CoefficientRow, CoefficientSection};
use crate::scene::draft::Draft;

/// A row of a Coeffs section, converted.
pub(super) struct Converted<'d> {
    pub row: &'d CoefficientRow,
    /// One set of values, or several for a series.
    pub sets: Vec<Vec<f64>>,
    pub cutoff: Option<f64>,
}

/// The rows that `potential` can use, from all sections of these `kinds`.
pub(super) fn rows<'d>(
    draft: &'d Draft,
    potential: &Potential,
    kinds: &[CoefficientKind],
) -> Result<Vec<Converted<'d>>> {
    let sections = draft.sections.iter().filter(|(_, section)| kinds.contains(&section.kind));
    check_agreement(sections.clone())?;
    let mut converted = Vec::new();
    for (path, section) in sections {
        for row in &section.rows {
            let style = row.style.as_deref().or(section.style.as_deref()).map(plain_style);
            let styles = potential.lammps.iter().filter(|known| style.as_ref().is_none_or(|style| style == known.0));
            if styles.clone().next().is_none() {
                // Another force may take this row of a hybrid style.
                if row.style.is_some() {
                    continue;
                }
                let (heading, kind) = (section.kind.heading(), potential.kind);
                let style = section.style.as_ref().map_or(String::new(), |style| format!(" of style `{style}`"));
                let message = format!("`{kind}` cannot use {heading}{style}; give its `coeffs` in the scene");
                return Err(Error::input(message).at(path, Some(section.line), None));
            }
            let readings = styles.filter_map(|known| known.1(&row.values)).collect();
            converted.push(convert(potential, row, readings).map_err(|error| error.at(path, Some(row.line), None))?);
        }
    }
    Ok(converted)
}

/// A style's name without the parts that say how it is sped up, or how it treats charges.
///
/// Any other part stays: the λ of `lj/cut/coul/long/soft` must not pass for the cutoff of `lj/cut`.
fn plain_style(style: &str) -> String {
    const ACCELERATORS: [&str; 5] = ["omp", "gpu", "kk", "opt", "intel"];
    const COULOMB_METHODS: [&str; 9] = ["cut", "long", "debye", "dsf", "msm", "wolf", "charmm", "implicit", "cs"];
    let mut parts = style.split('/').filter(|part| !ACCELERATORS.contains(part));
    let mut plain: Vec<&str> = parts.by_ref().take_while(|&part| part != "coul").collect();
    plain.extend(parts.filter(|part| !COULOMB_METHODS.contains(part)));
    plain.join("/")
}

/// Refuses two files that give different coefficients to a type that they share by name.
fn check_agreement<'d>(sections: impl Iterator<Item = &'d (PathBuf, CoefficientSection)>) -> Result<()> {
    let mut seen = HashMap::new();
    for (path, section) in sections {
        for row in &section.rows {
            let [a, b] = row.types;
            let (other, earlier) = *seen.entry([a.min(b), a.max(b)]).or_insert((path, row));
            if other != path && (&earlier.style, &earlier.values) != (&row.style, &row.values) {
                let place = format!("{}:{}", other.display(), earlier.line);
                let advice = "give each file's types labels of their own, or the force its `coeffs`";
                let message = format!("a type of the same name has other coefficients at {place}; {advice}");
                return Err(Error::input(message).at(path, Some(row.line), None));
            }
        }
    }
    Ok(())
}

/// Checks the one way in which the row can be read.
fn convert<'d>(potential: &Potential, row: &'d CoefficientRow, mut readings: Vec<Vec<f64>>) -> Result<Converted<'d>> {
    let (kind, width) = (potential.kind, potential.coefficients.len());
    readings.retain(|values| match potential.on {
        None => values.len() == width || values.len() == width + 1,
        Some(_) => values.len() == width || (potential.series && values.len().is_multiple_of(width)),
    });
    readings.dedup();
    let [values] = &readings[..] else {
        let styles: Vec<&str> = potential.lammps.iter().map(|known| known.0).collect();
        let (count, styles) = (row.values.len(), styles.join("`, `"));
        return Err(Error::input(match readings.len() {
            0 => format!("these {count} numbers are not coefficients that `{kind}` can use; it reads `{styles}`"),
            _ => format!("this row fits several styles; name one of `{styles}` in a comment after the heading"),
        }));
    };
    let admit = |(&value, &(name, range)): (&f64, &(&str, super::Range))| {
        range.admit(value).map_err(|what| Error::input(format!("`{name}` of `{kind}` takes {what}, not {value}")))
    };
    let sets = values.chunks_exact(width).take(if potential.series { usize::MAX } else { 1 });
    let sets = sets.map(|set| set.iter().zip(potential.coefficients).map(admit).collect()).collect::<Result<_>>()?;
    let cutoff = values.get(width).filter(|_| potential.on.is_none());
    let cutoff = cutoff.map(|cutoff| admit((cutoff, &("cutoff", super::Range::Positive)))).transpose()?;
    Ok(Converted { row, sets, cutoff })
}
