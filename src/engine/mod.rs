//! The GPU engine. `docs/architecture.md` follows one step through it.
//!
//! | Part | Job |
//! |---|---|
//! | [`schedule`] | The phases of a step, and the passes in them |
//! | [`store`], [`neighbors`], [`forces`] | The particles' arrays, the lists, and the code of the forces |
//! | [`core`] | Those three on a device: all that it takes to find forces |
//! | [`domain`] | Space divided among ranks: each one's brick, and the buffers through which it talks to its peers |
//! | [`dynamics`] | Integrators, thermostats, the barostat and constraints, each with its own buffers and WGSL |
//! | [`stepping`], [`host`] | The core's two clients: one moves the particles, the other leaves that to its caller |

mod buffers;
mod capabilities;
mod clock;
mod config;
mod core;
mod domain;
mod dynamics;
mod exchange;
mod faults;
mod forces;
mod host;
mod layout;
mod meeting;
mod neighbors;
mod reduced_box;
mod schedule;
mod size_classes;
mod stepping;
mod store;
mod sums;
#[cfg(test)]
mod tests;

pub use host::{Detail, ForceEngine, HostParticles, HostResults, HostTimings, NeighborList, Neighbors};
#[cfg(test)]
pub(crate) use stepping::ask_for_kernels_of_a_rank;
pub(crate) use stepping::{Divided, Engine, Replica, Team, check, follow, wgsl};
