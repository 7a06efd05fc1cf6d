//! Memory on the device, typed by its elements.

use std::ops::Range;

use super::binding::{Binding, Bindings, Memory};
use super::context::Context;
use super::shared::Shared;
use super::stack::{ALIGNMENT, Layer, Share};
use crate::error::{Error, Result};

/// Large enough for one element of any array that a shader declares, so that empty data can be bound.
const SMALLEST_BUFFER: u64 = 256;

/// An array of `T` on the device, or a single one. It has no memory until some is reserved.
#[derive(Debug)]
pub(crate) struct Buffer<T> {
    binding: Binding<T>,
    memory: Option<Memory>,
    /// What keeps that memory its own, in a stack.
    share: Option<Share>,
}

impl<T: Shared> Buffer<T> {
    /// The buffer that shaders declare as `binding`.
    pub const fn new(binding: Binding<T>) -> Self {
        Self { binding, memory: None, share: None }
    }

    /// Makes room for `count` elements. A buffer that has to grow gets an eighth to spare, and one that is mostly unused
    /// shrinks. Either way it is zeroed, the result is `true`, and dispatches made before still bind the old memory.
    pub fn reserve(&mut self, context: &Context, count: usize) -> Result<bool> {
        let bytes = (count * T::stride(context.double)) as u64;
        if let Some(layer) = &context.layer {
            return self.reserve_in(context, layer, bytes.max(SMALLEST_BUFFER).next_multiple_of(ALIGNMENT));
        }
        let size = match self.memory.as_ref().map(|memory| memory.bytes) {
            Some(size) if (bytes..=2 * bytes + 4096).contains(&size) => return Ok(false),
            Some(size) if size < bytes => (bytes + bytes / 8).min(context.largest_binding()).max(bytes),
            _ => bytes,
        };
        self.memory = Some(Memory::whole(storage_buffer(&context.gpu.device, self.name(), size)?));
        Ok(true)
    }

    /// In a stack the size follows from the request alone, so that replicas with different pasts still agree on it.
    fn reserve_in(&mut self, context: &Context, layer: &Layer, bytes: u64) -> Result<bool> {
        if self.bytes() == bytes {
            return Ok(false);
        }
        self.release();
        let allocate = |bytes| storage_buffer(&context.gpu.device, self.name(), bytes);
        let (share, is_used) = layer.share(self.binding.id.number, bytes, allocate)?;
        let offset = layer.index as u64 * bytes;
        if is_used {
            let mut encoder = context.encoder();
            encoder.clear_buffer(share.buffer(), offset, Some(bytes));
            context.submit(encoder);
        }
        self.memory = Some(Memory { buffer: share.buffer().clone(), offset, bytes, stacked: Some(share.number()) });
        self.share = Some(share);
        Ok(true)
    }

    /// Reserves room for `values`, and writes them.
    pub fn upload(&mut self, context: &Context, values: &[T]) -> Result<()> {
        self.reserve(context, values.len())?;
        self.write(context, 0, values);
        Ok(())
    }

    /// Overwrites the elements from `first` on, before whatever is submitted next.
    pub fn write(&self, context: &Context, first: usize, values: &[T]) {
        self.write_bytes(context, first, &T::encode(values, context.double));
    }

    /// The same, for elements that are already encoded.
    pub fn write_bytes(&self, context: &Context, first: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            context.count_upload(bytes.len());
            let Memory { buffer, offset, .. } = self.memory();
            context.gpu.queue.write_buffer(buffer, offset + (first * T::stride(context.double)) as u64, bytes);
        }
    }

    /// Records a copy of some `elements` into the same places of `target`.
    pub fn copy_to(
        &self,
        context: &Context,
        encoder: &mut wgpu::CommandEncoder,
        target: &Self,
        elements: Range<usize>,
    ) {
        let [start, bytes] = [elements.start, elements.len()].map(|count| (count * T::stride(context.double)) as u64);
        let (from, to) = (self.memory(), target.memory());
        encoder.copy_buffer_to_buffer(&from.buffer, from.offset + start, &to.buffer, to.offset + start, bytes);
    }

    pub fn release(&mut self) {
        (self.memory, self.share) = (None, None);
    }

    /// # Panics
    /// If it has no memory, or shares it with other replicas.
    pub fn raw(&self) -> &wgpu::Buffer {
        assert!(self.share.is_none(), "`{}` is only a part of a buffer", self.name());
        &self.memory().buffer
    }

    pub(super) fn memory(&self) -> &Memory {
        self.memory.as_ref().unwrap_or_else(|| panic!("`{}` is used before it is reserved", self.name()))
    }

    pub fn name(&self) -> &'static str {
        self.binding.id.name
    }

    /// The elements that it has room for.
    pub fn capacity(&self, context: &Context) -> usize {
        self.bytes() as usize / T::stride(context.double)
    }

    /// The bytes that it takes on the device.
    pub fn bytes(&self) -> u64 {
        self.memory.as_ref().map_or(0, |memory| memory.bytes)
    }
}

impl Bindings {
    /// Binds a buffer where shaders declare it, if it has memory.
    pub fn add<T: Shared>(&mut self, buffer: &Buffer<T>) -> &mut Self {
        self.add_as(buffer.binding, buffer)
    }

    /// Binds it in the place of another.
    pub fn add_as<T: Shared>(&mut self, binding: Binding<T>, buffer: &Buffer<T>) -> &mut Self {
        match &buffer.memory {
            Some(memory) => self.insert(binding.id, buffer.name(), memory.clone()),
            None => self,
        }
    }
}

/// One struct of parameters, which is sent only when it changes.
#[derive(Debug)]
pub(crate) struct Uniform<T> {
    buffer: Buffer<T>,
    sent: Option<T>,
}

impl<T: Shared + PartialEq> Uniform<T> {
    pub const fn new(binding: Binding<T>) -> Self {
        Self { buffer: Buffer::new(binding), sent: None }
    }

    pub fn set(&mut self, context: &Context, value: T) -> Result<()> {
        if self.sent != Some(value) {
            self.buffer.upload(context, &[value])?;
            self.sent = Some(value);
        }
        Ok(())
    }

    pub fn buffer(&self) -> &Buffer<T> {
        &self.buffer
    }
}

/// Allocates, and gives an error where wgpu would panic.
pub(crate) fn allocate(
    device: &wgpu::Device,
    label: &str,
    bytes: u64,
    usage: wgpu::BufferUsages,
) -> Result<wgpu::Buffer> {
    let limit = device.limits().max_buffer_size;
    if bytes > limit {
        return Err(Error::device(format!("`{label}` needs {bytes} bytes, but a buffer here holds at most {limit}")));
    }
    let size = bytes.max(SMALLEST_BUFFER).next_multiple_of(16);
    let scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let buffer =
        device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false });
    match pollster::block_on(scope.pop()) {
        Some(_) => Err(Error::device(format!("out of GPU memory: `{label}` needs {bytes} bytes"))),
        None => Ok(buffer),
    }
}

/// A zeroed buffer of at least `bytes`, which can be bound as storage or as a uniform, and copied both ways.
pub(crate) fn storage_buffer(device: &wgpu::Device, label: &str, bytes: u64) -> Result<wgpu::Buffer> {
    use wgpu::BufferUsages as Usages;
    allocate(device, label, bytes, Usages::STORAGE | Usages::UNIFORM | Usages::COPY_SRC | Usages::COPY_DST)
}
