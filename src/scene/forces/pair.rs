//! Forces between all pairs.

use glam::DVec3;

use super::data_file::PAIR_SECTIONS;
use super::potentials::GAY_BERNE;
use super::{Potential, Range, data_file, formula_error, parameter_names, read_values, unrestricted};
use crate::error::Result;
use crate::expression::Law;
use crate::scene::draft::Draft;
use crate::scene::syntax::{Node, Record};
use crate::system::{
    CoulombForce, CoulombMethod, GayBerneForce, Globals, Interaction, PairCoefficients, PairForce, SpeciesPairs, Tail,
};

/// What is known so far about each pair of species.
type Partial<T> = SpeciesPairs<Option<T>>;

pub(super) fn built_in(draft: &mut Draft, record: &Record, potential: &Potential) -> Result<Interaction> {
    let pairs = coefficients(draft, record, potential)?;
    let mut force = formula_force(record, PairForce::new(potential.formula(), &potential.names(), pairs))?;
    if potential.options.contains(&"temperature") {
        force.dpd_temperature = Some(record.need("temperature")?.not_negative()?);
    }
    force.tail = record.or("tail", None, |node| match node.word() {
        "OpenMm" => node.arguments(&[]).map(|_| Some(Tail::OpenMm)),
        _ => Ok(node.flag()?.then_some(Tail::Lammps)),
    })?;
    if force.tail.is_some() && draft.system.dimensions == 2 {
        return Err(record.place("tail").error("the tail correction is for three dimensions"));
    }
    let is_in_core = |start: f64| force.pairs.iter().any(|pair| pair.values[0] > 0.0 && start < 0.8 * pair.values[1]);
    if force.tail == Some(Tail::Lammps) && force.switch.is_some_and(is_in_core) {
        let message =
            "the tail correction takes the fluid to be uniform from `switch` on, so that must not lie inside the core";
        draft.refuse_unless_stored(record.place("switch").error(message))?;
    }
    if force.tail.is_some() && draft.system.state.bounds.periodic.contains(&false) {
        draft.warn(record.place("tail"), "the tail correction assumes a uniform fluid, but the box is open");
    }
    Ok(Interaction::Pair(force))
}

pub(super) fn custom(draft: &Draft, record: &Record) -> Result<Interaction> {
    let (energy, cutoff) = (record.need("energy")?, record.need("cutoff")?.positive()?);
    let entries = record.or("coeffs", Vec::new(), Node::entries)?;
    let mut names = parameter_names(entries.first().map(|entry| entry.1))?;
    names.retain(|name| name != "cutoff");
    let everywhere =
        SpeciesPairs::from_fn(draft.system.species.len(), |_, _| PairCoefficients::new(cutoff, Vec::new()));
    let mut force = PairForce::new(energy.string()?, &[], everywhere);
    (force.parameters, force.globals) = (names, record.or("globals", Globals::new(), Node::globals)?);
    // A name misspelt in the first entry is better reported from the formula than from the second.
    Law::pair(&force).map_err(|error| formula_error(energy, error))?;
    if let Some(node) = record.get("coeffs") {
        let given = read_coefficients(draft, node, &unrestricted(&force.parameters), cutoff)?;
        force.pairs = complete(draft, record, given, "")?;
    }
    formula_force(record, force).map(Interaction::Pair)
}

/// Adds what all formulas between pairs can have.
fn formula_force(record: &Record, force: PairForce) -> Result<PairForce> {
    let switch = record.maybe("switch", |node| {
        let shortest = force.pairs.iter().map(|pair| pair.cutoff).fold(f64::INFINITY, f64::min);
        let start = node.not_negative()?;
        if start < shortest {
            Ok(start)
        } else {
            Err(node.expected(format_args!("a distance under the cutoff, {shortest}")))
        }
    })?;
    Ok(PairForce { shift: record.or("shift", false, Node::flag)?, switch, ..force })
}

/// The coefficients of every pair: from the scene or else the data file, then from water, then by mixing.
fn coefficients(draft: &Draft, record: &Record, potential: &Potential) -> Result<SpeciesPairs<PairCoefficients>> {
    let (cutoff, species) = (record.need("cutoff")?.positive()?, &draft.system.species);
    let mut given = SpeciesPairs::from_fn(species.len(), |_, _| None);
    // The pairs that a hybrid style gives to other potentials alone.
    let mut foreign = SpeciesPairs::from_fn(species.len(), |_, _| false);
    if let Some(node) = record.get("coeffs") {
        given = read_coefficients(draft, node, potential.coefficients, cutoff)?;
    } else {
        for (_, _, row) in data_file::all_rows(draft, &PAIR_SECTIONS) {
            *foreign.get_mut(row.types[0] as usize, row.types[1] as usize) = !draft.loading.as_first_release;
        }
        for data_file::Converted { row, sets, cutoff: own } in data_file::rows(draft, potential, &PAIR_SECTIONS)? {
            let pair = PairCoefficients::new(own.unwrap_or(cutoff), sets.concat());
            *given.get_mut(row.types[0] as usize, row.types[1] as usize) = Some(pair);
            *foreign.get_mut(row.types[0] as usize, row.types[1] as usize) = false;
        }
    }
    if let Some((_, water)) = draft.water.filter(|_| potential.kind == "LennardJones") {
        given = SpeciesPairs::from_fn(species.len(), |a, b| {
            let own = water.lennard_jones(draft.system.units, [&species[a].name, &species[b].name]);
            given.get(a, b).clone().or(own.map(|values| PairCoefficients::new(cutoff, values)))
        });
    }
    let geometric = |a: f64, b: f64| if a == b { a } else { (a * b).sqrt() };
    let rules = [("Arithmetic", f64::midpoint as fn(f64, f64) -> f64), ("Geometric", geometric)];
    let mean = record.maybe("mix", |node| node.choice("mixing rule", &rules))?;
    let has_own = given.iter().any(Option::is_some);
    let filled = SpeciesPairs::from_fn(species.len(), |a, b| {
        let inert = || (has_own && *foreign.get(a, b)).then(|| PairCoefficients::new(cutoff, potential.inert()));
        given.get(a, b).clone().or_else(inert).or_else(|| {
            let (mean, a, b) = (mean?, given.get(a, a).as_ref()?, given.get(b, b).as_ref()?);
            let values = vec![geometric(a.values[0], b.values[0]), mean(a.values[1], b.values[1])];
            Some(PairCoefficients::new(mean(a.cutoff, b.cutoff), values))
        })
    });
    let can_mix = mean.is_none() && potential.names() == ["epsilon", "sigma"];
    complete(draft, record, filled, if can_mix { ", or add `mix: Arithmetic`" } else { "" })
}

fn read_coefficients(
    draft: &Draft,
    node: Node,
    coefficients: &[(&str, Range)],
    cutoff: f64,
) -> Result<Partial<PairCoefficients>> {
    let mut given = SpeciesPairs::from_fn(draft.system.species.len(), |_, _| None);
    for ([a, b], entry) in pair_entries(draft, node)? {
        let (values, entry) = read_values(entry, coefficients, &["cutoff"])?;
        *given.get_mut(a, b) = Some(PairCoefficients::new(entry.or("cutoff", cutoff, Node::positive)?, values));
    }
    Ok(given)
}

/// The species and the value of each entry of `coeffs`.
pub(super) fn pair_entries<'a>(draft: &Draft, node: Node<'a>) -> Result<Vec<([usize; 2], Node<'a>)>> {
    let mut seen = SpeciesPairs::from_fn(draft.system.species.len(), |_, _| false);
    let read = |(key, value): (Node, Node<'a>)| {
        let [a, b] = key.tuple("pairs of species as keys, as in `{ (\"A\", \"B\"): (...) }`")?;
        let (a, b) = (draft.species(a)?, draft.species(b)?);
        match std::mem::replace(seen.get_mut(a, b), true) {
            true => Err(key.error("this pair is given twice, in one order or the other; remove one")),
            false => Ok(([a, b], value)),
        }
    };
    node.entries()?.into_iter().map(read).collect()
}

/// Refuses a pair that has no coefficients. `advice` is another way to give a pair of unlike species some.
pub(super) fn complete<T>(
    draft: &Draft,
    record: &Record,
    mut given: Partial<T>,
    advice: &str,
) -> Result<SpeciesPairs<T>> {
    let (species, kind) = (&draft.system.species, record.node.word());
    let missing = |a: usize, b: usize| {
        let pair = format!("({:?}, {:?})", species[a].name, species[b].name);
        let remedy = match record.get("coeffs") {
            Some(_) => format!("add `{pair}: (...)` to its `coeffs`"),
            None => format!("give it `coeffs: {{ {pair}: (...) }}`"),
        };
        let advice = if a == b { "" } else { advice };
        record.place("coeffs").error(format!("`{kind}` has no coefficients for the pair {pair}; {remedy}{advice}"))
    };
    // Mixing cannot help until every species has its own.
    if let Some(lone) = (0..species.len()).find(|&index| given.get(index, index).is_none()) {
        return Err(missing(lone, lone));
    }
    SpeciesPairs::try_from_fn(species.len(), |a, b| given.get_mut(a, b).take().ok_or_else(|| missing(a, b)))
}

pub(super) fn gay_berne(draft: &Draft, record: &Record) -> Result<Interaction> {
    let system = &draft.system;
    let pairs = coefficients(draft, record, &GAY_BERNE)?;
    let mut wells = vec![None; system.species.len()];
    if record.get("coeffs").is_none() {
        for data_file::Converted { row, .. } in data_file::rows(draft, &GAY_BERNE, &PAIR_SECTIONS)? {
            for (species, depths) in row.types.into_iter().zip(row.values[2..8].chunks(3).map(DVec3::from_slice)) {
                // LAMMPS takes zeros to mean that another row gives them.
                wells[species as usize] =
                    Some(depths).filter(|&depths| depths != DVec3::ZERO).or(wells[species as usize]);
            }
        }
    }
    for (name, depths) in record.or("wells", Vec::new(), Node::entries)? {
        wells[draft.species(name)?] = Some(DVec3::from_array(depths.per_axis(3, 1.0, Node::positive)?));
    }
    let mut shaped = system.particles.shapes.iter().zip(&system.particles.species);
    if let Some((_, &bare)) =
        shaped.find(|(shape, kind)| **shape != DVec3::splat(shape.x) && wells[**kind as usize].is_none())
    {
        let name = &system.species[bare as usize].name;
        return Err(record
            .place("wells")
            .error(format!("`{name}` has no wells; add `{name:?}: (1, 1, 0.2)` to `wells`")));
    }
    Ok(Interaction::GayBerne(GayBerneForce {
        gamma: record.need("gamma")?.number()?,
        upsilon: record.need("upsilon")?.number()?,
        mu: record.need("mu")?.number()?,
        wells: wells.into_iter().map(|depths| depths.unwrap_or(DVec3::ONE)).collect(),
        pairs,
        shift: record.or("shift", false, Node::flag)?,
    }))
}

pub(super) fn coulomb(record: &Record) -> Result<Interaction> {
    let node = record.need("method")?;
    let method = match node.kind("method", &["Cut", "Dsf", "ReactionField", "Pme"])? {
        "Cut" => node.arguments(&[]).map(|_| CoulombMethod::Cut)?,
        "Dsf" => CoulombMethod::Dsf { alpha: node.arguments(&["alpha"])?.need("alpha")?.not_negative()? },
        "Pme" => {
            CoulombMethod::Pme { tolerance: node.arguments(&["tolerance"])?.or("tolerance", 5e-4, Node::positive)? }
        }
        _ => {
            let dielectric = node.arguments(&["dielectric"])?.or("dielectric", 78.3, Node::positive)?;
            CoulombMethod::ReactionField { dielectric }
        }
    };
    let shift = record.or("shift", false, Node::flag)?;
    if shift && method != CoulombMethod::Cut {
        return Err(record.place("shift").error("only `method: Cut` can be shifted; remove `shift`"));
    }
    Ok(Interaction::Coulomb(CoulombForce { cutoff: record.need("cutoff")?.positive()?, method, shift }))
}
