//! Forces as plain data. Built-in potentials and users' own are both formulas by the time they get here.

use std::mem::discriminant;

use glam::DVec3;
use indexmap::IndexMap;

use super::{BondedForce, CoulombForce, Selection, Spline};

/// Named numbers that a formula reads, and that can change during a run with no recompilation.
pub type Globals = IndexMap<String, f64>;

/// One term of the potential energy.
#[derive(Clone, Debug, PartialEq)]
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
}

/// The shapes that a force can take.
#[derive(Clone, Debug, PartialEq)]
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
    /// Electrostatics.
    Coulomb(CoulombForce),
    /// A law over listed tuples of particles.
    Bonded(BondedForce),
    /// A formula in the coordinates of each particle: a field or a wall.
    External(ExternalForce),
}

impl Interaction {
    /// The longest range of a force between all pairs, else zero.
    pub fn cutoff(&self) -> f64 {
        match self {
            Self::Pair(force) => force.pairs.iter().map(|pair| pair.cutoff).fold(0.0, f64::max),
            Self::Table(pairs) => pairs.iter().map(|pair| pair.cutoff).fold(0.0, f64::max),
            Self::GayBerne(force) => force.pairs.iter().map(|pair| pair.cutoff).fold(0.0, f64::max),
            Self::Eam(force) => force.cutoff,
            Self::Coulomb(force) => force.cutoff,
            Self::Bonded(_) | Self::External(_) => 0.0,
        }
    }

    /// The globals of a force that can have some.
    pub fn globals(&self) -> Option<&Globals> {
        match self {
            Self::Pair(PairForce { globals, .. })
            | Self::Bonded(BondedForce { globals, .. })
            | Self::External(ExternalForce { globals, .. }) => Some(globals),
            _ => None,
        }
    }

    /// The same, to change their values.
    pub fn globals_mut(&mut self) -> Option<&mut Globals> {
        match self {
            Self::Pair(PairForce { globals, .. })
            | Self::Bonded(BondedForce { globals, .. })
            | Self::External(ExternalForce { globals, .. }) => Some(globals),
            _ => None,
        }
    }

    /// Whether the two differ in nothing that an engine lays out when it loads a system.
    pub(crate) fn is_laid_out_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bonded(own), Self::Bonded(other)) => {
                (own.arity, &own.atoms, &own.term_rows) == (other.arity, &other.atoms, &other.term_rows)
            }
            (Self::Coulomb(own), Self::Coulomb(other)) => discriminant(&own.method) == discriminant(&other.method),
            _ => discriminant(self) == discriminant(other),
        }
    }

    /// Whether it can change the total momentum.
    pub(crate) fn is_external(&self) -> bool {
        matches!(self, Self::External(_) | Self::Bonded(BondedForce { anchored: true, .. }))
    }
}

/// One value for each unordered pair of species.
#[derive(Clone, Debug, PartialEq)]
pub struct SpeciesPairs<T> {
    species: usize,
    /// The lower triangle, row by row.
    values: Vec<T>,
}

impl<T> SpeciesPairs<T> {
    /// Asks `value` once for each pair of species, with the lower index first.
    pub fn from_fn(species: usize, mut value: impl FnMut(usize, usize) -> T) -> Self {
        let Ok(pairs) = Self::try_from_fn(species, |a, b| Ok::<T, std::convert::Infallible>(value(a, b)));
        pairs
    }

    /// The same, for a function that can fail.
    pub fn try_from_fn<E>(species: usize, mut value: impl FnMut(usize, usize) -> Result<T, E>) -> Result<Self, E> {
        let pairs = (0..species).flat_map(|b| (0..=b).map(move |a| (a, b)));
        Ok(Self { species, values: pairs.map(|(a, b)| value(a, b)).collect::<Result<_, E>>()? })
    }

    /// The number of species.
    pub fn species(&self) -> usize {
        self.species
    }

    /// The value for two species, in either order.
    pub fn get(&self, a: usize, b: usize) -> &T {
        &self.values[triangle_index(a, b)]
    }

    /// The same, to change it.
    pub fn get_mut(&mut self, a: usize, b: usize) -> &mut T {
        &mut self.values[triangle_index(a, b)]
    }

    /// Each pair's value, once.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.values.iter()
    }
}

fn triangle_index(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// The coefficients of one pair of species.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PairCoefficients {
    /// The distance from which on the pair does not interact.
    pub cutoff: f64,
    /// One value for each of the force's parameters.
    pub values: Vec<f64>,
}

impl PairCoefficients {
    /// Coefficients that act up to `cutoff`.
    pub fn new(cutoff: f64, values: Vec<f64>) -> Self {
        Self { cutoff, values }
    }
}

/// A formula in `r`, `cutoff`, parameters and globals.
#[derive(Clone, Debug, PartialEq)]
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
    /// The long-range correction, for Lennard-Jones with the parameters `epsilon` and `sigma`.
    pub tail: Option<Tail>,
    /// The temperature of the DPD thermostat, whose friction is the parameter `gamma`.
    pub dpd_temperature: Option<f64>,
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
            tail: None,
            dpd_temperature: None,
        }
    }
}

/// Whose convention the long-range correction follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tail {
    /// LAMMPS's `pair_modify tail yes`.
    Lammps,
    /// OpenMM's dispersion correction.
    OpenMm,
}

/// The tabulated energy of one pair of species, as [`read_table`](crate::formats::read_table) gives it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TabulatedPair {
    /// The distance from which on the pair does not interact.
    pub cutoff: f64,
    /// The energy against r, with any shift applied. A pair closer than its start stops the run.
    pub energy: Spline,
    /// The force, −dE/dr, against r.
    pub force: Spline,
}

/// LAMMPS's `gayberne`. Two particles whose three diameters and three wells are equal interact by Lennard-Jones.
#[derive(Clone, Debug, PartialEq)]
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

/// The embedded-atom method: E = Σᵢ Fᵢ(Σⱼ ρⱼ(r)) + Σ φ(r). Pairs whose weight is zero are left out of it.
///
/// [`read_eam`](crate::formats::read_eam) makes one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EamForce {
    /// The range of ρ and φ.
    pub cutoff: f64,
    /// F against density, for each species.
    pub embedding: Vec<Spline>,
    /// The density that each species gives its neighbors, against r.
    pub density: Vec<Spline>,
    /// r·φ against r.
    pub scaled_pair: SpeciesPairs<Spline>,
}

/// A formula in `x1`, `y1`, `z1` (unwrapped), `mass`, `charge` and globals, which acts on each particle alone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ExternalForce {
    /// The energy of one particle.
    pub energy: String,
    /// The globals.
    pub globals: Globals,
    /// The particles that feel it, if not all.
    pub selection: Option<Selection>,
}

impl ExternalForce {
    /// The formula's parameters, which each particle fills with its own values.
    pub(crate) const PARAMETERS: [&str; 2] = ["mass", "charge"];

    /// A force on all particles.
    pub fn new(energy: impl Into<String>) -> Self {
        Self { energy: energy.into(), globals: Globals::new(), selection: None }
    }
}
