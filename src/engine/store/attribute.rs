//! Per-particle values that travel with their particle.

use glam::{DQuat, DVec4};
use rayon::prelude::*;

use crate::system::{Precision, State};

/// Four reals for each particle. A step reads them, and must write the next ones.
pub(in crate::engine) struct Attribute {
    /// The constant by which shaders ask `read_attribute` for it.
    pub name: &'static str,
    /// Whether a step leaves it half a kick short. An observation finishes it, in the buffer that a step would write.
    pub lags: bool,
    /// Its value for the particle with this tag.
    pub encode: fn(&Particles<'_>, usize) -> DVec4,
    /// Puts its values, by tag, into a state.
    pub decode: fn(&mut State, Encoding, &(dyn Fn(usize) -> DVec4 + Sync)),
}

/// What the device's numbers depend on.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Encoding {
    pub precision: Precision,
    pub flat: bool,
    /// Energy per mass × velocity².
    pub inertia: f64,
}

/// Particles on their way to the device.
pub(in crate::engine) struct Particles<'a> {
    pub state: &'a State,
    pub encoding: Encoding,
    /// Whether the particle with this tag starts at rest, whatever its motion in the state.
    pub is_still: &'a (dyn Fn(usize) -> bool + Sync),
}

/// A quaternion from the body's axes to the lab's. Kernels have the flag `ORIENTED` if it is registered.
pub(in crate::engine) static ORIENTATION: Attribute = Attribute {
    name: "ORIENTATION",
    lags: false,
    encode: |particles, tag| particles.state.orientations[tag].normalize().into(),
    decode: |state, _, value| {
        state.orientations = (0..state.positions.len()).into_par_iter().map(value).map(DQuat::from_vec4).collect();
    },
};
