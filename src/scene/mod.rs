//! Scenes: what to simulate, how, and what to write.
//!
//! A [`Spec`](spec::Spec) is what a scene says, read from RON text or built in Rust. A [`Scene`] is that, checked and
//! built: a system, its stages and its outputs.

mod build;
mod built;
mod footprint;
mod gallery;
mod load;
mod replay;
mod replicas;
mod running;
mod save;
pub mod spec;
#[cfg(test)]
mod tests;
mod text_file;
mod workloads;

pub(crate) use build::Loading;
pub use built::{ReplicaScenes, Scene};
pub(crate) use gallery::built_in;
pub use gallery::{GalleryScene, gallery};
pub(crate) use replay::Replay;
pub use spec::Overrides;
#[cfg(feature = "viewer")]
pub(crate) use spec::{Range, coefficient_ranges, is_built_in};
pub use workloads::{workload, workload_names};
