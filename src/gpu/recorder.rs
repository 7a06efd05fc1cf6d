//! Records dispatches as named stages, which share one compute pass unless they are being timed.

use indexmap::IndexMap;

use super::read_buffer;
use crate::error::Result;

/// Milliseconds of GPU time for each stage, in the order in which the stages first ran.
pub type StageTimes = IndexMap<String, f64>;

/// Measures the GPU time of named stages with timestamp queries.
#[derive(Debug)]
pub struct StageTimer {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    stages: Vec<&'static str>,
    in_software: bool,
}

impl StageTimer {
    /// The most stages that can be recorded between two reads. Later ones run untimed.
    pub const CAPACITY: usize = wgpu::QUERY_SET_MAX_QUERIES as usize / 2;

    /// A timer, or `None` if the device was opened without [`wgpu::Features::TIMESTAMP_QUERY`].
    pub fn new(device: &wgpu::Device) -> Option<Self> {
        device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("stage timer"),
                ty: wgpu::QueryType::Timestamp,
                count: wgpu::QUERY_SET_MAX_QUERIES,
            }),
            resolved: device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("timestamps"),
                size: u64::from(wgpu::QUERY_SET_MAX_QUERIES * wgpu::QUERY_SIZE),
                usage: wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST,
                mapped_at_creation: false,
            }),
            stages: Vec::new(),
            in_software: device.adapter_info().device_type == wgpu::DeviceType::Cpu,
        })
    }

    /// Waits for the recorded stages, which must have been submitted, sums their times by name and starts afresh.
    pub fn read(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<StageTimes> {
        let stages = std::mem::take(&mut self.stages);
        let mut times = StageTimes::new();
        if stages.is_empty() {
            return Ok(times);
        }
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(&self.queries, 0..2 * stages.len() as u32, &self.resolved, 0);
        queue.submit([encoder.finish()]);
        let ticks: Vec<[u64; 2]> = read_buffer(device, queue, &self.resolved, stages.len())?;
        let milliseconds_per_tick = f64::from(queue.get_timestamp_period()) * 1e-6;
        for (stage, [start, end]) in stages.into_iter().zip(ticks) {
            *times.entry(stage.to_owned()).or_default() += end.saturating_sub(start) as f64 * milliseconds_per_tick;
        }
        Ok(times)
    }

    /// The timestamps for the pass of a stage that is about to begin.
    fn open(
        &mut self,
        stage: &'static str,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        if self.stages.len() >= Self::CAPACITY {
            return None;
        }
        let start = 2 * self.stages.len() as u32;
        self.stages.push(stage);
        let writes = |start, end| wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: start,
            end_of_pass_write_index: end,
        };
        if !self.in_software {
            return Some(writes(Some(start), Some(start + 1)));
        }
        // Once lavapipe has drawn to a window, it takes a timestamp only at the next barrier, which for a stage's start
        // would come after its work. It skips one that opens a command buffer, but not one between two writes.
        let timestamp_writes = Some(writes(Some(start), None));
        drop(encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes }));
        encoder.clear_buffer(&self.resolved, 0, Some(4));
        encoder.clear_buffer(&self.resolved, 0, Some(4));
        Some(writes(None, Some(start + 1)))
    }
}

/// Hands out the compute pass for each stage. Drop it before using the encoder again.
pub(crate) struct Recorder<'a> {
    pass: Option<wgpu::ComputePass<'static>>,
    stage: &'static str,
    encoder: &'a mut wgpu::CommandEncoder,
    timer: Option<&'a mut StageTimer>,
}

impl<'a> Recorder<'a> {
    pub fn new(encoder: &'a mut wgpu::CommandEncoder, timer: Option<&'a mut StageTimer>) -> Self {
        Self { pass: None, stage: "", encoder, timer }
    }

    pub fn stage(&mut self, stage: &'static str) -> &mut wgpu::ComputePass<'static> {
        // Timestamps between passes work on every backend; those inside a pass do not.
        if self.timer.is_some() && stage != self.stage {
            self.pass = None;
        }
        self.stage = stage;
        self.pass.get_or_insert_with(|| {
            let timestamp_writes = self.timer.as_mut().and_then(|timer| timer.open(stage, self.encoder));
            self.encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes })
                .forget_lifetime()
        })
    }
}
