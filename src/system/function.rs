//! A force that the calling program computes, such as a learned potential.

use std::fmt;
use std::sync::Arc;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::check::require;
use super::model::Model;
use super::{Checksum, Interaction, SimulationBox, Stage, System};
use crate::error::Result;

/// What a [`FunctionForce`] gives for one set of positions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionValue {
    /// The energy of all particles.
    pub energy: f64,
    /// The force on each, in ascending id.
    pub forces: Vec<DVec3>,
    /// Σ r⊗f as xx, yy, zz, xy, xz, yz. It counts only if the force [has one](FunctionForce::has_virial).
    pub virial: [f64; 6],
}

type Function = dyn Fn(&[DVec3], &SimulationBox) -> Option<FunctionValue> + Send + Sync;

/// A function of the positions and the box. It is called in every step, and may be called again for the same step.
#[derive(Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FunctionForce {
    #[serde(skip)]
    function: Option<Arc<Function>>,
    /// Whether it acts between the particles: it then has a virial, and keeps their momentum. Otherwise it is a field.
    pub has_virial: bool,
    /// Its value at the present positions, for a GPU.
    #[serde(skip)]
    pub(crate) latest: Arc<FunctionValue>,
}

impl FunctionForce {
    /// The positions come in ascending id, and are wrapped into the box. `None` fails the step, as a force does that is
    /// not finite.
    pub fn new(
        function: impl Fn(&[DVec3], &SimulationBox) -> Option<FunctionValue> + Send + Sync + 'static,
        has_virial: bool,
    ) -> Self {
        Self { function: Some(Arc::new(function)), has_virial, latest: Arc::default() }
    }

    /// The energy is not a number if the function fails.
    pub(crate) fn call(&self, positions: &[DVec3], bounds: &SimulationBox) -> FunctionValue {
        let wrapped: Vec<DVec3> = positions.iter().map(|&position| bounds.wrap(position).0).collect();
        let value = self.function.as_ref().and_then(|function| function(&wrapped, bounds));
        match value.filter(|value| value.forces.len() == positions.len()) {
            Some(value) => FunctionValue { virial: if self.has_virial { value.virial } else { [0.0; 6] }, ..value },
            None => FunctionValue { energy: f64::NAN, forces: vec![DVec3::ZERO; positions.len()], virial: [0.0; 6] },
        }
    }
}

impl fmt::Debug for FunctionForce {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FunctionForce").field("has_virial", &self.has_virial).finish_non_exhaustive()
    }
}

impl PartialEq for FunctionForce {
    fn eq(&self, other: &Self) -> bool {
        let identity = |own: &Self| (own.function.as_ref().map(|own| Arc::as_ptr(own).addr()), own.has_virial);
        identity(self) == identity(other)
    }
}

impl Model for FunctionForce {
    fn check(&self, _: &System) -> Result<()> {
        require!(self.function.is_some(), "a function cannot be stored with a system; add the force again");
        Ok(())
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        sum.text("Function").integers([self.has_virial])
    }

    fn is_external(&self) -> bool {
        !self.has_virial
    }
}

impl System {
    /// The forces that are functions, with their names.
    pub(crate) fn functions(&self) -> impl Iterator<Item = (&str, &FunctionForce)> {
        self.forces.iter().filter_map(|force| match &force.interaction {
            Interaction::Function(own) => Some((force.name.as_str(), own)),
            _ => None,
        })
    }

    pub(crate) fn check_functions_in(&self, stage: &Stage) -> Result<()> {
        for (name, own) in self.functions() {
            let is_missed = !own.has_virial && stage.dynamics.pressure_target().is_some();
            require!(!is_missed, "the force `{name}` gives no virial, so the box cannot follow a pressure");
            require!(!stage.is_open(), "the force `{name}` is a function, which cannot follow a pour or an outlet");
            let pins = stage.changes_box_around_frozen() && stage.remap_frozen != Some(true);
            require!(!pins, "with the force `{name}`, a box that changes needs `remap_frozen: true`");
        }
        Ok(())
    }
}
