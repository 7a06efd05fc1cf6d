//! The species, bonds and molecules that an OpenMM system implies but does not list.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::parameters;
use super::xml::Element;
use crate::Result;
use crate::formats::pdb::bond_by_element;
use crate::formats::{element_of_mass, elements_of_masses, limits};
use crate::system::{Species, System, forest};

/// The values that a nonbonded force gives each of `count` particles.
pub(super) fn per_particle(force: Element, attributes: &[impl AsRef<str>], count: usize) -> Result<Vec<Vec<f64>>> {
    let values: Vec<Vec<f64>> =
        force.list("Particles").map(|particle| particle.numbers(attributes)).collect::<Result<_>>()?;
    if values.len() != count {
        return Err(force.error(format!("the force has {} particles, but the system has {count}", values.len())));
    }
    Ok(values)
}

/// For each of `count` particles, 1 for each set of the force's interaction groups that it is in, else 0. A force with
/// no groups gives nothing.
pub(super) fn memberships(force: Element, count: usize) -> Result<Vec<Vec<f64>>> {
    let groups = force.list("InteractionGroups").count();
    crate::memory::check((16 * groups * count) as f64, format_args!("{groups} interaction groups"))?;
    let mut sets = vec![vec![0.0; 2 * groups]; if groups == 0 { 0 } else { count }];
    let lists = force.list("InteractionGroups").flat_map(|group| ["Set1", "Set2"].map(|tag| group.list(tag)));
    for (set, members) in lists.enumerate() {
        for member in members {
            sets[member.index("index", count)? as usize][set] = 1.0;
        }
    }
    Ok(sets)
}

pub(super) fn of_kind<'a>(forces: &[Element<'a>], kind: &str) -> impl Iterator<Item = Element<'a>> {
    forces.iter().copied().filter(move |force| force.optional("type") == Some(kind))
}

/// Makes a species of each element and set of van der Waals parameters, and gives one particle of each. With `bonds`,
/// elements are told from their masses even where hydrogens have been made heavy.
pub(super) fn classify(system: &mut System, forces: &[Element], bonds: Option<&[[u32; 2]]>) -> Result<Vec<usize>> {
    let mut tables = Vec::new();
    for force in of_kind(forces, "NonbondedForce") {
        let mut table = per_particle(force, &["eps", "sig"], system.len())?;
        let globals: Vec<_> = force.list("GlobalParameters").map(|global| global.optional("name")).collect();
        for offset in force.list("ParticleOffsets") {
            let (slopes, global) = (
                offset.numbers(&["eps", "sig"])?,
                globals.iter().position(|&name| name == offset.optional("parameter")),
            );
            if slopes != [0.0; 2] {
                table[offset.index("particle", system.len())? as usize]
                    .extend(slopes.into_iter().chain(global.map(|number| number as f64)));
            }
        }
        tables.push(table);
    }
    for force in of_kind(forces, "CustomNonbondedForce") {
        tables.push(per_particle(force, &parameters(force, "PerParticleParameters")?.1, system.len())?);
        tables.extend(Some(memberships(force, system.len())?).filter(|sets| !sets.is_empty()));
    }
    let weighed = bonds.map(|bonds| elements_of_masses(&system.particles.masses, bonds.iter().copied()));
    let mut classes = IndexMap::new();
    for (index, &mass) in system.particles.masses.iter().enumerate() {
        let given = system.species[system.particles.species[index] as usize].element.as_deref();
        let by_mass = || weighed.as_ref().map_or_else(|| element_of_mass(mass), |weighed| weighed[index]);
        let element = given.or_else(|| by_mass().map(|element| element.symbol));
        let values: Vec<u64> = tables.iter().flat_map(|table| &table[index]).map(|value| value.to_bits()).collect();
        let entry = classes.entry((element, values));
        system.particles.species[index] = entry.index() as u32;
        entry.or_insert(index);
    }
    if let Some(force) = forces.first().filter(|_| classes.len() > limits::PARTICLE_CLASSES) {
        let limit = limits::PARTICLE_CLASSES;
        return Err(
            force.error(format!("the particles have more sets of nonbonded parameters than the limit of {limit}"))
        );
    }
    let mut counts = HashMap::new();
    let describe = |&index: &usize| {
        let element = classes.get_index(system.particles.species[index] as usize).and_then(|(key, _)| key.0);
        let (symbol, count) =
            (element.unwrap_or("X"), counts.entry(element).and_modify(|count| *count += 1).or_insert(1));
        let alone = classes.keys().filter(|key| key.0 == element).count() == 1;
        let name = if alone { symbol.into() } else { format!("{symbol}{count}") };
        Species { element: element.map(Into::into), ..Species::new(name, system.particles.masses[index]) }
    };
    let (species, particles) = (classes.values().map(describe).collect(), classes.values().copied().collect());
    system.species = species;
    Ok(particles)
}

/// Numbers the molecules, and gives the bonds and constraints that do not span an angle.
pub(super) fn connect(system: &mut System, forces: &[Element]) -> Result<Vec<[u32; 2]>> {
    let (count, ordered) = (system.len(), |a: u32, b: u32| [a.min(b), a.max(b)]);
    let mut angles = Vec::new();
    for angle in of_kind(forces, "HarmonicAngleForce").flat_map(|force| force.list("Angles")) {
        angles.push([angle.index("p1", count)?, angle.index("p2", count)?, angle.index("p3", count)?]);
    }
    // Urey-Bradley terms span an angle and are no bonds. The bonds of a ring of three span one too.
    let ends: HashSet<[u32; 2]> = angles.iter().map(|&[a, _, c]| ordered(a, c)).collect();
    let open = angles.iter().filter(|&&[a, b, _]| !ends.contains(&ordered(a, b)));
    let spans: HashSet<[u32; 2]> = open.map(|&[a, _, c]| ordered(a, c)).collect();

    let mut pairs: Vec<[u32; 2]> = system.constraints.iter().map(|held| held.atoms).collect();
    for bond in of_kind(forces, "HarmonicBondForce").flat_map(|force| force.list("Bonds")) {
        pairs.push(bond.pair(count)?);
    }
    let of_sites = system.virtual_sites.iter().map(|own| [own.parents[0], own.site]);
    system.particles.molecules = molecules(count, &pairs.iter().copied().chain(of_sites).collect::<Vec<_>>());
    pairs.retain(|&[a, b]| !spans.contains(&ordered(a, b)));
    Ok(pairs)
}

/// Lists the chemical bonds, for drawing and for files. What holds two hydrogens of rigid water apart is none.
pub(in crate::formats) fn list_bonds(system: &mut System, mut bonds: Vec<[u32; 2]>) {
    let is_hydrogen =
        |&atom: &u32| system.species[system.particles.species[atom as usize] as usize].element.as_deref() == Some("H");
    bonds.retain(|atoms| !atoms.iter().all(is_hydrogen));
    bond_by_element(system, bonds);
}

/// The molecule of each particle, counted from 1.
pub(in crate::formats) fn molecules(count: usize, bonds: &[[u32; 2]]) -> Vec<u64> {
    let parents = forest(count, bonds.iter().copied());
    let (mut ids, mut last) = (Vec::with_capacity(count), 0);
    for (index, &parent) in parents.iter().enumerate() {
        let earlier = ids.get(parent as usize).copied().filter(|_| (parent as usize) < index);
        last += u64::from(earlier.is_none());
        ids.push(earlier.unwrap_or(last));
    }
    ids
}
