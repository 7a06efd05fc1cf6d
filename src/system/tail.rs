//! The part of Lennard-Jones that lies beyond the cutoff, for a uniform fluid.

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
        let correction = |interaction: &Interaction| match interaction {
            Interaction::Pair(force @ PairForce { tail: Some(convention), .. }) => self.tail(force, *convention),
            _ => None,
        };
        self.forces.iter().map(|force| correction(&force.interaction).unwrap_or_default()).collect()
    }

    fn tail(&self, force: &PairForce, _convention: Tail) -> Option<TailCorrection> {
        let column = |name: &str| force.parameters.iter().position(|parameter| parameter == name);
        let (epsilon, sigma) = (column("epsilon")?, column("sigma")?);
        let mut counts = vec![0.0; self.species.len()];
        self.particles.species.iter().for_each(|&species| counts[species as usize] += 1.0);
        let mut sum = TailCorrection::default();
        for (a, b) in (0..counts.len()).flat_map(|a| (0..counts.len()).map(move |b| (a, b))) {
            let pair = force.pairs.get(a, b);
            let sixth = (pair.values[sigma] / pair.cutoff).powi(6);
            let scale = 8.0 * PI * counts[a] * counts[b] * pair.values[epsilon] * pair.cutoff.powi(3) * sixth;
            sum.energy += scale * (sixth / 9.0 - 1.0 / 3.0);
            sum.virial += scale * (4.0 * sixth / 9.0 - 2.0 / 3.0);
        }
        Some(sum)
    }
}
