//! Forces as plain data. Built-in potentials and users' own are both formulas by the time they get here.

use std::path::PathBuf;

use glam::DVec3;
use indexmap::IndexMap;

use super::{Selection, Spline};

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

/// The tabulated energy of one pair of species.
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

/// The embedded-atom method: E = Σᵢ Fᵢ(Σⱼ ρⱼ(r)) + Σ φ(r). Pairs whose weight is zero are left out of it.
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

/// Electrostatics between the particles' charges.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CoulombForce {
    /// The range of the sum over pairs.
    pub cutoff: f64,
    /// What stands in for the pairs beyond it.
    pub method: CoulombMethod,
    /// Whether [`CoulombMethod::Cut`] subtracts the energy at the cutoff.
    pub shift: bool,
}

impl CoulombForce {
    /// Electrostatics by `method`.
    pub fn new(cutoff: f64, method: CoulombMethod) -> Self {
        Self { cutoff, method, shift: false }
    }
}

/// How electrostatics treats the range beyond the cutoff.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CoulombMethod {
    /// It is left out.
    Cut,
    /// Damped shifted force, as in LAMMPS.
    Dsf {
        /// The damping, in 1/length.
        alpha: f64,
    },
    /// A reaction field, as in OpenMM.
    ReactionField {
        /// The dielectric constant beyond the cutoff.
        dielectric: f64,
    },
    /// Smooth particle-mesh Ewald.
    Pme {
        /// The relative error in the forces.
        tolerance: f64,
    },
}

/// A law over listed tuples of 1 to 16 particles.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BondedForce {
    /// The number of particles in a term.
    pub arity: usize,
    /// The energy of one term.
    pub law: BondedLaw,
    /// The names of the values in a row.
    pub parameters: Vec<String>,
    /// Sets of parameter values, which terms share.
    pub rows: Vec<Vec<f64>>,
    /// The type that each row stands for. Empty if the terms bring their own values.
    pub row_names: Vec<String>,
    /// The particles of every term by index, `arity` at a time.
    pub atoms: Vec<u32>,
    /// Each term's index into `rows`.
    pub term_rows: Vec<u32>,
    /// The globals.
    pub globals: Globals,
    /// A parameter that the distance in a two-particle term must stay under, or the run stops.
    pub longest: Option<String>,
    /// Whether the law reads coordinates, and so can change the total momentum.
    pub anchored: bool,
}

impl BondedForce {
    /// The most particles in a term.
    pub const MOST_ATOMS: usize = 16;

    /// A force with no terms yet.
    pub fn new(arity: usize, law: BondedLaw, parameters: &[&str]) -> Self {
        Self {
            arity,
            law,
            parameters: parameters.iter().map(ToString::to_string).collect(),
            rows: Vec::new(),
            row_names: Vec::new(),
            atoms: Vec::new(),
            term_rows: Vec::new(),
            globals: Globals::new(),
            longest: None,
            anchored: arity == 1,
        }
    }

    /// Adds a term with its own parameter values, over particles given by index.
    pub fn add_term(&mut self, atoms: &[u32], values: &[f64]) {
        self.atoms.extend(atoms);
        self.term_rows.push(self.rows.len() as u32);
        self.rows.push(values.to_vec());
    }

    /// The particles and the row of each term.
    pub fn terms(&self) -> impl Iterator<Item = (&[u32], usize)> {
        self.atoms.chunks_exact(self.arity).zip(self.term_rows.iter().map(|&row| row as usize))
    }
}

/// The energy of one bonded term.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum BondedLaw {
    /// A formula in `distance`, `angle`, `dihedral`, unwrapped coordinates, parameters and globals.
    Formula(String),
    /// A WGSL function `fn bonded(term: Term) -> Outcome`, which gives the energy and each particle's force.
    Wgsl {
        /// The file that errors point into.
        path: PathBuf,
        /// The code.
        source: String,
        /// Arrays that the code reads as `name(index)`.
        buffers: IndexMap<String, Vec<f64>>,
    },
    /// A map over the dihedrals of particles 1 to 4 and 5 to 8. The only parameter is the map's index.
    Cmap(Vec<CmapGrid>),
}

/// A periodic function of two angles, as bicubic patches.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CmapGrid {
    /// The number of patches along each angle, from 0 to 2π.
    pub size: usize,
    /// Patch (i, j) is at `i + size * j`, and is Σ c\[4a + b\]·sᵃ·tᵇ, with s along the first angle and t the second.
    pub patches: Vec<[f64; 16]>,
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
