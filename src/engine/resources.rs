//! The engine's buffers by name, its compiled kernels, and dispatches that join the two.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use bytemuck::Pod;
use indexmap::IndexMap;

use crate::error::{Error, Result};
use crate::gpu::{Gpu, Kernel, Readback, Recorder, Source, storage_buffer, workgroup_grid};
use crate::sort::Sorter;

/// Past this many, compiled kernels are forgotten, so that a long session of edits does not grow without bound.
const MOST_KERNELS: usize = 256;

/// Buffers are found by the name that a shader declares, with three conventions:
///
/// - `x` and `next_x` are a pair. A step reads one and writes the other, and they trade names for the next step.
/// - `writable_x` is `x`, for a kernel that writes what the others only read.
/// - `x/0`, `x/1`, ... are the parts of `x`, of which each segment of a dispatch sees its own.
pub(super) struct Resources {
    pub gpu: Gpu,
    /// It keeps the kernels of the library's sorts.
    pub sorter: Sorter,
    buffers: IndexMap<String, wgpu::Buffer>,
    kernels: RefCell<HashMap<(String, String), Kernel>>,
    pub bytes_uploaded: u64,
}

/// A kernel with its buffers bound, for steps of either parity.
#[derive(Clone)]
pub(super) struct Dispatch {
    stage: &'static str,
    kernel: Kernel,
    segments: Vec<([wgpu::BindGroup; 2], [u32; 2])>,
}

/// A staging buffer that is kept from one request to the next.
#[derive(Default)]
pub(super) struct Fetch {
    readback: Option<Readback>,
    ranges: Vec<(&'static str, Range<usize>)>,
}

impl Fetch {
    pub fn read<R>(&mut self, read: impl FnOnce(Fetched<'_>) -> R) -> Result<R> {
        let readback = self.readback.as_mut().ok_or_else(|| Error::device("nothing was requested"))?;
        Ok(readback.read(|data| read(Fetched { data, ranges: &self.ranges })))
    }

    pub fn bytes(&self) -> usize {
        self.readback.as_ref().map_or(0, |readback| readback.capacity() as usize)
    }
}

/// The bytes that a request brought back.
#[derive(Clone, Copy)]
pub(super) struct Fetched<'a> {
    data: &'a [u8],
    ranges: &'a [(&'static str, Range<usize>)],
}

impl<'a> Fetched<'a> {
    /// Empty if the buffer was not asked for.
    pub fn get(self, name: &str) -> &'a [u8] {
        self.ranges.iter().find(|(known, _)| *known == name).map_or(&[], |(_, range)| &self.data[range.clone()])
    }
}

impl Dispatch {
    /// One of its segments alone.
    pub fn segment(&self, index: usize) -> Self {
        Self { segments: vec![self.segments[index].clone()], ..self.clone() }
    }

    pub fn record(&self, recorder: &mut Recorder<'_>, parity: usize) {
        for (groups, grid) in &self.segments {
            self.kernel.dispatch(recorder.stage(self.stage), &groups[parity], *grid);
        }
    }
}

impl Resources {
    pub fn new(gpu: &Gpu) -> Self {
        let sorter = Sorter::new(&gpu.device, &gpu.queue);
        Self { gpu: gpu.clone(), sorter, buffers: IndexMap::new(), kernels: RefCell::default(), bytes_uploaded: 0 }
    }

    /// Makes sure that `name` holds at least `bytes`. A buffer that has to grow gets headroom, and one that is mostly
    /// unused shrinks. Either loses its contents, and dispatches made before it must be made again.
    pub fn reserve(&mut self, name: &str, bytes: usize) -> Result<()> {
        let bytes = bytes as u64;
        let size = match self.buffers.get(name).map(wgpu::Buffer::size) {
            Some(size) if (bytes..=2 * bytes + 4096).contains(&size) => return Ok(()),
            Some(size) if size < bytes => (bytes + bytes / 8).min(self.largest_binding() as u64).max(bytes),
            _ => bytes,
        };
        self.buffers.insert(name.to_owned(), storage_buffer(&self.gpu.device, name, size)?);
        Ok(())
    }

    /// Reserves `name` and `next_name`.
    pub fn reserve_pair(&mut self, name: &str, bytes: usize) -> Result<()> {
        self.reserve(name, bytes)?;
        self.reserve(&format!("next_{name}"), bytes)
    }

    /// Gives the name to a buffer that was made elsewhere.
    pub fn insert(&mut self, name: &str, buffer: wgpu::Buffer) {
        self.buffers.insert(name.to_owned(), buffer);
    }

    /// Frees the buffers whose names `unwanted` picks.
    pub fn release(&mut self, unwanted: impl Fn(&str) -> bool) {
        self.buffers.retain(|name, _| !unwanted(name));
    }

    pub fn largest_binding(&self) -> usize {
        let limits = self.gpu.device.limits();
        (limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 16 * 16) as usize
    }

    /// Reserves `name`, and fills it.
    pub fn upload<T: Pod>(&mut self, name: &str, data: &[T]) -> Result<()> {
        self.reserve(name, size_of_val(data))?;
        self.write(name, 0, data);
        Ok(())
    }

    /// Overwrites the start of a buffer that is large enough, before whatever is submitted next.
    pub fn write<T: Pod>(&mut self, name: &str, parity: usize, data: &[T]) {
        self.bytes_uploaded += size_of_val(data) as u64;
        self.gpu.queue.write_buffer(self.buffer(name, parity), 0, bytemuck::cast_slice(data));
    }

    /// The buffer that a step of this parity knows as `name`.
    ///
    /// # Panics
    /// If it was never reserved.
    pub fn buffer(&self, name: &str, parity: usize) -> &wgpu::Buffer {
        self.find(name, parity, 0).unwrap_or_else(|| panic!("no buffer is named `{name}`"))
    }

    fn find(&self, name: &str, parity: usize, segment: usize) -> Option<&wgpu::Buffer> {
        let name = name.trim_start_matches("writable_");
        let twin = name.strip_prefix("next_").map_or_else(|| format!("next_{name}"), str::to_owned);
        let swapped = self.buffers.get(&twin).filter(|_| parity == 1);
        swapped.or_else(|| self.buffers.get(name)).or_else(|| self.buffers.get(&format!("{name}/{segment}")))
    }

    /// Prepares `workgroups` of an entry point, whose time counts towards `stage`.
    pub fn dispatch(&self, stage: &'static str, source: &Source, entry: &str, workgroups: u32) -> Result<Dispatch> {
        self.dispatch_segments(stage, source, entry, &[workgroups])
    }

    /// The same, once for each segment.
    pub fn dispatch_segments(
        &self,
        stage: &'static str,
        source: &Source,
        entry: &str,
        workgroups: &[u32],
    ) -> Result<Dispatch> {
        let (device, kernel) = (&self.gpu.device, self.kernel(source, entry)?);
        let bind = |parity, segment| {
            kernel.bind(device, |name| self.find(name, parity, segment).map(wgpu::Buffer::as_entire_buffer_binding))
        };
        let segments = (workgroups.iter().enumerate())
            .map(|(segment, &count)| Ok(([bind(0, segment)?, bind(1, segment)?], workgroup_grid(device, count.max(1)))))
            .collect::<Result<_>>()?;
        Ok(Dispatch { stage, kernel, segments })
    }

    fn kernel(&self, source: &Source, entry: &str) -> Result<Kernel> {
        let mut kernels = self.kernels.borrow_mut();
        let key = (entry.to_owned(), source.text().to_owned());
        if let Some(kernel) = kernels.get(&key) {
            return Ok(kernel.clone());
        }
        if kernels.len() >= MOST_KERNELS {
            kernels.clear();
        }
        let kernel = Kernel::new(&self.gpu.device, source, entry)?;
        kernels.insert(key, kernel.clone());
        Ok(kernel)
    }

    /// The entry point and the text of every kernel compiled so far.
    #[cfg(test)]
    pub fn sources(&self) -> Vec<(String, String)> {
        self.kernels.borrow().keys().cloned().collect()
    }

    pub fn kernel_count(&self) -> usize {
        self.kernels.borrow().len()
    }

    pub fn encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }

    /// Records `dispatches` for a step of this parity.
    pub fn record<'a>(
        &self,
        dispatches: impl IntoIterator<Item = &'a Dispatch>,
        parity: usize,
    ) -> wgpu::CommandEncoder {
        let mut encoder = self.encoder();
        let mut recorder = Recorder::new(&mut encoder, None);
        dispatches.into_iter().for_each(|dispatch| dispatch.record(&mut recorder, parity));
        drop(recorder);
        encoder
    }

    /// Submits `encoder` with copies of the first bytes of each named buffer, and does not wait.
    pub fn request(
        &self,
        fetch: &mut Fetch,
        mut encoder: wgpu::CommandEncoder,
        parity: usize,
        wanted: &[(&'static str, usize)],
    ) -> Result<()> {
        fetch.ranges.clear();
        let mut end = 0;
        for &(name, bytes) in wanted.iter().filter(|(_, bytes)| *bytes > 0) {
            fetch.ranges.push((name, end..end + bytes));
            end = (end + bytes).next_multiple_of(32);
        }
        let readback = match fetch.readback.take() {
            Some(readback) if readback.capacity() >= end as u64 => readback,
            _ => Readback::new(&self.gpu.device, end as u64)?,
        };
        for (name, range) in &fetch.ranges {
            readback.copy(&mut encoder, self.buffer(name, parity), range.start as u64, range.len() as u64);
        }
        fetch.readback.insert(readback).submit(&self.gpu.queue, encoder);
        Ok(())
    }

    /// Waits for a [`request`](Self::request), and hands its bytes to `read`.
    pub fn receive<R>(&self, fetch: &mut Fetch, read: impl FnOnce(Fetched<'_>) -> R) -> Result<R> {
        self.arrive(fetch)?;
        fetch.read(read)
    }

    /// Waits for a [`request`](Self::request), whose bytes must then be [read](Fetch::read).
    pub fn arrive(&self, fetch: &mut Fetch) -> Result<()> {
        let arrived = fetch.readback.as_mut().map_or(Ok(()), |readback| readback.arrive(&self.gpu.device));
        let arrived = self.gpu.check().and(arrived);
        if arrived.is_err() {
            fetch.readback = None;
        }
        arrived
    }

    /// Bytes on the device, with the parts and the twin of a buffer counted under one name.
    pub fn sizes(&self) -> IndexMap<String, u64> {
        let mut sizes = IndexMap::new();
        for (name, buffer) in &self.buffers {
            let name = name.trim_start_matches("next_").split('/').next().unwrap_or_default();
            *sizes.entry(name.to_owned()).or_default() += buffer.size();
        }
        sizes
    }
}
