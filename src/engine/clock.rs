//! The scalars that evolve on the device, and the words through which the device reports.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, UVec2};

use super::shared::shared_struct;
use crate::system::SimulationBox;

shared_struct! {
    /// Everything but the particles that a step reads and hands on to the next.
    struct Clock {
        /// The frame's edges. Each `_low` holds what f32 rounds off.
        lengths: DVec3,
        tilt: DVec3,
        lengths_low: DVec3,
        tilt_low: DVec3,
        /// The frame at the last rebuild.
        anchor_lengths: DVec3,
        anchor_tilt: DVec3,
        /// The heat that a Bussi thermostat has taken, or the integrals of a Nosé-Hoover chain's frictions.
        bath: DVec3,
        bath_low: DVec3,
        frictions: DVec3,
        /// The bath's verdict: the velocity to take off, and the barostat's factor on velocities, less 1.
        drift: DVec3,
        squeeze: DVec3,
        /// The minimiser's weights for the last move and for the push.
        blend: DVec3,
        /// The thermostat's factor on velocities, less 1.
        growth: f64,
        /// The time step whose closing half kick the velocities still lack.
        pending_dt: f64,
        /// How far a particle may be from its anchor before the lists are stale.
        squared_leeway: f64,
        pace: f64,
        mixing: f64,
        step: UVec2,
        /// Steps since the host last looked, from 1.
        tick: u32,
        /// Whether a step wrote this clock, rather than passing it by.
        live: u32,
        /// Steps since the last rebuild.
        age: u32,
        downhill: u32,
        retreats_left: u32,
        retreating: u32,
    }
}

pub(super) fn split_words(value: u64) -> UVec2 {
    UVec2::new(value as u32, (value >> 32) as u32)
}

impl Clock {
    /// A clock whose thermostat and minimiser remember nothing.
    pub fn fresh() -> Self {
        Self { pace: 1.0, mixing: 0.25, ..Self::default() }
    }

    pub fn step(&self) -> u64 {
        u64::from(self.step.y) << 32 | u64::from(self.step.x)
    }

    /// Starts from velocities that lack nothing, in this frame.
    pub fn restart(&mut self, cell: &SimulationBox, step: u64, double: bool) {
        (self.lengths, self.lengths_low) = high_and_low(cell.lengths, double);
        (self.tilt, self.tilt_low) = high_and_low(cell.tilt, double);
        (self.step, self.pending_dt, self.age, self.retreats_left) = (split_words(step), 0.0, 0, 0);
    }
}

/// What the GPU's precision holds of `wide`, and the rest.
pub(super) fn high_and_low(wide: DVec3, double: bool) -> (DVec3, DVec3) {
    let high = if double { wide } else { wide.as_vec3().as_dvec3() };
    (high, wide - high)
}

/// The twin of `Status` in `common.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Status {
    pub stale: u32,
    pub stop: u32,
    pub rebuilding: u32,
    pub rebuilds: u32,
    pub outgrown: u32,
    pub entry_overflow: u32,
    pub converged: u32,
    pub failed: u32,
    pub retreat: u32,
    pub sound: u32,
    pub ages: u32,
    pub squared_ages: u32,
}
