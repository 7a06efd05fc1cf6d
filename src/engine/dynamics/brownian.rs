//! Brownian dynamics.

use super::members::Members;
use super::method::{Method, Needs, Setup};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Brownian, HeatBath, Stepping, dynamics};
use crate::system::{Dynamics, System};

pub(super) struct Overdamped;

impl Method for Overdamped {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        matches!(controls.stage.dynamics, Dynamics::Brownian { .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::BROWNIAN)
    }

    fn needs(&self) -> Needs {
        Needs { draws_velocities: true, ..Needs::default() }
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let Dynamics::Brownian { friction, propulsion, rotational_diffusion, .. } = setup.controls.stage.dynamics
        else {
            return;
        };
        let mobility = 1.0 / (friction * setup.system.units.inertia());
        parameters.add("brownian: Brownian", Brownian { mobility, propulsion, turn_diffusion: rotational_diffusion });
        parameters.add("heat_bath: HeatBath", HeatBath { forgetting: 1.0, noise: 1.0 });
    }
}
