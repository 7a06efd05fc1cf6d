//! Every force on every particle.

mod bonded;
mod contacts;
mod coulomb;
mod dpd;
mod eam;
mod ellipsoids;
mod formula;
mod function;
mod geometry;
mod mesh;
mod pairs;
mod pinned;
mod prepared;
mod radial;
mod screening;
mod splines;
mod sums;
mod table;
mod three_body;
mod variables;
mod virtual_sites;

use glam::{DMat3, DVec3};

pub(super) use self::contacts::Load;
pub(super) use self::dpd::Drag;
use self::pairs::{Pair, Pairs};
use self::pinned::pinned_place;
pub(super) use self::pinned::{holding_virial, staying_image};
use self::prepared::{Part, Prepared, prepare};
use self::radial::{Member, Radial};
pub(super) use self::sums::{Detail, Sums};
use self::sums::{Share, Source};
use self::variables::Biases;
use super::neighbors::{Neighbors, SiteSums};
use super::random::Random;
use super::stopwatch::Stopwatch;
use super::tensor::Tensor;
use super::{Outcome, blame};
use crate::backend::Controls;
use crate::cpu;
use crate::error::Result;
use crate::expression::CollectiveLaws;
use crate::system::{Failure, Fault, Interaction, System};

/// A system's forces, ready to evaluate.
pub(super) struct ForceField {
    parts: Vec<Prepared>,
    biases: Option<Biases>,
    pub neighbors: Neighbors,
    radial_forces: SiteSums<DVec3>,
}

/// The instant at which forces are wanted.
#[derive(Clone, Copy)]
pub(super) struct Instant<'a> {
    pub system: &'a System,
    pub controls: &'a Controls,
    pub step: u64,
}

impl Instant<'_> {
    fn is_active(self, prepared: &Prepared) -> bool {
        self.system.forces[prepared.force].is_in(self.controls.groups)
    }

    /// From a separation to the difference in streaming velocity across it, in a box that deforms.
    fn flow(self) -> DMat3 {
        self.controls.stage.edge_rates() * self.system.state.bounds.edges().inverse()
    }

    /// A particle's velocity relative to that `flow`, which streams past a pinned one.
    fn peculiar_velocity(self, flow: &DMat3, index: usize) -> DVec3 {
        let pinned = pinned_place(self.system, self.controls, index);
        pinned.map_or(self.system.state.velocities[index], |place| -(*flow * place))
    }

    /// The globals of a force, as the stage ramps them.
    fn globals(self, force: usize) -> Vec<f64> {
        let stage = &self.controls.stage;
        let progress = stage.progress(self.step.saturating_sub(self.controls.stage_start));
        let ramped = |(name, &value)| stage.globals.get::<String>(name).map_or(value, |ramp| ramp.at(progress));
        self.system.forces[force].interaction.globals().into_iter().flatten().map(ramped).collect()
    }
}

impl ForceField {
    pub fn new(system: &System) -> Result<Self> {
        let mut field = Self {
            parts: Vec::new(),
            biases: None,
            neighbors: Neighbors::new(system),
            radial_forces: SiteSums::default(),
        };
        field.change_coefficients(system)?;
        Ok(field)
    }

    pub fn change_coefficients(&mut self, system: &System) -> Result<()> {
        let (parts, lists) = prepare(system, &self.neighbors.specials.pairs)?;
        (self.parts, self.biases) = (parts, CollectiveLaws::new(system)?.map(Biases::new));
        self.neighbors.set_ranges(lists);
        Ok(())
    }

    /// Replaces `sums` with those of the active groups.
    pub fn evaluate(&mut self, instant: Instant, detail: Detail, sums: &mut Sums, watch: &mut Stopwatch) -> Outcome {
        let count = instant.system.len();
        self.neighbors.update(instant.system, instant.step)?;
        watch.lap("neighbor lists");
        (sums.energies, sums.virial) = (vec![0.0; instant.system.forces.len()], Tensor::default());
        sums.shares = vec![Share::default(); if detail == Detail::PerAtom { count } else { 0 }];
        sums.torques.clear();
        self.evaluate_alone(instant, detail, sums, watch)?;
        sums.derivatives = vec![0.0; instant.system.derivatives.len()];
        let is_needed =
            detail >= Detail::Energies || instant.system.forces.iter().any(|force| force.interaction.is_bias());
        if let Some(biases) = self.biases.as_mut().filter(|_| is_needed) {
            biases.evaluate(instant, sums);
            watch.lap("variables");
        }
        let has_radial = self.evaluate_radial(instant, detail, sums)?;
        watch.lap("pairs");
        let are_finite = self.collect(instant, detail, has_radial, sums);
        virtual_sites::redistribute(instant.system, sums);
        watch.lap("sums of forces");

        let total = Share { energy: sums.energies.iter().sum(), virial: sums.virial };
        if are_finite && total.is_finite() {
            return Ok(());
        } else if are_finite && detail != Detail::PerAtom {
            // The shares tell which particles are to blame.
            return self.evaluate(instant, Detail::PerAtom, sums, watch);
        }
        blame(Failure::NotFinite, count, |index| {
            (sums.forces[index].length_squared() + sums.torque(index).length_squared()).is_finite()
                && sums.shares.get(index).is_none_or(Share::is_finite)
        })?;
        Err(Fault::new(Failure::NotFinite, []))
    }

    /// All that a part does apart from the one pass over the pairs.
    fn evaluate_alone(&mut self, instant: Instant, detail: Detail, sums: &mut Sums, watch: &mut Stopwatch) -> Outcome {
        let (system, pairs) = (instant.system, Pairs { system: instant.system, neighbors: &self.neighbors });
        for Prepared { force, list, part } in self.parts.iter_mut().filter(|prepared| instant.is_active(prepared)) {
            match (part, *list) {
                (Part::Terms(terms), _) => {
                    let (name, globals) = (&system.forces[*force].name, instant.globals(*force));
                    let total = terms.evaluate(&system.state, name, &globals, detail, sums)?;
                    sums.add(*force, total);
                    watch.lap("bonded terms");
                }
                (Part::Function(function), _) => {
                    function.evaluate(&system.state, *force, sums);
                    watch.lap("functions");
                }
                (Part::Mesh(mesh), _) => {
                    let total = mesh.evaluate(system, detail, &mut sums.shares, watch)?;
                    sums.add(*force, total);
                }
                (Part::Eam(eam), Some(list)) => {
                    eam.embed(pairs, list, *force, detail, sums);
                    watch.lap("densities");
                }
                (Part::ThreeBody(law), Some(list)) => {
                    law.evaluate(pairs, list, *force, detail, sums);
                    watch.lap("bonds and angles");
                }
                (Part::Ellipsoids(law), Some(list)) => {
                    law.evaluate(pairs, list, *force, sums);
                    watch.lap("pairs");
                }
                (Part::Coulomb(coulomb), _) => {
                    coulomb.add_own_energies(&system.particles.charges, *force, detail, sums)
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives whether there were any such forces.
    fn evaluate_radial(&mut self, instant: Instant, detail: Detail, sums: &mut Sums) -> Outcome<bool> {
        let active = self.parts.iter().filter(|prepared| instant.is_active(prepared));
        let members = active.filter_map(|&Prepared { force, list, ref part }| {
            let law: Box<dyn Radial> = match part {
                Part::Formula(formula) => {
                    Box::new(formula.with_globals(&instant.globals(force), &instant.system.particles))
                }
                Part::Tables(tables) => Box::new(tables),
                Part::Eam(eam) => Box::new(eam),
                Part::Coulomb(coulomb) => Box::new(coulomb.with_charges(&instant.system.particles.charges)),
                Part::Ellipsoids(_)
                | Part::ThreeBody(_)
                | Part::Contacts
                | Part::Terms(_)
                | Part::Mesh(_)
                | Part::Function(_) => {
                    return None;
                }
            };
            Some(Member { force, list: list?, law })
        });
        let members: Vec<Member> = members.collect();
        if !members.is_empty() {
            let pairs = Pairs { system: instant.system, neighbors: &self.neighbors };
            radial::evaluate(pairs, &members, detail, &mut self.radial_forces, sums)?;
        }
        Ok(!members.is_empty())
    }

    /// Adds up the forces on each particle. Gives whether all are finite.
    fn collect(&self, instant: Instant, detail: Detail, has_radial: bool, sums: &mut Sums) -> bool {
        let (Instant { system, controls, .. }, mut sources, mut fields) = (instant, Vec::new(), Vec::new());
        for prepared in self.parts.iter().filter(|prepared| instant.is_active(prepared)) {
            match &prepared.part {
                Part::Terms(terms) if terms.is_field() => fields.push(terms),
                Part::Terms(terms) => sources.push(terms as &dyn Source),
                Part::Mesh(mesh) => sources.push(mesh),
                Part::Function(function) => sources.push(function),
                Part::ThreeBody(law) if prepared.list.is_some() => sources.push(law),
                Part::Ellipsoids(law) if prepared.list.is_some() => sources.push(law),
                _ => {}
            }
        }
        sources.extend(self.biases.iter().map(|biases| biases as &dyn Source));
        sums.forces.resize(system.len(), DVec3::ZERO);
        let shares =
            cpu::pieces(&mut sums.shares).map(|(_, shares)| shares).chain(std::iter::repeat_with(Default::default));
        let results = cpu::map(cpu::pieces(&mut sums.forces).zip(shares), |((start, forces), shares)| {
            for (index, force) in (start..).zip(&mut *forces) {
                *force = if has_radial { self.neighbors.sum_of(&self.radial_forces, index) } else { DVec3::ZERO };
            }
            sources.iter().for_each(|source| source.add_forces(start, forces));
            // A term of one particle has no virial, so holding a particle against it has none either.
            let mut holding = Tensor::default();
            for (offset, &force) in
                forces.iter().enumerate().take_while(|_| controls.pin.is_some() && detail >= Detail::Virial)
            {
                let virial = holding_virial(system, controls, start + offset, force);
                shares.get_mut(offset).into_iter().for_each(|share| share.virial += virial);
                holding += virial;
            }
            fields.iter().for_each(|field| field.add_forces(start, forces));
            if system.dimensions == 2 {
                forces.iter_mut().for_each(|force| force.z = 0.0);
            }
            let torques = sums.torques.iter().skip(start).take(forces.len());
            (holding, forces.iter().chain(torques).all(|vector| vector.length_squared().is_finite()))
        });
        sums.virial += results.iter().map(|result| result.0).sum();
        results.iter().all(|result| result.1)
    }

    /// Replaces `drags` with the friction and noise of every DPD thermostat, or with nothing if there is none. It
    /// follows an evaluation.
    pub fn find_drags(&self, instant: Instant, random: Random, drags: &mut Vec<Drag>) {
        let Instant { system, controls, .. } = instant;
        let flow = instant.flow();
        let velocity = |index: usize| instant.peculiar_velocity(&flow, index);
        let relative = |pair: &Pair| velocity(pair.indices[0]) - velocity(pair.indices[1]) + flow * pair.separation;
        drags.clear();
        for prepared in self.parts.iter().filter(|prepared| instant.is_active(prepared)) {
            if let (Interaction::Pair(force), Some(list)) = (&system.forces[prepared.force].interaction, prepared.list)
            {
                // Two thermostats must not share their noise.
                let random = Random { seed: random.seed ^ (prepared.force as u64).rotate_right(16), ..random };
                let pairs = Pairs { system, neighbors: &self.neighbors };
                dpd::add_drags((pairs, list), force, (controls.stage.dt, random), relative, drags);
            }
        }
        if controls.pin.is_some() {
            cpu::update(drags, |index, drag| drag.virial += holding_virial(system, controls, index, drag.force));
        }
    }

    /// What it holds apart from the lists.
    pub fn bytes(&self) -> usize {
        let of_part = |prepared: &Prepared| match &prepared.part {
            Part::Eam(eam) => eam.bytes(),
            Part::Ellipsoids(law) => law.bytes(),
            Part::ThreeBody(law) => law.bytes(),
            Part::Terms(terms) => terms.bytes(),
            Part::Mesh(mesh) => mesh.bytes(),
            Part::Formula(_) | Part::Tables(_) | Part::Coulomb(_) | Part::Contacts | Part::Function(_) => 0,
        };
        self.radial_forces.bytes() + self.parts.iter().map(of_part).sum::<usize>()
    }
}
