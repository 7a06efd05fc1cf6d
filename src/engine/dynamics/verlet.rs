//! Velocity Verlet: the integrator of every stage that has inertia.

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Stepping, dynamics};
use crate::system::System;

pub(super) struct Verlet;

impl Method for Verlet {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.stage.dynamics.has_inertia()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::VERLET)
    }

    fn configure(&self, setup: &Setup<'_>, stepping: &mut Stepping, _: &mut Members) {
        stepping.pending_dt = setup.controls.stage.dt;
    }
}
