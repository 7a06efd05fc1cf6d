//! The checks of a stage.

use super::{finite, not_negative, positive};
use crate::error::Result;
use crate::system::{Dynamics, FlowProfile, Ramp, Stage, System};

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
        self.check_thermostat(stage)?;
        self.check_bodies_in(stage)?;
        self.check_massless_in(stage)?;
        self.check_functions_in(stage)?;
        for (name, ramp) in &stage.globals {
            self.check_global(name)?;
            require!(
                ramp.is_steady() || !self.is_applied_by_host(name),
                "`{name}` changes charges or a tail correction, so it cannot be ramped; give it one value in each stage"
            );
            finite(name, ramp.from).and(finite(name, ramp.to))?;
        }
        if let Some(rates) = stage.deform {
            rates.into_iter().try_for_each(|rate| finite("deform", rate))?;
            let flat = [rates[2], rates[4], rates[5]] == [0.0; 3];
            require!(self.dimensions == 3 || flat, "in two dimensions `deform` can change only lx, ly and xy");
        }
        Ok(())
    }

    fn check_thermostat(&self, stage: &Stage) -> Result<()> {
        if stage.dynamics.relaxation_time().is_none() {
            return Ok(());
        }
        require!(stage.thermostat_axes[..self.dimensions.min(3)].contains(&true), "`axes` names no axis of the box");
        let Some(FlowProfile { axis, bins }) = stage.flow else { return Ok(()) };
        require!(
            !stage.dynamics.has_local_friction(),
            "the noise of `Langevin` would drive the `flow`; use `Bussi` or `NoseHoover`, or leave the flow's axis out \
             of `axes`"
        );
        require!(!self.remove_drift, "`flow` keeps the mean velocity, and `remove_drift` takes it out; remove one");
        require!(
            !self.is_constrained(),
            "a molecule with constraints, or a rigid body, can span two slabs of `flow` and would run cold; leave the \
             flow's axis out of `axes` instead"
        );
        require!(axis < self.dimensions, "the `axis` of `flow` is no axis of the box");
        require!(
            (1..=FlowProfile::MOST_BINS).contains(&bins),
            "`flow` takes from 1 to {} `bins`",
            FlowProfile::MOST_BINS
        );
        require!(2 * bins as usize <= self.len(), "{bins} `bins` are too many for {} particles", self.len());
        Ok(())
    }
}
