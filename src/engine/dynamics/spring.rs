//! A spring from one particle to a point, as when the mouse drags it.

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::engine::reduced_box::Fixed;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Spring, Stepping, dynamics};
use crate::system::System;

pub(super) struct MouseSpring;

impl Method for MouseSpring {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.spring.is_some()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::SPRING)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let Some(spring) = setup.controls.spring else { return };
        let reduced = setup.config.layout.reduction.around(&setup.bounds);
        let end = Fixed::new(reduced.fractions(spring.target - reduced.origin)).0.high.into();
        parameters.add("spring: Spring", Spring { end, tag: spring.particle as u32, stiffness: spring.stiffness });
    }
}
