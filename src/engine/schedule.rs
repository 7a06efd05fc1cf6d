//! The order of a step, declared once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::buffers::StepBindings;
use super::config::Config;
use super::meeting::Meeting;
use crate::error::Result;
use crate::gpu::shaders::engine::neighbors::SEGMENTS;
use crate::gpu::{Bindings, Context, Dispatch, Recorder, Source};
use crate::sort::PairSorter;

/// The parts of a step, in their order. Passes of one phase run in the order in which they joined it.
///
/// The first three do not run in every step, so they have [`Schedule`]s of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    /// Particles come in from outside the engine, or go out to be drawn.
    Exchange,
    /// If the neighbor lists are stale, the particles are sorted by cell.
    Sort,
    /// The lists are then built again.
    Rebuild,
    /// What forces need beforehand: densities, the potential on a grid, the forces on virtual sites.
    Prepare,
    /// Each particle gathers its force.
    Forces,
    /// Constraints correct the velocities that close the last step, where those are summed.
    Close,
    /// Sums over all particles, and what thermostats, the barostat or a minimiser decide from them.
    Reduce,
    /// The kick and the drift.
    Integrate,
    /// Constraints correct the move.
    Constrain,
    /// Virtual sites follow their parents.
    Place,
}

impl Phase {
    /// Whether a pass in this phase keeps the forces and the integration from sharing one dispatch.
    pub fn prevents_fusing(self) -> bool {
        Self::Forces < self && self < Self::Integrate
    }
}

/// Work on the device, under the name that timings give it.
#[derive(Clone)]
pub(super) enum Pass {
    /// One or more dispatches of a kernel, each bound for both parities.
    Kernel(&'static str, Vec<[Dispatch; 2]>),
    Sort(Arc<PairSorter>),
    /// Only a rank has any.
    Meeting(Meeting),
}

impl Pass {
    pub fn record(&self, recorder: &mut Recorder<'_>, parity: usize) {
        match self {
            Self::Kernel(name, parts) => parts.iter().for_each(|part| part[parity].record(recorder.pass(name))),
            Self::Sort(sorter) => sorter.record(recorder),
            Self::Meeting(_) => {}
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Schedule {
    passes: Vec<(Phase, Pass)>,
}

impl Schedule {
    pub fn add(&mut self, phase: Phase, pass: Pass) {
        self.passes.insert(self.passes.partition_point(|(earlier, _)| *earlier <= phase), (phase, pass));
    }

    pub fn record(&self, recorder: &mut Recorder<'_>, parity: usize) {
        self.passes().for_each(|pass| pass.record(recorder, parity));
    }

    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.passes.iter().map(|(_, pass)| pass)
    }

    /// Its passes of one phase.
    pub fn only(&self, phase: Phase) -> Self {
        Self { passes: self.passes.iter().filter(|(own, _)| *own == phase).cloned().collect() }
    }

    /// The same with so many `workgroups` in the dispatches of each pass of one phase.
    pub fn resized(&self, context: &Context, phase: Phase, workgroups: &[u32]) -> Self {
        let mut resized = self.clone();
        for (_, pass) in resized.passes.iter_mut().filter(|(own, _)| *own == phase) {
            let Pass::Kernel(_, parts) = pass else { continue };
            for (part, &workgroups) in parts.iter_mut().zip(workgroups) {
                part.iter_mut().for_each(|dispatch| dispatch.resize(&context.gpu.device, workgroups));
            }
        }
        resized
    }

    pub fn dispatches(&self) -> usize {
        self.passes.iter().map(|(_, pass)| if let Pass::Kernel(_, parts) = pass { parts.len() } else { 1 }).sum()
    }

    /// See [`Dispatch::signature`].
    pub fn signature(&self) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for (_, pass) in &self.passes {
            let Pass::Kernel(_, parts) = pass else { return None };
            parts.as_flattened().iter().try_for_each(|part| part.signature().map(|own| hasher.write_u64(own)))?;
        }
        Some(hasher.finish())
    }

    /// See [`Dispatch::stacked`]. It must have a [`signature`](Self::signature).
    pub fn stacked(&self, context: &Context, replicas: usize) -> Result<Self> {
        let mut stacked = self.clone();
        for (_, pass) in &mut stacked.passes {
            let Pass::Kernel(_, parts) = pass else { continue };
            for [even, odd] in std::mem::take(parts) {
                let both = even.stacked(context, replicas)?.into_iter().zip(odd.stacked(context, replicas)?);
                parts.extend(both.map(<[Dispatch; 2]>::from));
            }
        }
        Ok(stacked)
    }

    /// Records it with no timer.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, parity: usize) {
        self.record(&mut Recorder::new(encoder, None), parity);
    }

    /// The bytes that its sorts hold.
    pub fn scratch_bytes(&self) -> u64 {
        let bytes = |(_, pass): &(Phase, Pass)| if let Pass::Sort(sorter) = pass { sorter.bytes() } else { 0 };
        self.passes.iter().map(bytes).sum()
    }
}

/// A client's schedules, for as long as the core's `version` is the one that they were made for.
pub(super) struct Schedules<K> {
    version: u64,
    made: HashMap<K, Schedule>,
}

impl<K: Hash + Eq> Schedules<K> {
    pub fn new() -> Self {
        Self { version: 0, made: HashMap::new() }
    }

    /// Forgets them all, after a change to the client's own buffers or kernels.
    pub fn clear(&mut self) {
        self.made.clear();
    }

    pub fn get(&mut self, version: u64, key: K, make: impl FnOnce() -> Result<Schedule>) -> Result<&Schedule> {
        if std::mem::replace(&mut self.version, version) != version {
            self.clear();
        }
        Ok(match self.made.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(make()?),
        })
    }
}

/// Compiles and binds passes.
pub(super) struct PassBuilder<'a> {
    pub context: &'a Context,
    pub config: &'a Config,
    pub bindings: StepBindings,
    /// The workgroups and the buffers of each segment of the neighbor lists.
    pub segments: Vec<(u32, Bindings)>,
}

impl PassBuilder<'_> {
    pub fn pass(&self, name: &'static str, source: &Source, entry: &str, workgroups: u32) -> Result<Pass> {
        self.pass_in_parts(name, source, entry, &[(workgroups, Bindings::default())])
    }

    /// A pass that walks the neighbor lists, with the layout's workgroups.
    pub fn list_pass(&self, name: &'static str, source: &Source, entry: &str) -> Result<Pass> {
        self.list_pass_with(name, source, entry, self.config.layout.workgroup)
    }

    /// The same with workgroups of so many `threads`, which must divide the layout's.
    pub fn list_pass_with(&self, name: &'static str, source: &Source, entry: &str, threads: u32) -> Result<Pass> {
        let finer = self.config.layout.workgroup / threads;
        let parts: Vec<_> = self.segments.iter().map(|(groups, own)| (finer * groups, own.clone())).collect();
        let longest_row = self.context.gpu.device.limits().max_compute_workgroups_per_dimension;
        match parts[..] {
            [(groups, _)] if groups <= longest_row => self.pass_in_parts(name, source, entry, &parts),
            _ => self.pass_in_parts(name, &source.clone().import(&SEGMENTS), entry, &parts),
        }
    }

    /// A dispatch for each part, with its number of workgroups and the buffers that only it sees.
    pub fn pass_in_parts(
        &self,
        name: &'static str,
        source: &Source,
        entry: &str,
        parts: &[(u32, Bindings)],
    ) -> Result<Pass> {
        let kernel = self.context.kernel(source, entry)?;
        let part = |(workgroups, own): &(u32, Bindings)| {
            let [even, odd] = (self.bindings.0.each_ref())
                .map(|shared| kernel.dispatch_with(&self.context.gpu.device, &shared.with(own), (*workgroups).max(1)));
            Ok([even?, odd?])
        };
        Ok(Pass::Kernel(name, parts.iter().map(part).collect::<Result<_>>()?))
    }
}
