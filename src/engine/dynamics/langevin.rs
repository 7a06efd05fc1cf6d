//! The Langevin thermostat.

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{HeatBath, Stepping, dynamics};
use crate::system::{Dynamics, System};

pub(super) struct Langevin;

impl Method for Langevin {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        matches!(controls.stage.dynamics, Dynamics::Langevin { .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::LANGEVIN)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let stage = &setup.controls.stage;
        let Dynamics::Langevin { tau, .. } = stage.dynamics else { return };
        let (forgetting, noise) = (-(-stage.dt / tau).exp_m1(), (-(-2.0 * stage.dt / tau).exp_m1()).sqrt());
        parameters.add("heat_bath: HeatBath", HeatBath { forgetting, noise });
    }
}
