//! The same physics in plain f64 on the CPU: the oracle of the tests, and the engine where there is no GPU.
//!
//! Forces follow from the state and the step alone, and every sum has a fixed order. So a trajectory depends neither
//! on the number of threads, nor on when it is looked at, nor on when the neighbor list was built.

mod bath;
mod constraints;
mod forces;
mod integrate;
mod minimize;
mod neighbors;
mod random;
mod rotation;
mod saved;
mod tensor;
#[cfg(test)]
mod tests;

use glam::{DVec3, IVec3};
use rayon::prelude::*;

use self::forces::{Drag, ForceField, Sums};
use self::minimize::Fire;
use self::tensor::Tensor;
use crate::backend::{Backend, Controls, Evaluation, Request, Statistics};
use crate::error::Result;
use crate::system::{Bath, Dynamics, Failure, Fault, Rattle, SimulationBox, State, System};

pub(crate) struct Reference {
    /// Its state is the present one.
    system: System,
    controls: Controls,
    step: u64,
    memory: Memory,
    field: ForceField,
    constraints: Rattle,
    /// The degrees of freedom that the thermostat acts on.
    freedom: f64,
    /// The forces of the present state, once they are known.
    sums: Option<Sums>,
}

/// What a trajectory depends on besides the state.
#[derive(Clone, Default)]
struct Memory {
    bath: Bath,
    fire: Fire,
    /// The minimiser's last move: of each position, then of each orientation. Empty before the first.
    moves: Vec<DVec3>,
    /// The DPD thermostat's forces, from the velocities of the last half step. Empty before a stage's first step.
    drags: Vec<Drag>,
}

type Outcome<T = ()> = Result<T, Fault>;

/// Works out one value for each index, on all cores unless there are few.
fn for_each_index<T: Send>(count: usize, value: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    const LEAST_PER_THREAD: usize = 160;
    (0..count).into_par_iter().with_min_len(LEAST_PER_THREAD).map(value).collect()
}

/// Blames the particles that are not `sound`, if there are any.
fn blame(failure: Failure, count: usize, sound: impl Fn(usize) -> bool) -> Outcome {
    let mut blamed = (0..count).filter(|&index| !sound(index)).peekable();
    if blamed.peek().is_none() { Ok(()) } else { Err(Fault::new(failure, blamed)) }
}

impl Reference {
    pub fn new(system: &System, controls: &Controls) -> Result<Self> {
        system.check()?;
        controls.check(system)?;
        let mut reference = Self {
            system: system.clone(),
            controls: controls.clone(),
            step: 0,
            memory: Memory::default(),
            field: ForceField::new(system)?,
            constraints: Rattle::new(system),
            freedom: 0.0,
            sums: None,
        };
        reference.accept_state();
        reference.accept_controls();
        Ok(reference)
    }

    fn accept_state(&mut self) {
        // An open edge has no images, so an image flag along one is only a part of the position.
        let State { bounds, positions, images, .. } = &mut self.system.state;
        for (position, image) in positions.iter_mut().zip(images) {
            let open = IVec3::select(bounds.periodic.into(), IVec3::ZERO, *image);
            (*position, *image) = (bounds.unwrap(*position, open), *image - open);
        }
        self.wrap();
        self.system.state.orientations.iter_mut().for_each(|orientation| *orientation = orientation.normalize());
        self.sums = None;
    }

    fn accept_controls(&mut self) {
        let stage = &self.controls.stage;
        self.freedom = self.system.degrees_of_freedom(stage, stage.thermostatted).iter().sum();
        if stage.frozen.is_some() && !matches!(stage.dynamics, Dynamics::Minimize { .. }) {
            for index in 0..self.system.len() {
                if !self.moves(index) {
                    self.system.state.velocities[index] = DVec3::ZERO;
                    self.system.state.angular_momenta.get_mut(index).into_iter().for_each(|spin| *spin = DVec3::ZERO);
                }
            }
        }
    }

    fn wrap(&mut self) {
        let State { bounds, positions, images, .. } = &mut self.system.state;
        for (position, image) in positions.iter_mut().zip(images) {
            let (wrapped, taken) = bounds.wrap(*position);
            (*position, *image) = (wrapped, image.wrapping_add(taken));
        }
    }

    fn moves(&self, index: usize) -> bool {
        !self.system.is_frozen(&self.controls.stage, index)
    }

    /// A particle's mass, in energy per velocity².
    fn inertia(&self, index: usize) -> f64 {
        self.system.particles.masses[index] * self.system.units.inertia()
    }

    /// One over [`inertia`](Self::inertia), or zero for a frozen particle.
    fn inverse_mass(&self, index: usize) -> f64 {
        if self.moves(index) { self.inertia(index).recip() } else { 0.0 }
    }

    /// Keeps the components along which particles move.
    fn flatten(&self, vector: DVec3) -> DVec3 {
        if self.system.dimensions == 2 { vector.with_z(0.0) } else { vector }
    }

    /// How far the stage's ramps have come.
    fn progress(&self) -> f64 {
        self.controls.stage.progress(self.step.saturating_sub(self.controls.stage_start))
    }

    fn compute_forces(&mut self, per_atom: bool) -> Outcome<Sums> {
        let progress = self.progress();
        self.field.evaluate(&self.system, &self.controls, progress, per_atom)
    }

    /// Takes the forces of the present state out of the cache, or works them out.
    fn take_forces(&mut self) -> Outcome<Sums> {
        self.sums.take().map_or_else(|| self.compute_forces(false), Ok)
    }

    fn kinetic_tensor(&self) -> Tensor {
        let velocities = self.system.state.velocities.iter().enumerate().filter(|&(index, _)| self.moves(index));
        velocities.map(|(index, &velocity)| Tensor::outer(velocity, velocity) * self.inertia(index)).sum()
    }
}

impl Backend for Reference {
    fn load(&mut self, system: &System, step: u64) -> Result<()> {
        let mut fresh = Self::new(system, &self.controls)?;
        (fresh.step, fresh.memory.bath) = (step, self.memory.bath);
        fresh.field.neighbors.builds = self.field.neighbors.builds;
        *self = fresh;
        Ok(())
    }

    fn write_state(&mut self, state: &State) -> Result<()> {
        self.system.check_state(state)?;
        self.system.state.clone_from(state);
        self.memory = Memory { bath: self.memory.bath, ..Memory::default() };
        self.accept_state();
        self.accept_controls();
        Ok(())
    }

    fn write_coefficients(&mut self, system: &System) -> Result<()> {
        let changed = System { forces: system.forces.clone(), ..self.system.clone() };
        changed.check()?;
        self.controls.check(&changed)?;
        self.field.change_coefficients(&changed)?;
        (self.system, self.sums) = (changed, None);
        Ok(())
    }

    fn set_controls(&mut self, controls: &Controls) -> Result<()> {
        controls.check(&self.system)?;
        if controls.stage_start != self.controls.stage_start {
            self.memory = Memory::default();
        }
        self.controls = controls.clone();
        self.sums = None;
        self.accept_controls();
        Ok(())
    }

    fn advance(&mut self, steps: u64) -> Result<()> {
        for _ in 0..steps {
            let before = (self.step, self.system.state.clone(), self.memory.clone());
            if let Err(fault) = self.take_step() {
                let error = fault.error(&self.system, self.step);
                (self.step, self.system.state, self.memory) = before;
                self.sums = None;
                return Err(error);
            } else if self.step == before.0 {
                break;
            }
        }
        Ok(())
    }

    fn step(&self) -> u64 {
        self.step
    }

    fn bounds(&self) -> SimulationBox {
        self.system.state.bounds
    }

    fn evaluate(&mut self, request: Request) -> Result<Evaluation> {
        let sums = if request.per_atom { self.compute_forces(true) } else { self.take_forces() };
        let sums = sums.map_err(|fault| fault.error(&self.system, self.step))?;
        let turning = (0..self.system.particles.shapes.len()).filter(|&index| self.moves(index));
        let drags = if self.memory.drags.is_empty() { self.find_drags() } else { self.memory.drags.clone() };
        let mut evaluation = Evaluation {
            energies: sums.energies.clone(),
            virial: drags.iter().fold(sums.virial(), |sum, drag| sum + drag.virial).0,
            constraint_virial: self.constraint_virial(&sums, &drags).0,
            kinetic_tensor: self.kinetic_tensor().0,
            rotational_energy: turning.map(|index| self.spin_energies(index).element_sum()).sum(),
            bath_energy: self.bath_energy(),
            ..Evaluation::default()
        };
        if request.forces {
            evaluation.forces = sums.shares.iter().map(|share| share.force).collect();
            let shaped = sums.shares.iter().take(self.system.particles.shapes.len());
            evaluation.torques = shaped.map(|share| share.torque).collect();
        }
        if request.per_atom {
            let drags = drags.into_iter().chain(std::iter::repeat(Drag::default()));
            (evaluation.atom_energy, evaluation.atom_virial) = sums
                .shares
                .iter()
                .zip(drags)
                .map(|(share, drag)| (share.energy, (share.virial + drag.virial).0))
                .unzip();
        } else {
            self.sums = Some(sums);
        }
        Ok(evaluation)
    }

    fn read_state(&mut self) -> Result<State> {
        Ok(self.system.state.clone())
    }

    fn bath(&self) -> Bath {
        self.memory.bath
    }

    fn set_bath(&mut self, bath: Bath) {
        self.memory.bath = bath;
    }

    fn save(&mut self) -> Result<Vec<u8>> {
        Ok(saved::write(&self.system.state, &self.memory))
    }

    fn restore(&mut self, saved: &[u8]) -> Result<bool> {
        let Some((state, memory)) = saved::read(saved, &self.system)? else { return Ok(false) };
        (self.system.state, self.memory, self.sums) = (state, memory, None);
        Ok(true)
    }

    fn statistics(&self) -> Statistics {
        let State { positions, images, velocities, orientations, angular_momenta, .. } = &self.system.state;
        let arrays = [
            ("positions", size_of_val(&positions[..])),
            ("images", size_of_val(&images[..])),
            ("velocities", size_of_val(&velocities[..])),
            ("orientations", size_of_val(&orientations[..])),
            ("angular momenta", size_of_val(&angular_momenta[..])),
            ("forces", self.sums.as_ref().map_or(0, |sums| size_of_val(&sums.shares[..]))),
            ("neighbors", self.field.neighbors.bytes()),
        ];
        let used = arrays.into_iter().filter(|&(_, bytes)| bytes > 0);
        let host_bytes = used.map(|(name, bytes)| (name.to_owned(), bytes as u64)).collect();
        Statistics { rebuilds: self.field.neighbors.builds, host_bytes, ..Statistics::default() }
    }
}
