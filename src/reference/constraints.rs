//! What a step asks of the solver for fixed distances.

use glam::DVec3;

use super::forces::{Drag, holding_virial};
use super::tensor::Tensor;
use super::{Outcome, Reference};

impl Reference {
    pub(super) fn meet_constraints(&mut self) -> Outcome {
        if self.constraints.is_off(&self.system.state, |index| self.inverse_masses[index]) {
            let mut state = self.system.state.clone();
            self.constraints.meet(&self.system, &self.controls.stage, &mut state)?;
            (self.system.state, self.known) = (state, None);
            self.wrap();
            // An observation may have built lists at the positions before, and must leave no trace.
            self.field.neighbors.set_anchor(None);
        }
        Ok(())
    }

    pub(super) fn constrain_velocities(&mut self) -> Outcome {
        if !self.system.is_constrained() {
            return Ok(());
        }
        self.watch.lap("integration");
        let mut velocities = std::mem::take(&mut self.system.state.velocities);
        let held = self.constraints.hold_rates(&self.system.state, &mut velocities, |index| self.inverse_masses[index]);
        self.system.state.velocities = velocities;
        self.watch.lap("constraints");
        held
    }

    /// The virial of the constraint forces that answer the present forces and `drags`, which may be empty.
    pub(super) fn constraint_virial(&self, drags: &[Drag]) -> Tensor {
        let force = |index: usize| self.sums.forces[index] + drags.get(index).map_or(DVec3::ZERO, |drag| drag.force);
        let virial = |[head, tail]: [usize; 2], separation: DVec3, force: DVec3| {
            let holding = |end, force| holding_virial(&self.system, &self.controls, end, force);
            Tensor::outer(separation, force) + holding(head, force) + holding(tail, -force)
        };
        self.constraints.sum_tensions(&self.system.state, |index| self.inverse_masses[index], force, virial)
    }
}
