//! The constants of the Coulomb methods, which both engines share.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::{CoulombForce, CoulombMethod};

/// The splitting of an Ewald sum, in 1/length, whose real-space forces are good to `tolerance` at `cutoff`.
///
/// It is a little above OpenMM's choice, for which the cutoff causes nearly all the error. That buys a coarser grid
/// and still leaves the whole error smaller.
pub(crate) fn alpha(cutoff: f64, tolerance: f64) -> f64 {
    1.04 * (-(2.0 * tolerance).ln()).sqrt() / cutoff
}

/// Every method's sum over pairs in one form. In units of Coulomb's constant, two charges of 1 within the cutoff have
///
/// `weight · (erfc(alpha·r)/r + constant + linear·r + quadratic·r²)`, or if the method is `screened`,
/// `erfc(alpha·r)/r + constant + linear·r − (1 − weight)/r`.
///
/// In a reaction field a pair whose weight is not 1 has just `weight/r`, as OpenMM's exceptions do.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CoulombTerms {
    pub alpha: f64,
    pub constant: f64,
    pub linear: f64,
    pub quadratic: f64,
    /// Whether a special pair loses its share of the bare 1/r, and so counts even when its weight is zero.
    pub screened: bool,
    /// The energy of a charge of 1 with itself.
    pub own: f64,
}

impl CoulombForce {
    /// Whether a part of it is summed as waves on a grid.
    pub(crate) fn has_mesh(&self) -> bool {
        matches!(self.method, CoulombMethod::Pme { .. })
    }

    /// The constants of this force's sum over pairs.
    pub(crate) fn terms(&self) -> CoulombTerms {
        let (cutoff, plain) = (self.cutoff, CoulombTerms::default());
        match self.method {
            CoulombMethod::Cut => CoulombTerms { constant: if self.shift { -1.0 / cutoff } else { 0.0 }, ..plain },
            CoulombMethod::ReactionField { dielectric } => {
                let quadratic = (dielectric - 1.0) / (2.0 * dielectric + 1.0) / cutoff.powi(3);
                CoulombTerms { constant: -1.0 / cutoff - quadratic * cutoff * cutoff, quadratic, ..plain }
            }
            CoulombMethod::Dsf { alpha } => {
                let edge = libm::erfc(alpha * cutoff) / cutoff;
                let linear = (edge + FRAC_2_SQRT_PI * alpha * (-(alpha * cutoff).powi(2)).exp()) / cutoff;
                let constant = -edge - linear * cutoff;
                let own = 0.5 * (constant - FRAC_2_SQRT_PI * alpha);
                CoulombTerms { alpha, constant, linear, screened: true, own, ..plain }
            }
            CoulombMethod::Pme { tolerance } => {
                let alpha = alpha(cutoff, tolerance);
                CoulombTerms { alpha, screened: true, own: -0.5 * FRAC_2_SQRT_PI * alpha, ..plain }
            }
        }
    }
}
