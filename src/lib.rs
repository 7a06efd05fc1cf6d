//! Molecular dynamics on any GPU that [`wgpu`] reaches: through Vulkan, Metal or Direct3D 12.
//!
//! A [`Scene`](scene::Scene) says what to simulate, and starts a [`Simulation`] on a [`Device`]:
//!
//! ```
//! use jostle::scene::Scene;
//! use jostle::{Device, Request};
//!
//! let text = r#"Scene(
//!     version: 1,
//!     units: Lj,
//!     species: { "Ar": (mass: 1.0) },
//!     particles: [Lattice(kind: Fcc, density: 0.85, repeat: (3, 3, 3), species: "Ar")],
//!     velocities: Temperature(1.0),
//!     forces: [LennardJones(cutoff: 2.5, shift: true, coeffs: { ("Ar", "Ar"): (epsilon: 1.0, sigma: 1.0) })],
//!     run: [Nve(steps: 50, dt: 0.002)],
//! )"#;
//! let mut simulation = Scene::parse(text, "argon.ron")?.start(&Device::open(None)?)?;
//!
//! let before = simulation.observe(Request::TOTALS)?;
//! simulation.advance(50)?;
//! let after = simulation.observe(Request::TOTALS)?;
//!
//! // The crystal has turned some of its motion into potential energy, and kept the sum.
//! assert!(after.potential > before.potential + 10.0);
//! assert!((after.total - before.total).abs() < 0.5);
//! # Ok::<(), jostle::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Read a scene file, or a built-in scene | [`scene`] |
//! | Step, observe and change a simulation | [`Simulation`] |
//! | Run one with logs, trajectories, measurements and checkpoints | [`run`] |
//! | Describe particles, forces and stages in code | [`system`] |
//! | Get forces for particles that your program moves itself | [`ForceEngine`] |
//! | Read and write other programs' files | [`formats`] |
//! | Sort on the GPU or the CPU | [`sort`] |
//! | Put a simulation in a Bevy app | `viewer`, with the feature of that name, which is on by default |
//!
//! Numbers are in the system's [`Units`](system::Units). Types of other crates appear in the interface: name them
//! through the re-exports here, so that the versions match. The manual is in the package's `docs` folder, where
//! `library.md` is the guide to this crate and `compatibility.md` says what later releases keep.

mod backend;
#[doc(hidden)]
pub mod cli;
mod cpu;
mod disk;
mod engine;
mod error;
mod expression;
pub mod formats;
mod gpu;
#[cfg_attr(not(feature = "viewer"), allow(dead_code, unused_imports, reason = "most of it serves only the viewer"))]
mod live;
mod measure;
mod memory;
mod mpi;
#[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "only the viewer orbits, and names colours"))]
mod picture;
#[cfg(test)]
mod portability;
mod reference;
pub mod run;
pub mod scene;
mod simulation;
pub mod sort;
pub mod system;
#[cfg(feature = "viewer")]
pub mod viewer;

pub use backend::{Binning, Request, Spring, Statistics};
pub use engine::{Detail, ForceEngine, HostParticles, HostResults, HostTimings, NeighborList, Neighbors};
pub use error::{Error, ErrorKind, Place, Result};
pub use gpu::{Gpu, GpuOptions, StageTimer, StageTimes};
pub use picture::{Painter, Picture};
pub use simulation::{Device, Observation, Simulation};
pub use system::totals::Totals;
pub use {bytemuck, glam, indexmap, wgpu};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;
