//! One step: thermostat and barostat, half kick, drift, constraints, forces, half kick.

use glam::{DMat3, DVec3};

use super::forces::{Drag, Sums, pinned_place};
use super::random::Purpose;
use super::{Fault, Outcome, Reference, blame};
use crate::system::{Dynamics, Failure, SimulationBox};

impl Reference {
    /// Leaves the step as it is if a minimisation has converged. After a fault the state is of no use.
    pub(super) fn take_step(&mut self) -> Outcome {
        self.meet_constraints()?;
        let sums = self.take_forces()?;
        self.sums = Some(match self.controls.stage.dynamics {
            Dynamics::Minimize { tolerance } => self.minimize(sums, tolerance)?,
            Dynamics::Brownian { friction, propulsion, rotational_diffusion, .. } => {
                self.brownian(&sums, friction, propulsion, rotational_diffusion)?
            }
            _ => self.verlet(&sums)?,
        });
        Ok(())
    }

    fn verlet(&mut self, sums: &Sums) -> Outcome<Sums> {
        let dt = self.controls.stage.dt;
        let bounds = self.next_bounds(sums);
        if self.memory.drags.is_empty() {
            self.memory.drags = self.find_drags();
        }
        if !matches!(self.controls.stage.dynamics, Dynamics::Langevin { .. }) {
            self.remove_drift();
        }
        self.rescale();
        let shrink = bounds.map(|bounds| self.system.state.bounds.edges() * bounds.edges().inverse());
        let deforms = self.controls.stage.deform.is_some();
        self.transform_velocities(shrink.filter(|_| !deforms));
        self.langevin()?;
        self.step += 1;
        self.kick(sums, 0.5 * dt);

        let free: Vec<DVec3> = self.system.state.velocities.iter().map(|velocity| velocity * dt).collect();
        let held = self.drift(bounds, free.clone(), Self::inverse_mass)?;
        for (index, velocity) in self.system.state.velocities.iter_mut().enumerate() {
            *velocity += (held[index] - free[index]) / dt;
        }
        self.reflect();
        // Velocities are relative to the flow, which differs at the new position. The laboratory velocity stays.
        self.transform_velocities(shrink.filter(|_| deforms));
        self.wrap();
        for index in 0..self.system.particles.shapes.len() {
            if self.moves(index) {
                self.rotate_freely(index, dt);
            }
        }

        let sums = self.compute_forces(false)?;
        self.memory.drags = self.find_drags();
        self.kick(&sums, 0.5 * dt);
        self.constrain_velocities()?;
        let velocities = &self.system.state.velocities;
        blame(Failure::NotFinite, velocities.len(), |index| velocities[index].length_squared().is_finite())?;
        Ok(sums)
    }

    fn transform_velocities(&mut self, matrix: Option<DMat3>) {
        if let Some(matrix) = matrix {
            self.system.state.velocities.iter_mut().for_each(|velocity| *velocity = matrix * *velocity);
        }
    }

    /// The DPD thermostat's forces, which join the half kicks on both sides of this instant.
    pub(super) fn find_drags(&self) -> Vec<Drag> {
        let stage = &self.controls.stage;
        if matches!(stage.dynamics, Dynamics::Minimize { .. } | Dynamics::Brownian { .. }) || stage.dt == 0.0 {
            return Vec::new();
        }
        let gradient = self.flow_gradient();
        self.field.drags(&self.system, &self.controls, self.random(), |separation| gradient * separation)
    }

    /// An Euler-Maruyama step of overdamped motion.
    fn brownian(&mut self, sums: &Sums, friction: f64, propulsion: f64, rotational_diffusion: f64) -> Outcome<Sums> {
        let (dt, thermal, random) = (self.controls.stage.dt, self.thermal_energy(), self.random());
        let mobility = dt / (friction * self.system.units.inertia());
        let mut moves = vec![DVec3::ZERO; self.system.len()];
        for (index, motion) in moves.iter_mut().enumerate() {
            if !self.moves(index) {
                continue;
            }
            let noise = |purpose| random.normals(purpose, index);
            let thermostatted = f64::from(self.is_thermostatted(index));
            let heading = self.system.state.orientations.get(index).map(|orientation| *orientation * DVec3::X);
            let pushed = mobility * self.force(sums, index) + heading.unwrap_or_default() * propulsion * dt;
            *motion =
                self.flatten(pushed + noise(Purpose::Displacement) * (2.0 * thermostatted * thermal * mobility).sqrt());
            if heading.is_some() {
                let yielding = if thermal > 0.0 { rotational_diffusion * dt / thermal } else { 0.0 };
                let jitter = noise(Purpose::Turn) * (2.0 * thermostatted * rotational_diffusion * dt).sqrt();
                self.turn(index, sums.shares[index].torque * yielding + jitter);
            }
        }
        let bounds = self.next_bounds(sums);
        self.step += 1;
        self.drift(bounds, moves, |reference, index| f64::from(reference.moves(index)))?;
        self.reflect();
        self.wrap();
        for index in self.thermostatted() {
            self.system.state.angular_momenta.get_mut(index).into_iter().for_each(|spin| *spin = DVec3::ZERO);
        }
        self.randomize_velocities(0.0, random, thermal);
        self.constrain_velocities()?;
        self.memory.drags.clear();
        self.compute_forces(false)
    }

    /// The conservative force on a particle, and the spring's.
    pub(super) fn force(&self, sums: &Sums, index: usize) -> DVec3 {
        let state = &self.system.state;
        let spring = self.controls.spring.filter(|spring| spring.particle == index);
        let pull = spring.map(|spring| spring.stiffness * state.bounds.nearest(spring.target - state.positions[index]));
        sums.shares[index].force + self.flatten(pull.unwrap_or_default())
    }

    fn kick(&mut self, sums: &Sums, dt: f64) {
        for index in 0..self.system.len() {
            let drag = self.flatten(self.memory.drags.get(index).map_or(DVec3::ZERO, |drag| drag.force));
            let change = (self.force(sums, index) + drag) * (dt * self.inverse_mass(index));
            self.system.state.velocities[index] += change;
            if self.moves(index) && self.system.moments_of_inertia(index) != DVec3::ZERO {
                self.system.state.angular_momenta[index] +=
                    sums.shares[index].torque * (dt / self.system.units.inertia());
            }
        }
    }

    /// Carries the particles along into the new box, if there is one, and moves them. Gives the moves as constrained.
    fn drift(
        &mut self,
        bounds: Option<SimulationBox>,
        mut moves: Vec<DVec3>,
        weight: fn(&Self, usize) -> f64,
    ) -> Outcome<Vec<DVec3>> {
        self.check_moves(&moves)?;
        let before = (!self.system.constraints.is_empty()).then(|| self.system.state.clone());
        if let Some(bounds) = bounds {
            self.reshape(bounds)?;
        }
        self.constraints.hold_lengths(before.as_ref(), &self.system.state, &mut moves, |index| weight(self, index))?;
        self.displace(&moves);
        Ok(moves)
    }

    /// The GPU can tell which image a particle went to only after a short move. The same limit holds here, so that a
    /// scene runs on both or on neither.
    fn check_moves(&self, moves: &[DVec3]) -> Outcome {
        const MOST_OF_AN_EDGE: f64 = 0.25;
        let (farthest, cell) = (self.system.farthest_step(), self.system.state.bounds.reduced());
        let reach = DVec3::select(cell.periodic.into(), DVec3::splat(MOST_OF_AN_EDGE), DVec3::INFINITY);
        let is_short = |motion: DVec3| motion.length() <= farthest && cell.fractions(motion).abs().cmple(reach).all();
        blame(Failure::TooFast, moves.len(), |index| is_short(moves[index]))
    }

    pub(super) fn displace(&mut self, moves: &[DVec3]) {
        self.system.state.positions.iter_mut().zip(moves).for_each(|(position, motion)| *position += motion);
        self.sums = None;
    }

    /// The box at the end of this step, if it changes.
    fn next_bounds(&self, sums: &Sums) -> Option<SimulationBox> {
        let (stage, bounds) = (&self.controls.stage, self.system.state.bounds);
        let (lengths, tilt) = match stage.deform {
            Some(rates) => {
                let [lengths, tilt] = [0, 3].map(|start| DVec3::from_slice(&rates[start..]) * stage.dt);
                (bounds.lengths + lengths, bounds.tilt + tilt)
            }
            None => {
                let factors = self.barostat(sums)?;
                (bounds.lengths * factors, bounds.tilt * DVec3::new(factors.x, factors.x, factors.y))
            }
        };
        Some(SimulationBox { lengths, tilt, ..bounds })
    }

    fn reshape(&mut self, bounds: SimulationBox) -> Outcome {
        /// Neighbors per particle: far more than in any matter, yet few enough to stop a collapsing box in time.
        const MOST_NEIGHBORS: f64 = 3e4;
        let system = &mut self.system;
        let around = (2.0 * system.cutoff()).powi(system.dimensions as i32) / bounds.volume(system.dimensions);
        if system.check_box(&bounds).is_err() || around > 1.0 && around * system.len() as f64 > MOST_NEIGHBORS {
            return Err(Fault::new(Failure::Bounds, []));
        }
        let strain = (bounds.edges() - system.state.bounds.edges()) * system.state.bounds.edges().inverse();
        for index in 0..system.len() {
            let staying = pinned_place(system, &self.controls, index).unwrap_or_default();
            let position = &mut system.state.positions[index];
            *position += strain * (*position - bounds.origin - staying);
        }
        system.state.bounds = bounds;
        Ok(())
    }

    /// The gradient of the streaming velocity of a box that deforms.
    fn flow_gradient(&self) -> DMat3 {
        self.controls.stage.edge_rates() * self.system.state.bounds.edges().inverse()
    }

    fn reflect(&mut self) {
        for wall in self.system.reflectors.clone() {
            for index in 0..self.system.len() {
                let beyond = self.system.state.positions[index][wall.axis] - wall.position;
                if beyond != 0.0 && (beyond < 0.0) == wall.keeps_above && self.moves(index) {
                    self.system.state.positions[index][wall.axis] = wall.position - beyond;
                    self.system.state.velocities[index][wall.axis] *= -1.0;
                }
            }
        }
    }

    /// Takes the centre of mass's velocity out of the particles that move, if the system asks for that.
    pub(super) fn remove_drift(&mut self) {
        if self.system.remove_drift && self.coupling_dt().is_some() {
            let moving: Vec<usize> = (0..self.system.len()).filter(|&index| self.moves(index)).collect();
            let (masses, velocities) = (&self.system.particles.masses, &mut self.system.state.velocities);
            let mass: f64 = moving.iter().map(|&index| masses[index]).sum();
            let mean = moving.iter().map(|&index| velocities[index] * masses[index]).sum::<DVec3>() / mass;
            moving.into_iter().for_each(|index| velocities[index] -= mean);
        }
    }
}
