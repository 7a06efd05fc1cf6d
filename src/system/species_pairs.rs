//! Values for each pair of species.

use serde::{Deserialize, Serialize};

use super::check::{check_row, not_negative};
use super::{Checksum, System};
use crate::error::Result;

/// One value for each unordered pair of species.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

impl SpeciesPairs<PairCoefficients> {
    pub(super) fn longest_cutoff(&self) -> f64 {
        self.iter().map(|pair| pair.cutoff).fold(0.0, f64::max)
    }

    /// Checks that each pair of the system's species has a cutoff, and a value for each of `names`.
    pub(super) fn check(&self, names: &[impl AsRef<str>], system: &System) -> Result<()> {
        system.check_species_count(self.species())?;
        self.iter().try_for_each(|pair| not_negative("cutoff", pair.cutoff).and(check_row(&pair.values, names)))
    }

    pub(super) fn add_to(&self, sum: Checksum) -> Checksum {
        self.iter()
            .fold(sum, |sum, PairCoefficients { cutoff, values }| sum.numbers(values.iter().copied().chain([*cutoff])))
    }
}
