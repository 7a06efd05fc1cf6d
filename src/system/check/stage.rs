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
        self.check_dynamics(stage)?;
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

    fn check_dynamics(&self, stage: &Stage) -> Result<()> {
        match stage.dynamics {
            Dynamics::Nve => Ok(()),
            Dynamics::Minimize { tolerance } => {
                require!(stage.deform.is_none(), "`Minimize` takes no time, so it cannot deform the box");
                not_negative("tolerance", tolerance)
            }
            Dynamics::Langevin { tau, .. } | Dynamics::Bussi { tau, .. } => positive("tau", tau),
            Dynamics::NoseHoover { temperature, tau } => {
                positive("temperature", temperature.from.min(temperature.to)).and(positive("tau", tau))
            }
            Dynamics::Npt { tau, pressure, tau_p, compressibility, .. } => {
                let closed = !self.state.bounds.periodic[..self.dimensions.min(3)].contains(&false);
                require!(closed, "`Npt` needs a box that is periodic on all sides, since an open one has no volume");
                require!(stage.deform.is_none(), "`Npt` and `deform` cannot both change the box");
                finite("pressure", pressure.from).and(finite("pressure", pressure.to))?;
                positive("tau", tau).and(positive("tau_p", tau_p)).and(positive("compressibility", compressibility))
            }
            Dynamics::Brownian { friction, propulsion, rotational_diffusion, .. } => {
                positive("friction", friction).and(finite("propulsion", propulsion))?;
                let aimed = propulsion == 0.0 || self.is_empty() || !self.state.orientations.is_empty();
                require!(aimed, "self-propulsion needs particles that have orientations");
                not_negative("rotational_diffusion", rotational_diffusion)
            }
        }
    }
}
