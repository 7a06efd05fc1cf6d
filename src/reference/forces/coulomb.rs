//! Electrostatics: the sum over pairs, the corrections for special pairs, and each charge's energy with itself.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::mesh::Mesh;
use super::{Pair, Pairs, Share};
use crate::error::{Error, Result};
use crate::reference::{Fault, Outcome, for_each_index};
use crate::system::ewald::CoulombTerms;
use crate::system::{CoulombForce, CoulombMethod, Failure, System};

pub(super) fn check(system: &System, force: &CoulombForce) -> Result<()> {
    /// The spectrum, the kernel, and two copies in a transform.
    const POINT_BYTES: f64 = 56.0;
    let CoulombMethod::Pme { tolerance } = force.method else { return Ok(()) };
    let too_large =
        || Error::input("the PME mesh would be too large; raise the cutoff or the tolerance, or shrink the box");
    let mesh = Mesh::new(&system.state.bounds, force.terms().alpha, tolerance).ok_or_else(too_large)?;
    crate::system::ewald::check_grid_on_cpu(mesh.points() as f64, POINT_BYTES, system.len())
}

pub(super) fn shares(pairs: Pairs, force: &CoulombForce, per_atom: bool) -> Outcome<Vec<Share>> {
    let (system, terms) = (pairs.system, force.terms());
    let (charges, constant) = (&system.particles.charges, system.units.coulomb());
    let has_mesh = force.has_mesh();
    let has_field = matches!(force.method, CoulombMethod::ReactionField { .. });
    let mut shares = for_each_index(system.len(), |index| {
        let mut sum = Share { energy: constant * terms.own * charges[index].powi(2), ..Share::default() };
        let mut add = |pair: Pair, weight: f64, law: &dyn Fn(f64) -> [f64; 2]| {
            let strength = constant * weight * (charges[index] * charges[pair.other]);
            if strength != 0.0 {
                let [energy, slope] = law(pair.squared.sqrt());
                sum += pair.radial(strength * energy, strength * slope);
            }
        };
        for pair in pairs.within(index, |_| force.cutoff) {
            let bare = has_field && pair.coulomb_weight != 1.0;
            let terms = if bare { CoulombTerms::default() } else { terms };
            add(pair, pair.coulomb_weight, &|r| direct(&terms, r));
        }
        for special in pairs.specials(index).iter().filter(|_| terms.screened) {
            let other = special.atoms[1] as usize;
            let separation = pairs.nearest(index, other);
            let pair =
                Pair { other, separation, squared: separation.length_squared(), weight: 1.0, coulomb_weight: 1.0 };
            // The mesh counts an excluded or weighted pair at any distance, so its correction has no cutoff.
            if has_mesh || pair.squared < force.cutoff * force.cutoff {
                add(pair, 1.0 - special.coulomb, &|r| excluded(&terms, r));
            }
        }
        sum
    });
    if let CoulombMethod::Pme { tolerance } = force.method {
        let mesh = Mesh::new(&system.state.bounds, terms.alpha, tolerance).ok_or(Fault::new(Failure::Bounds, []))?;
        shares.iter_mut().zip(mesh.shares(system, per_atom)).for_each(|(sum, share)| *sum += share);
    }
    Ok(shares)
}

/// The energy and slope of an ordinary pair.
fn direct(terms: &CoulombTerms, r: f64) -> [f64; 2] {
    let damped = libm::erfc(terms.alpha * r) / r;
    with_polynomial(terms, r, [damped, -(damped + gaussian(terms.alpha, r)) / r])
}

/// The same less 1/r, which stays finite where the two coincide.
fn excluded(terms: &CoulombTerms, r: f64) -> [f64; 2] {
    if r == 0.0 {
        return [terms.constant - gaussian(terms.alpha, 0.0), 0.0];
    }
    let smooth = libm::erf(terms.alpha * r) / r;
    with_polynomial(terms, r, [-smooth, (smooth - gaussian(terms.alpha, r)) / r])
}

/// The slope of erf(alpha·r).
fn gaussian(alpha: f64, r: f64) -> f64 {
    FRAC_2_SQRT_PI * alpha * (-(alpha * r).powi(2)).exp()
}

fn with_polynomial(terms: &CoulombTerms, r: f64, [energy, slope]: [f64; 2]) -> [f64; 2] {
    [
        energy + terms.constant + r * (terms.linear + r * terms.quadratic),
        slope + terms.linear + 2.0 * r * terms.quadratic,
    ]
}
