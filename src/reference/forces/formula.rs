//! Pair forces that are formulas, built in or typed.

use super::pairs::Batch;
use super::radial::Radial;
use crate::cpu::{self, Column, Row};
use crate::error::Result;
use crate::expression::{BatchLaw, Constants, Law, Uniforms};
use crate::reference::Outcome;
use crate::reference::neighbors::Ranges;
use crate::system::{PairForce, Particles, SpeciesPairs, System};

pub(super) struct PairLaw {
    law: Law,
    /// The law's constants, and then the square of the cutoff.
    pairs: SpeciesPairs<Vec<f64>>,
    attributes: Vec<String>,
    pub ranges: Ranges,
}

/// A [`PairLaw`] as fitted to the list that it walks.
pub(super) struct PairFormula {
    law: BatchLaw,
    coefficients: Coefficients,
    attributes: Vec<String>,
}

enum Coefficients {
    /// All pairs of the list have these.
    Uniform(Vec<f64>),
    /// Each table has four of them for each pair of species. The square of the cutoff is the one `at` this place.
    BySpecies { tables: Vec<Vec<Row>>, at: usize },
}

impl PairLaw {
    pub fn new(system: &System, force: &PairForce) -> Result<Self> {
        let law = Law::pair(force)?;
        let pairs = SpeciesPairs::from_fn(force.pairs.species(), |a, b| {
            let pair = force.pairs.get(a, b);
            let mut values = law.pair_constants(pair);
            values.push(if law.vanishes(&values) { 0.0 } else { pair.cutoff * pair.cutoff });
            values
        });
        // DPD's thermostat acts even where the conservative force is off.
        let acts = |a, b| force.dpd_temperature.is_some() || pairs.get(a, b).last() != Some(&0.0);
        let ranges = Ranges::new(system, |a, b| if acts(a, b) { force.pairs.get(a, b).cutoff } else { 0.0 });
        Ok(Self { law, pairs, attributes: force.attributes.clone(), ranges })
    }

    pub fn on_list(&self, list: &Ranges) -> PairFormula {
        let mut listed = list.pairs().map(|(a, b)| self.pairs.get(a, b));
        let bits = |values: &[f64]| values.iter().map(|value| value.to_bits()).collect::<Vec<_>>();
        if let Some(first) = listed.next()
            && listed.all(|values| bits(values) == bits(first))
        {
            let coefficients = Coefficients::Uniform(first.clone());
            return PairFormula {
                law: self.law.batched(Constants::Uniform),
                coefficients,
                attributes: self.attributes.clone(),
            };
        }
        let at = self.law.constant_count();
        let row =
            |values: &[f64], first: usize| Row([0, 1, 2, 3].map(|k| values.get(first + k).copied().unwrap_or(0.0)));
        let table = |first: usize| self.pairs.iter().map(|values| row(values, first)).collect();
        let coefficients = Coefficients::BySpecies { tables: (0..=at).step_by(4).map(table).collect(), at };
        PairFormula { law: self.law.batched(Constants::ByLane), coefficients, attributes: self.attributes.clone() }
    }
}

impl PairFormula {
    pub fn with_globals<'a>(&'a self, globals: &[f64], particles: &'a Particles) -> impl Radial + use<'a> {
        let constants = if let Coefficients::Uniform(values) = &self.coefficients { &values[..] } else { &[] };
        Bound { formula: self, particles, uniforms: self.law.uniforms(constants, globals) }
    }
}

struct Bound<'a> {
    formula: &'a PairFormula,
    particles: &'a Particles,
    uniforms: Uniforms,
}

impl Radial for Bound<'_> {
    fn particle_values(&self) -> Vec<&[f64]> {
        self.formula.attributes.iter().filter_map(|name| self.particles.attribute(name)).collect()
    }

    fn evaluate(
        &self,
        batch: &Batch,
        values: &[Vec<f64>],
        scales: &mut [f64],
        energies: Option<&mut [f64]>,
    ) -> Outcome {
        let (PairFormula { law, coefficients, .. }, lanes) = (self.formula, batch.lanes());
        let measures = 1 + 2 * values.len();
        // The last table may spill three columns past the constants.
        cpu::with_columns(1 + law.columns() + 4, |columns| {
            let (inside, columns) = columns.split_first_mut().expect("there are several");
            let inside = &mut inside[..lanes];
            let mut coincide = false;
            cpu::vectorized(
                #[inline(always)]
                || {
                    let copies = columns[0].iter_mut().zip(batch.squares);
                    coincide = copies.fold(false, |coincide, (copy, &squared)| {
                        *copy = squared;
                        coincide | (squared == 0.0)
                    });
                },
            );
            for (values, [first, second]) in values.iter().zip(columns[1..].as_chunks_mut().0) {
                batch.combine(values, &mut first[..], |first, _| first);
                batch.combine(values, &mut second[..], |_, second| second);
            }
            let weighted = |squared: f64, limit: f64, weight: f64| if squared < limit { weight } else { 0.0 };
            match coefficients {
                Coefficients::Uniform(values) => {
                    let limit = values[values.len() - 1];
                    cpu::fill(inside, [batch.squares, batch.weights], move |[squared, weight]| {
                        weighted(squared, limit, weight)
                    });
                }
                Coefficients::BySpecies { tables, at } => {
                    let pairs = batch.species_pairs();
                    for (table, columns) in tables.iter().zip(columns[measures..].as_chunks_mut().0) {
                        cpu::look_up(table, &pairs[..lanes], columns);
                    }
                    let inputs = [batch.squares, &columns[measures + at][..], batch.weights];
                    cpu::fill(inside, inputs, |[squared, limit, weight]| weighted(squared, limit, weight));
                }
            }
            let outputs = law.run(columns, lanes, &self.uniforms, coincide || energies.is_some());
            let output = |number: usize| -> &Column { &columns[outputs[number]] };
            let weigh =
                |results: &mut [f64], values: &Column, factor: f64| {
                    cpu::fill(results, [inside, &values[..]], move |[weight, value]| {
                        if weight != 0.0 { factor * weight * value } else { 0.0 }
                    });
                };
            weigh(scales, output(0), -2.0);
            energies.into_iter().for_each(|energies| weigh(energies, output(measures), 1.0));
            // Soft particles may coincide, where the slope by r² is infinite. Hard ones must still stop the run.
            for lane in (0..if coincide { lanes } else { 0 }).filter(|&lane| batch.squares[lane] == 0.0) {
                scales[lane] = if inside[lane] == 0.0 || output(measures)[lane].is_finite() { 0.0 } else { f64::NAN };
            }
        });
        Ok(())
    }
}
