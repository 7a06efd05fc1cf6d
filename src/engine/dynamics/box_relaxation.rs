//! A box that relaxes in a minimisation.

use super::members::Members;
use super::method::{Method, Needs, Setup};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{BoxMoves, Stepping, dynamics};
use crate::system::{Dynamics, System};

pub(super) struct BoxRelaxation;

impl Method for BoxRelaxation {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        matches!(controls.stage.dynamics, Dynamics::Minimize { pressure: Some(_), .. })
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::BOX_RELAXATION)
    }

    fn needs(&self) -> Needs {
        Needs { virial: true, ..Needs::default() }
    }

    fn declare_state(&self, states: &mut Members) {
        states.add("box_moves: BoxMoves", BoxMoves::default());
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let particles = setup.controls.whole.map_or(setup.config.tags, |whole| whole.particles);
        parameters.add("particles: real", f64::from(particles));
    }
}
