//! Keeps frozen particles where they are while the box changes around them.

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Stepping, dynamics};
use crate::system::System;

pub(super) struct Pins;

impl Method for Pins {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.pin.is_some()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::PINS)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        parameters.add("pin: real3", setup.controls.pin.unwrap_or_default());
    }
}
