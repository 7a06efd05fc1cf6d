//! Laws over listed tuples of particles, as plain data.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::check::{check_row, require};
use super::model::Model;
use super::{Checksum, FirstChecksum, Globals, System};
use crate::error::Result;

/// A law over listed tuples of 1 to 16 particles.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// Whether the law reads coordinates, and so can change the total momentum, which then counts in the temperature.
    /// [`new`](Self::new) sets it for terms of one particle only.
    pub anchored: bool,
    /// Whether separations go by the nearest image, as they do by default. If not, they are the differences of unwrapped
    /// positions, and can be longer than half the box.
    pub periodic: bool,
}

impl BondedForce {
    /// The most particles in a term.
    pub(crate) const MOST_ATOMS: usize = 16;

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
            periodic: true,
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

    /// The values of every term, one term after the other.
    fn term_values(&self) -> impl Iterator<Item = f64> {
        self.term_rows.iter().flat_map(|&row| self.rows[row as usize].iter().copied())
    }
}

impl Model for BondedForce {
    fn check(&self, system: &System) -> Result<()> {
        let Self { arity, atoms, term_rows, rows, row_names, parameters, .. } = self;
        let most = Self::MOST_ATOMS;
        require!((1..=most).contains(arity), "a term must have from 1 to {most} particles, not {arity}");
        require!(atoms.len() == arity * term_rows.len(), "not every term has {arity} particles");
        // A term may name a particle twice, as the two dihedrals of a CMAP do.
        system.check_tuples("term", atoms, *arity, false)?;
        require!(term_rows.iter().all(|&row| (row as usize) < rows.len()), "a term has no row of parameters");
        require!(row_names.is_empty() || row_names.len() == rows.len(), "not every row has a name");
        rows.iter().try_for_each(|row| check_row(row, parameters))?;
        if let Some(name) = &self.longest {
            require!(*arity == 2 && parameters.contains(name), "`{name}` is not a parameter of a two-particle term");
        }
        if let BondedLaw::Cmap(grids) = &self.law {
            require!(*arity == 8 && parameters.len() == 1, "a CMAP term has eight particles and one parameter");
            let is_map = |index: f64| index.fract() == 0.0 && (0.0..grids.len() as f64).contains(&index);
            require!(rows.iter().all(|row| is_map(row[0])), "a term asks for a map that does not exist");
            require!(
                grids.iter().all(|grid| grid.size > 0 && grid.size.checked_pow(2) == Some(grid.patches.len())),
                "a map does not have size² patches"
            );
        }
        Ok(())
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let Self {
            arity,
            law,
            parameters,
            rows: _,
            row_names: _,
            atoms,
            term_rows: _,
            globals,
            longest,
            anchored,
            periodic,
        } = self;
        let sum = sum.text("Bonded");
        let sum = match law {
            BondedLaw::Formula(energy) => sum.text("Formula").code(energy),
            BondedLaw::Wgsl { path: _, source, buffers } => {
                sum.text("Wgsl").program(source).named(buffers, |sum, buffer| sum.numbers(buffer.iter().copied()))
            }
            BondedLaw::Cmap(grids) => grids.iter().fold(sum.text("Cmap"), |sum, CmapGrid { size, patches }| {
                sum.integers([*size as u64]).numbers(patches.as_flattened().iter().copied())
            }),
        };
        let sum = sum.integers([*arity as u64, (*anchored).into(), (*periodic).into()]);
        let sum = sum.texts(parameters).texts(longest.as_slice());
        sum.integers(atoms.iter().copied()).numbers(self.term_values()).globals(globals)
    }

    fn add_to_first(&self, sum: FirstChecksum) -> FirstChecksum {
        match self.law {
            BondedLaw::Cmap(_) => sum,
            _ => sum.integers(self.atoms.iter().copied()).numbers(self.term_values()),
        }
    }

    fn globals(&self) -> Option<&Globals> {
        Some(&self.globals)
    }

    fn globals_mut(&mut self) -> Option<&mut Globals> {
        Some(&mut self.globals)
    }

    fn is_external(&self) -> bool {
        self.anchored
    }
}

/// The energy of one bonded term.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BondedLaw {
    /// A formula in `distance`, `angle`, `dihedral`, unwrapped coordinates, parameters and globals.
    Formula(String),
    /// A WGSL function `fn bonded(term: Term) -> Outcome`, which gives the energy and each particle's force.
    #[non_exhaustive]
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

impl BondedLaw {
    /// Makes [`Self::Wgsl`], with no buffers.
    pub fn wgsl(path: impl Into<PathBuf>, source: impl Into<String>) -> Self {
        Self::Wgsl { path: path.into(), source: source.into(), buffers: IndexMap::new() }
    }
}

/// A periodic function of two angles, as bicubic patches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CmapGrid {
    /// The number of patches along each angle, from 0 to 2π.
    pub(crate) size: usize,
    /// Patch (i, j) is at `i + size * j`, and is Σ c\[4a + b\]·sᵃ·tᵇ, with s along the first angle and t the second.
    pub(crate) patches: Vec<[f64; 16]>,
}
