//! Compressing and expanding a system by hand.

use glam::{BVec3, DVec3};

use super::System;
use super::walls::face_named;

impl System {
    /// The axes along which the particles are confined: by a periodic edge, or by a wall on each side.
    pub(crate) fn confining_axes(&self) -> BVec3 {
        let faces = self.faces(|_| None);
        let has_face = |axis, side| faces.iter().any(|face| (face.axis, face.keeps_above) == (axis, side));
        let is_confined = |axis| self.state.bounds.periodic[axis] || (has_face(axis, true) && has_face(axis, false));
        // The walls of grains may be round or slanted, which no stretch along an axis keeps.
        let may_stretch = self.granular().is_none_or(|(_, force)| force.walls.is_empty());
        BVec3::from([0, 1, 2].map(|axis| may_stretch && axis < self.dimensions && is_confined(axis)))
    }

    /// Multiplies the volume by `ratio`, along the [confining axes](Self::confining_axes). Velocities shrink as lengths
    /// grow, so that a small change does the work −P·dV, as a slow piston would.
    pub(crate) fn scale_volume(&mut self, ratio: f64) {
        let axes = self.confining_axes();
        let stretch =
            DVec3::select(axes, DVec3::splat(ratio.powf(1.0 / f64::from(axes.bitmask().count_ones()))), DVec3::ONE);
        let origin = self.state.bounds.origin;
        let mut state = self.state.clone();
        state.positions.iter_mut().for_each(|position| *position = origin + stretch * (*position - origin));
        state.velocities.iter_mut().for_each(|velocity| *velocity /= stretch);
        state.bounds.lengths *= stretch;
        state.bounds.tilt *= DVec3::new(stretch.x, stretch.x, stretch.y);

        // What is held rigid keeps its shape and its inner motion, and moves with its centre of mass.
        let is_rigid = !(self.constraints.is_empty() && self.bodies.is_empty());
        for piece in if is_rigid { self.pieces() } else { Vec::new() } {
            let (places, indices) = (self.state.whole(&piece), piece.iter().map(|&atom| atom as usize));
            let mass: f64 = indices.clone().map(|index| self.particles.masses[index]).sum();
            let share = |index: usize| self.particles.masses[index] / mass.max(f64::MIN_POSITIVE);
            let offset = |(index, &place): (usize, &DVec3)| share(index) * (place - places[0]);
            let centre = places[0] + indices.clone().zip(&places).map(offset).sum::<DVec3>();
            let drift: DVec3 = indices.clone().map(|index| share(index) * self.state.velocities[index]).sum();
            for (index, place) in indices.zip(&places) {
                state.positions[index] -= (stretch - 1.0) * (place - centre);
                state.velocities[index] = self.state.velocities[index] - drift + drift / stretch;
            }
        }
        self.state = state;

        let follow = |axis: usize, place: &mut f64| *place = origin[axis] + stretch[axis] * (*place - origin[axis]);
        self.reflectors.iter_mut().for_each(|wall| follow(wall.axis, &mut wall.position));
        let fields = self.forces.iter_mut().filter(|force| force.interaction.is_external());
        for (name, place) in fields.filter_map(|force| force.interaction.globals_mut()).flatten() {
            face_named(name).into_iter().for_each(|(axis, _)| follow(axis, place));
        }
    }
}
