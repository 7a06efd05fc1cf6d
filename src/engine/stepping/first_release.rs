//! Reads the clock of a checkpoint that release 0.1.0 wrote, in which every method had its fields.

use glam::{DVec3, UVec2};

use crate::engine::core::ForceCore;
use crate::engine::dynamics::Methods;
use crate::gpu::Shared;
use crate::gpu::shaders::engine::{Clock, FireState};
use crate::gpu::shared::shared_struct;

shared_struct! {
    FirstClock {
        lengths: DVec3,
        tilt: DVec3,
        lengths_low: DVec3,
        tilt_low: DVec3,
        anchor_lengths: DVec3,
        anchor_tilt: DVec3,
        thermostat: [DVec3; 5],
        blend: DVec3,
        growth: f64,
        pending_dt: f64,
        squared_leeway: f64,
        pace: f64,
        mixing: f64,
        step: UVec2,
        tick: u32,
        live: u32,
        age: u32,
        downhill: u32,
        retries_left: u32,
        backtracking: u32,
    }
}

/// Takes the clock from the start of `saved`, and gives the minimiser its state. A thermostat has its own already, from
/// the part of the checkpoint that every engine reads.
pub(super) fn read_clock(saved: &mut &[u8], methods: &Methods, core: &mut ForceCore) -> Option<Clock> {
    let double = core.context.double;
    let old = FirstClock::read(saved.split_off(..FirstClock::size(double))?, double);
    let FirstClock { blend, pace, mixing, downhill, backtracking, .. } = old;
    methods.states.write(&mut core.clock.states, FireState { blend, pace, mixing, downhill, backtracking });
    Some(Clock {
        lengths: old.lengths,
        tilt: old.tilt,
        lengths_low: old.lengths_low,
        tilt_low: old.tilt_low,
        anchor_lengths: old.anchor_lengths,
        anchor_tilt: old.anchor_tilt,
        pending_dt: old.pending_dt,
        squared_leeway: old.squared_leeway,
        step: old.step,
        age: old.age,
        retries_left: old.retries_left,
        ..Clock::default()
    })
}
