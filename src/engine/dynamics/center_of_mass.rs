//! Takes out the velocity of the centre of mass at every coupling.

use super::method::Method;
use crate::backend::Controls;
use crate::engine::schedule::Phase;
use crate::gpu::Source;
use crate::gpu::shaders::engine::dynamics;
use crate::system::{Dynamics, System};

pub(super) struct DriftRemoval;

impl Method for DriftRemoval {
    fn applies(&self, system: &System, controls: &Controls) -> bool {
        system.removes_drift(&controls.stage) && !matches!(controls.stage.dynamics, Dynamics::Minimize { .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::CENTER_OF_MASS)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Reduce]
    }
}
