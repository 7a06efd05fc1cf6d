//! Forces for a program that owns and moves its particles. `docs/library.md` is the guide.
//!
//! The host's particles fill the force core's slots, with their indices as tags.

mod admission;
mod catalog;
mod engine;
mod list;
mod particles;
mod results;
mod server;
mod topology;

pub use engine::ForceEngine;
pub use particles::{HostParticles, NeighborList, Neighbors};
pub use results::{Detail, HostResults, HostTimings};
