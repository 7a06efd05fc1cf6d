//! Passes over all particles, on all cores.

use std::mem::take;

use glam::{DMat3, DVec3, IVec3};

use super::rotation::Rotor;
use super::{Outcome, Reference};
use crate::cpu;
use crate::system::{Failure, Fault, SimulationBox};

/// What changes about one particle as it moves.
pub(super) struct Motion<'a> {
    pub index: usize,
    pub position: &'a mut DVec3,
    pub image: &'a mut IVec3,
    pub velocity: &'a mut DVec3,
}

/// A box, ready to wrap many positions.
#[derive(Clone, Copy)]
pub(super) struct Wrapping {
    bounds: SimulationBox,
    middle: DVec3,
    /// From a position to its fractions of the periodic edges.
    to_fractions: DMat3,
}

impl Wrapping {
    pub fn new(bounds: SimulationBox) -> Self {
        let periodic = DVec3::select(bounds.periodic.into(), DVec3::ONE, DVec3::ZERO);
        let middle = bounds.origin + bounds.edges() * DVec3::splat(0.5);
        Self { bounds, middle, to_fractions: DMat3::from_diagonal(periodic) * bounds.edges().inverse() }
    }

    #[inline(always)]
    pub fn wrap(&self, motion: &mut Motion) {
        // Most particles are well inside, which takes no division to tell.
        let DVec3 { x, y, z } = (self.to_fractions * (*motion.position - self.middle)).abs();
        if !(x < 0.4999 && y < 0.4999 && z < 0.4999) {
            let (wrapped, taken) = self.bounds.wrap(*motion.position);
            (*motion.position, *motion.image) = (wrapped, motion.image.wrapping_add(taken));
        }
    }
}

impl Reference {
    /// Changes each particle, and blames those for which `change` gives `false`. The engine that it gets has no
    /// positions, images or velocities.
    pub(super) fn try_moving(&mut self, failure: Failure, change: impl Fn(&Self, Motion) -> bool + Sync) -> Outcome {
        let state = &mut self.system.state;
        let mut arrays = (take(&mut state.positions), take(&mut state.images), take(&mut state.velocities));
        let tasks = cpu::pieces(&mut arrays.0).zip(cpu::pieces(&mut arrays.1)).zip(cpu::pieces(&mut arrays.2));
        let blamed = cpu::map(tasks, |(((start, positions), (_, images)), (_, velocities))| {
            let mut blamed = Vec::new();
            for (index, ((position, image), velocity)) in
                (start..).zip(positions.iter_mut().zip(images).zip(velocities))
            {
                if !change(self, Motion { index, position, image, velocity }) {
                    blamed.push(index);
                }
            }
            blamed
        });
        let state = &mut self.system.state;
        (state.positions, state.images, state.velocities) = arrays;
        if blamed.iter().all(Vec::is_empty) { Ok(()) } else { Err(Fault::new(failure, blamed.into_iter().flatten())) }
    }

    /// The same for a change that cannot fail.
    pub(super) fn move_each(&mut self, change: impl Fn(&Self, Motion) + Sync) {
        let moved = self.try_moving(
            Failure::NotFinite,
            #[inline(always)]
            |engine, motion| {
                change(engine, motion);
                true
            },
        );
        debug_assert!(moved.is_ok());
    }

    /// Changes the rotation of each particle that has an orientation and is not frozen. The engine that `change` gets
    /// has no orientations or angular momenta.
    pub(super) fn turn_each(&mut self, change: impl Fn(&Self, usize, &mut Rotor) + Sync) {
        let state = &mut self.system.state;
        let mut arrays = (take(&mut state.orientations), take(&mut state.angular_momenta));
        cpu::map(
            cpu::pieces(&mut arrays.0).zip(cpu::pieces(&mut arrays.1)),
            |((start, orientations), (_, momenta))| {
                for (index, (orientation, momentum)) in (start..).zip(orientations.iter_mut().zip(momenta)) {
                    if self.moves(index) {
                        let mut rotor = Rotor::new(&self.system, index, *orientation, *momentum);
                        change(self, index, &mut rotor);
                        (*orientation, *momentum) = (rotor.orientation, rotor.momentum);
                    }
                }
            },
        );
        (self.system.state.orientations, self.system.state.angular_momenta) = arrays;
    }

    pub(super) fn wrap(&mut self) {
        let wrapping = Wrapping::new(self.system.state.bounds);
        self.move_each(|_, mut motion| wrapping.wrap(&mut motion));
    }

    /// The kinetic energy of a particle about each of its body axes, and whether turning about each changes its shape.
    pub(super) fn spin_energies(&self, index: usize) -> (DVec3, [bool; 3]) {
        let state = &self.system.state;
        if index >= self.system.particles.shapes.len() {
            return Default::default();
        }
        let rotor = Rotor::new(&self.system, index, state.orientations[index], state.angular_momenta[index]);
        (0.5 * self.system.units.inertia() * rotor.moments * rotor.rates() * rotor.rates(), rotor.turning_axes)
    }
}
