//! One step: thermostat and barostat, half kick, drift, constraints, forces, half kick.

use glam::{DMat3, DVec3};

use super::forces::{Detail, Drag, staying_image};
use super::particles::{Motion, Wrapping};
use super::random::Purpose;
use super::{Fault, Outcome, Reference};
use crate::cpu;
use crate::system::{Dynamics, Failure, SimulationBox, System};

/// The spring's force, and the index of the particle that it pulls.
pub(super) type Pull = Option<(usize, DVec3)>;

/// The GPU can tell which image a particle went to only after a short move. The same limit holds here, so that a scene
/// runs on both or on neither.
struct SpeedLimit {
    farthest: f64,
    cell: SimulationBox,
    /// The square of a move that is short enough in any direction.
    safe: f64,
}

impl SpeedLimit {
    const MOST_OF_AN_EDGE: f64 = 0.25;

    fn new(system: &System) -> Self {
        let (farthest, cell) = (system.farthest_step(), system.state.bounds.reduced());
        let narrowest = DVec3::select(cell.periodic.into(), cell.widths(), DVec3::INFINITY).min_element();
        Self { farthest, cell, safe: (0.99 * farthest.min(Self::MOST_OF_AN_EDGE * narrowest)).powi(2) }
    }

    #[inline(always)]
    fn allows(&self, motion: DVec3) -> bool {
        motion.length_squared() < self.safe || {
            let reach = DVec3::select(self.cell.periodic.into(), DVec3::splat(Self::MOST_OF_AN_EDGE), DVec3::INFINITY);
            motion.length() <= self.farthest && self.cell.fractions(motion).abs().cmple(reach).all()
        }
    }
}

impl Reference {
    /// Leaves the step as it is if a minimisation has converged. After a fault the state is of no use.
    pub(super) fn take_step(&mut self) -> Outcome {
        self.meet_constraints()?;
        self.know_forces(self.step_detail())?;
        match self.controls.stage.dynamics {
            Dynamics::Minimize { tolerance, pressure } => self.minimize(tolerance, pressure)?,
            Dynamics::Brownian { friction, propulsion, rotational_diffusion, .. } => {
                self.brownian(friction, propulsion, rotational_diffusion)?;
            }
            _ => self.verlet()?,
        }
        self.watch.lap("integration");
        Ok(())
    }

    /// What a step needs to know of the forces. The minimiser retreats from an energy that is not finite.
    pub(super) fn step_detail(&self) -> Detail {
        match self.controls.stage.dynamics {
            Dynamics::Minimize { .. } => Detail::Energies,
            Dynamics::Npt { .. } if self.coupling_dt().is_some() => Detail::Virial,
            _ => Detail::Forces,
        }
    }

    fn verlet(&mut self) -> Outcome {
        let dt = self.controls.stage.dt;
        let rescaled = self.barostat();
        let bounds = self.deformed(rescaled);
        if self.memory.drags.is_empty() {
            self.update_drags();
        }
        if !matches!(self.controls.stage.dynamics, Dynamics::Langevin { .. }) {
            self.remove_drift();
        }
        self.rescale();
        self.transform_velocities(rescaled.map(|bounds| self.system.state.bounds.edges() * bounds.edges().inverse()));
        self.langevin()?;
        self.watch.lap("thermostat");
        self.step += 1;

        self.kick_and_drift(bounds, dt)?;
        // Velocities are relative to the flow, which differs at the new position. The laboratory velocity stays.
        let stage = &self.controls.stage;
        let gradient = stage.deform.and(bounds).map(|bounds| stage.edge_rates() * bounds.edges().inverse());
        self.transform_velocities(gradient.map(|gradient| DMat3::IDENTITY - gradient * dt));
        if !self.system.particles.shapes.is_empty() {
            self.turn_each(|engine, index, rotor| {
                rotor.momentum += engine.angular_kick(index, rotor.moments, 0.5 * dt);
                rotor.rotate_freely(dt);
            });
        }

        self.compute_forces_after(dt, self.step_detail())?;
        self.update_drags();
        let pull = self.pull();
        self.try_moving(
            Failure::NotFinite,
            #[inline(always)]
            |engine, Motion { index, velocity, .. }| {
                *velocity += engine.kick(index, pull, 0.5 * dt);
                velocity.length_squared().is_finite()
            },
        )?;
        if !self.system.particles.shapes.is_empty() {
            self.turn_each(|engine, index, rotor| {
                rotor.momentum += engine.angular_kick(index, rotor.moments, 0.5 * dt)
            });
        }
        self.constrain_velocities()
    }

    /// The opening half kick, and the move into the new box if there is one.
    fn kick_and_drift(&mut self, bounds: Option<SimulationBox>, dt: f64) -> Outcome {
        let (pull, limit) = (self.pull(), SpeedLimit::new(&self.system));
        let wrapping = Wrapping::new(bounds.unwrap_or(self.system.state.bounds));
        // Where nothing has to come between the two, one pass through memory does both.
        let is_free = bounds.is_none() && !self.system.is_constrained();
        self.try_moving(
            Failure::TooFast,
            #[inline(always)]
            |engine, mut motion| {
                *motion.velocity += engine.kick(motion.index, pull, 0.5 * dt);
                let free = *motion.velocity * dt;
                if is_free {
                    engine.arrive(&mut motion, free, &wrapping);
                }
                limit.allows(free)
            },
        )?;
        if !is_free {
            let velocities = &self.system.state.velocities;
            let mut moves = cpu::collect(velocities.len(), |index| velocities[index] * dt);
            self.constrain_moves(bounds, &mut moves, |engine, index| engine.inverse_masses[index])?;
            self.move_each(|engine, mut motion| {
                let held = moves[motion.index];
                *motion.velocity += (held - *motion.velocity * dt) * dt.recip();
                engine.arrive(&mut motion, held, &wrapping);
            });
        }
        Ok(())
    }

    /// Moves a particle, mirrors it at the walls, and wraps it into the box.
    #[inline(always)]
    fn arrive(&self, motion: &mut Motion, by: DVec3, wrapping: &Wrapping) {
        *motion.position += by;
        for wall in &self.system.reflectors {
            let beyond = motion.position[wall.axis] - wall.position;
            if beyond != 0.0 && (beyond < 0.0) == wall.keeps_above && self.moves(motion.index) {
                motion.position[wall.axis] = wall.position - beyond;
                motion.velocity[wall.axis] *= -1.0;
            }
        }
        wrapping.wrap(motion);
    }

    fn transform_velocities(&mut self, matrix: Option<DMat3>) {
        if let Some(matrix) = matrix {
            cpu::update(&mut self.system.state.velocities, |_, velocity| *velocity = matrix * *velocity);
        }
    }

    /// The DPD thermostat's forces, which join the half kicks on both sides of this instant.
    pub(super) fn find_drags(&self, drags: &mut Vec<Drag>) {
        let stage = &self.controls.stage;
        if !stage.dynamics.has_inertia() || stage.dt == 0.0 {
            return drags.clear();
        }
        self.field.find_drags(self.instant(), self.random(), drags);
    }

    fn update_drags(&mut self) {
        let mut drags = std::mem::take(&mut self.memory.drags);
        self.find_drags(&mut drags);
        if !drags.is_empty() {
            self.watch.lap("thermostat");
        }
        self.memory.drags = drags;
    }

    /// An Euler-Maruyama step of overdamped motion.
    fn brownian(&mut self, friction: f64, propulsion: f64, rotational_diffusion: f64) -> Outcome {
        let (dt, thermal, random, pull) = (self.controls.stage.dt, self.thermal_energy(), self.random(), self.pull());
        let mobility = dt / (friction * self.system.units.inertia());
        let mut moves = vec![DVec3::ZERO; self.system.len()];
        random.update(Purpose::Displacement, &mut moves, |index, motion, noise| {
            if self.moves(index) {
                let heading = self.system.state.orientations.get(index).map(|orientation| *orientation * DVec3::X);
                let pushed = mobility * self.force(index, pull) + heading.unwrap_or_default() * propulsion * dt;
                let spread = (2.0 * f64::from(self.is_thermostatted(index)) * thermal * mobility).sqrt();
                *motion = self.flatten(pushed + noise * spread);
            }
        });
        let bounds = self.deformed(None);
        let yielding = if thermal > 0.0 { rotational_diffusion * dt / thermal } else { 0.0 };
        self.turn_each(|engine, index, rotor| {
            let is_thermostatted = engine.is_thermostatted(index);
            let spread = (2.0 * f64::from(is_thermostatted) * rotational_diffusion * dt).sqrt();
            rotor.turn(engine.sums.torque(index) * yielding + random.normals(Purpose::Turn, index) * spread);
            if is_thermostatted {
                rotor.momentum = DVec3::ZERO;
            }
        });
        self.step += 1;
        let limit = SpeedLimit::new(&self.system);
        self.try_moving(Failure::TooFast, |_, motion| limit.allows(moves[motion.index]))?;
        self.constrain_moves(bounds, &mut moves, |engine, index| f64::from(engine.moves(index)))?;
        let wrapping = Wrapping::new(self.system.state.bounds);
        self.move_each(|engine, mut motion| {
            let by = moves[motion.index];
            engine.arrive(&mut motion, by, &wrapping);
        });
        self.randomize_velocities(0.0, random, thermal);
        self.constrain_velocities()?;
        self.memory.drags.clear();
        self.compute_forces(self.step_detail())
    }

    pub(super) fn pull(&self) -> Pull {
        let (spring, state) = (self.controls.spring?, &self.system.state);
        let stretch = state.bounds.nearest(spring.target - state.positions[spring.particle]);
        Some((spring.particle, self.flatten(spring.stiffness * stretch)))
    }

    /// The conservative force on a particle, and the spring's.
    #[inline(always)]
    pub(super) fn force(&self, index: usize, pull: Pull) -> DVec3 {
        match pull {
            Some((pulled, force)) if pulled == index => self.sums.forces[index] + force,
            _ => self.sums.forces[index],
        }
    }

    /// The change of a particle's velocity in a time `dt`.
    #[inline(always)]
    fn kick(&self, index: usize, pull: Pull, dt: f64) -> DVec3 {
        let force = self.force(index, pull);
        let force = self.memory.drags.get(index).map_or(force, |drag| force + self.flatten(drag.force));
        force * (dt * self.inverse_masses[index])
    }

    /// The change of the angular momentum of a particle with these `moments`.
    fn angular_kick(&self, index: usize, moments: DVec3, dt: f64) -> DVec3 {
        if moments == DVec3::ZERO { DVec3::ZERO } else { self.sums.torque(index) * (dt / self.system.units.inertia()) }
    }

    /// Carries the particles along into the new box, if there is one, and corrects the `moves` that are to follow.
    fn constrain_moves(
        &mut self,
        bounds: Option<SimulationBox>,
        moves: &mut [DVec3],
        weight: impl Fn(&Self, usize) -> f64 + Sync,
    ) -> Outcome {
        let before = (bounds.is_some() && self.system.is_constrained()).then(|| self.system.state.clone());
        if let Some(bounds) = bounds {
            self.reshape(bounds)?;
        }
        if self.system.is_constrained() {
            self.watch.lap("integration");
            let state = &self.system.state;
            self.constraints
                .hold_lengths(before.as_ref().or(Some(state)), state, moves, |index| weight(self, index))?;
            self.watch.lap("constraints");
        }
        Ok(())
    }

    /// The box at the end of this step if it changes, given what a barostat has made of it.
    fn deformed(&self, rescaled: Option<SimulationBox>) -> Option<SimulationBox> {
        let (stage, bounds) = (&self.controls.stage, rescaled.unwrap_or(self.system.state.bounds));
        let Some(rates) = stage.deform else { return rescaled };
        let [lengths, tilt] = [0, 3].map(|start| DVec3::from_slice(&rates[start..]) * stage.dt);
        Some(SimulationBox { lengths: bounds.lengths + lengths, tilt: bounds.tilt + tilt, ..bounds })
    }

    pub(super) fn reshape(&mut self, bounds: SimulationBox) -> Outcome {
        /// Neighbors per particle: far more than in any matter, yet few enough to stop a collapsing box in time.
        const MOST_NEIGHBORS: f64 = 3e4;
        let (system, old) = (&self.system, self.system.state.bounds);
        let around = (2.0 * system.cutoff()).powi(system.dimensions as i32) / bounds.volume(system.dimensions);
        if system.check_box(&bounds).is_err() || around > 1.0 && around * system.len() as f64 > MOST_NEIGHBORS {
            return Err(Fault::new(Failure::Bounds, []));
        }
        let strain = (bounds.edges() - old.edges()) * old.edges().inverse();
        self.move_each(|engine, Motion { index, position, .. }| {
            let pin = engine.controls.pin.filter(|_| engine.controls.is_pinned(&engine.system, index));
            let staying = pin.map_or(DVec3::ZERO, |pin| staying_image(&old, pin, *position));
            *position += strain * (*position - bounds.origin - staying);
        });
        self.system.state.bounds = bounds;
        Ok(())
    }

    /// Takes the centre of mass's velocity out of the particles that move, if the system asks for that.
    pub(super) fn remove_drift(&mut self) {
        if self.system.remove_drift && self.coupling_dt().is_some() {
            let (masses, velocities) = (&self.system.particles.masses, &self.system.state.velocities);
            let weighted =
                |index: usize| velocities[index].extend(1.0) * (masses[index] * f64::from(self.moves(index)));
            let sums = cpu::sum(masses.len(), weighted);
            let mean = sums.truncate() / sums.w;
            self.move_each(|engine, motion| {
                if engine.moves(motion.index) {
                    *motion.velocity -= mean;
                }
            });
        }
    }
}
