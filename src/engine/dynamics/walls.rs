//! Walls that mirror the particles which cross them.

use glam::DVec4;

use super::members::Members;
use super::method::{Method, Setup};
use crate::backend::Controls;
use crate::gpu::Source;
use crate::gpu::shaders::engine::{Stepping, dynamics};
use crate::system::{Reflector, System};

pub(super) struct Walls;

impl Method for Walls {
    fn applies(&self, system: &System, _: &Controls) -> bool {
        !system.reflectors.is_empty()
    }

    fn shader(&self, system: &System, source: Source) -> Source {
        let statement = |(index, wall): (usize, &Reflector)| {
            let (axis, side) = (wall.axis, if wall.keeps_above { "min" } else { "max" });
            format!("    beyond[{axis}] += {side}(height_above(me, {index}u, {axis}u) + shift[{axis}], real(0.0));\n")
        };
        let walls: String = system.reflectors.iter().enumerate().map(statement).collect();
        let overshoot = format!(
            "fn overshoot(me: Particle, shift: real3) -> real3 {{\n    var beyond = real3();\n{walls}    return beyond;\n}}"
        );
        source.generated(overshoot).import(&dynamics::WALLS)
    }

    fn configure(&self, setup: &Setup<'_>, _: &mut Stepping, parameters: &mut Members) {
        let two_float = |wall: &Reflector| {
            let high = f64::from(-wall.position as f32);
            let high = if high.is_finite() { high } else { -wall.position };
            DVec4::new(high, -wall.position - high, 0.0, 0.0)
        };
        let places: Vec<DVec4> = setup.system.reflectors.iter().map(two_float).collect();
        parameters.add_array(&format!("walls: array<real4, {}>", places.len()), &places);
    }
}
