//! What the methods that change the box share.

use glam::DVec3;

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::engine::layout::WIDTH_LATITUDE;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{BoxLimits, PressureTarget, Stepping, dynamics};
use crate::system::System;

/// Says how far the box may change before the steps stop for a new layout, and what pressure it gives way to.
pub(super) struct BoxChange;

impl Method for BoxChange {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.stage.changes_box()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::BOX_CHANGE)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let (layout, system) = (&setup.config.layout, setup.system);
        let latitude = if layout.cutoff > 0.0 { 0.8 * WIDTH_LATITUDE } else { 0.5 };
        parameters.add("box_limits: BoxLimits", BoxLimits { widths: layout.widths, latitude });
        let Some(target) = setup.controls.stage.dynamics.pressure_target() else { return };
        let ([start, end], ties) =
            ([0.0, 1.0].map(|end| target.at(end) / system.units.pressure()), target.ties(system.dimensions));
        let thickness = if system.dimensions == 2 { setup.bounds.lengths.z } else { 1.0 };
        let target = PressureTarget {
            pressure: start,
            pressure_rise: end - start,
            tail_virial: setup.counts.tail_virial,
            volume_share: 1.0 / (layout.reduction.basis.determinant() * thickness),
            ties_x: ties.x_axis,
            ties_y: ties.y_axis,
            ties_z: ties.z_axis,
            tilts: target.tilts(system),
        };
        parameters.add("pressure_target: PressureTarget", target);
    }
}

/// Lets the tilts give way too.
pub(super) struct FlexibleCell;

impl Method for FlexibleCell {
    fn applies(&self, _: &System, controls: &Controls) -> bool {
        controls.stage.is_flexible()
    }

    fn shader(&self, _: &System, source: Source) -> Source {
        source.import(&dynamics::FLEXIBLE)
    }

    fn declare_state(&self, states: &mut Members) {
        states.add("unshear: real3", DVec3::ZERO);
    }
}
