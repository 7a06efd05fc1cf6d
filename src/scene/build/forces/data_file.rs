//! Coefficients from the Coeffs sections of LAMMPS data files.

use std::collections::HashMap;
use std::path::PathBuf;

use super::styles::{Style, charmm_obstacle};
use crate::error::{Error, Result};
use crate::formats::{CoefficientKind, CoefficientRow, CoefficientSection};
use crate::scene::build::particles::Section;
use crate::scene::build::report::Report;
use crate::scene::spec::{Force, POTENTIALS, Potential, Range};
use crate::system::{CoulombForce, CoulombMethod, Interaction, System};

pub(super) const PAIR_SECTIONS: [CoefficientKind; 2] = [CoefficientKind::Pair, CoefficientKind::PairIj];

/// A row of a Coeffs section, converted.
pub(super) struct Converted<'d> {
    pub row: &'d CoefficientRow,
    /// One set of values, or several for a series.
    pub sets: Vec<Vec<f64>>,
    pub cutoff: Option<f64>,
}

/// The rows of all sections with these `headings`, each with its file and section.
pub(super) fn all_rows<'d>(
    sections: &'d [Section],
    headings: &[CoefficientKind],
) -> impl Iterator<Item = (&'d PathBuf, &'d CoefficientSection, &'d CoefficientRow)> {
    let sections = sections.iter().filter(move |(_, section)| headings.contains(&section.kind));
    sections.flat_map(|(path, section)| section.rows.iter().map(move |row| (path, section, row)))
}

/// The rows that `potential` can use, from all sections with these `headings`.
pub(super) fn rows<'d>(
    sections: &'d [Section],
    potential: &Potential,
    headings: &[CoefficientKind],
) -> Result<Vec<Converted<'d>>> {
    check_agreement(sections.iter().filter(|(_, section)| headings.contains(&section.kind)))?;
    let mut converted = Vec::new();
    for (path, section, row) in all_rows(sections, headings) {
        let in_heading = |message: String| Error::input(message).at(path, Some(section.line), None);
        if let Some(obstacle) = &section.obstacle {
            let (kind, heading) = (potential.kind, section.kind.heading());
            return Err(in_heading(format!(
                "`{kind}` cannot use {heading}, since {obstacle}; give its `coeffs` in the scene"
            )));
        }
        if section.style.as_ref().is_some_and(|style| style.starts_with("hybrid/scaled") || style.contains("molecular"))
        {
            let advice = "give each force its `coeffs` in the scene";
            return Err(in_heading(format!(
                "this hybrid style weighs its parts in a way that no data file holds; {advice}"
            )));
        }
        let style = Style::of(section, row);
        let conversions: Vec<_> = match &style {
            None => potential.lammps.iter().collect(),
            Some(style) => potential
                .lammps
                .iter()
                .chain(potential.lammps_if_named)
                .filter(|known| known.0 == style.plain)
                .collect(),
        };
        if conversions.is_empty() {
            // Another force may take this row of a hybrid style.
            if row.style.is_some() {
                continue;
            }
            let named = section.style.as_ref().map_or(String::new(), |style| format!(" of style `{style}`"));
            let advice = style.map_or("; give its `coeffs` in the scene".into(), |style| advice(section.kind, &style));
            return Err(in_heading(format!(
                "`{}` cannot use {}{named}{advice}",
                potential.kind,
                section.kind.heading()
            )));
        }
        // A second cutoff is Coulomb's.
        let extra =
            style.as_ref().is_some_and(has_coulomb_cutoff) && row.values.len() == potential.coefficients.len() + 2;
        let values = &row.values[..row.values.len() - usize::from(extra)];
        let readings = conversions.iter().filter_map(|known| known.1(values)).collect();
        let may_be_charmm = match &style {
            None => ["LennardJones", "HarmonicAngle", "PeriodicDihedral"].contains(&potential.kind),
            Some(style) => style.plain == "charmmfsw",
        };
        let obstacle = charmm_obstacle(section.kind, values, style.is_some()).filter(|_| may_be_charmm);
        converted
            .push(convert(potential, row, readings, obstacle).map_err(|error| error.at(path, Some(row.line), None))?);
    }
    Ok(converted)
}

fn reads(potential: &Potential, style: &Style) -> bool {
    potential.lammps.iter().chain(potential.lammps_if_named).any(|known| known.0 == style.plain)
}

/// What to do about a style that a force cannot use, as the end of a message.
fn advice(kind: CoefficientKind, style: &Style) -> String {
    let is_pair = PAIR_SECTIONS.contains(&kind);
    let acts_here = |potential: &&Potential| potential.on.map_or(is_pair, |on| on.section() == Some(kind));
    if let Some(potential) = POTENTIALS.iter().filter(acts_here).find(|potential| reads(potential, style)) {
        return format!("; `{}` reads that style", potential.kind);
    }
    let custom = if is_pair { "CustomPair" } else { "CustomBonded" };
    match style.obstacle().filter(|_| is_pair) {
        Some(obstacle) => format!(
            ": {obstacle}. jostle lacks that; to do without it, give the force its `coeffs` in the scene, \
             or else write the energy as a `{custom}`"
        ),
        None => format!("; give the force its `coeffs` in the scene, or write the energy as a `{custom}`"),
    }
}

fn has_coulomb_cutoff(style: &Style) -> bool {
    matches!(style.coulomb.as_deref(), Some("cut" | "debye"))
}

/// Checks that nothing of the files' pair styles is left out, where some of the scene's forces are `readers` of them.
/// A scene that `has_others` among its pair forces may have given those the rest.
pub(super) fn check_pair_styles(
    report: &Report,
    sections: &[Section],
    system: &System,
    readers: &[(&Force, &Potential)],
    has_others: bool,
) -> Result<()> {
    let Some(&(first, _)) = readers.first() else { return Ok(()) };
    let coulomb = system.forces.iter().find_map(|force| match &force.interaction {
        Interaction::Coulomb(coulomb) => Some(coulomb),
        _ => None,
    });
    let charged = system.particles.charges.iter().any(|&charge| charge != 0.0);
    let mut warning = None;
    for (path, section, row) in all_rows(sections, &PAIR_SECTIONS) {
        let Some(style) = Style::of(section, row) else { continue };
        let refuse = |message: String| Error::input(message).at(path, Some(row.line), None);
        let name = row.style.as_ref().or(section.style.as_ref()).map_or("", String::as_str);
        let reader = readers.iter().find(|(_, potential)| reads(potential, &style));
        if reader.is_none() && !has_others && !style.is_idle() {
            return Err(refuse(format!("no force takes this row of style `{name}`{}", advice(section.kind, &style))));
        }
        if let Some(method) = style.coulomb.as_deref().filter(|_| charged) {
            let width = reader.map_or(0, |(_, potential)| potential.coefficients.len());
            let cutoff = row.values.get(width..).and_then(<[f64]>::last).filter(|_| has_coulomb_cutoff(&style));
            let differs = check_coulomb(method, cutoff.copied(), coulomb)
                .map_err(|problem| refuse(format!("the atoms have charges, and the style `{name}` {problem}")))?;
            if differs {
                warning = Some(format!("the data file's style is `{name}`, but `Coulomb` has another `method`"));
            }
        }
    }
    warning.into_iter().for_each(|warning| report.warn(first, warning));
    Ok(())
}

/// Whether the scene has chosen another method than the style's, or else what is wrong with the style.
fn check_coulomb(method: &str, cutoff: Option<f64>, coulomb: Option<&CoulombForce>) -> Result<bool, String> {
    const WITHOUT: &str = "give the pair force its `coeffs` in the scene";
    let (wanted, fits): (_, fn(CoulombMethod) -> bool) = match method {
        "cut" => ("Cut", |method| method == CoulombMethod::Cut),
        "long" | "msm" => ("Pme", |method| matches!(method, CoulombMethod::Pme { .. })),
        "dsf" => ("Dsf(alpha: ...)", |method| matches!(method, CoulombMethod::Dsf { .. })),
        _ => {
            return Err(format!(
                "damps their force in a way that `Coulomb` lacks; {WITHOUT}, and add a `Yukawa`, a `CustomPair` or \
                 another method for the charges"
            ));
        }
    };
    let Some(coulomb) = coulomb else {
        return Err(format!(
            "has a Coulomb part; add `Coulomb(cutoff: ..., method: {wanted})`, or to do without, {WITHOUT}"
        ));
    };
    match cutoff.filter(|&cutoff| cutoff != coulomb.cutoff && fits(coulomb.method)) {
        Some(cutoff) => {
            Err(format!("cuts their force at {cutoff} for this pair; give `Coulomb` that cutoff, or {WITHOUT}"))
        }
        None => Ok(!fits(coulomb.method)),
    }
}

/// Refuses two files that give different coefficients to a type that they share by name.
fn check_agreement<'d>(sections: impl Iterator<Item = &'d Section>) -> Result<()> {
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

/// Checks the one way in which the row can be read. `obstacle` is the likely cause if there is none.
fn convert<'d>(
    potential: &Potential,
    row: &'d CoefficientRow,
    mut readings: Vec<Vec<f64>>,
    obstacle: Option<&str>,
) -> Result<Converted<'d>> {
    let (kind, width) = (potential.kind, potential.coefficients.len());
    readings.retain(|values| match potential.on {
        None => values.len() == width || values.len() == width + 1,
        Some(_) => values.len() == width || (potential.series && values.len().is_multiple_of(width)),
    });
    readings.dedup();
    let [values] = &readings[..] else {
        let styles: Vec<&str> = potential.lammps.iter().map(|known| known.0).collect();
        let (count, styles) = (row.values.len(), styles.join("`, `"));
        return Err(Error::input(match (readings.len(), obstacle) {
            (0, Some(obstacle)) => format!("`{kind}` cannot use these {count} numbers: {obstacle}"),
            (0, None) => {
                format!("these {count} numbers are not coefficients that `{kind}` can use; it reads `{styles}`")
            }
            _ => format!("this row fits several styles; name one of `{styles}` in a comment after the heading"),
        }));
    };
    let admit = |(&value, &(name, range)): (&f64, &(&str, Range))| {
        range.admit(value).map_err(|what| Error::input(format!("`{name}` of `{kind}` takes {what}, not {value}")))
    };
    let sets = values.chunks_exact(width).take(if potential.series { usize::MAX } else { 1 });
    let sets = sets.map(|set| set.iter().zip(potential.coefficients).map(admit).collect()).collect::<Result<_>>()?;
    let cutoff = values.get(width).filter(|_| potential.on.is_none());
    let cutoff = cutoff.map(|cutoff| admit((cutoff, &("cutoff", Range::Positive)))).transpose()?;
    Ok(Converted { row, sets, cutoff })
}
