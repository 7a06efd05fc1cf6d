//! Forces as plain data. Built-in potentials and users' own are both formulas by the time they get here.

use std::mem::discriminant;

use glam::DVec3;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::check::{finite, positive, require};
use super::model::Model;
use super::{
    BiasForce, BondedForce, Checksum, CoulombForce, EamForce, ExternalForce, FirstChecksum, FunctionForce,
    GranularForce, MetadynamicsForce, PairCoefficients, PairForce, SpeciesPairs, System, TabulatedPair, ThreeBodyForce,
};
use crate::error::Result;

/// Named numbers that a formula reads, and that can change during a run with no recompilation.
pub type Globals = IndexMap<String, f64>;

/// One term of the potential energy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Force {
    /// The name under which its energy is reported.
    pub name: String,
    /// Its force group, from 0 to 31.
    pub group: u8,
    /// What it does.
    pub interaction: Interaction,
}

impl Force {
    /// A force in group 0.
    pub fn new(name: impl Into<String>, interaction: Interaction) -> Self {
        Self { name: name.into(), group: 0, interaction }
    }

    /// Whether its group's bit is set in `groups`.
    pub(crate) fn is_in(&self, groups: u32) -> bool {
        groups >> self.group & 1 == 1
    }

    /// Adds it to a checkpoint's checksum. The name is a column of the log. The group does not count, since all groups
    /// act in a run.
    pub(crate) fn add_to(&self, sum: Checksum, system: &System) -> Checksum {
        let Self { name, group: _, interaction } = self;
        interaction.model().add_to(sum.text(name), system)
    }
}

/// The kinds of force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Interaction {
    /// A formula in the distance between any two particles.
    Pair(PairForce),
    /// A tabulated energy between any two particles.
    Table(SpeciesPairs<TabulatedPair>),
    /// The Gay-Berne potential between ellipsoids.
    GayBerne(GayBerneForce),
    /// The embedded-atom method.
    Eam(EamForce),
    /// A potential of Tersoff's or of Stillinger and Weber's form.
    ThreeBody(ThreeBodyForce),
    /// Contacts between spheres.
    Granular(GranularForce),
    /// Electrostatics.
    Coulomb(CoulombForce),
    /// A law over listed tuples of particles.
    Bonded(BondedForce),
    /// A formula in the coordinates of each particle: a field or a wall.
    External(ExternalForce),
    /// A formula in collective variables.
    Bias(BiasForce),
    /// A bias that grows wherever some variables have been.
    Metadynamics(MetadynamicsForce),
    /// A function that the calling program gives.
    Function(FunctionForce),
}

impl Interaction {
    pub(crate) fn model(&self) -> &dyn Model {
        match self {
            Self::Pair(force) => force,
            Self::Table(force) => force,
            Self::GayBerne(force) => force,
            Self::Eam(force) => force,
            Self::ThreeBody(force) => force,
            Self::Granular(force) => force,
            Self::Coulomb(force) => force,
            Self::Bonded(force) => force,
            Self::External(force) => force,
            Self::Bias(force) => force,
            Self::Metadynamics(force) => force,
            Self::Function(force) => force,
        }
    }

    fn model_mut(&mut self) -> &mut dyn Model {
        match self {
            Self::Pair(force) => force,
            Self::Table(force) => force,
            Self::GayBerne(force) => force,
            Self::Eam(force) => force,
            Self::ThreeBody(force) => force,
            Self::Granular(force) => force,
            Self::Coulomb(force) => force,
            Self::Bonded(force) => force,
            Self::External(force) => force,
            Self::Bias(force) => force,
            Self::Metadynamics(force) => force,
            Self::Function(force) => force,
        }
    }

    /// The longest range of a force between all pairs, else zero.
    pub fn cutoff(&self) -> f64 {
        self.model().cutoff()
    }

    /// The same between particles of two species.
    pub(crate) fn cutoff_between(&self, first: usize, second: usize) -> f64 {
        self.model().cutoff_between(first, second)
    }

    /// The globals of a force that can have some.
    pub fn globals(&self) -> Option<&Globals> {
        self.model().globals()
    }

    /// The same, to change their values.
    pub fn globals_mut(&mut self) -> Option<&mut Globals> {
        self.model_mut().globals_mut()
    }

    /// The names of the values in [`pair_coefficients`](Self::pair_coefficients).
    pub fn pair_parameters(&self) -> Vec<&str> {
        self.model().pair_parameters()
    }

    /// The coefficients of each pair of species, for a force that has such.
    pub fn pair_coefficients(&self) -> Option<&SpeciesPairs<PairCoefficients>> {
        self.model().pair_coefficients()
    }

    /// The same, to change their values.
    pub fn pair_coefficients_mut(&mut self) -> Option<&mut SpeciesPairs<PairCoefficients>> {
        self.model_mut().pair_coefficients_mut()
    }

    /// Whether the two differ in nothing that an engine lays out when it loads a system.
    pub(crate) fn is_laid_out_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bonded(own), Self::Bonded(other)) => {
                (own.arity, &own.atoms, &own.term_rows) == (other.arity, &other.atoms, &other.term_rows)
            }
            (Self::Pair(own), Self::Pair(other)) => own.attributes == other.attributes,
            (Self::Coulomb(own), Self::Coulomb(other)) => discriminant(&own.method) == discriminant(&other.method),
            (Self::Bias(own), Self::Bias(other)) => {
                own.energy == other.energy && own.globals.keys().eq(other.globals.keys())
            }
            (Self::Metadynamics(own), Self::Metadynamics(other)) => own.axes == other.axes,
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// Whether it acts through collective variables.
    pub(crate) fn is_bias(&self) -> bool {
        matches!(self, Self::Bias(_) | Self::Metadynamics(_))
    }

    /// Whether it can change the total momentum.
    pub(crate) fn is_external(&self) -> bool {
        self.model().is_external()
    }
}

/// LAMMPS's `gayberne`. Two particles whose three diameters and three wells are equal interact by Lennard-Jones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GayBerneForce {
    /// The shift of the potential's minimum.
    pub gamma: f64,
    /// The exponent of the term for shapes.
    pub upsilon: f64,
    /// The exponent of the term for wells.
    pub mu: f64,
    /// The relative well depths of each species, along its three axes.
    pub wells: Vec<DVec3>,
    /// `epsilon` and `sigma`.
    pub pairs: SpeciesPairs<PairCoefficients>,
    /// Whether pairs that interact by Lennard-Jones have the energy at the cutoff subtracted.
    pub shift: bool,
}

impl GayBerneForce {
    /// A force with no shift, whose `pairs` hold `epsilon` and `sigma`.
    pub fn new(gamma: f64, upsilon: f64, mu: f64, wells: Vec<DVec3>, pairs: SpeciesPairs<PairCoefficients>) -> Self {
        Self { gamma, upsilon, mu, wells, pairs, shift: false }
    }
}

impl Model for GayBerneForce {
    fn check(&self, system: &System) -> Result<()> {
        self.pairs.check(&self.pair_parameters(), system)?;
        system.check_species_count(self.wells.len())?;
        finite("gamma", self.gamma)?;
        finite("upsilon", self.upsilon)?;
        require!(self.mu.is_normal(), "`mu` must be a finite number other than zero, not {}", self.mu);
        self.wells.iter().flat_map(|wells| wells.to_array()).try_for_each(|well| positive("wells", well))?;
        require!(system.is_empty() || !system.particles.shapes.is_empty(), "no particle has a `shape`");
        Ok(())
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let Self { gamma, upsilon, mu, wells, pairs, shift } = self;
        pairs.add_to(sum.text("GayBerne").numbers([*gamma, *upsilon, *mu]).vectors(wells).integers([*shift]))
    }

    fn add_to_first(&self, sum: FirstChecksum) -> FirstChecksum {
        (sum.numbers([self.gamma, self.upsilon, self.mu]))
            .numbers(self.wells.iter().flat_map(|wells| wells.to_array()))
            .numbers(self.pairs.iter().flat_map(|pair| pair.values.iter().copied()))
    }

    fn cutoff(&self) -> f64 {
        self.pairs.longest_cutoff()
    }

    fn pair_parameters(&self) -> Vec<&str> {
        vec!["epsilon", "sigma"]
    }

    fn pair_coefficients(&self) -> Option<&SpeciesPairs<PairCoefficients>> {
        Some(&self.pairs)
    }

    fn pair_coefficients_mut(&mut self) -> Option<&mut SpeciesPairs<PairCoefficients>> {
        Some(&mut self.pairs)
    }

    fn instructions(&self) -> usize {
        1000
    }
}
