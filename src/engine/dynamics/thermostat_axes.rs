//! A thermostat that acts on only some components of the velocities.

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Stepping, dynamics};
use crate::system::System;

pub(super) struct ThermostatAxes;

impl Method for ThermostatAxes {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.stage.thermostat_axes.contains(&false)
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::THERMOSTAT_AXES)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        parameters.add("heated_axes: real3", setup.controls.stage.heated_axes(setup.system.dimensions));
    }
}
