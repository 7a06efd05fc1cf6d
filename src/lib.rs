//! Molecular dynamics on any GPU.

mod backend;
#[doc(hidden)]
pub mod cli;
mod engine;
mod error;
mod expression;
pub mod formats;
mod gpu;
mod measure;
pub mod output;
#[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "only the viewer picks, orbits and paces"))]
mod picture;
mod reference;
pub mod scene;
mod simulation;
pub mod sort;
pub mod system;
#[cfg(feature = "viewer")]
pub mod viewer;

pub use backend::{Binning, Request, Spring, Statistics};
pub use engine::{Detail, ForceEngine, HostParticles, HostResults, HostTimings, NeighborList, Neighbors, Totals};
pub use error::{Error, ErrorKind, Place, Result};
pub use gpu::{Gpu, GpuOptions, StageTimer, StageTimes};
pub use simulation::{Device, Observation, Simulation};
pub use {glam, wgpu};

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;
