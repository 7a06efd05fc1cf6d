//! The thermostat of dissipative particle dynamics: the pairwise friction and noise of Groot and Warren (1997).

use std::ops::AddAssign;

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use super::pairs::{Pair, Pairs};
use crate::cpu::{self, BATCH};
use crate::reference::neighbors::SiteSums;
use crate::reference::random::{Purpose, Random};
use crate::reference::tensor::Tensor;
use crate::system::PairForce;

/// The friction and noise on one particle, and its share of their virial.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::reference) struct Drag {
    pub force: DVec3,
    pub virial: Tensor,
}

impl AddAssign for Drag {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.virial += other.virial;
    }
}

/// Adds to `drags` if `force` has a thermostat. `relative` gives the first particle's velocity less the second's.
pub(super) fn add_drags(
    (pairs, list): (Pairs, usize),
    force: &PairForce,
    (dt, random): (f64, Random),
    relative: impl Fn(&Pair) -> DVec3 + Sync,
    drags: &mut Vec<Drag>,
) {
    let gamma = force.parameters.iter().position(|name| name == "gamma");
    let (Some(temperature), Some(gamma)) = (force.dpd_temperature, gamma) else { return };
    let (system, mut sums) = (pairs.system, SiteSums::default());
    let thermal = temperature * system.units.boltzmann();
    let coefficients = |pair: &Pair| {
        let [a, b] = pair.indices.map(|index| system.particles.species[index] as usize);
        force.pairs.get(a, b)
    };
    pairs.sum(list, &mut sums, |batch, sums: &mut [Drag]| {
        let (mut lanes, mut keys, mut count) = ([0; BATCH], [[0; BATCH]; 2], 0);
        for lane in batch.used_lanes() {
            let pair = batch.pair(lane);
            let [a, b] = pair.indices.map(|index| index as u32);
            (lanes[count], keys[0][count], keys[1][count]) = (lane, a.min(b), a.max(b));
            count += usize::from(pair.squared < coefficients(&pair).cutoff.powi(2) && pair.squared > 0.0);
        }
        let mut noises = [0.0; BATCH];
        random.fill_normal(Purpose::Pair, &keys, &mut noises[..count]);
        for (&lane, noise) in lanes[..count].iter().zip(noises) {
            let pair = batch.pair(lane);
            let (coefficients, r) = (coefficients(&pair), pair.squared.sqrt());
            let (direction, fading) = (pair.separation * r.recip(), 1.0 - r / coefficients.cutoff);
            let friction = pair.weight.max(0.0) * coefficients.values[gamma] * fading * fading;
            let force = direction
                * ((2.0 * thermal / dt * friction).sqrt() * noise - friction * direction.dot(relative(&pair)));
            let virial = Tensor::outer(0.5 * pair.separation, force);
            sums[pair.sites[0]] += Drag { force, virial };
            sums[pair.sites[1]] += Drag { force: -force, virial };
        }
    });
    drags.resize(system.len(), Drag::default());
    cpu::update(drags, |index, drag| *drag += pairs.neighbors.sum_of(&sums, index));
}
