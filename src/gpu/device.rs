//! Finding an adapter and opening it with all that it offers.

use std::sync::{Arc, Mutex};

use super::kernel::KernelCache;
use crate::error::{Error, Result};

/// Features that jostle uses where the adapter has them. It needs none of them.
const USEFUL_FEATURES: wgpu::Features = wgpu::Features::SHADER_F64
    .union(wgpu::Features::SHADER_INT64)
    .union(wgpu::Features::SUBGROUP)
    .union(wgpu::Features::TIMESTAMP_QUERY);

/// How to open a [`Gpu`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GpuOptions {
    /// An adapter's index, or part of its name in any case. `None` takes the most capable one.
    pub adapter: Option<String>,
    /// Features to leave unused, to behave like a plainer GPU.
    pub withheld: wgpu::Features,
    /// Limits to stay within, to behave like a smaller GPU.
    pub limits: Option<wgpu::Limits>,
}

/// An open device, its queue and its compiled kernels. Clones share them.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) info: wgpu::AdapterInfo,
    pub(crate) kernels: KernelCache,
    origin: Option<(wgpu::Instance, wgpu::Adapter)>,
    /// The first error that the device reported outside an error scope.
    fault: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    /// The adapters of this machine, the most capable first.
    pub fn adapters() -> Vec<wgpu::Adapter> {
        ranked_adapters(&instance())
    }

    /// Opens the adapter that `options` names. No match is an error, never a fallback.
    pub fn open(options: &GpuOptions) -> Result<Self> {
        let instance = instance();
        let adapter = choose(ranked_adapters(&instance), options.adapter.as_deref())?;
        let info = adapter.get_info();
        let mut wanted = USEFUL_FEATURES;
        if matches!(info.device_type, wgpu::DeviceType::IntegratedGpu | wgpu::DeviceType::Cpu) {
            wanted |= wgpu::Features::MAPPABLE_PRIMARY_BUFFERS;
        }
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("jostle"),
            required_features: adapter.features() & (wanted - options.withheld),
            required_limits: options.limits.clone().unwrap_or_else(|| adapter.limits()),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::device(format!("cannot open {}: {error}", info.name)))?;
        let gpu = Self { origin: Some((instance, adapter)), ..Self::from_device(device, queue, info) };
        let on_loss = gpu.fault_recorder();
        gpu.device.set_device_lost_callback(move |_, message| on_loss(format!("the device was lost: {message}")));
        let on_error = gpu.fault_recorder();
        gpu.device.on_uncaptured_error(Arc::new(move |error| on_error(error.to_string())));
        Ok(gpu)
    }

    /// Uses a device that the caller opened. Its error callbacks are left alone.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue, info: wgpu::AdapterInfo) -> Self {
        Self { device, queue, info, kernels: KernelCache::default(), origin: None, fault: Arc::default() }
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The adapter's name, kind and driver.
    pub fn info(&self) -> &wgpu::AdapterInfo {
        &self.info
    }

    /// The instance and adapter, if jostle opened the device itself.
    pub fn origin(&self) -> Option<(&wgpu::Instance, &wgpu::Adapter)> {
        self.origin.as_ref().map(|(instance, adapter)| (instance, adapter))
    }

    pub(crate) fn has(&self, features: wgpu::Features) -> bool {
        self.device.features().contains(features)
    }

    /// Fails if the device has been lost or has rejected a command.
    pub(crate) fn check(&self) -> Result<()> {
        match self.fault.lock().ok().and_then(|fault| fault.clone()) {
            Some(message) => Err(Error::device(format!("{} failed: {message}", self.info.name))),
            None => Ok(()),
        }
    }

    fn fault_recorder(&self) -> impl Fn(String) + Send + Sync + 'static {
        let fault = Arc::clone(&self.fault);
        move |message| {
            if let Ok(mut fault) = fault.lock() {
                fault.get_or_insert(message);
            }
        }
    }
}

fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::PRIMARY;
    // Validating an indirect dispatch triples its cost, but DX12 needs it to report the number of workgroups.
    descriptor.flags =
        if cfg!(windows) { wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL } else { wgpu::InstanceFlags::empty() };
    // Refusing an allocation gives an error that can be reported; overcommitting loses the device.
    descriptor.memory_budget_thresholds.for_resource_creation = Some(97);
    wgpu::Instance::new(descriptor.with_env())
}

fn ranked_adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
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

fn choose(adapters: Vec<wgpu::Adapter>, wanted: Option<&str>) -> Result<wgpu::Adapter> {
    let names: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
    let Some(wanted) = wanted else {
        return adapters.into_iter().next().ok_or_else(|| Error::device("no GPU adapter was found"));
    };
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
