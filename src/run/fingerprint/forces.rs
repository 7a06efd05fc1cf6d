//! All that decides a force.

use super::sum::Sum;
use crate::system::{
    BondedForce, BondedLaw, CmapGrid, CoulombForce, CoulombMethod, EamForce, ExternalForce, Force, GayBerneForce,
    Globals, Interaction, PairCoefficients, PairForce, SpeciesPairs, Spline, System, TabulatedPair,
};

/// The name is a column of the log. The group does not count, since all groups act in a run.
pub(super) fn add(sum: Sum, Force { name, group: _, interaction }: &Force, system: &System) -> Sum {
    let sum = sum.text(name);
    match interaction {
        Interaction::Pair(force) => pair(sum.text("Pair"), force),
        Interaction::Table(pairs) => {
            pairs.iter().fold(sum.text("Table"), |sum, TabulatedPair { cutoff, energy, force }| {
                spline(spline(sum.numbers([*cutoff]), energy), force)
            })
        }
        Interaction::GayBerne(GayBerneForce { gamma, upsilon, mu, wells, pairs, shift }) => {
            coefficients(sum.text("GayBerne").numbers([*gamma, *upsilon, *mu]).vectors(wells).integers([*shift]), pairs)
        }
        Interaction::Eam(EamForce { cutoff, embedding, density, scaled_pair }) => {
            embedding.iter().chain(density).chain(scaled_pair.iter()).fold(sum.text("Eam").numbers([*cutoff]), spline)
        }
        Interaction::Coulomb(force) => coulomb(sum.text("Coulomb"), force),
        Interaction::Bonded(force) => bonded(sum.text("Bonded"), force),
        Interaction::External(ExternalForce { energy, globals: values, selection }) => {
            globals(sum.text("External").code(energy), values).members(*selection, system)
        }
    }
}

fn pair(sum: Sum, force: &PairForce) -> Sum {
    let PairForce { energy, parameters, pairs, globals: values, shift, switch, tail, dpd_temperature } = force;
    let sum = globals(coefficients(sum.code(energy).texts(parameters), pairs), values);
    sum.integers([*shift]).numbers(*switch).text(&format!("{tail:?}")).numbers(*dpd_temperature)
}

fn coulomb(sum: Sum, &CoulombForce { cutoff, method, shift }: &CoulombForce) -> Sum {
    let sum = sum.numbers([cutoff]).integers([shift]);
    match method {
        CoulombMethod::Cut => sum.text("Cut"),
        CoulombMethod::Dsf { alpha } => sum.text("Dsf").numbers([alpha]),
        CoulombMethod::ReactionField { dielectric } => sum.text("ReactionField").numbers([dielectric]),
        CoulombMethod::Pme { tolerance } => sum.text("Pme").numbers([tolerance]),
    }
}

fn bonded(sum: Sum, force: &BondedForce) -> Sum {
    let BondedForce {
        arity,
        law,
        parameters,
        rows,
        row_names: _,
        atoms,
        term_rows,
        globals: values,
        longest,
        anchored,
        periodic,
    } = force;
    let sum = match law {
        BondedLaw::Formula(energy) => sum.text("Formula").code(energy),
        BondedLaw::Wgsl { path: _, source, buffers } => {
            sum.text("Wgsl").program(source).named(buffers, |sum, buffer| sum.numbers(buffer.iter().copied()))
        }
        BondedLaw::Cmap(grids) => grids.iter().fold(sum.text("Cmap"), |sum, CmapGrid { size, patches }| {
            sum.integers([*size as u64]).numbers(patches.as_flattened().iter().copied())
        }),
    };
    let terms = term_rows.iter().flat_map(|&row| rows[row as usize].iter().copied());
    let sum = sum
        .integers([*arity as u64, (*anchored).into(), (*periodic).into()])
        .texts(parameters)
        .texts(longest.as_slice());
    globals(sum.integers(atoms.iter().copied()).numbers(terms), values)
}

fn coefficients(sum: Sum, pairs: &SpeciesPairs<PairCoefficients>) -> Sum {
    pairs
        .iter()
        .fold(sum, |sum, PairCoefficients { cutoff, values }| sum.numbers(values.iter().copied().chain([*cutoff])))
}

fn globals(sum: Sum, globals: &Globals) -> Sum {
    sum.named(globals, |sum, &value| sum.numbers([value]))
}

fn spline(sum: Sum, Spline { start, spacing, pieces, held_until }: &Spline) -> Sum {
    sum.numbers([*start, *spacing]).numbers(*held_until).numbers(pieces.as_flattened().iter().copied())
}
