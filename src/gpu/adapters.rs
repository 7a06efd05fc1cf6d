//! The adapters of this machine, and which of them a name stands for.

use crate::error::{Error, Result};

pub(super) fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::PRIMARY;
    // Validating an indirect dispatch triples its cost, but DX12 needs it to report the number of workgroups.
    descriptor.flags =
        if cfg!(windows) { wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL } else { wgpu::InstanceFlags::empty() };
    // Refusing an allocation gives an error that can be reported; overcommitting loses the device.
    descriptor.memory_budget_thresholds.for_resource_creation = Some(97);
    wgpu::Instance::new(descriptor.with_env())
}

/// The most capable first.
pub(super) fn ranked(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| {
        let info = adapter.get_info();
        let rank = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::IntegratedGpu => 1,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
            wgpu::DeviceType::Cpu => 3,
        };
        // Only Vulkan offers f64.
        (rank, info.backend != wgpu::Backend::Vulkan)
    });
    adapters
}

/// The adapter with this index, or with this as part of its name.
pub(super) fn named(adapters: Vec<wgpu::Adapter>, wanted: &str) -> Result<wgpu::Adapter> {
    let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    // A number past the last index may still be part of a name, as in `4090`, but a single digit is a slip.
    let index = match wanted.parse::<usize>() {
        Ok(index) if index < names.len().max(10) => Some(index),
        _ => names.iter().position(|name| name.to_lowercase().contains(&wanted.to_lowercase())),
    };
    index.and_then(|index| adapters.into_iter().nth(index)).ok_or_else(|| {
        let listed: String = names.iter().enumerate().map(|(index, name)| format!("{index} `{name}`, ")).collect();
        Error::input(format!("no device matches `{wanted}`; there are: {listed}`reference`"))
    })
}
