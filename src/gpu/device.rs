//! Opening an adapter with all that it offers.

use std::sync::{Arc, Mutex};

use super::adapters;
use super::kernel::KernelCache;
use super::limits::{Needs, least_limits};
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
    #[cfg(test)]
    pub(super) collector: Option<super::collector::Collector>,
    origin: Option<(wgpu::Instance, wgpu::Adapter)>,
    /// The first error that the device reported outside an error scope.
    fault: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    /// The adapters of this machine, the most capable first.
    pub fn adapters() -> Vec<wgpu::Adapter> {
        adapters::ranked(&adapters::instance())
    }

    /// Opens the adapter that `options` names, or else the most capable one that opens. A name with no match is an
    /// error, never a fallback.
    pub fn open(options: &GpuOptions) -> Result<Self> {
        if let Some(name) = &options.adapter {
            let instance = adapters::instance();
            let adapter = adapters::named(adapters::ranked(&instance), name)?;
            return Self::open_adapter(instance, adapter, options);
        }
        let mut reasons = Vec::new();
        let gpu = Self::open_first(options, true, |_| Ok(()), |reason| reasons.push(reason));
        gpu.ok_or_else(|| match reasons.is_empty() {
            true => Error::device("no GPU adapter was found"),
            false => Error::device(reasons.join("; ")),
        })
    }

    /// The most capable adapter that opens and passes `trial`. `passed_over` is told what is wrong with each before it.
    pub(crate) fn open_first(
        options: &GpuOptions,
        takes_software: bool,
        trial: impl Fn(&Self) -> Result<()>,
        mut passed_over: impl FnMut(String),
    ) -> Option<Self> {
        let instance = adapters::instance();
        let is_wanted =
            |adapter: &wgpu::Adapter| takes_software || adapter.get_info().device_type != wgpu::DeviceType::Cpu;
        adapters::ranked(&instance).into_iter().filter(is_wanted).find_map(|adapter| {
            let wgpu::AdapterInfo { name, backend, .. } = adapter.get_info();
            let tried =
                Self::open_adapter(instance.clone(), adapter, options).and_then(|gpu| trial(&gpu).map(|()| gpu));
            tried.map_err(|error| passed_over(format!("{name} ({backend}) is passed over: {error}"))).ok()
        })
    }

    fn open_adapter(instance: wgpu::Instance, adapter: wgpu::Adapter, options: &GpuOptions) -> Result<Self> {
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

    /// Another device on the same adapter, whose queue does not wait for this one's.
    #[cfg(feature = "viewer")]
    pub(crate) fn open_twin(&self) -> Result<Self> {
        let (instance, adapter) = self.origin.clone().ok_or_else(|| Error::device("the device has no adapter"))?;
        Self::open_adapter(instance, adapter, &GpuOptions::default())
    }

    pub(crate) fn is_software(&self) -> bool {
        self.info.device_type == wgpu::DeviceType::Cpu
    }

    /// Uses a device that the caller opened. Its error callbacks are left alone.
    pub fn from_device(device: wgpu::Device, queue: wgpu::Queue, info: wgpu::AdapterInfo) -> Self {
        Self {
            device,
            queue,
            info,
            kernels: KernelCache::default(),
            #[cfg(test)]
            collector: None,
            origin: None,
            fault: Arc::default(),
        }
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// The device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// The adapter's name, type and driver.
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

    /// Fails if the device's limits are too low for some scenes.
    pub(crate) fn check_limits(&self) -> Result<()> {
        let shortage = Needs::allowed_by(&least_limits()).shortage(&self.device.limits());
        shortage.map_or(Ok(()), |shortage| Err(Error::device(format!("jostle {shortage}"))))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_adapter_that_fails_its_trial_is_passed_over_with_the_reason() {
        let options = GpuOptions { limits: Some(wgpu::Limits::default()), ..GpuOptions::default() };
        let mut reasons = Vec::new();
        assert!(Gpu::open_first(&options, true, Gpu::check_limits, |reason| reasons.push(reason)).is_none());
        assert_eq!(reasons.len(), Gpu::adapters().len());
        assert!(reasons[0].starts_with(&Gpu::adapters()[0].get_info().name), "{reasons:?}");
        let reason = "is passed over: jostle needs 16 storage buffers in a kernel, but the device allows 8";
        assert!(reasons[0].ends_with(reason), "{reasons:?}");

        let options = GpuOptions { limits: Some(least_limits()), ..GpuOptions::default() };
        assert!(Gpu::open_first(&options, true, Gpu::check_limits, |reason| panic!("{reason}")).is_some());
    }
}
