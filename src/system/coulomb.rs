//! Electrostatics, as plain data.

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
}
