//! Every force, as each particle's share of it.

mod bonded;
mod coulomb;
mod ellipsoids;
mod mesh;
mod pair;

use std::ops::{Add, AddAssign};

use bytemuck::{Pod, Zeroable};
use glam::DVec3;

use self::bonded::Terms;
use self::ellipsoids::EllipsoidLaw;
use self::pair::PairLaw;
use super::neighbors::Neighbors;
use super::random::Random;
use super::tensor::Tensor;
use super::{Outcome, blame, for_each_index};
use crate::backend::Controls;
use crate::error::{Error, Result};
use crate::system::{Failure, Force, Interaction, SpecialPair, System};

/// What the forces do to one particle, and its part of their energy and virial.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    pub force: DVec3,
    pub torque: DVec3,
    pub energy: f64,
    pub virial: Tensor,
}

impl Share {
    /// One end's share of a pair. `separation` points from the other end to this one.
    fn of_pair(separation: DVec3, energy: f64, force: DVec3) -> Self {
        Self { force, torque: DVec3::ZERO, energy: 0.5 * energy, virial: Tensor::outer(0.5 * separation, force) }
    }

    fn is_finite(&self) -> bool {
        let virial: f64 = self.virial.0.iter().sum();
        (self.force.length_squared() + self.torque.length_squared() + self.energy + virial).is_finite()
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
        self.energy += other.energy;
        self.virial += other.virial;
    }
}

/// The friction and noise of DPD on one particle, and its share of their virial.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Drag {
    pub force: DVec3,
    pub virial: Tensor,
}

impl Add for Drag {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { force: self.force + other.force, virial: self.virial + other.virial }
    }
}

/// The virial of whatever holds a pinned particle in place against `force`. It is zero for any other particle.
///
/// With it, the virial is the work that a strain of the box takes while such particles stay behind.
pub(super) fn holding_virial(system: &System, controls: &Controls, index: usize, force: DVec3) -> Tensor {
    pinned_place(system, controls, index).map_or_else(Tensor::default, |place| Tensor::outer(-force, place))
}

/// From the box's origin to the image of a particle that stays where it is, if the particle is pinned.
pub(super) fn pinned_place(system: &System, controls: &Controls, index: usize) -> Option<DVec3> {
    let (pin, state) = (controls.pin.filter(|_| controls.is_pinned(system, index))?, &system.state);
    Some(pin + state.bounds.nearest(state.positions[index] - state.bounds.origin - pin))
}

/// The result of one evaluation.
pub(super) struct Sums {
    /// By force.
    pub energies: Vec<f64>,
    /// By particle.
    pub shares: Vec<Share>,
}

impl Sums {
    pub fn virial(&self) -> Tensor {
        self.shares.iter().map(|share| share.virial).sum()
    }
}

/// What is worked out once for a force.
enum Prepared {
    Pair(PairLaw),
    Terms(Terms),
    Ellipsoids(EllipsoidLaw),
    Nothing,
}

/// A system's forces, ready to evaluate.
pub(super) struct ForceField {
    prepared: Vec<Prepared>,
    /// Each special pair both ways round, in ascending order.
    specials: Vec<SpecialPair>,
    /// Where each particle's special pairs start, and where the last one's end.
    special_starts: Vec<usize>,
    pub neighbors: Neighbors,
}

impl ForceField {
    pub fn new(system: &System) -> Result<Self> {
        let mut specials = system.special_pairs();
        specials.extend_from_within(..);
        let half = specials.len() / 2;
        specials[half..].iter_mut().for_each(|special| special.atoms.reverse());
        specials.sort_unstable_by_key(|special| special.atoms);
        let start = |index: usize| specials.partition_point(|special| (special.atoms[0] as usize) < index);
        let special_starts = for_each_index(system.len() + 1, start);
        Ok(Self { prepared: prepare(system)?, specials, special_starts, neighbors: Neighbors::default() })
    }

    pub fn change_coefficients(&mut self, system: &System) -> Result<()> {
        self.prepared = prepare(system)?;
        Ok(())
    }

    /// The forces of the active groups, with ramped globals at `progress`.
    /// Unless `per_atom` is set, only the sum of the shares of the virial has a meaning.
    pub fn evaluate(&mut self, system: &System, controls: &Controls, progress: f64, per_atom: bool) -> Outcome<Sums> {
        self.neighbors.update(&system.state, system.cutoff());
        let pairs = Pairs { system, field: self };
        let mut sums = Sums { energies: vec![0.0; system.forces.len()], shares: vec![Share::default(); system.len()] };
        for (number, force) in active(system, controls) {
            let ramped =
                |(name, &value)| controls.stage.globals.get::<String>(name).map_or(value, |ramp| ramp.at(progress));
            let globals: Vec<f64> = force.interaction.globals().into_iter().flatten().map(ramped).collect();
            let mut shares = match (&force.interaction, &self.prepared[number]) {
                (_, Prepared::Pair(law)) => law.shares(pairs, &globals),
                (_, Prepared::Terms(terms)) => terms.shares(&system.state, &force.name, &globals)?,
                (_, Prepared::Ellipsoids(law)) => law.shares(pairs),
                (Interaction::Table(tables), _) => pair::tabulated(pairs, &force.name, tables)?,
                (Interaction::Eam(eam), _) => pair::embedded(pairs, eam),
                (Interaction::Coulomb(coulomb), _) => coulomb::shares(pairs, coulomb, per_atom)?,
                (_, Prepared::Nothing) => unreachable!("every other force is prepared"),
            };
            // A term of one particle has no virial, so holding a particle against it has none either.
            let is_field = matches!(force.interaction, Interaction::External(_))
                || matches!(&force.interaction, Interaction::Bonded(bonded) if bonded.arity == 1);
            if controls.pin.is_some() && !is_field {
                for (index, share) in shares.iter_mut().enumerate() {
                    share.virial += holding_virial(system, controls, index, share.force);
                }
            }
            sums.energies[number] = shares.iter().map(|share| share.energy).sum();
            sums.shares.iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
        }
        if system.dimensions == 2 {
            for share in &mut sums.shares {
                (share.force.z, share.torque.x, share.torque.y) = (0.0, 0.0, 0.0);
            }
        }
        blame(Failure::NotFinite, system.len(), |index| sums.shares[index].is_finite())?;
        Ok(sums)
    }

    /// The friction and noise of every DPD thermostat, or nothing if there is none. It follows an evaluation.
    /// `flow` gives the difference in streaming velocity across a separation.
    pub fn drags(
        &self,
        system: &System,
        controls: &Controls,
        random: Random,
        flow: impl Fn(DVec3) -> DVec3 + Sync,
    ) -> Vec<Drag> {
        let (stage, state) = (&controls.stage, &system.state);
        // The flow streams past a pinned particle.
        let velocity =
            |index: usize| pinned_place(system, controls, index).map_or(state.velocities[index], |place| -flow(place));
        let relative = |index: usize, pair: &Pair| velocity(index) - velocity(pair.other) + flow(pair.separation);
        let mut total = Vec::new();
        for (number, force) in active(system, controls) {
            // Two thermostats must not share their noise.
            let random = Random { seed: random.seed ^ (number as u64).rotate_right(16), ..random };
            if let Interaction::Pair(force) = &force.interaction
                && let Some(drags) = pair::dpd(Pairs { system, field: self }, force, stage.dt, random, &relative)
            {
                total.resize(system.len(), Drag::default());
                total.iter_mut().zip(drags).for_each(|(sum, drag)| *sum = *sum + drag);
            }
        }
        for (index, drag) in total.iter_mut().enumerate() {
            drag.virial += holding_virial(system, controls, index, drag.force);
        }
        total
    }
}

fn active<'a>(system: &'a System, controls: &Controls) -> impl Iterator<Item = (usize, &'a Force)> {
    system.forces.iter().enumerate().filter(|(_, force)| force.is_in(controls.groups))
}

fn prepare(system: &System) -> Result<Vec<Prepared>> {
    let prepare = |force: &Force| match &force.interaction {
        Interaction::Pair(pair) => PairLaw::new(pair).map(Prepared::Pair),
        Interaction::Bonded(bonded) => Terms::new(bonded).map(Prepared::Terms),
        Interaction::External(external) => Terms::external(system, external).map(Prepared::Terms),
        Interaction::Coulomb(coulomb) => coulomb::check(system, coulomb).map(|()| Prepared::Nothing),
        Interaction::Table(_) | Interaction::Eam(_) => Ok(Prepared::Nothing),
        other => (EllipsoidLaw::new(other).map(Prepared::Ellipsoids))
            .ok_or_else(|| Error::input("the reference device cannot evaluate a force of this kind")),
    };
    let named = |force: &Force, error: Error| Error::input(format!("the force `{}`: {}", force.name, error.message()));
    system.forces.iter().map(|force| prepare(force).map_err(|error| named(force, error))).collect()
}

/// One particle's view of an image of another.
#[derive(Clone, Copy)]
struct Pair {
    other: usize,
    /// From the other particle to this one.
    separation: DVec3,
    squared: f64,
    weight: f64,
    coulomb_weight: f64,
}

impl Pair {
    /// The share of a force along the separation, from its energy and its slope with respect to r.
    fn radial(&self, energy: f64, slope: f64) -> Share {
        // Where two particles coincide there is no direction, but a slope that is not finite must still show.
        let scale = if self.squared > 0.0 { -slope / self.squared.sqrt() } else { slope };
        Share::of_pair(self.separation, energy, self.separation * scale)
    }
}

/// The pairs of a system.
#[derive(Clone, Copy)]
struct Pairs<'a> {
    system: &'a System,
    field: &'a ForceField,
}

impl<'a> Pairs<'a> {
    fn species(self, index: usize) -> usize {
        self.system.particles.species[index] as usize
    }

    fn specials(self, index: usize) -> &'a [SpecialPair] {
        &self.field.specials[self.field.special_starts[index]..self.field.special_starts[index + 1]]
    }

    /// The vector to a particle from the nearest image of another.
    fn nearest(self, index: usize, other: usize) -> DVec3 {
        let state = &self.system.state;
        state.bounds.nearest(state.positions[index] - state.positions[other])
    }

    /// The images around a particle that are closer than the `cutoff` for their species.
    fn within(self, index: usize, cutoff: impl Fn(usize) -> f64) -> impl Iterator<Item = Pair> {
        let (specials, state) = (self.specials(index), &self.system.state);
        let same_image = (0.25 * state.bounds.lengths.min_element()).powi(2);
        self.field.neighbors.of(state, index).filter_map(move |(other, separation)| {
            let (squared, cutoff) = (separation.length_squared(), cutoff(self.species(other)));
            if squared >= cutoff * cutoff {
                return None;
            }
            let (weight, coulomb_weight) = match specials.binary_search_by_key(&other, |pair| pair.atoms[1] as usize) {
                Ok(at) if self.nearest(index, other).distance_squared(separation) < same_image => {
                    (specials[at].pair, specials[at].coulomb)
                }
                _ => (1.0, 1.0),
            };
            Some(Pair { other, separation, squared, weight, coulomb_weight })
        })
    }

    /// Each particle's sum of `share` over the pairs that are not excluded. `cutoff` takes two species.
    fn sum(
        self,
        cutoff: impl Fn(usize, usize) -> f64 + Sync,
        share: impl Fn(usize, Pair) -> Share + Sync,
    ) -> Vec<Share> {
        for_each_index(self.system.len(), |index| {
            let mut sum = Share::default();
            let pairs = self.within(index, |other| cutoff(self.species(index), other));
            pairs.filter(|pair| pair.weight != 0.0).for_each(|pair| sum += share(index, pair));
            sum
        })
    }
}
