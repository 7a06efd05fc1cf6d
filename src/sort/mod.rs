//! Stable sorts for any wgpu device, and one for the CPU. Nothing here knows any physics.
//!
//! A [`Sorter`] compiles kernels and keeps them. It makes a [`Plan`] for a list, which owns the scratch memory and
//! records the sort into the caller's encoder, as often as needed and with no allocation.
//!
//! ```
//! use jostle::sort::{Algorithm, KeyType, Order, Sorter};
//! use jostle::wgpu::{self, util::DeviceExt};
//!
//! # let gpu = jostle::Gpu::open(&Default::default())?;
//! # let (device, queue) = (gpu.device(), gpu.queue());
//! let keys = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
//!     label: None,
//!     contents: bytemuck::cast_slice(&[2.5_f32, -1.0, 0.5]),
//!     usage: wgpu::BufferUsages::STORAGE,
//! });
//! let plan = Sorter::new(device, queue).keys(Algorithm::Radix, Order::ascending(KeyType::F32), &keys, 3)?;
//! let mut encoder = device.create_command_encoder(&Default::default());
//! plan.record(&mut encoder, None);
//! queue.submit([encoder.finish()]);
//! # Ok::<(), jostle::Error>(())
//! ```

mod bucket;
mod cpu;
mod element;
mod list;
mod merge;
mod order;
mod plan;
mod radix;
#[cfg(test)]
mod samples;
mod sorter;
mod template;
#[cfg(test)]
mod tests;
mod tuning;

pub use cpu::{CpuKey, CpuSorter};
pub use element::Element;
pub use order::{KeyType, Order};
pub use plan::Plan;
pub(crate) use sorter::PairSorter;
pub use sorter::{Algorithm, Sorter};
