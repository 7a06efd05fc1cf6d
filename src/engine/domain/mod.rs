//! Space divided among ranks. `shaders/engine/domain/common.wgsl` says what members, units and leaders are.
//!
//! | Part | Job |
//! |---|---|
//! | [`bricks`] | Cuts space into bricks with equal numbers of particles |
//! | [`units`] | Finds what must stay on one rank, and how far bonded partners reach |
//! | [`division`] | Works out each rank's [`Share`] from those two |
//! | [`cargo`] | What a particle takes along to another rank |
//! | [`halo`] | The buffers and kernels with which a rank packs and unpacks that |
//! | [`staging`] | Its way through the host |

mod bricks;
mod cargo;
mod division;
mod halo;
mod staging;
mod units;

pub(super) use cargo::Message;
pub(super) use division::{Division, Share};
pub(super) use halo::{Halo, Kernel, Packed, Traffic};
pub(super) use staging::Staging;
