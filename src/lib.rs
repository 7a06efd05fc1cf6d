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
mod reference;
pub mod scene;
mod simulation;
pub mod sort;
pub mod system;

pub use backend::{Binning, Request, Spring, Statistics};
pub use error::{Error, ErrorKind, Place, Result};
pub use gpu::{Gpu, GpuOptions, StageTimer, StageTimes};
pub use simulation::{Device, Observation, Simulation};
pub use {glam, wgpu};
