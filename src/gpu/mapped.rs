//! Buffers that the host maps again and again.

use std::mem::MaybeUninit;
use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;
use wgpu::{BufferUsages, MapMode};

use super::binding::{Binding, Bindings};
use super::buffer::{allocate, storage_buffer};
use super::context::Context;
use super::download::Elements;
use super::mapping::{Mapping, Wait};
use super::shared::Shared;
use crate::error::Result;

/// The elements in one thread's share of a conversion: enough to be worth waking it for.
pub(crate) const SHARE: usize = 1 << 13;

/// An array that the host either writes or reads in place. Where the adapter shares memory with the host, kernels bind
/// that very memory. Elsewhere they bind a buffer on the device, and one copy joins the two.
pub(crate) struct MappedBuffer<T> {
    binding: Binding<T>,
    mode: MapMode,
    memory: Option<Memory>,
    /// The bytes that have been filled and not yet sent.
    filled: u64,
}

struct Memory {
    bytes: u64,
    mapped: wgpu::Buffer,
    on_device: Option<wgpu::Buffer>,
}

impl<T: Shared> MappedBuffer<T> {
    pub const fn new(binding: Binding<T>, mode: MapMode) -> Self {
        Self { binding, mode, memory: None, filled: 0 }
    }

    /// Makes room for exactly `count` elements. If that changes its size the result is `true`, and dispatches made
    /// before still bind the old memory.
    pub fn reserve(&mut self, context: &Context, count: usize) -> Result<bool> {
        let (gpu, name, bytes) = (&context.gpu, self.binding.id.name, (count * T::stride(context.double)) as u64);
        if self.memory.as_ref().is_some_and(|memory| memory.bytes == bytes) {
            return Ok(false);
        }
        (self.memory, self.filled) = (None, 0);
        let (mapping, copying) = match self.mode {
            MapMode::Write => (BufferUsages::MAP_WRITE, BufferUsages::COPY_SRC),
            MapMode::Read => (BufferUsages::MAP_READ, BufferUsages::COPY_DST),
        };
        // A caller's own device may have the feature on a discrete GPU too, where it would cost dearly.
        let shares =
            gpu.has(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS) && gpu.info.device_type != wgpu::DeviceType::DiscreteGpu;
        let usage = mapping | if shares { BufferUsages::STORAGE } else { copying };
        let on_device = (!shares).then(|| storage_buffer(&gpu.device, name, bytes)).transpose()?;
        self.memory = Some(Memory { bytes, mapped: allocate(&gpu.device, name, bytes, usage)?, on_device });
        Ok(true)
    }

    /// Converts `items` straight into the buffer, in parallel. Gives `false` if `convert` refuses any.
    pub fn fill<S: Sync, E: Pod + Send>(
        &mut self,
        context: &Context,
        items: &[S],
        convert: impl Fn(&S) -> Option<E> + Sync,
    ) -> Result<bool> {
        let bytes = (items.len() * size_of::<E>()) as u64;
        let mapped = self.map(context, 0..bytes)?;
        let mut view = mapped.get_mapped_range_mut(..bytes);
        let start = view.slice(..).as_raw_element_ptr().cast::<MaybeUninit<E>>();
        assert!(start.is_aligned());
        // SAFETY: the view is aligned, has room for one `E` for each item, and is not touched while the slice lives.
        // The slice is only written, and with plain data.
        let places = unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), items.len()) };
        let filled = places.par_chunks_mut(SHARE).zip(items.par_chunks(SHARE)).all(|(places, items)| {
            places.iter_mut().zip(items).all(|(place, item)| convert(item).map(|value| place.write(value)).is_some())
        });
        drop(view);
        mapped.unmap();
        self.filled = if filled { bytes } else { 0 };
        context.count_upload(self.filled as usize);
        Ok(filled)
    }

    /// Records the copy of what has been filled, if one is needed.
    pub fn send(&mut self, encoder: &mut wgpu::CommandEncoder) {
        if let (Some(Memory { mapped, on_device: Some(target), .. }), 1..) = (&self.memory, self.filled) {
            encoder.copy_buffer_to_buffer(mapped, 0, target, 0, self.filled);
        }
        self.filled = 0;
    }

    /// Waits for some `elements` to come to the host, and hands them to `read`.
    pub fn read(&self, context: &Context, elements: Range<usize>, read: impl FnOnce(Elements<'_, T>)) -> Result<()> {
        if elements.is_empty() {
            read(Elements::new(&[], context.double));
            return Ok(());
        }
        let [start, end] = [elements.start, elements.end].map(|index| (index * T::stride(context.double)) as u64);
        if let Some(Memory { mapped, on_device: Some(source), .. }) = &self.memory {
            let mut encoder = context.encoder();
            encoder.copy_buffer_to_buffer(source, start, mapped, start, end - start);
            context.submit(encoder);
        }
        let mapped = self.map(context, start..end)?;
        read(Elements::new(&mapped.get_mapped_range(start..end), context.double));
        mapped.unmap();
        Ok(())
    }

    /// Maps `bytes`, once the device is done with them.
    fn map(&self, context: &Context, bytes: Range<u64>) -> Result<&wgpu::Buffer> {
        let name = self.binding.id.name;
        let memory = self.memory.as_ref().unwrap_or_else(|| panic!("`{name}` is used before it is reserved"));
        Mapping::new(&memory.mapped, self.mode, bytes, None).poll(&context.gpu, Wait::UntilDone)?;
        Ok(&memory.mapped)
    }

    pub fn bind(&self, bindings: &mut Bindings) {
        if let Some(Memory { mapped, on_device, .. }) = &self.memory {
            bindings.add_raw(self.binding, on_device.as_ref().unwrap_or(mapped), None);
        }
    }

    /// The bytes that serve only to be copied from or to.
    pub fn staging_bytes(&self) -> u64 {
        self.memory.as_ref().filter(|memory| memory.on_device.is_some()).map_or(0, |memory| memory.bytes)
    }
}
