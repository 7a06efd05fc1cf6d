//! What a host gets back.

use std::time::{Duration, Instant};

use glam::DVec3;

use crate::system::totals::Totals;

/// How much a [`ForceEngine`](crate::ForceEngine) works out. What is not asked for is neither computed nor copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Forces, and torques if particles have shapes.
    #[default]
    Forces,
    /// And the energies and the virial.
    Totals,
    /// And each particle's share of them.
    PerAtom,
}

/// The results of one step of a [`ForceEngine`](crate::ForceEngine). Arrays are in the host's order, and leave out the ghosts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HostResults {
    /// Each particle's force.
    pub forces: Vec<DVec3>,
    /// Each particle's torque along the lab's axes, if the system has shapes.
    pub torques: Vec<DVec3>,
    /// The sums of the owned particles' shares, if asked for. A pair with a ghost counts half, so the parts of a split
    /// box add up.
    pub totals: Option<Totals>,
    /// Each particle's share of the energy, if asked for. The tail correction belongs to no particle.
    pub atom_energy: Vec<f64>,
    /// Each particle's share of the virial, likewise.
    pub atom_virial: Vec<[f64; 6]>,
    /// Where the time went.
    pub timings: HostTimings,
}

/// The wall-clock time of each part of a step. The parts do not overlap, and they add up to the whole call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostTimings {
    /// On the CPU: checks, and conversion from f64 to the device's formats and back.
    pub conversion: Duration,
    /// Sending, until the particles are in their places on the device.
    pub upload: Duration,
    /// Neighbor lists and forces, with any compilation.
    pub compute: Duration,
    /// Bringing the results to the host's memory.
    pub read_back: Duration,
}

/// Adds the time since `start` to `part`, and starts again.
pub(super) fn lap(start: &mut Instant, part: &mut Duration) {
    let now = Instant::now();
    *part += now - std::mem::replace(start, now);
}
