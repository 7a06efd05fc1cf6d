//! A sort that is ready to record, and how one is put together.

use super::list::{Columns, List, Region};
use super::template::Template;
use super::tuning::{Shape, Tuning};
use crate::error::{Error, Result};
use crate::gpu::shaders::sort::SortParameters;
use crate::gpu::shaders::sort::buffers::SORT_PARAMETERS;
use crate::gpu::{Binding, Bindings, Buffer, Context, Dispatch, Kernel, Recorder, StageTimer, storage_buffer};

/// The dispatches and scratch memory that sort one list in place. A [`Sorter`](super::Sorter) makes it.
#[derive(Debug, Default)]
pub struct Plan {
    /// Each with the name of its pass.
    dispatches: Vec<(&'static str, Dispatch)>,
    scratch_bytes: u64,
}

impl Plan {
    /// Records the sort of whatever the buffers hold when it runs. It can be recorded any number of times.
    ///
    /// With a timer, each pass is timed under a name such as `sort: scatter`.
    pub fn record(&self, encoder: &mut wgpu::CommandEncoder, timer: Option<&mut StageTimer>) {
        self.record_passes(&mut Recorder::new(encoder, timer));
    }

    /// The GPU memory that the plan holds besides the caller's buffers.
    pub fn scratch_bytes(&self) -> u64 {
        self.scratch_bytes
    }

    /// How many dispatches it records.
    pub fn dispatches(&self) -> usize {
        self.dispatches.len()
    }

    /// Records the sort as a single pass, whose time is that of an untimed sort.
    pub(crate) fn record_whole(&self, encoder: &mut wgpu::CommandEncoder, timer: Option<&mut StageTimer>) {
        let mut recorder = Recorder::new(encoder, timer);
        self.dispatches.iter().for_each(|(_, dispatch)| dispatch.record(recorder.pass("sort")));
    }

    pub(super) fn record_passes(&self, recorder: &mut Recorder) {
        self.dispatches.iter().for_each(|(pass, dispatch)| dispatch.record(recorder.pass(pass)));
    }
}

/// One dispatch, before its buffers are bound.
pub(super) struct Launch<'a> {
    pub pass: &'static str,
    pub kernel: &'a Kernel,
    pub groups: u32,
    /// The `round` and `size` of `SortParameters`.
    pub parameters: [u32; 2],
    /// The copy of the list that is read, and the one that is written.
    pub sides: [&'a Columns; 2],
    pub scratch: &'a Bindings,
}

/// A [`Plan`] under assembly.
pub(super) struct Planner<'a> {
    pub context: &'a Context,
    pub list: &'a List<'a>,
    pub tuning: Tuning,
    pub limits: wgpu::Limits,
    pub plan: Plan,
}

impl Planner<'_> {
    pub fn kernel(&self, template: &Template, entry: &'static str) -> Result<Kernel> {
        self.context.kernel(&template.append_to(self.list.source(), self.tuning.unroll), entry)
    }

    /// Zeroed memory that lives as long as the plan.
    pub fn scratch(&mut self, label: &str, bytes: u64) -> Result<Region> {
        self.check_binding(label, bytes)?;
        let buffer = storage_buffer(&self.context.gpu.device, label, bytes)?;
        self.plan.scratch_bytes += buffer.size();
        Ok(Region { buffer, bytes })
    }

    /// The same, bound as `binding`.
    pub fn bound_scratch<T>(&mut self, binding: Binding<T>, bytes: u64, bindings: &mut Bindings) -> Result<Region> {
        self.scratch(binding.id.name, bytes).inspect(|region| region.bind(binding, bindings))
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
            let what = what.replace('_', " ");
            return Err(Error::input(format!(
                "a list of {count} needs {bytes} bytes for the {what}, but this device binds at most {limit}"
            )));
        }
        Ok(())
    }

    pub fn push(&mut self, launch: Launch) -> Result<()> {
        let Launch { pass, kernel, groups, parameters: [round, size], sides: [source, target], scratch } = launch;
        let (count, most) = (self.list.count, self.limits.max_compute_workgroups_per_dimension);
        if u64::from(groups) > u64::from(most).pow(2) {
            return Err(Error::input(format!(
                "a list of {count} needs {groups} workgroups, but this device runs at most {most} by {most}"
            )));
        }
        let mut parameters = Buffer::new(SORT_PARAMETERS);
        parameters.upload(self.context, &[SortParameters { count, round, size }])?;
        self.plan.scratch_bytes += parameters.bytes();
        let mut bindings = source.bindings_to(target).with(scratch);
        let dispatch = kernel.dispatch_with(&self.context.gpu.device, bindings.add(&parameters), groups)?;
        self.plan.dispatches.push((pass, dispatch));
        Ok(())
    }
}
