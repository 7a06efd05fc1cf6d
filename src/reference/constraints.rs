//! What a step asks of the solver for fixed distances.

use super::forces::Sums;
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
        let held = self.constraints.hold_rates(&self.system.state, &mut velocities, |index| self.lightness(index));
        self.system.state.velocities = velocities;
        held
    }

    pub(super) fn constraint_virial(&self, sums: &Sums) -> Tensor {
        let (lightness, force) = (|index| self.lightness(index), |index: usize| sums.shares[index].force);
        let tensions = self.constraints.tensions(&self.system.state, lightness, force);
        tensions.map(|(separation, force)| Tensor::outer(separation, force)).sum()
    }
}
