//! A thermostat that leaves the flow in each slab of the box as it is.

use glam::DVec3;

use super::members::Members;
use super::method::{Method, Setup, StepKernels};
use crate::backend::Controls;
use crate::engine::core::ForceCore;
use crate::engine::meeting::SharedSums;
use crate::engine::schedule::{Phase, Schedule};
use crate::error::Result;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Flow, Stepping, dynamics};
use crate::system::{FlowProfile, System};

/// A thread for each slab.
const THREADS: u32 = FlowProfile::MOST_BINS;
const MOST_WORKGROUPS: u32 = 512;

#[derive(Default)]
pub(super) struct FlowSlabs {
    start: u32,
    workgroups: u32,
}

impl Method for FlowSlabs {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.stage.flow.is_some() && controls.stage.dynamics.relaxation_time().is_some()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::FLOW)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Reduce]
    }

    fn load(&mut self, _: &System, core: &mut ForceCore) -> Result<()> {
        self.workgroups = core.config.capacity.div_ceil(THREADS).clamp(1, MOST_WORKGROUPS);
        self.start = core.sums.add_scratch((1 + self.workgroups) * FlowProfile::MOST_BINS);
        Ok(())
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let Some(FlowProfile { axis, bins }) = setup.controls.stage.flow else { return };
        let Self { start, workgroups } = *self;
        parameters.add("flow: Flow", Flow { edge: DVec3::AXES[axis], bins, start, workgroups });
    }

    fn shared_sums(&self) -> Option<SharedSums> {
        Some(SharedSums { start: self.start, rows: 1, width: FlowProfile::MOST_BINS, largest: None })
    }

    fn schedule(&self, kernels: &StepKernels<'_>, schedule: &mut Schedule) -> Result<()> {
        if !kernels.wanted.observes() {
            let source = (kernels.source)(THREADS).import(&dynamics::FLOW_SUMS);
            for (entry, workgroups) in [("sum_slabs", self.workgroups), ("total_slabs", 1)] {
                schedule.add(Phase::Reduce, kernels.builder.pass("flow", &source, entry, workgroups)?);
            }
        }
        Ok(())
    }
}
