//! Changes to the course of a simulation that is under way.

use super::Simulation;
use crate::backend::Controls;
use crate::error::{Error, Result};
use crate::system::{Globals, GrainWall, Ramp, Stage};

impl Simulation {
    /// The present value of every global.
    pub fn globals(&self) -> Globals {
        let of_forces = self.system.forces.iter().filter_map(|force| force.interaction.globals()).flatten();
        let all = of_forces.chain(&self.system.charge_globals);
        all.map(|(name, &own)| (name.clone(), self.ramped(name).unwrap_or(own))).collect()
    }

    /// The present value of a global that the stage sets.
    fn ramped(&self, name: &str) -> Option<f64> {
        self.stage().globals.get(name).map(|ramp| ramp.at(self.stage_progress()))
    }

    /// See [`System::walls`](crate::system::System::walls).
    pub(crate) fn walls(&self) -> Vec<GrainWall> {
        self.system.walls(|name| self.ramped(name))
    }

    /// The values of the scene's `params`.
    pub fn params(&self) -> &Globals {
        &self.system.params
    }

    /// Gives a global this value in every force, and in the charges. One that the present stage sets is an error.
    pub fn set_global(&mut self, name: &str, value: f64) -> Result<()> {
        self.wait()?;
        self.system.check_global(name)?;
        if !value.is_finite() {
            return Err(Error::input(format!("`{name}` must be a finite number, not {value}")));
        } else if self.stage().globals.contains_key(name) {
            return Err(Error::input(format!("the present stage sets `{name}`; go on with a stage that does not")));
        }
        self.change_globals(|system| {
            system.set_global(name, value);
            system.params.get_mut(name).into_iter().for_each(|own| *own = value);
            true
        })
    }

    /// Ends the present stage here, and goes on with `stages` in place of all later ones. Its globals keep the values
    /// that they have reached. At step 0 it is replaced too.
    pub fn go_on_with(&mut self, stages: Vec<Stage>) -> Result<()> {
        self.wait()?;
        let Some(first) = stages.first().cloned() else { return Err(Error::input("there is no stage to go on with")) };
        if self.is_open() || stages.iter().any(Stage::is_open) {
            return Err(Error::input("with a pour or an outlet, all stages must be given at the start"));
        }
        stages.iter().try_for_each(|stage| self.system.check_stage(stage))?;
        if self.step() == 0 {
            self.enter(first, 0)?;
            (self.stages, self.stage_index) = (stages, 0);
            return Ok(());
        }
        let (steps, progress) = (self.stage_steps(), self.stage_progress());
        self.set_controls(|Controls { stage, .. }| {
            stage.steps = steps;
            stage.globals.values_mut().for_each(|ramp| *ramp = Ramp { to: ramp.at(progress), ..*ramp });
        })?;
        self.stages.truncate(self.stage_index + 1);
        self.stages[self.stage_index].steps = steps;
        self.stages.extend(stages);
        Ok(())
    }
}
