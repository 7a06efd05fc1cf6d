//! What a cutoff, a shift and a switch take from Lennard-Jones, for a uniform fluid.

use std::f64::consts::PI;

use super::{Interaction, PairForce, System, Tail};

/// A force's correction, times the volume.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct TailCorrection {
    pub energy: f64,
    /// For each diagonal component.
    pub virial: f64,
}

impl System {
    /// The correction of each force, which is zero for most.
    pub(crate) fn tail_corrections(&self) -> Vec<TailCorrection> {
        self.tail_corrections_for(&self.particles.species)
    }

    /// The same for other particles than its own, of these `species`.
    pub(crate) fn tail_corrections_for(&self, species: &[u32]) -> Vec<TailCorrection> {
        let correction = |interaction: &Interaction| match interaction {
            Interaction::Pair(force @ PairForce { tail: Some(convention), .. }) => {
                self.tail(force, *convention, species)
            }
            _ => None,
        };
        self.forces.iter().map(|force| correction(&force.interaction).unwrap_or_default()).collect()
    }

    fn tail(&self, force: &PairForce, convention: Tail, species: &[u32]) -> Option<TailCorrection> {
        let column = |name: &str| force.parameters.iter().position(|parameter| parameter == name);
        let (epsilon, sigma) = (column("epsilon")?, column("sigma")?);
        let mut counts = vec![0.0; self.species.len()];
        species.iter().for_each(|&species| counts[species as usize] += 1.0);
        let mut sum = TailCorrection::default();
        for (a, b) in (0..counts.len()).flat_map(|a| (0..counts.len()).map(move |b| (a, b))) {
            let pair = force.pairs.get(a, b);
            if pair.cutoff == 0.0 {
                continue;
            }
            let (total, alike) = (species.len() as f64, f64::from(u8::from(a == b)));
            let partners = match convention {
                Tail::Lammps => counts[b],
                // OpenMM averages over all pairs, each particle with itself among them.
                Tail::OpenMm => (counts[b] + alike) * total / (total + 1.0),
            };
            let scale = 8.0 * PI * counts[a] * partners * pair.values[epsilon];
            let sixth = (pair.values[sigma] / pair.cutoff).powi(6);
            let beyond = scale * pair.cutoff.powi(3) * sixth;
            let mut energy = beyond * (sixth / 9.0 - 1.0 / 3.0);
            let mut virial = beyond * (4.0 * sixth / 9.0 - 2.0 / 3.0);
            if let Some(start) = force.switch {
                // The missing energy is continuous at the cutoff, so its pressure is just the slope of energy/volume.
                energy += scale * switched_off(pair.values[sigma], start, pair.cutoff);
                virial = energy;
            } else if force.shift {
                // Each pair inside the cutoff lacks the energy at it.
                energy += beyond * (sixth - 1.0) / 3.0;
            }
            sum.energy += energy;
            sum.virial += virial;
        }
        Some(sum)
    }
}

/// The integral of r²·[(σ/r)¹² − (σ/r)⁶] times the share that the switch takes away, by Simpson's rule.
fn switched_off(sigma: f64, start: f64, cutoff: f64) -> f64 {
    const INTERVALS: u32 = 128;
    let term = |point: u32| {
        let t = f64::from(point) / f64::from(INTERVALS);
        let r = start + t * (cutoff - start);
        let sixth = (sigma / r).powi(6);
        let weight = if point == INTERVALS { 1.0 } else { f64::from(2 + 2 * (point % 2)) };
        weight * r * r * sixth * (sixth - 1.0) * t.powi(3) * (10.0 + t * (6.0 * t - 15.0))
    };
    (1..=INTERVALS).map(term).sum::<f64>() * (cutoff - start) / f64::from(3 * INTERVALS)
}
