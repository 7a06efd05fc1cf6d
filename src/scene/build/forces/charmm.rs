//! What the rows of CHARMM's styles in a data file bring besides their own force: Urey-Bradley terms and 1-4 pairs.

use std::collections::HashMap;
use std::path::PathBuf;

use super::data_file::{PAIR_SECTIONS, all_rows};
use super::family::Setting;
use super::styles::Style;
use crate::error::{Error, Result};
use crate::formats::{CoefficientKind, CoefficientRow};
use crate::scene::build::particles::Section;
use crate::scene::spec::{BondedKind, BondedPotential, ForceKind, LennardJones, Mix, PairKind, PairPotential, Spec};
use crate::system::{BondedForce, BondedLaw, Interaction, System};

/// The Lennard-Jones force that has CHARMM's switch, if there is one.
fn switched(spec: &Spec) -> Option<&LennardJones> {
    spec.forces.iter().find_map(|force| match &force.kind {
        ForceKind::Pair(PairPotential { kind: PairKind::LennardJones(own), .. }) => own.charmm_switch.and(Some(own)),
        _ => None,
    })
}

/// Many files name no styles. In a scene with CHARMM's switch, their sections of four numbers are CHARMM's.
pub(in crate::scene::build) fn name_styles(spec: &Spec, sections: &mut [Section]) {
    for (_, section) in sections.iter_mut().filter(|_| switched(spec).is_some()) {
        let style = match section.kind {
            CoefficientKind::Pair | CoefficientKind::PairIj => "lj/charmm",
            CoefficientKind::Angle | CoefficientKind::Dihedral => "charmm",
            _ => continue,
        };
        let widths = || section.rows.iter().map(|row| row.values.len());
        let fits =
            widths().any(|width| width == 4) && widths().all(|width| width == 4 || width == 2 && style != "charmm");
        if fits && section.rows.iter().all(|row| Style::of(section, row).is_none()) {
            section.style = Some(style.to_owned());
        }
    }
}

fn rows<'d>(
    sections: &'d [Section],
    headings: &[CoefficientKind],
    style: &str,
) -> impl Iterator<Item = (&'d PathBuf, &'d CoefficientRow)> {
    let is_it = move |section, row| Style::of(section, row).is_some_and(|own| own.plain == style);
    all_rows(sections, headings).filter(move |(_, section, row)| is_it(section, row)).map(|(path, _, row)| (path, row))
}

/// Refuses to cut the data files' `lj/charmm` plainly. The file does not say where its switch starts.
pub(super) fn check_switch(sections: &[Section], given: &LennardJones) -> Result<()> {
    let Some((path, row)) =
        rows(sections, &PAIR_SECTIONS, "lj/charmm").next().filter(|_| given.charmm_switch.is_none())
    else {
        return Ok(());
    };
    let message =
        "the style `lj/charmm` has CHARMM's switch; give `LennardJones` its inner cutoff, as in `charmm_switch: 8`";
    Err(Error::input(message).at(path, Some(row.line), None))
}

/// The force that comes with `given` from the data files, if any, and what is added to its name.
pub(super) fn companion(
    setting: &Setting,
    system: &System,
    spec: &Spec,
    given: &ForceKind,
) -> Result<Option<(&'static str, Interaction)>> {
    let ForceKind::Bonded(BondedPotential { kind, coeffs: None }) = given else { return Ok(None) };
    let (name, force) = match kind {
        BondedKind::HarmonicAngle => ("Urey-Bradley", urey_bradley(setting.sections, system)),
        BondedKind::PeriodicDihedral => {
            ("1-4", one_four(setting.sections, system, switched(spec).and_then(|own| own.mix))?)
        }
        _ => return Ok(None),
    };
    Ok((!force.atoms.is_empty()).then_some((name, Interaction::Bonded(force))))
}

fn urey_bradley(sections: &[Section], system: &System) -> BondedForce {
    let mut force = BondedForce::new(2, BondedLaw::Formula("0.5*k*(distance(p1, p2) - r0)^2".into()), &["k", "r0"]);
    let mut row_of_type = HashMap::new();
    for (_, row) in rows(sections, &[CoefficientKind::Angle], "charmm").filter(|(_, row)| row.values[2] != 0.0) {
        row_of_type.insert(row.types[0], force.rows.len() as u32);
        force.rows.push(vec![2.0 * row.values[2], row.values[3]]);
    }
    let angles = &system.topology.angles;
    for (atoms, row) in
        angles.atoms.iter().zip(&angles.types).filter_map(|(atoms, kind)| Some((atoms, row_of_type.get(kind)?)))
    {
        force.atoms.extend([atoms[0], atoms[2]]);
        force.term_rows.push(*row);
    }
    force
}

/// Lennard-Jones and plain Coulomb between the ends of each dihedral that has a weight, with no cutoff.
fn one_four(sections: &[Section], system: &System, mix: Option<Mix>) -> Result<BondedForce> {
    let energy = "4*epsilon*((sigma/r)^12 - (sigma/r)^6) + coulomb/r; r = distance(p1, p2)";
    let mut force = BondedForce::new(2, BondedLaw::Formula(energy.into()), &["epsilon", "sigma", "coulomb"]);
    let weighted = rows(sections, &[CoefficientKind::Dihedral], "charmm").filter(|(_, row)| row.values[3] != 0.0);
    let weighted: HashMap<u32, _> = weighted.map(|(path, row)| (row.types[0], (path, row))).collect();
    let own = rows(sections, &PAIR_SECTIONS, "lj/charmm").filter_map(|(_, row)| {
        let [a, b] = row.types;
        Some(([a.min(b), a.max(b)], *row.values.last_chunk::<2>()?))
    });
    let own: HashMap<[u32; 2], [f64; 2]> = own.collect();
    let lennard_jones = |[a, b]: [u32; 2]| {
        own.get(&[a.min(b), a.max(b)]).copied().or_else(|| {
            let ([first, first_sigma], [second, second_sigma]) = (own.get(&[a, a])?, own.get(&[b, b])?);
            let sigma = if mix == Some(Mix::Geometric) {
                (first_sigma * second_sigma).sqrt()
            } else {
                first_sigma.midpoint(*second_sigma)
            };
            Some([(first * second).sqrt(), sigma])
        })
    };
    let (dihedrals, particles, special) = (&system.topology.dihedrals, &system.particles, system.special_bonds);
    for (atoms, kind) in dihedrals.atoms.iter().zip(&dihedrals.types) {
        let Some(&(path, row)) = weighted.get(kind) else { continue };
        let refuse = |why: &str| {
            Error::input(format!("this dihedral brings its 1-4 pairs, {why}")).at(path, Some(row.line), None)
        };
        if special.pair[2] != 0.0 || special.coulomb[2] != 0.0 {
            return Err(refuse("so `special_bonds` would count them twice; leave its third weights at 0"));
        }
        let (ends, weight) = ([atoms[0], atoms[3]], row.values[3]);
        let [epsilon, sigma] = lennard_jones(ends.map(|end| particles.species[end as usize]))
            .ok_or_else(|| refuse("which need Pair Coeffs of the style `lj/charmm` for both ends"))?;
        let charges: f64 = ends.iter().map(|&end| particles.charges[end as usize]).product();
        force.add_term(&ends, &[weight * epsilon, sigma, weight * system.units.coulomb() * charges]);
    }
    Ok(force)
}
