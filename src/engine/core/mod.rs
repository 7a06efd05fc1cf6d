//! The force core: particles, lists and force code on a device.
//!
//! It moves nothing, and has no kernel of its own that sums the forces. A client takes the passes that
//! prepare them from the force code, adds the kernel that does, and has [`Batches`] keep the lists up to date.

mod batches;
mod device;
mod pacing;
mod plan;
mod profile;

pub(super) use batches::{Batches, Landing, Sample, Signature, Work};
pub(super) use device::{Census, ForceCore, Timing, Zone};
pub(super) use plan::{Contents, Plan};
