//! How often the methods that act on all particles at once do so.
//!
//! They need sums over the whole system, which cost more than the rest of a small step. Each is a valid update for any
//! length of time, so it can act every few steps for all of them.

use super::{Dynamics, Stage, System};

const LONGEST_INTERVAL: u32 = 16;
/// A thermostat acts at least this often in its relaxation time. Velocity rescaling is exact at any interval.
const THERMOSTAT_COUPLINGS: f64 = 10.0;
/// The same for the barostat, whose error in the volume's variance is of the order of the inverse of this.
const BAROSTAT_COUPLINGS: f64 = 100.0;
/// From this many particles on, what the centre of mass gains in an interval is under 10⁻³ of the kinetic energy.
const MANY_PARTICLES: usize = 1000;

impl System {
    /// The steps from one coupling to the next in `stage`: a power of two. `driven` says whether work is done on the
    /// system, whose heat has to go as it comes.
    pub(crate) fn coupling_interval(&self, stage: &Stage, driven: bool) -> u32 {
        let drifts_slowly = self.len() >= MANY_PARTICLES && stage.frozen.is_none() && self.is_isolated();
        let is_steady = !(driven || stage.does_work() || stage.deform.is_some() || stage.flow.is_some());
        if !is_steady || self.removes_drift(stage) && !drifts_slowly {
            return 1;
        }
        let longest = match stage.dynamics {
            Dynamics::Minimize { .. } | Dynamics::Brownian { .. } => 0.0,
            Dynamics::Npt { tau, tau_p, .. } => f64::min(tau / THERMOSTAT_COUPLINGS, tau_p / BAROSTAT_COUPLINGS),
            other => other.relaxation_time().map_or(f64::INFINITY, |tau| tau / THERMOSTAT_COUPLINGS),
        };
        1 << ((longest / stage.dt) as u32).clamp(1, LONGEST_INTERVAL).ilog2()
    }
}
