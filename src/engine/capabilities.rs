//! What a device offers beyond plain WebGPU.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::gpu::{Context, Gpu};
use crate::system::Precision;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Capabilities {
    /// The least width of a subgroup, or zero.
    pub subgroup: u32,
    /// Whether every subgroup has that width.
    pub fixed_subgroup: bool,
    pub long_integers: bool,
    /// The most bytes that a kernel can see of one buffer.
    pub largest_binding: u64,
    /// Whether a workgroup can have 512 threads, however many registers each needs.
    pub wide_workgroups: bool,
    /// The other replicas that share each dispatch, and help to fill the device.
    pub companions: usize,
    /// The ranks that space is divided among, or zero.
    pub ranks: usize,
}

impl Capabilities {
    /// How many of so many particles or groups each dispatch serves.
    pub fn load(self, count: usize) -> usize {
        count * (1 + self.companions) / self.ranks.max(1)
    }

    pub fn of(gpu: &Gpu) -> Self {
        let subgroup = if gpu.has(wgpu::Features::SUBGROUP) { gpu.info.subgroup_min_size } else { 0 };
        let limits = gpu.device.limits();
        let wide_workgroups = gpu.info.device_type == wgpu::DeviceType::DiscreteGpu
            && gpu.info.backend != wgpu::Backend::Metal
            && limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x) >= 512
            && limits.max_compute_workgroup_storage_size >= 32 << 10;
        Self {
            subgroup,
            fixed_subgroup: subgroup == gpu.info.subgroup_max_size,
            largest_binding: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            wide_workgroups,
            companions: 0,
            ranks: 0,
            long_integers: gpu.has(wgpu::Features::SHADER_INT64),
        }
    }
}

/// A context for kernels of this precision, if the device can run them.
pub(super) fn open_context(gpu: &Gpu, precision: Precision) -> Result<Context> {
    let double = precision == Precision::Double;
    if double && !gpu.has(wgpu::Features::SHADER_F64) {
        return Err(Error::input(format!(
            "{} has no f64, which `Double` precision needs; use `Mixed`, or the device `reference`",
            gpu.info.name
        )));
    }
    Ok(Context::new(gpu, double))
}
