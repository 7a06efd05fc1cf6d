//! Hydrogen mass repartitioning, which slows the fastest motions and leaves every equilibrium mean as it is.

use std::collections::HashSet;

use super::constraints::{elements, find_water};
use super::geometry::undirected;
use super::report::Report;
use crate::error::Result;
use crate::system::System;

/// Gives each hydrogen this `mass`, and takes the difference from the atom that it is bonded to.
///
/// Rigid water is left alone: it is stable at a long step anyway, and would only flow more slowly.
pub(super) fn repartition(report: &Report, system: &mut System, mass: &f64) -> Result<()> {
    let elements = elements(system, false);
    let held: HashSet<[u32; 2]> = system.constraints.iter().map(|held| undirected(held.atoms)).collect();
    let rigid =
        find_water(system, &elements).into_iter().filter(|&[first, _, last]| held.contains(&undirected([first, last])));
    let mut is_settled = vec![false; system.len()];
    rigid.flatten().for_each(|atom| is_settled[atom as usize] = true);

    let old = system.particles.masses.clone();
    let masses = &mut system.particles.masses;
    let mut found = false;
    for [hydrogen, heavy] in
        system.topology.bonds.atoms.iter().flat_map(|&[a, b]| [[a, b], [b, a]]).map(|ends| ends.map(|end| end as usize))
    {
        if elements[hydrogen] != "H" || elements[heavy] == "H" || std::mem::replace(&mut is_settled[hydrogen], true) {
            continue;
        }
        (masses[heavy], masses[hydrogen], found) = (masses[heavy] + masses[hydrogen] - mass, *mass, true);
        if masses[heavy] < 0.5 * mass {
            let id = system.particles.ids[heavy];
            return Err(report.error(
                mass,
                format!("that leaves particle {id} under half as heavy as its hydrogens; 3.024 is usual"),
            ));
        }
    }
    if !found {
        return report.ineffective(mass, "no hydrogen is bonded to a heavier atom, other than in rigid water");
    }
    // Each particle keeps its kinetic energy, and so the system its temperature.
    for ((velocity, old), new) in system.state.velocities.iter_mut().zip(old).zip(&system.particles.masses) {
        *velocity *= (old / new).sqrt();
    }
    name_elements(system, &elements);
    Ok(())
}

/// Files name atoms after their elements, which their masses no longer tell.
fn name_elements(system: &mut System, elements: &[&str]) {
    let mut of_species = vec![HashSet::new(); system.species.len()];
    system
        .particles
        .species
        .iter()
        .zip(elements)
        .for_each(|(&species, &symbol)| _ = of_species[species as usize].insert(symbol));
    for (species, symbols) in system.species.iter_mut().zip(of_species) {
        if let (None, &[symbol]) = (&species.element, &Vec::from_iter(symbols)[..])
            && !symbol.is_empty()
        {
            species.element = Some(symbol.to_owned());
        }
    }
}
