//! A force that is a function of the calling program.

use glam::DVec3;

use super::sums::{Share, Source, Sums};
use crate::reference::tensor::Tensor;
use crate::system::{FunctionForce, State};

pub(super) struct Called {
    function: FunctionForce,
    forces: Vec<DVec3>,
}

impl Called {
    pub fn new(function: &FunctionForce) -> Self {
        Self { function: function.clone(), forces: Vec::new() }
    }

    /// All particles have the same share of its energy and virial.
    pub fn evaluate(&mut self, state: &State, force: usize, sums: &mut Sums) {
        let value = self.function.call(&state.positions, &state.bounds);
        let total = Share { energy: value.energy, virial: Tensor(value.virial) };
        sums.add(force, total);
        sums.shares.iter_mut().for_each(|share| *share += total * (value.forces.len() as f64).recip());
        self.forces = value.forces;
    }
}

impl Source for Called {
    fn add_forces(&self, start: usize, forces: &mut [DVec3]) {
        forces.iter_mut().zip(&self.forces[start..]).for_each(|(sum, own)| *sum += own);
    }
}
