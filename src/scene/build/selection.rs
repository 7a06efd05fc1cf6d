//! Sets of particles, settled when the scene is built.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::lookup::SpeciesNames;
use super::region;
use super::report::Report;
use crate::error::{Result, suggestion};
use crate::scene::spec::{self, Ranges, Value, one_line};
use crate::system::{Label, Region, Selection, System, Tag};

/// Adds the scene's `selections` to the system.
pub(super) fn define_all(
    report: &Report,
    species: &SpeciesNames,
    system: &mut System,
    all: &IndexMap<String, spec::Selection>,
) -> Result<()> {
    all.iter().try_for_each(|(name, given)| define(report, species, system, name.clone(), given).map(drop))
}

/// The selection that an optional field names or spells out. One that is spelt out joins the system's, under its text.
pub(super) fn resolve(
    report: &Report,
    species: &SpeciesNames,
    system: &mut System,
    given: Option<&spec::Selection>,
) -> Result<Option<Selection>> {
    let Some(given) = given else { return Ok(None) };
    if let spec::Selection::Named(name) = given
        && !is_everything(system, name)
    {
        return named(report, system, name).map(Some);
    }
    let name = one_line(given);
    system.selection(&name).map_or_else(|| define(report, species, system, name, given), Ok).map(Some)
}

/// The reverse of [`resolve`], for a scene that is being saved with all the system's selections.
pub(in crate::scene) fn describe(system: &System, selection: Option<Selection>) -> Option<spec::Selection> {
    selection.map(|selection| system.selections[usize::from(selection.0)].clone().into())
}

/// A bare `All` is every particle, unless the scene has a selection of that name.
fn is_everything(system: &System, name: &str) -> bool {
    name == "All" && system.selection(name).is_none()
}

fn named(report: &Report, system: &System, name: &String) -> Result<Selection> {
    system.selection(name).ok_or_else(|| {
        let advice = if system.species.iter().any(|species| species.name == *name) {
            format!("; for the species, write `Species({name:?})`")
        } else if system.selections.is_empty() {
            "; define it under `selections`".to_owned()
        } else {
            suggestion(name, system.selections.iter().map(String::as_str))
        };
        report.error(name, format!("unknown selection `{name}`{advice}"))
    })
}

fn define(
    report: &Report,
    species: &SpeciesNames,
    system: &mut System,
    name: String,
    given: &spec::Selection,
) -> Result<Selection> {
    // A file may have brought one of this name, which the scene's own replaces.
    let index = system.selections.iter().position(|known| *known == name).unwrap_or(system.selections.len());
    if index == Selection::LIMIT {
        return Err(report.error(given, format!("a scene can have at most {} selections", Selection::LIMIT)));
    }
    let members = members(report, species, system, given)?;
    if !members.contains(&true) {
        report.warn(given, "this selection holds no particle");
    }
    let selection = Selection(index as u8);
    if index == system.selections.len() {
        system.selections.push(name);
    }
    for (bits, member) in system.particles.selections.iter_mut().zip(members) {
        *bits = if member { *bits | selection.bit() } else { *bits & !selection.bit() };
    }
    Ok(selection)
}

/// Whether each particle belongs to the selection.
pub(super) fn members(
    report: &Report,
    species: &SpeciesNames,
    system: &System,
    given: &spec::Selection,
) -> Result<Vec<bool>> {
    let (particles, bounds) = (&system.particles, &system.state.bounds);
    let inner = |part| members(report, species, system, part);
    let inside = |region: Region| {
        let positions = system.state.positions.par_iter().with_min_len(1 << 12);
        positions.map(|&position| region.holds(bounds, bounds.wrap(position).0)).collect()
    };
    Ok(match given {
        spec::Selection::Named(name) if is_everything(system, name) => vec![true; system.len()],
        spec::Selection::Named(name) => {
            let selection = named(report, system, name)?;
            particles.selections.iter().map(|&bits| selection.holds(bits)).collect()
        }
        spec::Selection::Species(names) => {
            let mut chosen = vec![false; system.species.len()];
            for name in names {
                chosen[species.index(report, name)?] = true;
            }
            particles.species.iter().map(|&species| chosen[species as usize]).collect()
        }
        spec::Selection::Ids(ids) => among(ends(report, ids)?, &particles.ids),
        spec::Selection::Molecules(ids) => among(ends(report, ids)?, &particles.molecules),
        spec::Selection::Atoms(names) => called(report, system, names, "atom", |label| label.atom)?,
        spec::Selection::Residues(names) => called(report, system, names, "residue", |label| label.residue.name)?,
        spec::Selection::Chains(names) => called(report, system, names, "chain", |label| label.residue.chain)?,
        spec::Selection::ResidueNumbers(ranges) => {
            let number = |label: Option<Label>| label.and_then(|own| own.residue.number.try_into().ok());
            let numbers: Vec<u64> =
                labels(report, system, ranges)?.map(|own| number(own).unwrap_or(u64::MAX)).collect();
            among(ends(report, ranges)?, &numbers)
        }
        spec::Selection::Block(block) => inside(region::block(report, block, system.dimensions)?),
        spec::Selection::Sphere(sphere) => inside(region::sphere(sphere)),
        spec::Selection::Cylinder(cylinder) => inside(region::cylinder(cylinder)),
        spec::Selection::Not(part) => inner(part)?.into_iter().map(|member| !member).collect(),
        spec::Selection::All(parts) => {
            let mut joined = vec![true; system.len()];
            for part in parts {
                joined.iter_mut().zip(inner(part)?).for_each(|(joined, member)| *joined &= member);
            }
            joined
        }
        spec::Selection::Any(parts) => {
            let mut joined = vec![false; system.len()];
            let mut join = |members: Vec<bool>| joined.iter_mut().zip(members).for_each(|(any, member)| *any |= member);
            // A script may write thousands of these, which then share one pass over the particles.
            let (mut ids, mut molecules) = (Vec::new(), Vec::new());
            for part in parts {
                match part {
                    spec::Selection::Ids(more) => ids.extend(ends(report, more)?),
                    spec::Selection::Molecules(more) => molecules.extend(ends(report, more)?),
                    _ => join(inner(part)?),
                }
            }
            join(among(ids, &particles.ids));
            join(among(molecules, &particles.molecules));
            joined
        }
    })
}

/// Each particle's label, which the selection `part` needs.
fn labels<'a>(
    report: &Report,
    system: &'a System,
    part: &dyn Value,
) -> Result<impl Iterator<Item = Option<Label>> + use<'a>> {
    if system.particles.labels.iter().all(Option::is_none) {
        return Err(report.error(part, "no particle has such names; they come from PDB, mmCIF, gro and Amber files"));
    }
    Ok((0..system.len()).map(|index| system.particles.label(index)))
}

/// Whether the `tag` of each particle is one of `names`. A name that none has is likely a mistake.
fn called(
    report: &Report,
    system: &System,
    names: &Vec<String>,
    what: &str,
    tag: fn(Label) -> Tag,
) -> Result<Vec<bool>> {
    let tags: Vec<Option<Tag>> = labels(report, system, names)?.map(|label| label.map(tag)).collect();
    let known: IndexSet<Tag> = tags.iter().flatten().copied().collect();
    let fits = |name: &String, tag: &Tag| match name.strip_suffix('*') {
        Some(start) => tag.as_str().starts_with(Tag::new(start).as_str()),
        None => *tag == Tag::new(name),
    };
    for name in names.iter().filter(|name| !known.iter().any(|tag| fits(name, tag))) {
        report.warn(name, format!("no {what} is called `{name}`{}", suggestion(name, known.iter().map(Tag::as_str))));
    }
    let chosen: IndexSet<Tag> = known.into_iter().filter(|tag| names.iter().any(|name| fits(name, tag))).collect();
    Ok(tags.into_iter().map(|tag| tag.is_some_and(|tag| chosen.contains(&tag))).collect())
}

/// The first and the last id of each range.
fn ends(report: &Report, Ranges(ranges): &Ranges) -> Result<Vec<(u64, u64)>> {
    match ranges.iter().find(|range| range.start() > range.end()) {
        Some(range) => Err(report.expected(range, "a range with the lower end first")),
        None => Ok(ranges.iter().map(|range| (*range.start(), *range.end())).collect()),
    }
}

/// Which `numbers` lie in one of the `ranges`.
fn among(mut ranges: Vec<(u64, u64)>, numbers: &[u64]) -> Vec<bool> {
    ranges.sort_unstable();
    // With the ends in ascending order too, only the last range that starts early enough can hold a number.
    (1..ranges.len()).for_each(|index| ranges[index].1 = ranges[index].1.max(ranges[index - 1].1));
    let holds = |&number: &u64| {
        let started = &ranges[..ranges.partition_point(|range| range.0 <= number)];
        started.last().is_some_and(|range| number <= range.1)
    };
    numbers.iter().map(holds).collect()
}
