//! Granular contacts. They depend on velocities and on their history, so a step finds them once and keeps the result.

use std::ops::AddAssign;
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use rayon::prelude::*;

use super::pairs::Pairs;
use super::pinned::holding_virial;
use super::sums::Sums;
use super::{ForceField, Instant};
use crate::cpu;
use crate::reference::neighbors::SiteSums;
use crate::reference::tensor::Tensor;
use crate::system::{ContactModel, Contacts, GranularForce, ShearSpring, System};

/// What its contacts do to a particle.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(in crate::reference) struct Load {
    force: DVec3,
    torque: DVec3,
    virial: Tensor,
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
        self.virial += other.virial;
    }
}

struct Grain {
    radius: f64,
    /// Zero if it is frozen.
    inverse_mass: f64,
    velocity: DVec3,
    /// Its angular velocity times its radius.
    spin: DVec3,
}

/// One contact, as seen from its first partner.
struct Touch {
    /// Towards the first.
    normal: DVec3,
    overlap: f64,
    reduced_radius: f64,
    reduced_mass: f64,
    /// Of the first surface against the second.
    velocity: DVec3,
    stretch: DVec3,
}

impl Touch {
    /// The force on the first partner, and the stretch after a time `dt`.
    fn resolve(&self, law: &GranularForce, dt: f64) -> (DVec3, DVec3) {
        let ([kn, kt], [normal_damping, tangential_damping]) = (law.stiffness, law.damping);
        let scale = if law.model == ContactModel::Hertz { (self.overlap * self.reduced_radius).sqrt() } else { 1.0 };
        let (parting, slip) = (self.velocity.dot(self.normal), self.velocity.reject_from_normalized(self.normal));
        let pushing = scale * (kn * self.overlap - self.reduced_mass * normal_damping * parting);
        let stretch = (self.stretch + slip * dt).reject_from_normalized(self.normal);
        let dashpot = self.reduced_mass * tangential_damping * slip;
        let (holding, limit) = (kt * stretch + dashpot, law.friction * pushing.abs());
        let share = if scale * holding.length() > limit { limit / (scale * holding.length()) } else { 1.0 };
        let kept = match (dt, kt) {
            (0.0, _) => self.stretch,
            (_, 0.0) => DVec3::ZERO,
            _ if share < 1.0 => (share * holding - dashpot) / kt,
            _ => stretch,
        };
        (pushing * self.normal - scale * share * holding, kept)
    }
}

impl ForceField {
    /// The loads of the present state, and what the contacts remember after the time `elapsed` since the last call. With
    /// none, only overlaps count. It follows an evaluation, and gives nothing if there are no grains.
    pub(in crate::reference) fn find_contacts(
        &self,
        instant: Instant,
        elapsed: Option<f64>,
    ) -> Option<(Vec<Load>, Contacts)> {
        let (Instant { system, controls, .. }, (number, law)) = (instant, instant.system.granular()?);
        let (prepared, before) = (self.parts.iter().find(|prepared| prepared.force == number)?, &system.state.contacts);
        let (dt, moving) = (elapsed.unwrap_or(0.0), f64::from(elapsed.is_some()));
        let time = before.time + dt;
        let Some(list) = prepared.list.filter(|_| instant.is_active(prepared)) else {
            return Some((vec![Load::default(); system.len()], Contacts { time, springs: Vec::new() }));
        };
        let flow = instant.flow();
        let grains = cpu::collect(system.len(), |index| {
            let (radius, moment) = (system.grain_radius(index), system.moments_of_inertia(index).z);
            let mass = system.particles.masses[index] * system.units.inertia();
            Grain {
                radius,
                inverse_mass: if system.is_frozen(&controls.stage, index) { 0.0 } else { mass.recip() },
                velocity: instant.peculiar_velocity(&flow, index),
                spin: if moment > 0.0 { system.state.angular_momenta[index] * (radius / moment) } else { DVec3::ZERO },
            }
        });
        let starts =
            cpu::collect(system.len(), |index| before.springs.partition_point(|own| own.pair[0] < index as u32));
        let stretch_of = |pair: [u32; 2]| {
            let sign = ShearSpring::new(pair, DVec3::splat(moving));
            let mut own =
                before.springs[starts[sign.pair[0] as usize]..].iter().take_while(|own| own.pair <= sign.pair);
            own.find(|own| own.pair == sign.pair).map_or(DVec3::ZERO, |own| own.stretch * sign.stretch)
        };
        let springs = Mutex::new(Vec::new());
        let keep = |found: Vec<ShearSpring>| {
            if !found.is_empty() {
                let stretched = found.into_iter().filter(|own| own.stretch != DVec3::ZERO);
                springs.lock().unwrap_or_else(PoisonError::into_inner).extend(stretched);
            }
        };

        let mut sums = SiteSums::default();
        Pairs { system, neighbors: &self.neighbors }.sum(list, &mut sums, |batch, sums: &mut [Load]| {
            let mut found = Vec::new();
            for pair in batch.used_lanes().map(|lane| batch.pair(lane)) {
                let ([a, b], distance) = (pair.indices.map(|index| &grains[index]), pair.squared.sqrt());
                let (overlap, inverse_mass) = (a.radius + b.radius - distance, a.inverse_mass + b.inverse_mass);
                if overlap <= 0.0 || [distance, inverse_mass, pair.weight, a.radius, b.radius].contains(&0.0) {
                    continue;
                }
                let (normal, key) = (pair.separation / distance, pair.indices.map(|index| index as u32));
                let touch = Touch {
                    normal,
                    overlap,
                    reduced_radius: a.radius * b.radius / (a.radius + b.radius),
                    reduced_mass: inverse_mass.recip(),
                    velocity: moving
                        * (a.velocity - b.velocity + flow * pair.separation + normal.cross(a.spin + b.spin)),
                    stretch: stretch_of(key),
                };
                let (force, stretch) = touch.resolve(law, dt);
                let force = pair.weight * force;
                let (turning, virial) = (force.cross(normal), Tensor::outer(0.5 * pair.separation, force));
                sums[pair.sites[0]] += Load { force, torque: a.radius * turning, virial };
                sums[pair.sites[1]] += Load { force: -force, torque: b.radius * turning, virial };
                found.push(ShearSpring::new(key, stretch));
            }
            keep(found);
        });
        let loads = cpu::collect(system.len(), |index| {
            let (grain, mut load, mut found) = (&grains[index], self.neighbors.sum_of(&sums, index), Vec::new());
            let walls = law.walls.iter().filter(|_| grain.radius * grain.inverse_mass > 0.0);
            for (wall, partner) in walls.zip(ShearSpring::FIRST_WALL..) {
                let (distance, normal) = wall.distance(system.state.positions[index], time);
                if distance < grain.radius {
                    let surface = wall.velocity - wall.angular_velocity * wall.radius * wall.direction.cross(normal);
                    let touch = Touch {
                        normal,
                        overlap: grain.radius - distance,
                        reduced_radius: grain.radius,
                        reduced_mass: grain.inverse_mass.recip(),
                        velocity: moving * (grain.velocity - surface + normal.cross(grain.spin)),
                        stretch: stretch_of([index as u32, partner]),
                    };
                    let (force, stretch) = touch.resolve(law, dt);
                    load += Load { force, torque: grain.radius * force.cross(normal), ..Load::default() };
                    found.push(ShearSpring::new([index as u32, partner], stretch));
                }
            }
            keep(found);
            load.virial += holding_virial(system, controls, index, load.force);
            load
        });
        let mut springs = springs.into_inner().unwrap_or_else(PoisonError::into_inner);
        springs.par_sort_unstable_by_key(|own| own.pair);
        Some((loads, Contacts { time, springs }))
    }
}

impl Sums {
    pub(in crate::reference) fn add_loads(&mut self, system: &System, loads: &[Load]) {
        if loads.is_empty() {
            return;
        }
        let (moving, turning) =
            if system.dimensions == 2 { (1.0 - DVec3::Z, DVec3::Z) } else { (DVec3::ONE, DVec3::ONE) };
        self.torques.resize(loads.len(), DVec3::ZERO);
        cpu::update(&mut self.forces, |index, force| *force += moving * loads[index].force);
        cpu::update(&mut self.torques, |index, torque| *torque += turning * loads[index].torque);
        cpu::update(&mut self.shares, |index, share| share.virial += loads[index].virial);
        self.virial += cpu::sum(loads.len(), |index| loads[index].virial);
    }
}
