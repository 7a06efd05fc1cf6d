//! Bringing parts of buffers to the host, with or without waiting for them.

use std::marker::PhantomData;
use std::ops::Range;

use super::binding::Memory;
use super::buffer::{Buffer, allocate};
use super::context::Context;
use super::mapping::{Mapping, Wait};
use super::shared::Shared;
use crate::error::{Error, Result};

/// A staging buffer that is used again and again: [`ask`](Self::ask) for some parts, [`submit`](Self::submit),
/// [`poll`](Self::poll) until they have arrived, and [`read`](Self::read) them.
#[derive(Debug, Default)]
pub(crate) struct Download {
    staging: Option<wgpu::Buffer>,
    /// The source, the bytes there and their offset in the staging buffer.
    copies: Vec<(wgpu::Buffer, Range<u64>, u64)>,
    progress: Progress,
    /// So many of the replicas that follow also have their parts brought, with no further copies.
    pub followers: usize,
    /// See [`spinning`](Self::spinning).
    pub spins: bool,
}

#[derive(Debug, Default)]
enum Progress {
    #[default]
    Idle,
    Submitted(Mapping),
    Arrived,
}

/// Where in a download some elements will be. The default has none.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Part<T> {
    offset: usize,
    count: usize,
    /// The bytes to the next replica's.
    stride: usize,
    double: bool,
    element: PhantomData<T>,
}

/// What a download has brought.
#[derive(Clone, Copy)]
pub(crate) struct Downloaded<'a> {
    bytes: &'a [u8],
    follower: usize,
}

impl<'a> Downloaded<'a> {
    pub fn get<T: Shared>(self, part: Part<T>) -> Elements<'a, T> {
        let bytes = &self.bytes[part.offset + self.follower * part.stride..];
        Elements::new(&bytes[..part.count * T::stride(part.double)], part.double)
    }

    /// The same parts of the replica that comes so many later. See [`Download::followers`].
    pub fn of_follower(self, follower: usize) -> Self {
        Self { follower, ..self }
    }
}

/// An array in the device's layout.
#[derive(Clone, Copy)]
pub(crate) struct Elements<'a, T> {
    pub bytes: &'a [u8],
    double: bool,
    element: PhantomData<T>,
}

impl<'a, T: Shared> Elements<'a, T> {
    pub fn new(bytes: &'a [u8], double: bool) -> Self {
        Self { bytes, double, element: PhantomData }
    }

    pub fn len(self) -> usize {
        self.bytes.len() / T::stride(self.double)
    }

    #[inline]
    pub fn at(self, index: usize) -> T {
        T::read(&self.bytes[index * T::stride(self.double)..], self.double)
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = T> + 'a {
        self.bytes.chunks_exact(T::stride(self.double)).map(move |bytes| T::read(bytes, self.double))
    }
}

impl Download {
    /// One whose waits keep their thread awake, which spares a tenth of a millisecond each. On a software adapter that would
    /// take a core from the device, so there they sleep.
    pub fn spinning() -> Self {
        Self { spins: true, ..Self::default() }
    }

    /// Adds some `elements` of `buffer` to the next submission.
    pub fn ask<T: Shared>(&mut self, context: &Context, buffer: &Buffer<T>, elements: Range<usize>) -> Part<T> {
        if elements.is_empty() { Part::default() } else { self.ask_in(context, buffer.memory(), elements) }
    }

    /// The same for a buffer that was made elsewhere.
    pub fn ask_raw<T: Shared>(&mut self, context: &Context, buffer: &wgpu::Buffer, elements: Range<usize>) -> Part<T> {
        self.ask_in(context, &Memory::whole(buffer.clone()), elements)
    }

    fn ask_in<T: Shared>(&mut self, context: &Context, memory: &Memory, elements: Range<usize>) -> Part<T> {
        let [start, end] =
            [elements.start, elements.end].map(|at| memory.offset + (at * T::stride(context.double)) as u64);
        let (offset, stride) = (self.end(), memory.bytes as usize);
        self.copies.push((memory.buffer.clone(), start..end + (self.followers * stride) as u64, offset));
        Part { offset: offset as usize, count: elements.len(), stride, double: context.double, element: PhantomData }
    }

    fn end(&self) -> u64 {
        self.copies.last().map_or(0, |(_, bytes, offset)| (offset + bytes.end - bytes.start).next_multiple_of(32))
    }

    /// Submits `encoder`, followed by the copies that were asked for. An earlier download that was not read is dropped.
    pub fn submit(&mut self, context: &Context, mut encoder: wgpu::CommandEncoder) -> Result<()> {
        let (bytes, copies) = (self.end(), std::mem::take(&mut self.copies));
        let is_free = matches!(std::mem::take(&mut self.progress), Progress::Idle);
        let staging = match self.staging.take().filter(|staging| is_free && staging.size() >= bytes) {
            Some(staging) => staging,
            None => {
                let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
                allocate(&context.gpu.device, "read-back", bytes, usage)?
            }
        };
        for (source, bytes, offset) in copies {
            encoder.copy_buffer_to_buffer(&source, bytes.start, &staging, offset, bytes.end - bytes.start);
        }
        let submission = context.gpu.queue.submit([encoder.finish()]);
        let mapping = Mapping::new(&staging, wgpu::MapMode::Read, 0..staging.size(), Some(submission));
        (self.staging, self.progress) = (Some(staging), Progress::Submitted(mapping));
        Ok(())
    }

    /// Whether what was submitted has arrived.
    pub fn poll(&mut self, context: &Context, wait: Wait) -> Result<bool> {
        let spins = self.spins && !context.gpu.is_software();
        while let Progress::Submitted(mapping) = &mut self.progress {
            match mapping.poll(&context.gpu, if spins { Wait::No } else { wait }) {
                Ok(true) => self.progress = Progress::Arrived,
                Ok(false) if wait == Wait::No => break,
                Ok(false) => std::thread::yield_now(),
                Err(error) => {
                    *self = Self::default();
                    return Err(error);
                }
            }
        }
        Ok(matches!(self.progress, Progress::Arrived))
    }

    /// Hands what has arrived to `read`. Any thread may do this.
    pub fn read<R>(&mut self, read: impl FnOnce(Downloaded<'_>) -> R) -> Result<R> {
        let (Some(staging), Progress::Arrived) = (&self.staging, &self.progress) else {
            return Err(Error::device("results were read before they arrived"));
        };
        let result = read(Downloaded { bytes: &staging.get_mapped_range(..), follower: 0 });
        staging.unmap();
        self.progress = Progress::Idle;
        Ok(result)
    }

    /// Submits, waits and reads.
    pub fn fetch<R>(
        &mut self,
        context: &Context,
        encoder: wgpu::CommandEncoder,
        read: impl FnOnce(Downloaded<'_>) -> R,
    ) -> Result<R> {
        self.submit(context, encoder)?;
        self.poll(context, Wait::UntilDone)?;
        self.read(read)
    }

    /// The size of the staging buffer.
    pub fn bytes(&self) -> u64 {
        self.staging.as_ref().map_or(0, wgpu::Buffer::size)
    }
}
