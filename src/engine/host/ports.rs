//! Buffers that the host maps again and again. Where the adapter shares memory with the host, kernels bind these very
//! buffers. Elsewhere each has a twin on the device, and one copy joins the two.

use std::collections::HashMap;
use std::mem::MaybeUninit;
use std::sync::mpsc;

use bytemuck::Pod;
use rayon::prelude::*;
use wgpu::{BufferUsages, MapMode};

use crate::engine::resources::Resources;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, allocate, storage_buffer, survives_poll};

/// The particles in one thread's share of a conversion: enough to be worth waking it for.
pub(super) const SHARE: usize = 1 << 13;

struct Port {
    mode: MapMode,
    bytes: usize,
    mapped: wgpu::Buffer,
    twin: Option<wgpu::Buffer>,
    /// The bytes that the next copy carries.
    due: u64,
}

/// The ports, by the names under which shaders know them.
#[derive(Default)]
pub(in crate::engine) struct Ports(HashMap<&'static str, Port>);

impl Ports {
    /// Makes `name` a port of `bytes`. If its size changes, dispatches made before must be made again.
    pub(super) fn reserve(
        &mut self,
        resources: &mut Resources,
        name: &'static str,
        mode: MapMode,
        bytes: usize,
    ) -> Result<()> {
        let port = match self.0.remove(name) {
            Some(port) if port.bytes == bytes => port,
            _ => Port::new(&resources.gpu, name, mode, bytes)?,
        };
        resources.insert(name, port.twin.as_ref().unwrap_or(&port.mapped).clone());
        self.0.insert(name, port);
        Ok(())
    }

    /// Converts `items` straight into the port, in parallel. Gives `false` if `convert` refuses any.
    pub(super) fn fill<S: Sync, T: Pod + Send>(
        &mut self,
        resources: &mut Resources,
        name: &str,
        items: &[S],
        convert: impl Fn(&S) -> Option<T> + Sync,
    ) -> Result<bool> {
        let port = self.expect(name, items.len() * size_of::<T>());
        port.map(&resources.gpu)?;
        let mut view = port.mapped.get_mapped_range_mut(..port.due);
        let start = view.slice(..).as_raw_element_ptr().cast::<MaybeUninit<T>>();
        assert!(start.is_aligned());
        // SAFETY: the view is aligned, has room for one `T` for each item, and is not touched while the slice lives.
        // The slice is only written, and with plain data.
        let places = unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), items.len()) };
        let filled = places.par_chunks_mut(SHARE).zip(items.par_chunks(SHARE)).all(|(places, items)| {
            places.iter_mut().zip(items).all(|(place, item)| convert(item).map(|value| place.write(value)).is_some())
        });
        drop(view);
        port.mapped.unmap();
        resources.bytes_uploaded += if filled { port.due } else { 0 };
        Ok(filled)
    }

    fn expect(&mut self, name: &str, bytes: usize) -> &mut Port {
        let port = self.0.get_mut(name).unwrap_or_else(|| panic!("no port is named `{name}`"));
        port.due = bytes as u64;
        port
    }

    /// Records the copies of what has been filled, where any are needed.
    pub(super) fn send(&mut self, encoder: &mut wgpu::CommandEncoder) {
        for port in self.0.values_mut().filter(|port| port.mode == MapMode::Write && port.due > 0) {
            let bytes = std::mem::take(&mut port.due);
            port.twin.iter().for_each(|twin| encoder.copy_buffer_to_buffer(&port.mapped, 0, twin, 0, bytes));
        }
    }

    /// Brings the first bytes of a port to the host, and hands them to `read`.
    pub(super) fn read(&mut self, gpu: &Gpu, name: &str, bytes: usize, read: impl FnOnce(&[u8])) -> Result<()> {
        if bytes == 0 {
            read(&[]);
            return Ok(());
        }
        let port = self.expect(name, bytes);
        if let Some(twin) = &port.twin {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(twin, 0, &port.mapped, 0, port.due);
            gpu.queue.submit([encoder.finish()]);
        }
        port.map(gpu)?;
        read(&port.mapped.get_mapped_range(..port.due));
        port.mapped.unmap();
        Ok(())
    }

    /// The bytes that serve only to be copied from or to.
    pub fn staging_bytes(&self) -> usize {
        self.0.values().filter(|port| port.twin.is_some()).map(|port| port.bytes).sum()
    }
}

impl Port {
    fn new(gpu: &Gpu, name: &str, mode: MapMode, bytes: usize) -> Result<Self> {
        let (mapping, copying) = match mode {
            MapMode::Write => (BufferUsages::MAP_WRITE, BufferUsages::COPY_SRC),
            MapMode::Read => (BufferUsages::MAP_READ, BufferUsages::COPY_DST),
        };
        // A caller's own device may have the feature on a discrete GPU too, where it would cost dearly.
        let shares =
            gpu.has(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS) && gpu.info.device_type != wgpu::DeviceType::DiscreteGpu;
        let usage = mapping | if shares { BufferUsages::STORAGE } else { copying };
        let twin = (!shares).then(|| storage_buffer(&gpu.device, name, bytes as u64)).transpose()?;
        Ok(Self { mode, bytes, mapped: allocate(&gpu.device, name, bytes as u64, usage)?, twin, due: 0 })
    }

    /// Maps the bytes that are due, once the device is done with them.
    fn map(&self, gpu: &Gpu) -> Result<()> {
        let (sender, receiver) = mpsc::channel();
        self.mapped.map_async(self.mode, ..self.due, move |result| {
            sender.send(result.is_ok()).ok();
        });
        if survives_poll(&gpu.device, wgpu::PollType::wait_indefinitely()) && receiver.recv() == Ok(true) {
            return Ok(());
        }
        gpu.check().and(Err(Error::device("the device was lost while a buffer was mapped")))
    }
}
