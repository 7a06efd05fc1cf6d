//! The checks of a stage.

use super::{finite, not_negative, positive};
use crate::error::{Result, suggestion};
use crate::system::{Dynamics, Ramp, Stage, System};

impl System {
    /// Checks that `stage` makes sense, and can move this system.
    pub fn check_stage(&self, stage: &Stage) -> Result<()> {
        // A simulation with no stage stands in one that has neither steps nor a time step.
        let idle = *stage == Stage::new(Dynamics::Nve, 0, 0.0);
        if !idle && !matches!(stage.dynamics, Dynamics::Minimize { .. }) {
            positive("dt", stage.dt)?;
        }
        if let Some(Ramp { from, to }) = stage.dynamics.temperature() {
            not_negative("temperature", from).and(not_negative("temperature", to))?;
        }
        stage.dynamics.check(stage, self)?;
        let globals = || self.forces.iter().filter_map(|force| force.interaction.globals()).flatten();
        for (name, ramp) in &stage.globals {
            let known = || globals().map(|(known, _)| known.as_str());
            let exists = known().any(|known| known == name);
            require!(exists, "no force has a global `{name}`{}", suggestion(name, known()));
            finite(name, ramp.from).and(finite(name, ramp.to))?;
        }
        if let Some(rates) = stage.deform {
            rates.into_iter().try_for_each(|rate| finite("deform", rate))?;
            let flat = [rates[2], rates[4], rates[5]] == [0.0; 3];
            require!(self.dimensions == 3 || flat, "in two dimensions `deform` can change only lx, ly and xy");
        }
        Ok(())
    }
}
