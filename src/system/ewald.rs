//! The constants of the Coulomb methods, which both engines share.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::{CoulombForce, CoulombMethod};
use crate::error::{Error, Result};
use crate::memory;

/// The splitting of an Ewald sum, in 1/length, whose real-space forces are good to `tolerance` at `cutoff`.
///
/// It is a little above OpenMM's choice, for which the cutoff causes nearly all the error. That buys a coarser grid
/// and still leaves the whole error smaller.
pub(crate) fn alpha(cutoff: f64, tolerance: f64) -> f64 {
    1.04 * (-(2.0 * tolerance).ln()).sqrt() / cutoff
}

/// Refuses a grid that would keep a CPU at one step for many seconds, though its `particles` would not, or whose
/// points, of `bytes` each, the host's memory cannot hold.
pub(crate) fn check_grid_on_cpu(points: f64, bytes: f64, particles: usize) -> Result<()> {
    const ALWAYS_ALLOWED: f64 = (1 << 25) as f64;
    /// Twice what water takes at a tolerance of 1e-6.
    const FOR_A_PARTICLE: f64 = 256.0;
    let most = ALWAYS_ALLOWED.max(FOR_A_PARTICLE * particles as f64);
    if points > most {
        return Err(Error::input(format!(
            "PME needs a grid of {points:.0} points ({:.0} bytes), over the limit of {most:.0} for {particles} particles on a CPU; \
             raise the cutoff or the tolerance, or shrink the box",
            points * bytes
        )));
    }
    memory::check(points * bytes, format_args!("a PME grid of {points:.0} points"))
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
