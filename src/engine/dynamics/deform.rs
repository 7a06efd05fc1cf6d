//! A box that deforms at a steady rate.

use glam::DVec3;

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::engine::schedule::Phase;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Deformation, Stepping, dynamics};
use crate::system::{SimulationBox, System};

pub(super) struct Deform;

impl Method for Deform {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.stage.deform.is_some()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::DEFORM)
    }

    fn phases(&self) -> &'static [Phase] {
        &[Phase::Reduce]
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let (layout, rates) = (&setup.config.layout, setup.controls.stage.deform.unwrap_or_default());
        let rate =
            SimulationBox { lengths: DVec3::from_slice(&rates), tilt: DVec3::from_slice(&rates[3..]), ..setup.bounds };
        let rate = layout.reduction.around(&rate);
        parameters.add("deformation: Deformation", Deformation { length_rates: rate.lengths, tilt_rates: rate.tilt });
    }
}
