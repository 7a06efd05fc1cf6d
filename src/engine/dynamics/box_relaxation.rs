//! A box that relaxes in a minimisation.

use super::members::Members;
use super::method::{Method, Needs};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{BoxMoves, dynamics};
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
}
