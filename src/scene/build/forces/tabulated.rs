//! Forces whose numbers come from a file of their own.

use std::path::Path;

use indexmap::IndexMap;

use super::coefficients::{self, Unfilled};
use super::family::{Built, Family, Setting};
use crate::error::Result;
use crate::formats::{EamFile, is_taken_as_it_is, read_table, read_table_in, stillinger_weber, tersoff};
use crate::scene::build::inputs::absolute;
use crate::scene::spec::{Eam, ForceKind, Table, TableSection, ThreeBody};
use crate::system::{Interaction, Species, System, ThreeBodyForce, Units};

/// A table does not know its file, so a saved scene takes these forces from [`Built::from_files`].
pub(super) const FAMILY: Family = Family { build, describe: |_, _| None };

fn build<'s>(setting: &Setting, system: &mut System, kind: &'s ForceKind) -> Result<Option<Built<'s>>> {
    let (interaction, resolved) = match kind {
        ForceKind::Table(own) => table(setting, system, own)?,
        ForceKind::Eam(own) => eam(setting, system, own)?,
        ForceKind::Tersoff(own) => three_body(setting, system, own, tersoff, ForceKind::Tersoff)?,
        ForceKind::StillingerWeber(own) => {
            three_body(setting, system, own, stillinger_weber, ForceKind::StillingerWeber)?
        }
        _ => return Ok(None),
    };
    Ok(Some(Built { from_files: Some(resolved), ..interaction.into() }))
}

fn table(setting: &Setting, system: &System, given: &Table) -> Result<(Interaction, ForceKind)> {
    coefficients::check_memory(system)?;
    let (report, mut resolved) = (setting.report, Vec::new());
    let tables = coefficients::by_index(setting, system, &given.coeffs, |section| {
        let (path, key) = (setting.inputs.find(report, &section.path)?, &section.key);
        let cutoff = section.cutoff.or(given.cutoff);
        let mut table = read_table_in(&path, key, cutoff, given.shift, system.units);
        if setting.as_first_release {
            let converted = std::mem::replace(&mut table, read_table(&path, key, cutoff, given.shift));
            if converted.as_ref().ok() != table.as_ref().ok() {
                report.warn_of_kept(section, "ignored this table's `UNITS:` tag");
            }
        }
        let table = table.map_err(report.blame(section))?;
        resolved.push(TableSection::new(absolute(&path), key).cutoff(table.cutoff));
        Ok(table)
    })?;
    let unfilled = Unfilled { kind: "Table", coeffs: &given.coeffs, has_coeffs: true, can_mix: false };
    let resolved = Table::new(given.coeffs.keys().cloned().zip(resolved)).shift(given.shift);
    Ok((Interaction::Table(unfilled.refuse(report, system, tables)?), resolved.into()))
}

/// A species that `elements` leaves out is its own element, the file's `only` one, or the one that it is named after.
fn elements(
    setting: &Setting,
    system: &System,
    given: &IndexMap<String, String>,
    only: Option<&str>,
) -> Result<Vec<String>> {
    let default = |species: &Species| species.element.as_deref().or(only).unwrap_or(&species.name).to_owned();
    let mut elements: Vec<String> = system.species.iter().map(default).collect();
    for (name, element) in given {
        elements[setting.species.index(setting.report, name)?].clone_from(element);
    }
    Ok(elements)
}

fn three_body(
    setting: &Setting,
    system: &System,
    given: &ThreeBody,
    read: fn(Option<&Path>, &[String], Units) -> Result<ThreeBodyForce>,
    kind: fn(ThreeBody) -> ForceKind,
) -> Result<(Interaction, ForceKind)> {
    let path = given.path.as_ref().map(|path| setting.inputs.find(setting.report, path)).transpose()?;
    let elements = elements(setting, system, &given.elements, None)?;
    let force = read(path.as_deref(), &elements, system.units)?;
    if path.as_ref().is_some_and(|path| is_taken_as_it_is(path, system.units)) {
        let message = format!(
            "the file names no units, so its numbers are taken to be in `{:?}`; if they are electronvolts and \
             ångströms, put `UNITS: metal` in its first comment",
            system.units
        );
        setting.report.warn(&given.path, message);
    }
    let elements = system.species.iter().map(|species| species.name.clone()).zip(elements).collect();
    Ok((Interaction::ThreeBody(force), kind(ThreeBody { path: path.as_deref().map(absolute), elements })))
}

fn eam(setting: &Setting, system: &mut System, given: &Eam) -> Result<(Interaction, ForceKind)> {
    let path = setting.inputs.find(setting.report, &given.path)?;
    let (mut file, units) = (EamFile::read(&path)?, system.units);
    if setting.as_first_release {
        setting.report.pass_on(file.relax(units));
    }
    // A funcfl file has one element, which suits any species that is not known to be another.
    let elements = elements(setting, system, &given.elements, file.only_element())?;
    let force = file.force(&elements, units)?;
    if units != Units::Lj {
        for (index, element) in elements.iter().enumerate() {
            settle_mass(setting, system, given, index, file.mass(element)?);
        }
    }
    let names = system.species.iter().map(|species| &species.name);
    Ok((Interaction::Eam(force), Eam::new(absolute(&path)).elements(names.zip(elements)).into()))
}

/// LAMMPS takes masses from the potential, so a data file that is meant for one often has 1 in their place.
fn settle_mass(setting: &Setting, system: &mut System, given: &Eam, index: usize, mass: f64) {
    let (species, particles) = (&mut system.species[index], &mut system.particles);
    let is_stated = setting.declared.get(&species.name).is_some_and(|declared| declared.mass.is_some());
    if is_stated || mass <= 0.0 || (species.mass / mass - 1.0).abs() < 0.02 {
        return;
    }
    if species.mass == 1.0 && !setting.as_first_release {
        species.mass = mass;
        let own = particles.masses.iter_mut().zip(&particles.species).filter(|(_, own)| **own as usize == index);
        own.for_each(|(placeholder, _)| *placeholder = mass);
    } else {
        let message =
            format!("`{}` keeps its mass of {}, but the potential is for one of {mass}", species.name, species.mass);
        setting.report.warn(given, message);
    }
}
