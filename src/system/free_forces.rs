//! The forces that a minimisation has to bring to zero.

use glam::DVec3;

use super::{Fault, Rattle, Stage, System};

impl System {
    /// Each particle's force less what constraints, walls and freezing bear, and then each torque as a force on the
    /// particle's tip.
    pub(crate) fn free_forces(
        &self,
        stage: &Stage,
        constraints: &Rattle,
        force: impl Fn(usize) -> DVec3,
        torque: impl Fn(usize) -> DVec3,
    ) -> Result<Vec<DVec3>, Fault> {
        let weight = |index| f64::from(!self.is_frozen(stage, index));
        let mut forces: Vec<DVec3> = (0..self.len()).map(|index| force(index) * weight(index)).collect();
        constraints.hold_rates(&self.state, &mut forces, weight)?;
        // A particle that rests against a wall is there only to within rounding.
        let touching = 1e-3 * self.units.minimizer_scales().0;
        for wall in &self.reflectors {
            for (force, position) in forces.iter_mut().zip(&self.state.positions) {
                if (position[wall.axis] - wall.position).abs() < touching
                    && (force[wall.axis] < 0.0) == wall.keeps_above
                {
                    force[wall.axis] = 0.0;
                }
            }
        }
        let shaped = 0..self.particles.shapes.len();
        forces.extend(shaped.map(|index| torque(index) * weight(index) * self.turn_per_move(index)));
        Ok(forces)
    }

    /// The angle by which a shaped particle turns when its tip moves by a unit of length.
    pub(crate) fn turn_per_move(&self, index: usize) -> f64 {
        let diameter = self.particles.shapes[index].max_element();
        if diameter > 0.0 { 2.0 / diameter } else { 0.0 }
    }
}
