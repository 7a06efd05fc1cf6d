//! Sets of coefficients, and the tables of them that pair forces have.

use super::data_file::{self, PAIR_SECTIONS};
use super::family::Setting;
use crate::error::Result;
use crate::scene::build::particles::Model;
use crate::scene::build::report::Report;
use crate::scene::spec::{ByPair, Mix, Potential, Range, Value, Values, advice};
use crate::system::{PairCoefficients, SpeciesPairs, System};

/// The entry by which a pair has a range of its own.
pub(super) const CUTOFF: &str = "cutoff";

/// What is known so far about each pair of species.
pub(super) type Partial<T> = SpeciesPairs<Option<T>>;

/// The `coefficients` in their order, from a set that may hold the `extra` names too.
pub(super) fn in_order(
    report: &Report,
    given: &Values,
    coefficients: &[(&str, Range)],
    extra: &[&str],
) -> Result<Vec<f64>> {
    let known = || coefficients.iter().map(|coefficient| coefficient.0).chain(extra.iter().copied());
    if let Some(name) = given.keys().find(|name| !known().any(|known| known == *name)) {
        let advice = advice(name, &known().collect::<Vec<_>>(), &[]);
        return Err(report.error(name, format!("unknown field `{name}` in {}{advice}", report.subject(given))));
    }
    let value = |&(name, range): &(&str, Range)| match given.get(name) {
        Some(value) => range.admit(*value).map_err(|what| report.expected(value, what)),
        None => Err(report.error(given, format!("the field `{name}` is missing from {}", report.subject(given)))),
    };
    coefficients.iter().map(value).collect()
}

/// The reverse, for a scene that is being saved.
pub(super) fn named(names: &[impl AsRef<str>], values: &[f64]) -> Values {
    names.iter().zip(values).map(|(name, &value)| (name.as_ref().to_owned(), value)).collect()
}

/// The parameters of a custom force, which take any value.
pub(super) fn unrestricted(names: &[String]) -> Vec<(&str, Range)> {
    names.iter().map(|name| (name.as_str(), Range::Any)).collect()
}

/// Refuses a pair force whose tables would not fit in memory.
pub(super) fn check_memory(system: &System) -> Result<()> {
    // A pair's coefficients are held a few times over while they are mixed and laid out.
    const BYTES_PER_PAIR: f64 = 300.0;
    let species = system.species.len();
    let bytes = 0.5 * (species * species) as f64 * BYTES_PER_PAIR;
    crate::memory::check(bytes, format_args!("the pairs of {species} species"))
}

/// The coefficients of every pair: from the scene or else the data files, then from water, then by mixing.
pub(super) fn of_potential(
    setting: &Setting,
    system: &System,
    potential: &Potential,
    cutoff: f64,
    coeffs: &Option<ByPair<Values>>,
    mix: Option<Mix>,
) -> Result<SpeciesPairs<PairCoefficients>> {
    check_memory(system)?;
    let species = &system.species;
    let mut given = SpeciesPairs::from_fn(species.len(), |_, _| None);
    // The pairs that a hybrid style gives to other potentials alone.
    let mut foreign = SpeciesPairs::from_fn(species.len(), |_, _| false);
    if let Some(coeffs) = coeffs {
        given = from_scene(setting, system, coeffs, potential.coefficients, cutoff)?;
    } else {
        for (_, _, row) in data_file::all_rows(setting.sections, &PAIR_SECTIONS) {
            *foreign.get_mut(row.types[0] as usize, row.types[1] as usize) = !setting.as_first_release;
        }
        for converted in data_file::rows(setting.sections, potential, &PAIR_SECTIONS)? {
            let [a, b] = converted.row.types.map(|index| index as usize);
            let pair = PairCoefficients::new(converted.cutoff.unwrap_or(cutoff), converted.sets.concat());
            (*given.get_mut(a, b), *foreign.get_mut(a, b)) = (Some(pair), false);
        }
    }
    if let Some(water) = setting.water.filter(|_| potential.kind == "LennardJones").map(Model::of) {
        given = SpeciesPairs::from_fn(species.len(), |a, b| {
            let own = water.lennard_jones(system.units, [&species[a].name, &species[b].name]);
            given.get(a, b).clone().or(own.map(|values| PairCoefficients::new(cutoff, values)))
        });
    }
    let geometric = |a: f64, b: f64| if a == b { a } else { (a * b).sqrt() };
    let mean = mix.map(|mix| match mix {
        Mix::Arithmetic => f64::midpoint,
        Mix::Geometric => geometric,
    });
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
    let unfilled = Unfilled { kind: potential.kind, coeffs, has_coeffs: coeffs.is_some(), can_mix };
    unfilled.refuse(setting.report, system, filled)
}

pub(super) fn from_scene(
    setting: &Setting,
    system: &System,
    coeffs: &ByPair<Values>,
    coefficients: &[(&str, Range)],
    cutoff: f64,
) -> Result<Partial<PairCoefficients>> {
    by_index(setting, system, coeffs, |given| {
        let values = in_order(setting.report, given, coefficients, &[CUTOFF])?;
        let admit = |own: &f64| Range::Positive.admit(*own).map_err(|what| setting.report.expected(own, what));
        Ok(PairCoefficients::new(given.get(CUTOFF).map_or(Ok(cutoff), admit)?, values))
    })
}

/// What `build` makes of each entry, by the indices of its species.
pub(super) fn by_index<G, T>(
    setting: &Setting,
    system: &System,
    coeffs: &ByPair<G>,
    mut build: impl FnMut(&G) -> Result<T>,
) -> Result<Partial<T>> {
    let (report, mut table) = (setting.report, SpeciesPairs::from_fn(system.species.len(), |_, _| None));
    for (pair, given) in coeffs {
        let entry = table.get_mut(setting.species.index(report, &pair.0)?, setting.species.index(report, &pair.1)?);
        if entry.is_some() {
            return Err(report.error(pair, "this pair is given twice, in one order or the other; remove one"));
        }
        *entry = Some(build(given)?);
    }
    Ok(table)
}

/// What to say if a force leaves a pair of species with no coefficients.
pub(super) struct Unfilled<'a> {
    pub kind: &'a str,
    /// The force's field `coeffs`, and whether the scene gives it.
    pub coeffs: &'a dyn Value,
    pub has_coeffs: bool,
    pub can_mix: bool,
}

impl Unfilled<'_> {
    /// The whole table, unless a pair is missing.
    pub fn refuse<T>(&self, report: &Report, system: &System, mut given: Partial<T>) -> Result<SpeciesPairs<T>> {
        let (species, kind) = (&system.species, self.kind);
        let missing = |a: usize, b: usize| {
            let pair = format!("({:?}, {:?})", species[a].name, species[b].name);
            let remedy = match self.has_coeffs {
                true => format!("add `{pair}: (...)` to its `coeffs`"),
                false => format!("give it `coeffs: {{ {pair}: (...) }}`"),
            };
            let advice = if a != b && self.can_mix { ", or add `mix: Arithmetic`" } else { "" };
            report.error(self.coeffs, format!("`{kind}` has no coefficients for the pair {pair}; {remedy}{advice}"))
        };
        // Mixing cannot help until every species has its own.
        if let Some(lone) = (0..species.len()).find(|&index| given.get(index, index).is_none()) {
            return Err(missing(lone, lone));
        }
        SpeciesPairs::try_from_fn(species.len(), |a, b| given.get_mut(a, b).take().ok_or_else(|| missing(a, b)))
    }
}

/// The longest cutoff and the `coeffs` that give this table, for a scene that is being saved.
pub(super) fn describe_pairs(
    system: &System,
    names: &[impl AsRef<str>],
    pairs: &SpeciesPairs<PairCoefficients>,
) -> (f64, Option<ByPair<Values>>) {
    let longest = pairs.iter().map(|pair| pair.cutoff).fold(0.0, f64::max);
    let entry = |(a, b): (usize, usize)| {
        let pair = pairs.get(a, b);
        let mut values = named(names, &pair.values);
        values.extend((pair.cutoff != longest).then(|| (CUTOFF.to_owned(), pair.cutoff)));
        ((system.species[a].name.clone(), system.species[b].name.clone()), values)
    };
    let all = (0..pairs.species()).flat_map(|a| (a..pairs.species()).map(move |b| (a, b)));
    (longest, Some(all.map(entry).collect()))
}
