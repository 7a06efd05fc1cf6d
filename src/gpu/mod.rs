//! The device, its buffers, shader assembly and timers. Nothing here knows any physics.
//!
//! A client takes a [`Context`], assembles a [`Source`] from the files in [`shaders`], owns a [`Buffer`] for each buffer
//! that they declare, gathers those in [`Bindings`], and gets a [`Dispatch`]. Results come back in a [`Download`].

mod adapters;
mod binding;
mod buffer;
#[cfg(test)]
mod collector;
mod context;
mod device;
mod download;
mod kernel;
mod limits;
mod mapped;
mod mapping;
mod recorder;
pub(crate) mod shared;
mod source;
mod stack;
mod stacked;
#[cfg(test)]
mod testing;

/// The files, buffers and shared structs under `shaders/`. `shaders/build.rs` says how they are named.
#[cfg_attr(not(feature = "viewer"), allow(dead_code, reason = "only the viewer draws impostors"))]
pub(crate) mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

pub(crate) use binding::{Binding, Bindings};
pub(crate) use buffer::{Buffer, Uniform, allocate, storage_buffer};
pub(crate) use context::Context;
pub use device::{Gpu, GpuOptions};
pub(crate) use download::{Download, Downloaded, Elements, Part};
pub(crate) use kernel::{Dispatch, Kernel};
#[cfg(test)]
pub(crate) use limits::{Needs, least_limits};
pub(crate) use mapped::{MappedBuffer, SHARE};
pub(crate) use mapping::{Wait, poll_until};
pub(crate) use recorder::Recorder;
pub use recorder::{StageTimer, StageTimes};
pub(crate) use shared::Shared;
pub(crate) use source::{Shader, Source};
pub(crate) use stack::Layer;
