//! What a thermostat remembers, in a form that both engines and all releases share.

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

/// The state of a thermostat. Checkpoints hold it, so its fields keep their names.
///
/// The barostat needs none: it remembers nothing but the box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct Bath {
    /// The energy that stochastic velocity rescaling has taken from the particles.
    pub heat: f64,
    /// The frictions of a chain of thermostats, in 1/time.
    pub frictions: [f64; 3],
    /// Their integrals over time.
    pub integrals: [f64; 3],
}
