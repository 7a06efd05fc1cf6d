//! Tersoff's potential: ½ Σⱼ f(r)·(A·e^(−λ₁r) − b·B·e^(−λ₂r)), where the order b of a bond falls with its competitors.

use std::f64::consts::FRAC_PI_4;

use glam::DVec3;

use super::Bond;
use crate::system::{Tersoff, Triplets};

/// LAMMPS holds the exponential in ζ within 10^±30.
const LARGEST_EXPONENT: f64 = 69.0776;

/// The energy of a `centre` of this element. Its `bonds` get their gradients.
pub(super) fn energy(entries: &Triplets<Tersoff>, centre: usize, bonds: &mut [Bond]) -> f64 {
    let mut energy = 0.0;
    for j in 0..bonds.len() {
        let bond = bonds[j];
        let pair = entries.get(centre, bond.element, bond.element);
        if bond.length >= pair.cutoff() {
            continue;
        }
        let others = (0..bonds.len()).filter(|&k| k != j);
        let term = |other: &Bond| competition(entries.get(centre, bond.element, other.element), &bond, other);
        let [order, order_slope] = bond_order(pair, others.clone().map(|k| term(&bonds[k]).0).sum());
        let [fade, fade_slope] = fade(pair, bond.length);
        let repulsion = 0.5 * pair.repulsion * (-pair.lambda1 * bond.length).exp();
        let attraction = 0.5 * pair.attraction * (-pair.lambda2 * bond.length).exp();
        let unfaded = repulsion - order * attraction;
        energy += fade * unfaded;
        let slope = fade_slope * unfaded + fade * (pair.lambda2 * order * attraction - pair.lambda1 * repulsion);
        bonds[j].gradient += slope * bond.direction;
        for k in others {
            let ((_, own, other), by_zeta) = (term(&bonds[k]), -fade * attraction * order_slope);
            bonds[j].gradient += by_zeta * own;
            bonds[k].gradient += by_zeta * other;
        }
    }
    energy
}

/// The cutoff function and its slope, within the cutoff.
fn fade(entry: &Tersoff, r: f64) -> [f64; 2] {
    if r <= entry.middle - entry.half_width {
        return [1.0, 0.0];
    }
    let rate = FRAC_PI_4 / entry.half_width;
    let (sine, cosine) = (rate * (entry.cutoff() - r)).sin_cos();
    [sine * sine, -2.0 * rate * sine * cosine]
}

/// b and its slope against ζ.
fn bond_order(pair: &Tersoff, zeta: f64) -> [f64; 2] {
    if pair.beta * zeta <= 0.0 || pair.n == 0.0 {
        return [1.0, 0.0];
    }
    // The power itself can overflow.
    let log_power = pair.n * (pair.beta * zeta).ln();
    let log_sum = log_power.max(0.0) + (-log_power.abs()).exp().ln_1p();
    let order = (-0.5 * log_sum / pair.n).exp();
    [order, -0.5 * order * (log_power - log_sum).exp() / zeta]
}

/// What the `other` bond adds to ζ of `bond`, and the gradients of that against the two.
fn competition(entry: &Tersoff, bond: &Bond, other: &Bond) -> (f64, DVec3, DVec3) {
    if other.length >= entry.cutoff() {
        return Default::default();
    }
    let (cosine, [fade, fade_slope]) = (bond.direction.dot(other.direction), fade(entry, other.length));
    let (off, c2, d2) = (cosine - entry.cos_theta0, entry.c * entry.c, (entry.d * entry.d).max(1e-100));
    let angular = entry.gamma * (1.0 + c2 / d2 * off * off / (d2 + off * off));
    let angular_slope = 2.0 * entry.gamma * c2 * off / (d2 + off * off).powi(2);

    let excess = entry.lambda3 * (bond.length - other.length);
    let (exponent, rate) = if entry.m == 3.0 { (excess.powi(3), 3.0 * excess * excess) } else { (excess, 1.0) };
    let radial = if exponent == 0.0 { 1.0 } else { exponent.min(LARGEST_EXPONENT).exp() };

    let value = fade * angular * radial;
    let (by_cosine, by_length) = (fade * angular_slope * radial, value * rate * entry.lambda3);
    (
        value,
        by_cosine * bond.cosine_gradient(other, cosine) + by_length * bond.direction,
        by_cosine * other.cosine_gradient(bond, cosine) + (fade_slope * angular * radial - by_length) * other.direction,
    )
}
