//! Untyped buffers and read-backs, for the modules that have not moved to [`Buffer`](super::Buffer).

use std::sync::mpsc;

use bytemuck::Pod;

use super::buffer::{allocate, storage_buffer};
use super::mapping::survives_poll;
use crate::error::{Error, Result};

/// A [`storage_buffer`] that starts with `data`.
pub(crate) fn storage_buffer_with<T: Pod>(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    label: &str,
    data: &[T],
) -> Result<wgpu::Buffer> {
    let buffer = storage_buffer(device, label, size_of_val(data) as u64)?;
    queue.write_buffer(&buffer, 0, bytemuck::cast_slice(data));
    Ok(buffer)
}

/// Reads the first `count` elements of `buffer`, and waits for them. For repeated reads, keep a [`Readback`].
pub(crate) fn read_buffer<T: Pod>(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
    count: usize,
) -> Result<Vec<T>> {
    let bytes = (count * size_of::<T>()) as u64;
    let mut readback = Readback::new(device, bytes)?;
    let mut encoder = device.create_command_encoder(&Default::default());
    readback.copy(&mut encoder, buffer, 0, bytes);
    readback.submit(queue, encoder);
    readback.wait(device, |data| bytemuck::pod_collect_to_vec(&data[..bytes as usize]))
}

/// A staging buffer that is used again and again: copy into it, submit, then wait.
#[derive(Debug)]
pub(crate) struct Readback {
    staging: wgpu::Buffer,
    pending: Option<(wgpu::SubmissionIndex, std::sync::Mutex<mpsc::Receiver<bool>>)>,
}

impl Readback {
    pub fn new(device: &wgpu::Device, bytes: u64) -> Result<Self> {
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        Ok(Self { staging: allocate(device, "read-back", bytes, usage)?, pending: None })
    }

    pub fn capacity(&self) -> u64 {
        self.staging.size()
    }

    /// Records a copy of the first `bytes` of `source` to `offset` in the staging buffer.
    pub fn copy(&self, encoder: &mut wgpu::CommandEncoder, source: &wgpu::Buffer, offset: u64, bytes: u64) {
        encoder.copy_buffer_to_buffer(source, 0, &self.staging, offset, bytes);
    }

    /// Submits the encoder that holds the copies, without waiting.
    pub fn submit(&mut self, queue: &wgpu::Queue, encoder: wgpu::CommandEncoder) {
        let submission = queue.submit([encoder.finish()]);
        let (sender, receiver) = mpsc::channel();
        self.staging.map_async(wgpu::MapMode::Read, .., move |result| {
            // Nobody listens if the read-back was dropped in the meantime.
            sender.send(result.is_ok()).ok();
        });
        self.pending = Some((submission, receiver.into()));
    }

    /// Waits for the submission and hands the whole staging buffer to `read`.
    pub fn wait<R>(&mut self, device: &wgpu::Device, read: impl FnOnce(&[u8]) -> R) -> Result<R> {
        self.arrive(device)?;
        Ok(self.read(read))
    }

    /// The first half of [`wait`](Self::wait).
    pub fn arrive(&mut self, device: &wgpu::Device) -> Result<()> {
        let lost = || Error::device("the device was lost while results were read back");
        let (submission, receiver) = self.pending.take().ok_or_else(lost)?;
        let wait = wgpu::PollType::Wait { submission_index: Some(submission), timeout: None };
        if !survives_poll(device, wait) || !receiver.into_inner().is_ok_and(|receiver| receiver.recv() == Ok(true)) {
            return Err(lost());
        }
        Ok(())
    }

    /// The second half, which any thread may do.
    pub fn read<R>(&mut self, read: impl FnOnce(&[u8]) -> R) -> R {
        let result = read(&self.staging.get_mapped_range(..));
        self.staging.unmap();
        result
    }
}
