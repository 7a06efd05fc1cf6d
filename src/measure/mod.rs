//! Measurements of structure, motion and free energies.
//!
//! Each works on a [`Snapshot`]: on the GPU from the engine's view of its particles, of which only sums come back, or
//! in f64 on the CPU. The second way serves the reference device, and the tests hold the first against it.

mod accumulator;
mod bonds;
mod cells;
mod correlation;
mod crystal;
mod displacement;
mod flow;
mod free_energy;
mod histogram;
mod kinds;
mod lags;
mod mbar;
mod molecules;
mod profile;
mod program;
mod rdf;
mod sampler;
mod series;
mod snapshot;
mod speeds;
mod structure_factor;
mod sums;
mod surroundings;
mod table;
#[cfg(test)]
mod tests;
mod viscosity;

pub(crate) use accumulator::Results;
pub(crate) use crystal::{CrystalOrder, PerParticle};
pub(crate) use free_energy::ReducedPotentials;
pub use free_energy::{Pmf, Windows};
pub(crate) use histogram::Histogram;
pub use histogram::Table;
pub use kinds::Measurement;
pub(crate) use rdf::Rdf;
pub(crate) use sampler::Sampler;
pub use series::Estimate;
pub(crate) use series::{Moments, Series};
pub(crate) use snapshot::Snapshot;
pub(crate) use speeds::Speeds;
#[cfg(feature = "viewer")]
pub(crate) use surroundings::STRUCTURES;
pub(crate) use surroundings::{Label, Surroundings, count_each};
pub use table::Stages;

/// The order of a symmetric tensor's components.
pub(crate) const TENSOR_COMPONENTS: [&str; 6] = ["xx", "yy", "zz", "xy", "xz", "yz"];
