//! The box under a barostat or a minimiser.

use glam::{DMat3, DVec3};

use super::Reference;
use super::random::Purpose;
use super::tensor::Tensor;
use crate::system::{Dynamics, PressureTarget, SimulationBox};

/// The most that the barostat strains an edge in a step, so that a bad start cannot tear the box apart.
const MOST_STRAIN: f64 = 0.1;

/// Logarithmic strains along x, y and z, and the shears xy, xz and yz.
pub(super) type Strain = [DVec3; 2];

pub(super) fn strained(bounds: SimulationBox, [normal, shear]: Strain) -> SimulationBox {
    let factors = normal.map(f64::exp);
    let map = DMat3::from_cols_array(&[factors.x, 0.0, 0.0, shear.x, factors.y, 0.0, shear.y, shear.z, factors.z]);
    let edges = map * bounds.edges();
    let tilt = DVec3::new(edges.y_axis.x, edges.z_axis.x, edges.z_axis.y);
    SimulationBox { lengths: bounds.lengths * factors, tilt, ..bounds }
}

impl Reference {
    /// How far the pressure tensor is over its `target`, where `motion` is the part of it that is no force's.
    pub(super) fn excess_pressure(&self, target: &PressureTarget, motion: Tensor) -> [DVec3; 2] {
        let (system, volume) = (&self.system, self.system.state.bounds.volume(self.system.dimensions));
        let tails = system.forces.iter().zip(system.tail_corrections());
        let active = tails.filter(|(force, _)| force.is_in(self.controls.groups));
        let tail: f64 = active.map(|(_, tail)| tail.virial / volume).sum();
        let (stress, wanted) = (motion + self.sums.virial, target.at(self.progress()) / system.units.pressure());
        [(stress.diagonal() + tail) / volume - wanted, DVec3::from_slice(&stress.0[3..]) / volume]
    }

    /// The part of a strain that the `target` allows.
    pub(super) fn allowed(&self, target: &PressureTarget, [normal, shear]: Strain) -> Strain {
        [target.ties(self.system.dimensions) * normal, target.tilts(&self.system) * shear]
    }

    /// The box after stochastic cell rescaling (Bernetti and Bussi 2020), if that acts in this step.
    pub(super) fn barostat(&self) -> Option<SimulationBox> {
        let dynamics = self.controls.stage.dynamics;
        let Dynamics::Npt { tau_p, compressibility, .. } = dynamics else { return None };
        let (target, dt, system) = (dynamics.pressure_target()?, self.coupling_dt()?, &self.system);
        // The stress leaves out DPD's friction and noise, since the box has no friction to match that noise.
        let excess = self.excess_pressure(&target, self.kinetic_tensor() + self.constraint_virial(&[]));
        let softness = compressibility * system.units.pressure() * dt / (tau_p * system.dimensions as f64);
        let spread = (2.0 * self.thermal_energy() * softness / system.state.bounds.volume(system.dimensions)).sqrt();
        let strain =
            [0, 1].map(|part| softness * excess[part] + spread * self.random().normals(Purpose::Barostat, part));
        let limit = DVec3::splat(MOST_STRAIN);
        Some(strained(system.state.bounds, self.allowed(&target, strain).map(|part| part.clamp(-limit, limit))))
    }
}
