//! What a step asks of the solver for fixed distances.

use glam::DVec3;

use super::forces::{Drag, Sums, holding_virial};
use super::tensor::Tensor;
use super::{Outcome, Reference};

impl Reference {
    pub(super) fn meet_constraints(&mut self) -> Outcome {
        if self.system.is_off_constraints(&self.system.state) {
            let mut state = self.system.state.clone();
            self.constraints.meet(&self.system, &self.controls.stage, &mut state)?;
            (self.system.state, self.sums) = (state, None);
            self.wrap();
        }
        Ok(())
    }

    pub(super) fn constrain_velocities(&mut self) -> Outcome {
        let mut velocities = std::mem::take(&mut self.system.state.velocities);
        let held = self.constraints.hold_rates(&self.system.state, &mut velocities, |index| self.inverse_mass(index));
        self.system.state.velocities = velocities;
        held
    }

    /// The virial of the constraint forces that answer the forces in `sums` and `drags`. `drags` may be empty.
    pub(super) fn constraint_virial(&self, sums: &Sums, drags: &[Drag]) -> Tensor {
        let force = |index: usize| sums.shares[index].force + drags.get(index).map_or(DVec3::ZERO, |drag| drag.force);
        let tensions = self.constraints.tensions(&self.system.state, |index| self.inverse_mass(index), force);
        let virial = |([head, tail], separation, force): ([usize; 2], DVec3, DVec3)| {
            let holding = |end, force| holding_virial(&self.system, &self.controls, end, force);
            Tensor::outer(separation, force) + holding(head, force) + holding(tail, -force)
        };
        tensions.map(virial).sum()
    }
}
