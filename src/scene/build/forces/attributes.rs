//! Formulas that read the particles' attributes.

use rayon::prelude::*;

use crate::error::Result;
use crate::expression::{Law, names_in};
use crate::scene::build::report::Report;
use crate::system::{BondedForce, PairForce, System};

/// The particles between all of which a formula is tried.
const MOST_SAMPLES: usize = 400;

/// The attributes that `formulas` read of so many atoms, each as its name and the atom. The `taken` names are no attributes.
pub(super) fn read_by<'s>(
    system: &'s System,
    formulas: &[&str],
    atoms: usize,
    taken: &[String],
) -> Vec<(&'s String, usize)> {
    let all = system.particles.attributes.keys().flat_map(|name| (0..atoms).map(move |atom| (name, atom)));
    let read: Vec<_> = formulas.iter().map(|formula| names_in(formula)).collect();
    let is_read = |word: String| !taken.contains(&word) && read.iter().any(|names| names.contains(word.as_str()));
    all.filter(|(name, atom)| is_read(format!("{name}{}", atom + 1))).collect()
}

/// Gives each term the values that its `energy` reads as further parameters. They never change, so that is all it takes.
pub(super) fn add_to_terms(system: &System, energy: &str, force: &mut BondedForce) {
    let read = read_by(system, &[energy], force.arity, &force.parameters);
    if read.is_empty() {
        return;
    }
    let row = |(atoms, row): (&[u32], usize)| {
        let values = read.iter().map(|&(name, atom)| system.particles.attributes[name][atoms[atom] as usize]);
        force.rows[row].iter().copied().chain(values).collect()
    };
    force.rows = force.terms().map(row).collect();
    (force.term_rows, force.row_names) = ((0..force.rows.len() as u32).collect(), Vec::new());
    force.parameters.extend(read.iter().map(|(name, atom)| format!("{name}{}", atom + 1)));
}

/// Particles that stand for all in the attributes of `force`, and whether they have every combination that there is.
/// They include the least and the greatest of each.
fn samples(system: &System, force: &PairForce) -> (Vec<usize>, bool) {
    let columns: Vec<&Vec<f64>> = force.attributes.iter().map(|name| &system.particles.attributes[name]).collect();
    let (mut samples, mut is_complete) = (Vec::new(), true);
    for column in &columns {
        let key = |&index: &usize| columns.iter().map(move |other| other[index].to_bits());
        let mut order: Vec<usize> = (0..system.len()).collect();
        order.par_sort_unstable_by(|a, b| column[*a].total_cmp(&column[*b]).then_with(|| key(a).cmp(key(b))));
        order.dedup_by(|a, b| key(a).eq(key(b)));
        let step = order.len().div_ceil((MOST_SAMPLES / columns.len()).max(2)).max(1);
        samples.extend(order.iter().step_by(step).chain(order.last()));
        is_complete &= step == 1;
    }
    (samples, is_complete)
}

/// Each attribute of the first particle, and then of the second, as a pair's law takes them.
fn values_of(system: &System, force: &PairForce, pair: [usize; 2]) -> Vec<f64> {
    force.attributes.iter().flat_map(|name| pair.map(|index| system.particles.attributes[name][index])).collect()
}

/// Gives each particle a reach that covers the cutoff `formula`, and gives the longest cutoff that any pair can have.
pub(super) fn add_reaches(report: &Report, system: &mut System, force: &PairForce, formula: &String) -> Result<f64> {
    /// For pairs of values that lie between the samples.
    const MARGIN: f64 = 1.002;
    let names: Vec<String> =
        force.attributes.iter().flat_map(|name| [1, 2].map(|atom| format!("{name}{atom}"))).collect();
    let law = Law::plain(formula, &names).map_err(|mut error| {
        error.message += "; a cutoff needs a bound, so it can read only the particles' attributes";
        report.blame_formula(formula)(error)
    })?;
    let cutoff = |pair: [usize; 2]| {
        let cutoff = law.value(&values_of(system, force, pair));
        let [a, b] = pair.map(|index| system.particles.ids[index]);
        let fault = || {
            format!("the cutoff has no bound, or is not positive: it is {cutoff} between particles like {a} and {b}")
        };
        if cutoff > 0.0 && cutoff.is_finite() { Ok(cutoff) } else { Err(fault()) }
    };
    let halves = (0..system.len()).into_par_iter().map(|index| cutoff([index; 2]).map(|own| 0.5 * own));
    let halves: Vec<f64> = halves.collect::<Result<_, _>>().map_err(|fault| report.error(formula, fault))?;
    let ((samples, is_complete), mut excess) = (samples(system, force), 1.0_f64);
    for pair in samples.iter().flat_map(|&first| samples.iter().map(move |&second| [first, second])) {
        excess = excess
            .max(cutoff(pair).map_err(|fault| report.error(formula, fault))? / (halves[pair[0]] + halves[pair[1]]));
    }
    let (excess, reaches) = (excess * if is_complete { 1.0 + 1e-12 } else { MARGIN }, &mut system.particles.reaches);
    reaches.resize(halves.len(), 0.0);
    reaches.iter_mut().zip(&halves).for_each(|(reach, half)| *reach = reach.max(excess * half));
    Ok(2.0 * excess * halves.into_iter().fold(f64::MIN_POSITIVE, f64::max))
}

/// Refuses a force under which the two particles of a pair would not agree on its energy.
pub(super) fn check_symmetry(report: &Report, system: &System, force: &PairForce, energy: &String) -> Result<()> {
    let (law, samples) = (Law::pair(force)?, samples(system, force).0);
    let globals: Vec<f64> = force.globals.values().copied().collect();
    for (&first, &second) in samples.iter().zip(samples.iter().rev()) {
        let pair = force.pairs.get(system.particles.species[first] as usize, system.particles.species[second] as usize);
        for r in [0.3, 0.6, 0.9].map(|share| share * pair.cutoff) {
            let [one, other] = [[first, second], [second, first]].map(|pair_of| {
                let measures = [vec![r * r], values_of(system, force, pair_of)].concat();
                law.evaluate(&measures, &law.pair_constants(pair), &globals, &mut measures.clone())
            });
            if (one - other).abs() > 1e-9 * (one.abs() + other.abs()) + 1e-12 {
                let [a, b] = [first, second].map(|index| system.particles.ids[index]);
                let message = format!(
                    "the energy must stay the same if 1 and 2 change places, but does not for particles {a} and {b}"
                );
                return Err(report.error(energy, message));
            }
        }
    }
    Ok(())
}
