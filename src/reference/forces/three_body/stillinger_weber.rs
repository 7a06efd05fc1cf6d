//! Stillinger and Weber's potential: a pair term, and a penalty on each angle between two bonds.

use super::Bond;
use crate::system::{StillingerWeber, Triplets};

/// The energy of a `centre` of this element. Its `bonds` get their gradients.
pub(super) fn energy(entries: &Triplets<StillingerWeber>, centre: usize, bonds: &mut [Bond]) -> f64 {
    let mut energy = 0.0;
    // For each bond so far that is within its own cutoff: its place, its factor in the angles, and that one's log slope.
    let mut arms: Vec<(usize, f64, f64)> = Vec::with_capacity(bonds.len());
    for j in 0..bonds.len() {
        let (bond, r) = (bonds[j], bonds[j].length);
        let pair = entries.get(centre, bond.element, bond.element);
        if r >= pair.cutoff() {
            continue;
        }
        let (gap, ratio) = (r - pair.a * pair.sigma, pair.sigma / r);
        let (decay, decay_slope) = (pair.sigma / gap, -pair.sigma / (gap * gap));
        let (repulsion, attraction) = (pair.repulsion * ratio.powf(pair.p), ratio.powf(pair.q));
        let scale = 0.5 * pair.strength * pair.epsilon * decay.exp();
        energy += scale * (repulsion - attraction);
        let slope = (repulsion - attraction) * decay_slope - (pair.p * repulsion - pair.q * attraction) / r;
        bonds[j].gradient += scale * slope * bond.direction;

        let (factor, log_slope) = ((pair.gamma * decay).exp(), pair.gamma * decay_slope);
        for &(k, other_factor, other_log_slope) in &arms {
            let other = bonds[k];
            let cosine = bond.direction.dot(other.direction);
            // A file should give the same for both orders. If it does not, each counts half.
            for entry in
                [entries.get(centre, bond.element, other.element), entries.get(centre, other.element, bond.element)]
            {
                let (off, scale) =
                    (cosine - entry.cos_theta0, 0.5 * entry.lambda * entry.epsilon * factor * other_factor);
                let (penalty, by_cosine) = (scale * off * off, 2.0 * scale * off);
                energy += penalty;
                bonds[j].gradient +=
                    by_cosine * bond.cosine_gradient(&other, cosine) + penalty * log_slope * bond.direction;
                bonds[k].gradient +=
                    by_cosine * other.cosine_gradient(&bond, cosine) + penalty * other_log_slope * other.direction;
            }
        }
        arms.push((j, factor, log_slope));
    }
    energy
}
