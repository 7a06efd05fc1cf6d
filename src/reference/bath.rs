//! Thermostats. Each acts on the velocities of a whole step, for the time until it next does.

use glam::{DVec3, DVec4};

use super::random::{Purpose, Random};
use super::{Outcome, Reference};
use crate::cpu;
use crate::system::{Bath, Dynamics, FlowProfile, Stage};

impl Reference {
    pub(super) fn random(&self) -> Random {
        Random { seed: self.controls.noise_seed(&self.system), step: self.step }
    }

    /// The time for which global thermostats and the barostat act in this step, if they do.
    pub(super) fn coupling_dt(&self) -> Option<f64> {
        let interval = self.controls.coupling_interval(&self.system);
        let steps = self.step.wrapping_sub(self.controls.stage_start);
        steps.is_multiple_of(interval.into()).then(|| f64::from(interval) * self.controls.stage.dt)
    }

    /// The bath's kT at this step.
    pub(super) fn thermal_energy(&self) -> f64 {
        let temperature = self.controls.stage.dynamics.temperature();
        temperature.map_or(0.0, |ramp| ramp.at(self.progress())) * self.system.units.boltzmann()
    }

    #[inline]
    pub(super) fn is_thermostatted(&self, index: usize) -> bool {
        let chosen = self.controls.stage.thermostatted;
        self.moves(index) && chosen.is_none_or(|chosen| chosen.holds(self.system.particles.selections[index]))
    }

    fn heated_axes(&self) -> DVec3 {
        self.controls.stage.heated_axes(self.system.dimensions)
    }

    /// For each particle the mean velocity of its slab, or nothing if the stage has no flow.
    fn flow(&self) -> Vec<DVec3> {
        let Some(FlowProfile { axis, bins }) = self.controls.stage.flow else { return Vec::new() };
        let (state, count) = (&self.system.state, self.system.len());
        let slabs = cpu::collect(count, |index| {
            let fraction = state.bounds.fractions(state.positions[index] - state.bounds.origin)[axis];
            let fraction = if state.bounds.periodic[axis] { fraction.rem_euclid(1.0) } else { fraction };
            ((fraction * f64::from(bins)) as usize).min(bins as usize - 1)
        });
        let mut momenta = vec![DVec4::ZERO; bins as usize];
        for index in (0..count).filter(|&index| self.is_thermostatted(index)) {
            momenta[slabs[index]] += state.velocities[index].extend(1.0) * self.system.particles.masses[index];
        }
        cpu::collect(count, |index| momenta[slabs[index]].truncate() / momenta[slabs[index]].w.max(f64::MIN_POSITIVE))
    }

    /// The part of a particle's `velocity` that counts as heat.
    #[inline]
    fn thermal_velocity(&self, flow: &[DVec3], index: usize, velocity: DVec3) -> DVec3 {
        (velocity - flow.get(index).copied().unwrap_or_default()) * self.heated_axes()
    }

    /// The kinetic energy in the degrees of freedom that the thermostat acts on.
    fn thermostatted_energy(&self, flow: &[DVec3]) -> f64 {
        cpu::sum(self.system.len(), |index| {
            let (spin, turning_axes) = self.spin_energies(index);
            let spin = DVec3::select(turning_axes.into(), spin, DVec3::ZERO).element_sum();
            let velocity = self.thermal_velocity(flow, index, self.system.state.velocities[index]);
            let energy = 0.5 * self.inertia(index) * velocity.length_squared() + spin;
            if self.is_thermostatted(index) { energy } else { 0.0 }
        })
    }

    pub(super) fn bath_energy(&self) -> Option<f64> {
        let Bath { heat, frictions, integrals } = self.memory.bath;
        match self.controls.stage.dynamics {
            Dynamics::Bussi { .. } => Some(heat),
            Dynamics::NoseHoover { tau, .. } => {
                let link = |k: usize| 0.5 * (tau * frictions[k]).powi(2) + integrals[k];
                Some(self.thermal_energy() * (self.freedom * link(0) + link(1) + link(2)))
            }
            _ => None,
        }
    }

    /// The thermostats that scale all velocities by one factor.
    pub(super) fn rescale(&mut self) {
        let Some(dt) = self.coupling_dt() else { return };
        match self.controls.stage.dynamics {
            _ if self.freedom == 0.0 => {}
            Dynamics::NoseHoover { tau, .. } => {
                let flow = self.flow();
                let factor = self.nose_hoover(self.thermostatted_energy(&flow), tau, dt);
                self.scale_velocities(&flow, factor);
            }
            Dynamics::Bussi { tau, .. } | Dynamics::Npt { tau, .. } => {
                let flow = self.flow();
                let before = self.thermostatted_energy(&flow);
                if before > 0.0 {
                    let after = self.bussi(before, (-dt / tau).exp());
                    self.scale_velocities(&flow, (after / before).sqrt());
                    self.memory.bath.heat += before - after;
                }
            }
            _ => {}
        }
    }

    pub(super) fn langevin(&mut self) -> Outcome {
        let Stage { dynamics: Dynamics::Langevin { tau, .. }, dt, .. } = self.controls.stage else { return Ok(()) };
        self.randomize_velocities((-dt / tau).exp(), self.random(), self.thermal_energy());
        // The noise has a momentum of its own, which would otherwise count as heat.
        self.remove_drift();
        self.constrain_velocities()
    }

    fn scale_velocities(&mut self, flow: &[DVec3], factor: f64) {
        self.move_each(|engine, motion| {
            if engine.is_thermostatted(motion.index) {
                *motion.velocity += (factor - 1.0) * engine.thermal_velocity(flow, motion.index, *motion.velocity);
            }
        });
        self.turn_each(|engine, index, rotor| {
            if engine.is_thermostatted(index) {
                rotor.set_turning_rates(rotor.rates() * factor);
            }
        });
    }

    /// The exact Ornstein-Uhlenbeck update, after which a part `kept` of each velocity is remembered.
    pub(super) fn randomize_velocities(&mut self, kept: f64, random: Random, thermal: f64) {
        let (fresh, is_heated) = (thermal * (1.0 - kept * kept), self.heated_axes().cmpne(DVec3::ZERO));
        let mut velocities = std::mem::take(&mut self.system.state.velocities);
        random.update(Purpose::Velocity, &mut velocities, |index, velocity, noise| {
            if self.is_thermostatted(index) {
                let drawn = *velocity * kept + noise * (fresh * self.inverse_masses[index]).sqrt();
                *velocity = DVec3::select(is_heated, drawn, *velocity);
            }
        });
        self.system.state.velocities = velocities;
        self.turn_each(|engine, index, rotor| {
            if engine.is_thermostatted(index) && rotor.turning_axes.contains(&true) {
                let spread = (fresh / (rotor.moments * engine.system.units.inertia())).map(f64::sqrt);
                rotor.set_turning_rates(rotor.rates() * kept + random.normals(Purpose::Spin, index) * spread);
            }
        });
    }

    /// The kinetic energy after a step of stochastic velocity rescaling (Bussi, Donadio and Parrinello 2007).
    fn bussi(&self, kinetic: f64, kept: f64) -> f64 {
        let (random, fresh) = (self.random(), 0.5 * self.thermal_energy() * (1.0 - kept));
        let along = (kept * kinetic).sqrt() + fresh.sqrt() * random.normal(Purpose::Thermostat, [0, 0]);
        along * along + fresh * random.chi_squared(Purpose::Thermostat, self.freedom - 1.0)
    }

    /// Advances the chain (Martyna, Klein and Tuckerman 1992), and gives the factor on the velocities.
    fn nose_hoover(&mut self, kinetic: f64, tau: f64, dt: f64) -> f64 {
        const PIECES: u32 = 4;
        let (dt, freedom) = (dt / f64::from(PIECES), self.freedom);
        let heat_ratio = 2.0 * kinetic / (freedom * self.thermal_energy());
        let length = self.controls.chain_length();
        let Bath { frictions, integrals, .. } = &mut self.memory.bath;
        let frictions = &mut frictions[..length];
        let kick = |frictions: &mut [f64], link: usize, factor: f64| {
            let drive = match link {
                0 => heat_ratio * factor * factor,
                1 => freedom * (tau * frictions[0]).powi(2),
                _ => (tau * frictions[1]).powi(2),
            };
            let damping = frictions.get(link + 1).map_or(1.0, |next| (-0.25 * dt * next).exp());
            frictions[link] = (frictions[link] * damping + 0.5 * dt * (drive - 1.0) / (tau * tau)) * damping;
        };
        let mut factor = 1.0;
        for _ in 0..PIECES {
            (0..length).rev().for_each(|link| kick(frictions, link, factor));
            factor *= (-dt * frictions[0]).exp();
            (0..length).for_each(|link| integrals[link] += dt * frictions[link]);
            (0..length).for_each(|link| kick(frictions, link, factor));
        }
        factor
    }
}
