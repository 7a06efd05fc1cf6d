//! Electrostatics, as plain data.

use serde::{Deserialize, Serialize};

use super::check::{not_negative, positive, require};
use super::model::Model;
use super::{Checksum, FirstChecksum, System};
use crate::error::Result;

/// Electrostatics between the particles' charges.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

impl Model for CoulombForce {
    fn check(&self, _: &System) -> Result<()> {
        positive("cutoff", self.cutoff)?;
        match self.method {
            CoulombMethod::Cut => Ok(()),
            CoulombMethod::Dsf { alpha } => not_negative("alpha", alpha),
            CoulombMethod::ReactionField { dielectric } => positive("dielectric", dielectric),
            CoulombMethod::Pme { tolerance } => {
                require!((1e-12..=0.1).contains(&tolerance), "`tolerance` must be from 1e-12 to 0.1, not {tolerance}");
                Ok(())
            }
        }
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let Self { cutoff, method, shift } = *self;
        let sum = sum.text("Coulomb").numbers([cutoff]).integers([shift]);
        match method.setting() {
            Some((name, value)) => sum.text(name).numbers([value]),
            None => sum.text("Cut"),
        }
    }

    fn add_to_first(&self, sum: FirstChecksum) -> FirstChecksum {
        self.method.setting().into_iter().fold(sum, |sum, (name, value)| sum.text(name).numbers([value]))
    }

    fn cutoff(&self) -> f64 {
        self.cutoff
    }
}

/// How electrostatics treats the range beyond the cutoff.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum CoulombMethod {
    /// It is left out.
    Cut,
    /// Damped shifted force, as in LAMMPS.
    #[non_exhaustive]
    Dsf {
        /// The damping, in 1/length.
        alpha: f64,
    },
    /// A reaction field, as in OpenMM.
    #[non_exhaustive]
    ReactionField {
        /// The dielectric constant beyond the cutoff.
        dielectric: f64,
    },
    /// Smooth particle-mesh Ewald.
    #[non_exhaustive]
    Pme {
        /// The relative error in the forces.
        tolerance: f64,
    },
}

impl CoulombMethod {
    /// Makes [`Self::Dsf`].
    pub fn dsf(alpha: f64) -> Self {
        Self::Dsf { alpha }
    }

    /// Makes [`Self::ReactionField`].
    pub fn reaction_field(dielectric: f64) -> Self {
        Self::ReactionField { dielectric }
    }

    /// Makes [`Self::Pme`].
    pub fn pme(tolerance: f64) -> Self {
        Self::Pme { tolerance }
    }

    /// The name and the number of a method that has one, for checksums.
    fn setting(self) -> Option<(&'static str, f64)> {
        match self {
            Self::Cut => None,
            Self::Dsf { alpha } => Some(("Dsf", alpha)),
            Self::ReactionField { dielectric } => Some(("ReactionField", dielectric)),
            Self::Pme { tolerance } => Some(("Pme", tolerance)),
        }
    }
}
