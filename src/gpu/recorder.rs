//! Records dispatches as named passes, which share one of wgpu's compute passes unless they are being timed.

use indexmap::IndexMap;

use super::{Context, Download, Gpu};
use crate::error::Result;

/// Milliseconds of GPU time for each pass, in the order in which the passes first ran.
pub type StageTimes = IndexMap<String, f64>;

/// Measures the GPU time of passes, which are named groups of dispatches, with timestamp queries.
#[derive(Debug)]
pub struct StageTimer {
    device: wgpu::Device,
    /// Held only from the first pass to the next read, since Metal allows a process no more than 32.
    queries: Option<wgpu::QuerySet>,
    resolved: wgpu::Buffer,
    passes: Vec<&'static str>,
    in_software: bool,
}

impl StageTimer {
    /// The most passes that can be recorded between two reads. Later ones run untimed.
    pub const CAPACITY: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;

    /// A timer, or `None` if the device was opened without [`wgpu::Features::TIMESTAMP_QUERY`].
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            device: device.clone(),
            queries: None,
            resolved: device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("timestamps"),
                size: u64::from(wgpu::QUERY_SET_MAX_QUERIES * wgpu::QUERY_SIZE),
                usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            passes: Vec::new(),
            in_software: device.adapter_info().device_type == wgpu::DeviceType::Cpu,
        })
    }

    /// Waits for the recorded passes, which must have been submitted, sums their times by name and starts afresh.
    pub fn read(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<StageTimes> {
        let (passes, mut times) = (std::mem::take(&mut self.passes), StageTimes::new());
        let Some(queries) = self.queries.take() else { return Ok(times) };
        let context = Context::new(&Gpu::from_device(device.clone(), queue.clone(), device.adapter_info()), false);
        let (mut encoder, mut download) = (context.encoder(), Download::default());
        encoder.resolve_query_set(&queries, 0..2 * passes.len() as u32, &self.resolved, 0);
        let stamps = download.ask_raw::<[u32; 4]>(&context, &self.resolved, 0..passes.len());
        let ticks: Vec<[u64; 2]> =
            download.fetch(&context, encoder, |data| bytemuck::pod_collect_to_vec(data.get(stamps).bytes))?;
        let milliseconds_per_tick = f64::from(queue.get_timestamp_period()) * 1e-6;
        for (pass, [start, end]) in passes.into_iter().zip(ticks) {
            *times.entry(pass.to_owned()).or_default() += end.saturating_sub(start) as f64 * milliseconds_per_tick;
        }
        Ok(times)
    }

    /// The timestamps for a pass that is about to begin.
    fn open(
        &mut self,
        name: &'static str,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        if self.passes.len() >= Self::CAPACITY {
            return None;
        }
        let start = 2 * self.passes.len() as u32;
        self.passes.push(name);
        let query_set = &*self.queries.get_or_insert_with(|| {
            self.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("pass timer"),
                ty: wgpu::QueryType::Timestamp,
                count: wgpu::QUERY_SET_MAX_QUERIES,
            })
        });
        let writes = |start, end| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: start,
            end_of_pass_write_index: end,
        };
        if !self.in_software {
            return Some(writes(Some(start), Some(start + 1)));
        }
        // Once lavapipe has drawn to a window, it takes a timestamp only at the next barrier, which for a pass's start
        // would come after its work. It skips one that opens a command buffer, but not one between two writes.
        let timestamp_writes = Some(writes(Some(start), None));
        drop(encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }));
        encoder.clear_buffer(&self.resolved, 0, Some(4));
        encoder.clear_buffer(&self.resolved, 0, Some(4));
        Some(writes(None, Some(start + 1)))
    }
}

/// Hands out the compute pass for each named one. Drop it before using the encoder again.
pub(crate) struct Recorder<'a> {
    pass: Option<wgpu::ComputePass<'static>>,
    name: &'static str,
    encoder: &'a mut wgpu::CommandEncoder,
    timer: Option<&'a mut StageTimer>,
}

impl<'a> Recorder<'a> {
    pub fn new(encoder: &'a mut wgpu::CommandEncoder, timer: Option<&'a mut StageTimer>) -> Self {
        Self { pass: None, name: "", encoder, timer }
    }

    pub fn pass(&mut self, name: &'static str) -> &mut wgpu::ComputePass<'static> {
        // Timestamps between passes work on every backend; those inside a pass do not.
        if self.timer.is_some() && name != self.name {
            self.pass = None;
        }
        self.name = name;
        self.pass.get_or_insert_with(|| {
            let timestamp_writes = self.timer.as_mut().and_then(|timer| timer.open(name, self.encoder));
            self.encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes })
                .forget_lifetime()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timer_holds_a_query_set_only_until_it_is_read() {
        let gpu = Gpu::open(&Default::default()).unwrap();
        let (context, mut timer) = (Context::new(&gpu, false), StageTimer::new(&gpu.device).unwrap());
        for names in [["first", "second"], ["third", "fourth"]] {
            assert!(timer.queries.is_none());
            let mut encoder = context.encoder();
            let mut recorder = Recorder::new(&mut encoder, Some(&mut timer));
            for name in names {
                recorder.pass(name);
            }
            drop(recorder);
            context.submit(encoder);
            assert!(timer.read(&gpu.device, &gpu.queue).unwrap().keys().eq(names));
        }
    }
}
