//! Potentials in which an atom's energy depends on the angles between its bonds, as plain data.

use serde::{Deserialize, Serialize};

use super::check::require;
use super::model::Model;
use super::{Checksum, System};
use crate::error::Result;

/// A potential of Tersoff's or of Stillinger and Weber's form. Pairs whose weight is zero are left out of it.
///
/// [`read_tersoff`](crate::formats::read_tersoff) and [`read_stillinger_weber`](crate::formats::read_stillinger_weber)
/// make one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ThreeBodyForce {
    /// The element of each species, or none if it takes no part.
    pub(crate) elements: Vec<Option<usize>>,
    pub(crate) law: ThreeBodyLaw,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum ThreeBodyLaw {
    Tersoff(Triplets<Tersoff>),
    StillingerWeber(Triplets<StillingerWeber>),
}

/// An entry for each centre i, partner j and third atom k. What concerns only the pair is in the entry i j j.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Triplets<T> {
    pub elements: usize,
    pub entries: Vec<T>,
}

impl<T> Triplets<T> {
    pub fn get(&self, i: usize, j: usize, k: usize) -> &T {
        &self.entries[(i * self.elements + j) * self.elements + k]
    }
}

/// With the names of Tersoff (1988).
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Tersoff {
    /// 1 or 3.
    pub m: f64,
    pub gamma: f64,
    pub lambda3: f64,
    pub c: f64,
    pub d: f64,
    pub cos_theta0: f64,
    pub n: f64,
    pub beta: f64,
    pub lambda2: f64,
    /// B.
    pub attraction: f64,
    /// R and D: the cutoff function falls from 1 to 0 within this half width of that middle.
    pub middle: f64,
    pub half_width: f64,
    pub lambda1: f64,
    /// A.
    pub repulsion: f64,
}

impl Tersoff {
    pub fn cutoff(&self) -> f64 {
        self.middle + self.half_width
    }
}

/// With the names of Stillinger and Weber (1985).
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct StillingerWeber {
    pub epsilon: f64,
    pub sigma: f64,
    pub a: f64,
    pub lambda: f64,
    pub gamma: f64,
    pub cos_theta0: f64,
    /// A and B.
    pub strength: f64,
    pub repulsion: f64,
    pub p: f64,
    pub q: f64,
    /// If it is not zero, a pair is cut where its exponentials have fallen to this.
    pub tolerance: f64,
}

impl StillingerWeber {
    pub fn cutoff(&self) -> f64 {
        let shortening = if self.tolerance > 0.0 { self.gamma.min(1.0) / self.tolerance.min(0.01).ln() } else { 0.0 };
        self.sigma * (self.a + shortening).max(0.0)
    }
}

impl ThreeBodyForce {
    /// How far an atom of the element `j` can be from a centre `i` and still have a part in its energy.
    fn reach(&self, i: usize, j: usize) -> f64 {
        match &self.law {
            ThreeBodyLaw::Tersoff(all) => {
                (0..all.elements).map(|partner| all.get(i, partner, j).cutoff()).fold(0.0, f64::max)
            }
            ThreeBodyLaw::StillingerWeber(all) => all.get(i, j, j).cutoff(),
        }
    }
}

impl Model for ThreeBodyForce {
    fn check(&self, system: &System) -> Result<()> {
        require!(self.cutoff() > 0.0, "no two of its elements interact");
        system.check_species_count(self.elements.len())
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let (kind, numbers): (_, &[f64]) = match &self.law {
            ThreeBodyLaw::Tersoff(all) => ("Tersoff", bytemuck::cast_slice(&all.entries)),
            ThreeBodyLaw::StillingerWeber(all) => ("StillingerWeber", bytemuck::cast_slice(&all.entries)),
        };
        let elements = self.elements.iter().map(|element| element.map_or(0, |element| element as u64 + 1));
        sum.text(kind).integers(elements).numbers(numbers.iter().copied())
    }

    fn cutoff(&self) -> f64 {
        let (ThreeBodyLaw::Tersoff(Triplets { elements, .. })
        | ThreeBodyLaw::StillingerWeber(Triplets { elements, .. })) = self.law;
        (0..elements * elements).map(|pair| self.reach(pair / elements, pair % elements)).fold(0.0, f64::max)
    }

    fn cutoff_between(&self, first: usize, second: usize) -> f64 {
        let elements = self.elements[first].zip(self.elements[second]);
        elements.map_or(0.0, |(i, j)| self.reach(i, j).max(self.reach(j, i)))
    }

    fn instructions(&self) -> usize {
        1000
    }
}
