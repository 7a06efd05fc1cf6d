//! Potentials in which each atom's energy is a function of its *bonds*: the separations to the atoms within reach.

mod stillinger_weber;
mod tersoff;

use glam::DVec3;

use super::pairs::Pairs;
use super::sums::{Detail, Share, Source, Sums};
use crate::cpu;
use crate::reference::neighbors::Ranges;
use crate::reference::tensor::Tensor;
use crate::system::{Interaction, SpeciesPairs, System, ThreeBodyForce, ThreeBodyLaw};

#[derive(Clone, Copy, Default)]
struct Bond {
    /// From the centre to its partner.
    direction: DVec3,
    length: f64,
    /// The partner's.
    element: usize,
    /// The place of the same bond from the other end.
    twin: usize,
    /// Of the centre's energy, against the separation.
    gradient: DVec3,
}

impl Bond {
    /// The gradient of the cosine of the angle to `other`, against this separation.
    fn cosine_gradient(&self, other: &Self, cosine: f64) -> DVec3 {
        (other.direction - cosine * self.direction) / self.length
    }
}

pub(super) struct ThreeBody {
    force: ThreeBodyForce,
    reach: SpeciesPairs<f64>,
    /// By centre.
    bonds: Vec<Bond>,
    /// Where each centre's bonds start, and the end of the last.
    starts: Vec<usize>,
}

impl ThreeBody {
    pub fn new(interaction: &Interaction, force: &ThreeBodyForce) -> Self {
        let reach = SpeciesPairs::from_fn(force.elements.len(), |a, b| interaction.cutoff_between(a, b));
        Self { force: force.clone(), reach, bonds: Vec::new(), starts: Vec::new() }
    }

    pub fn ranges(&self, system: &System) -> Ranges {
        Ranges::new(system, |a, b| *self.reach.get(a, b))
    }

    /// Keeps the forces, and adds the rest to the force of this `number` in `sums`.
    pub fn evaluate(&mut self, pairs: Pairs, list: usize, number: usize, detail: Detail, sums: &mut Sums) {
        self.find_bonds(pairs, list);
        let Self { force, bonds, starts, .. } = self;
        let (species, count) = (&pairs.system.particles.species, pairs.system.len());
        let tasks = || cpu::ranges(count, 256);
        let pieces = cpu::split(bonds, tasks().map(|task| starts[task.end] - starts[task.start]));
        let shares = cpu::map(tasks().zip(pieces), |(task, bonds)| {
            let own = cpu::split(bonds, task.clone().map(|index| starts[index + 1] - starts[index]));
            let share = |(index, bonds): (usize, &mut [Bond])| {
                let energy = match (&force.law, force.elements[species[index] as usize]) {
                    (_, None) => 0.0,
                    (ThreeBodyLaw::Tersoff(entries), Some(centre)) => tersoff::energy(entries, centre, bonds),
                    (ThreeBodyLaw::StillingerWeber(entries), Some(centre)) => {
                        stillinger_weber::energy(entries, centre, bonds)
                    }
                };
                let virial = |bond: &Bond| Tensor::outer(bond.direction * bond.length, -bond.gradient);
                (detail >= Detail::Virial).then(|| Share { energy, virial: bonds.iter().map(virial).sum() })
            };
            task.zip(own).filter_map(share).collect::<Vec<_>>()
        });
        sums.shares.iter_mut().zip(shares.iter().flatten()).for_each(|(sum, &share)| *sum += share);
        sums.add(number, shares.into_iter().flatten().sum());
    }

    fn find_bonds(&mut self, pairs: Pairs, list: usize) {
        let species = |index: usize| pairs.system.particles.species[index] as usize;
        let found = cpu::map(pairs.neighbors.blocks.iter(), |block| {
            let mut found = Vec::new();
            let walked = pairs.sites(block).for_each_batch(list, &mut |batch| {
                for pair in batch.used_lanes().map(|lane| batch.pair(lane)) {
                    let reach = self.reach.get(species(pair.indices[0]), species(pair.indices[1]));
                    if pair.weight != 0.0 && pair.squared < reach * reach {
                        let length = pair.squared.sqrt();
                        found.push((pair.indices, pair.separation / length, length));
                    }
                }
                Ok(())
            });
            debug_assert!(walked.is_ok());
            found
        });
        // Each count becomes the end of its centre's bonds, and then goes down to their start as they are placed.
        self.starts = vec![0; pairs.system.len() + 1];
        found.iter().flatten().flat_map(|pair| pair.0).for_each(|index| self.starts[index] += 1);
        (1..self.starts.len()).for_each(|index| self.starts[index] += self.starts[index - 1]);
        self.bonds.resize(self.starts[pairs.system.len()], Bond::default());
        for &(indices, direction, length) in found.iter().flatten() {
            let places = indices.map(|index| {
                self.starts[index] -= 1;
                self.starts[index]
            });
            for (end, direction) in [-direction, direction].into_iter().enumerate() {
                let element = self.force.elements[species(indices[1 - end])].unwrap_or_default();
                self.bonds[places[end]] =
                    Bond { direction, length, element, twin: places[1 - end], gradient: DVec3::ZERO };
            }
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.bonds[..]) + size_of_val(&self.starts[..])
    }
}

impl Source for ThreeBody {
    fn add_forces(&self, start: usize, forces: &mut [DVec3]) {
        for (force, ends) in forces.iter_mut().zip(self.starts[start..].windows(2)) {
            let bonds = self.bonds[ends[0]..ends[1]].iter();
            *force += bonds.map(|bond| bond.gradient - self.bonds[bond.twin].gradient).sum::<DVec3>();
        }
    }
}
