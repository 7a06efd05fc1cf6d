//! Changes to the system of a running simulation.

use std::any::Any;

use glam::DVec3;

use super::{Simulation, WithFunctions};
use crate::backend::Controls;
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::reference::Reference;
use crate::system::{Dynamics, Force, Particle, Stage, State, System};

impl Simulation {
    /// Replaces the box, positions and velocities of the same particles.
    pub fn write_state(&mut self, state: State) -> Result<()> {
        self.wait()?;
        self.backend.write_state(&state)?;
        (self.system.state, self.fresh) = (state, false);
        self.pin_anew()
    }

    /// The frozen particles may have been moved.
    fn pin_anew(&mut self) -> Result<()> {
        let pin = self.find_pin(&self.stage().clone())?;
        if pin == self.controls.pin { Ok(()) } else { self.set_controls(|controls| controls.pin = pin) }
    }

    /// Replaces the positions alone, given in ascending id.
    pub fn write_positions(&mut self, positions: &[DVec3]) -> Result<()> {
        self.wait()?;
        if self.backend.write_positions(positions)? {
            self.fresh = false;
            return self.pin_anew();
        }
        let state = State { positions: positions.to_vec(), ..self.system()?.state.clone() };
        self.write_state(state)
    }

    /// Replaces the position, the velocity and any orientation of the particles at some indices, which must all differ.
    /// As a rule, only those particles go to a GPU.
    pub fn write_particles(&mut self, particles: &[(usize, Particle)]) -> Result<()> {
        let (mut particles, state) = (particles.to_vec(), &self.system()?.state);
        particles.sort_by_key(|&(index, _)| index);
        let indices: Vec<usize> = particles.iter().map(|&(index, _)| index).collect();
        let count = state.positions.len();
        if !indices.is_sorted_by(|a, b| a < b) || indices.last().is_some_and(|&last| last >= count) {
            return Err(Error::input(format!("the indices of particles must all differ, and be under {count}")));
        }
        let mut some = State::new(state.bounds);
        for (index, particle) in &particles {
            some.positions.push(particle.position);
            some.velocities.push(particle.velocity);
            some.orientations.extend(state.orientations.get(*index).map(|&own| particle.orientation.unwrap_or(own)));
        }
        if self.backend.write_particles(&indices, &some)? {
            self.fresh = false;
            return self.pin_anew();
        }
        let mut state = self.system.state.clone();
        particles.iter().for_each(|(index, particle)| state.set(*index, particle));
        self.write_state(state)
    }

    /// Changes coefficients and globals, which as a rule compiles nothing. A change to a force's kind or terms is an
    /// error.
    pub fn edit_coefficients(&mut self, edit: impl FnOnce(&mut [Force])) -> Result<()> {
        self.wait()?;
        let before = self.system.forces.clone();
        edit(&mut self.system.forces);
        self.forget_constants();
        let mut forces = self.system.forces.iter().zip(&before);
        let written = match forces.find(|(new, old)| !new.interaction.is_laid_out_like(&old.interaction)) {
            Some((Force { name, .. }, _)) => {
                Err(Error::input(format!("the kind or the terms of the force `{name}` can change only through `edit`")))
            }
            None => self.backend.write_coefficients(&self.system),
        };
        written.inspect_err(|_| self.system.forces = before)
    }

    /// Changes anything: adds or removes particles, bonds or forces. An error leaves the simulation as it was.
    pub fn edit(&mut self, edit: impl FnOnce(&mut System)) -> Result<()> {
        self.try_edit(|system| {
            edit(system);
            Ok(())
        })
    }

    /// An [`edit`](Self::edit) that can fail, or give something back.
    pub fn try_edit<T>(&mut self, edit: impl FnOnce(&mut System) -> Result<T>) -> Result<T> {
        let mut system = self.system()?.clone();
        let outcome = edit(&mut system)?;
        self.stages.iter().skip(self.stage_index + 1).try_for_each(|stage| system.check_functions_in(stage))?;
        if let Err(error) = self.backend.load(&system, self.step()) {
            // Running out of memory can leave the device half loaded.
            if error.kind() != ErrorKind::Input {
                self.backend.load(&self.system, self.step())?;
            }
            return Err(error);
        }
        let is_bare_gpu = (&*self.backend as &dyn Any).is::<Engine>();
        if is_bare_gpu && system.functions().next().is_some() {
            // The engine moves into its wrapper, and an empty one stands in for the moment.
            let empty = System::new(system.units, system.state.bounds);
            let spare = Reference::new(&empty, &Controls::new(Stage::new(Dynamics::Nve, 0, 0.0)))?;
            let engine = std::mem::replace(&mut self.backend, Box::new(spare));
            self.backend = Box::new(WithFunctions::new(engine, &system));
        }
        (self.system, self.fresh) = (system, false);
        self.forget_constants();
        self.pin_anew().map(|()| outcome)
    }
}
