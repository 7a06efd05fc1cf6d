//! The Gay-Berne potential.

use glam::DVec3;

use super::coefficients::{self, describe_pairs};
use super::data_file::{self, PAIR_SECTIONS};
use super::family::{Built, Family, Setting};
use crate::error::Result;
use crate::scene::spec::{ForceKind, GayBerne, PAIR, Potential, Range};
use crate::system::{GayBerneForce, Interaction, System};

pub(super) const FAMILY: Family = Family { build, describe };

/// Not a formula, but its coefficients are read as those of one. A data file has the wells between them and the cutoff.
const POTENTIAL: Potential = Potential {
    kind: "GayBerne",
    coefficients: &[("epsilon", Range::NotNegative), ("sigma", Range::Positive)],
    lammps: &[("gayberne", |row| Some([row.get(..2)?, row.get(8..)?].concat()))],
    ..PAIR
};

fn build<'s>(setting: &Setting, system: &mut System, kind: &'s ForceKind) -> Result<Option<Built<'s>>> {
    let ForceKind::GayBerne(given) = kind else { return Ok(None) };
    let GayBerne { cutoff, shift, mix, gamma, upsilon, mu, .. } = *given;
    let pairs = coefficients::of_potential(setting, system, &POTENTIAL, cutoff, &given.coeffs, mix)?;
    let wells = wells(setting, system, given)?;
    if shift && !may_have_spheres(system, &wells) {
        setting.report.ineffective(&given.shift, "it acts only between spheres, and there are none")?;
    }
    let force = Interaction::GayBerne(GayBerneForce { gamma, upsilon, mu, wells, pairs, shift });
    Ok(Some(Built { reads_pair_coeffs: given.coeffs.is_none().then_some(&POTENTIAL), ..force.into() }))
}

/// The wells of each species: from the scene, or else from the data files.
fn wells(setting: &Setting, system: &System, given: &GayBerne) -> Result<Vec<DVec3>> {
    let mut wells = vec![None; system.species.len()];
    if given.coeffs.is_none() {
        for data_file::Converted { row, .. } in data_file::rows(setting.sections, &POTENTIAL, &PAIR_SECTIONS)? {
            for (species, depths) in row.types.into_iter().zip(row.values[2..8].chunks(3).map(DVec3::from_slice)) {
                // LAMMPS takes zeros to mean that another row gives them.
                wells[species as usize] =
                    Some(depths).filter(|&depths| depths != DVec3::ZERO).or(wells[species as usize]);
            }
        }
    }
    for (name, &depths) in &given.wells {
        wells[setting.species.index(setting.report, name)?] = Some(depths);
    }
    let mut shaped = system.particles.shapes.iter().zip(&system.particles.species);
    if let Some((_, &bare)) = shaped.find(|&(&shape, &species)| !is_even(shape) && wells[species as usize].is_none()) {
        let name = &system.species[bare as usize].name;
        let message = format!("`{name}` has no wells; add `{name:?}: (1, 1, 0.2)` to `wells`");
        return Err(setting.report.error(&given.wells, message));
    }
    Ok(wells.into_iter().map(|depths| depths.unwrap_or(DVec3::ONE)).collect())
}

fn is_even(sizes: DVec3) -> bool {
    sizes == DVec3::splat(sizes.x)
}

fn may_have_spheres(system: &System, wells: &[DVec3]) -> bool {
    let mut shaped = system.particles.shapes.iter().zip(&system.particles.species);
    system.is_empty() || shaped.any(|(&shape, &species)| is_even(shape) && is_even(wells[species as usize]))
}

fn describe(system: &System, interaction: &Interaction) -> Option<ForceKind> {
    let Interaction::GayBerne(force) = interaction else { return None };
    let GayBerneForce { gamma, upsilon, mu, shift, .. } = *force;
    let (cutoff, coeffs) = describe_pairs(system, &POTENTIAL.names(), &force.pairs);
    let wells = system.species.iter().map(|species| species.name.clone()).zip(force.wells.iter().copied()).collect();
    Some(GayBerne { cutoff, shift, mix: None, gamma, upsilon, mu, wells, coeffs }.into())
}
