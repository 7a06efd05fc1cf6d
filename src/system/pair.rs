//! Formulas in the distance between any two particles, as plain data.

use serde::{Deserialize, Serialize};

use super::check::{not_negative, require};
use super::model::Model;
use super::{Checksum, FirstChecksum, Globals, PairCoefficients, SpeciesPairs, System};
use crate::error::{Error, Result};

/// A formula in `r`, `cutoff`, parameters and globals.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PairForce {
    /// The energy of one pair.
    pub energy: String,
    /// The names of the values in `pairs`.
    pub parameters: Vec<String>,
    /// The coefficients.
    pub pairs: SpeciesPairs<PairCoefficients>,
    /// The globals.
    pub globals: Globals,
    /// Whether the energy at the cutoff is subtracted.
    pub shift: bool,
    /// Where the quintic switch to zero at the cutoff starts.
    pub switch: Option<f64>,
    /// Where CHARMM's switch, a cubic in r², starts.
    pub charmm_switch: Option<f64>,
    /// The long-range correction, for Lennard-Jones with the parameters `epsilon` and `sigma`.
    pub tail: Option<Tail>,
    /// The temperature of the DPD thermostat, whose friction is the parameter `gamma`.
    pub dpd_temperature: Option<f64>,
    /// Whether the `tail` is the integral of the formula, whatever that is.
    pub(crate) integrates_tail: bool,
    /// The attributes of the particles that the formulas read, as `d1` and `d2` for `d`.
    pub(crate) attributes: Vec<String>,
    /// The cutoff as a formula of those. The cutoffs in `pairs` are then its bound.
    pub(crate) cutoff_formula: Option<String>,
}

impl PairForce {
    /// A plainly truncated force with no globals.
    pub fn new(energy: impl Into<String>, parameters: &[&str], pairs: SpeciesPairs<PairCoefficients>) -> Self {
        Self {
            energy: energy.into(),
            parameters: parameters.iter().map(ToString::to_string).collect(),
            pairs,
            globals: Globals::new(),
            shift: false,
            switch: None,
            charmm_switch: None,
            tail: None,
            dpd_temperature: None,
            integrates_tail: false,
            attributes: Vec::new(),
            cutoff_formula: None,
        }
    }
}

/// Whose convention the long-range correction follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Tail {
    /// LAMMPS's `pair_modify tail yes`.
    Lammps,
    /// OpenMM's dispersion correction.
    OpenMm,
}

impl Model for PairForce {
    fn check(&self, system: &System) -> Result<()> {
        self.pairs.check(&self.parameters, system)?;
        let column = |name: &str| self.parameters.iter().position(|parameter| parameter == name);
        let is_alone = self.charmm_switch.is_none() || self.switch.is_none() && self.tail.is_none();
        require!(is_alone, "`charmm_switch` goes with neither `switch` nor `tail`");
        if let Some(start) = self.switch.or(self.charmm_switch) {
            not_negative("switch", start)?;
            let inside = self.pairs.iter().all(|pair| pair.cutoff == 0.0 || start < pair.cutoff);
            require!(inside, "the switch at {start} must start before every cutoff");
        }
        for name in &self.attributes {
            require!(system.particles.attributes.contains_key(name), "the particles have no attribute `{name}`");
        }
        let has_reaches = system.particles.reaches.len() == system.len();
        require!(
            self.cutoff_formula.is_none() || has_reaches,
            "a cutoff that is a formula was made for other particles"
        );
        let has_tail = self.integrates_tail || column("epsilon").and(column("sigma")).is_some();
        require!(self.tail.is_none() || has_tail, "a tail correction needs the parameters `epsilon` and `sigma`");
        if let Some(temperature) = self.dpd_temperature {
            not_negative("temperature", temperature)?;
            let gamma = column("gamma").ok_or_else(|| Error::input("a DPD thermostat needs the parameter `gamma`"))?;
            self.pairs.iter().try_for_each(|pair| not_negative("gamma", pair.values[gamma]))?;
        }
        Ok(())
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let Self {
            energy,
            parameters,
            pairs,
            globals,
            shift,
            switch,
            charmm_switch,
            tail,
            dpd_temperature,
            integrates_tail: _,
            attributes: _,
            cutoff_formula,
        } = self;
        let sum = cutoff_formula.iter().fold(sum, |sum, formula| sum.code(formula));
        let sum = charmm_switch.iter().fold(sum, |sum, &start| sum.text("CHARMM").numbers([start]));
        let sum = pairs.add_to(sum.text("Pair").code(energy).texts(parameters)).globals(globals);
        sum.integers([*shift]).numbers(*switch).text(&format!("{tail:?}")).numbers(*dpd_temperature)
    }

    fn add_to_first(&self, sum: FirstChecksum) -> FirstChecksum {
        (sum.integers([self.shift, self.tail.is_some()]))
            .numbers(self.switch.into_iter().chain(self.charmm_switch.map(|start| -start)).chain(self.dpd_temperature))
            .numbers(self.pairs.iter().flat_map(|pair| pair.values.iter().copied().chain([pair.cutoff])))
    }

    fn cutoff(&self) -> f64 {
        self.pairs.longest_cutoff()
    }

    fn globals(&self) -> Option<&Globals> {
        Some(&self.globals)
    }

    fn globals_mut(&mut self) -> Option<&mut Globals> {
        Some(&mut self.globals)
    }

    fn pair_parameters(&self) -> Vec<&str> {
        self.parameters.iter().map(String::as_str).collect()
    }

    fn pair_coefficients(&self) -> Option<&SpeciesPairs<PairCoefficients>> {
        Some(&self.pairs)
    }

    fn pair_coefficients_mut(&mut self) -> Option<&mut SpeciesPairs<PairCoefficients>> {
        Some(&mut self.pairs)
    }
}
