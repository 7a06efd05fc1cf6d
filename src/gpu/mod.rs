//! The device, its buffers, shader assembly and timers. Nothing here knows any physics.

mod buffer;
mod device;
mod kernel;
mod recorder;
mod source;

pub(crate) use buffer::{Readback, allocate, read_buffer, storage_buffer, storage_buffer_with, survives_poll};
pub use device::{Gpu, GpuOptions};
pub(crate) use kernel::{Kernel, workgroup_grid};
pub(crate) use recorder::Recorder;
pub use recorder::{StageTimer, StageTimes};
pub(crate) use source::{Source, shader};
