//! A sort that is ready to record, and how one is put together.

use super::Sorter;
use super::list::{Columns, List, Region};
use super::template::Template;
use super::tuning::{Shape, Tuning};
use crate::error::{Error, Result};
use crate::gpu::{Kernel, Recorder, StageTimer, storage_buffer, storage_buffer_with, workgroup_grid};

/// The dispatches and scratch memory that sort one list in place. A [`Sorter`] makes it.
#[derive(Debug, Default)]
pub struct Plan {
    steps: Vec<Step>,
    scratch_bytes: u64,
}

#[derive(Debug)]
struct Step {
    stage: &'static str,
    kernel: Kernel,
    buffers: wgpu::BindGroup,
    grid: [u32; 2],
}

impl Plan {
    /// Records the sort of whatever the buffers hold when it runs. It can be recorded any number of times.
    ///
    /// With a timer, each stage gets a compute pass of its own and a name such as `sort: scatter`.
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder, timer: Option<&mut StageTimer>) {
        self.record_stages(&mut Recorder::new(encoder, timer));
    }

    /// The GPU memory that the plan holds besides the caller's buffers.
    pub fn scratch_bytes(&self) -> u64 {
        self.scratch_bytes
    }

    /// How many dispatches it records.
    pub fn dispatches(&self) -> usize {
        self.steps.len()
    }

    /// Records the sort as a single stage, whose time is that of an untimed sort.
    pub(crate) fn record_whole(&self, encoder: &mut wgpu::CommandEncoder, timer: Option<&mut StageTimer>) {
        let mut recorder = Recorder::new(encoder, timer);
        for step in &self.steps {
            step.kernel.dispatch(recorder.stage("sort"), &step.buffers, step.grid);
        }
    }

    pub(super) fn record_stages(&self, recorder: &mut Recorder) {
        for step in &self.steps {
            step.kernel.dispatch(recorder.stage(step.stage), &step.buffers, step.grid);
        }
    }
}

/// One dispatch, before its buffers are bound.
pub(super) struct Dispatch<'a> {
    pub stage: &'static str,
    pub kernel: &'a Kernel,
    pub groups: u32,
    /// The `round` and `size` of `SortParameters`.
    pub parameters: [u32; 2],
    /// The copy of the list that is read, and the one that is written.
    pub sides: [&'a Columns; 2],
    pub scratch: &'a [(&'a str, &'a Region)],
}

/// A [`Plan`] under assembly.
pub(super) struct Planner<'a> {
    pub sorter: &'a Sorter,
    pub list: &'a List<'a>,
    pub tuning: Tuning,
    pub limits: wgpu::Limits,
    pub plan: Plan,
}

impl Planner<'_> {
    pub fn kernel(&self, template: &Template, entry: &'static str) -> Result<Kernel> {
        self.sorter.kernel(&template.append_to(self.list.source(template.in_place), self.tuning.unroll), entry)
    }

    /// Zeroed memory that lives as long as the plan.
    pub fn scratch(&mut self, label: &str, bytes: u64) -> Result<Region> {
        self.check_binding(label, bytes)?;
        let buffer = storage_buffer(&self.sorter.device, label, bytes)?;
        self.plan.scratch_bytes += buffer.size();
        Ok(Region { buffer, bytes })
    }

    /// Room for a second copy of the list.
    pub fn scratch_columns(&mut self) -> Result<Columns> {
        let Columns { keys, values } = &self.list.columns;
        Ok(Columns {
            keys: keys.as_ref().map(|keys| self.scratch("sort keys", keys.bytes)).transpose()?,
            values: values.as_ref().map(|values| self.scratch("sort values", values.bytes)).transpose()?,
        })
    }

    /// How many workgroups to give a kernel whose workgroups take tile after tile.
    pub fn reducing_groups(&self, shape: Shape) -> u32 {
        let most = self.limits.max_compute_workgroups_per_dimension.saturating_pow(2);
        self.list.count.div_ceil(shape.tile()).min(self.tuning.reducing_groups).min(most)
    }

    pub fn check_binding(&self, what: &str, bytes: u64) -> Result<()> {
        let (count, limit) = (self.list.count, self.limits.max_storage_buffer_binding_size);
        if bytes > limit {
            return Err(Error::input(format!(
                "a list of {count} needs {bytes} bytes for the {what}, but this device binds at most {limit}"
            )));
        }
        Ok(())
    }

    pub fn push(&mut self, dispatch: Dispatch) -> Result<()> {
        let Dispatch { stage, kernel, groups, parameters: [round, size], sides: [source, target], scratch } = dispatch;
        let Sorter { device, queue, .. } = self.sorter;
        let (count, most) = (self.list.count, self.limits.max_compute_workgroups_per_dimension);
        if u64::from(groups) > u64::from(most).pow(2) {
            return Err(Error::input(format!(
                "a list of {count} needs {groups} workgroups, but this device runs at most {most} by {most}"
            )));
        }
        let parameters = storage_buffer_with(device, queue, "sort parameters", &[count, round, size])?;
        self.plan.scratch_bytes += parameters.size();
        let buffers = kernel.bind(device, |name| match name {
            "sort_parameters" => Some(parameters.as_entire_buffer_binding()),
            "source_keys" => source.keys.as_ref().map(Region::binding),
            "source_values" => source.values.as_ref().map(Region::binding),
            "target_keys" => target.keys.as_ref().map(Region::binding),
            "target_values" => target.values.as_ref().map(Region::binding),
            _ => scratch.iter().find(|(known, _)| *known == name).map(|(_, region)| region.binding()),
        })?;
        self.plan.steps.push(Step { stage, kernel: kernel.clone(), buffers, grid: workgroup_grid(device, groups) });
        Ok(())
    }
}
