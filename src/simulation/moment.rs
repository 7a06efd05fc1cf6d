//! Going back to an earlier moment, and going on from where another simulation stands.

use std::sync::Arc;

use super::turnover::Turnover;
use super::{Progress, Simulation};
use crate::error::Result;
use crate::system::{Stage, State, System};

/// All that a simulation needs to go on from one of its steps, though not bit for bit.
pub(crate) struct Moment {
    description: Arc<System>,
    state: State,
    grids: Vec<Vec<f64>>,
    progress: Progress,
    stage: Stage,
    stages: Vec<Stage>,
    groups: u32,
    turnover: Option<Turnover>,
    latest_hills: Option<u64>,
}

impl Simulation {
    /// The present moment. Moments can share a `description` for as long as the [revision](Self::revision) is the same.
    pub(crate) fn moment(&mut self, description: Arc<System>) -> Result<Moment> {
        Ok(Moment {
            description,
            state: self.system()?.state.clone(),
            grids: self.grids(),
            progress: self.progress(),
            stage: self.stage().clone(),
            stages: self.stages.clone(),
            groups: self.controls.groups,
            turnover: self.turnover.clone(),
            latest_hills: self.latest_hills,
        })
    }

    fn grids(&self) -> Vec<Vec<f64>> {
        self.system.metadynamics().map(|(_, force)| force.grid.clone()).collect()
    }

    /// Goes back or forth to one of its moments, which undoes every change since.
    pub(crate) fn return_to(&mut self, moment: &Moment) -> Result<()> {
        self.set_controls(|controls| (controls.spring, controls.groups) = (None, moment.groups))?;
        self.system = System { state: moment.state.clone(), ..System::clone(&moment.description) };
        (self.stages, self.turnover, self.latest_hills) =
            (moment.stages.clone(), moment.turnover.clone(), moment.latest_hills);
        self.reload_at(moment.progress, moment.stage.clone(), &moment.grids)
    }

    /// Takes a simulation that has just been made to the step and the state of an `earlier` one with the same particles.
    pub(crate) fn take_over_from(&mut self, earlier: &mut Self) -> Result<()> {
        let state = earlier.system()?.state.clone();
        self.system.take_faces_from(&earlier.system);
        self.restore(earlier.progress_from_now(), earlier.census().as_ref(), &earlier.grids(), state, &[])?;
        self.latest_hills = earlier.latest_hills;
        self.turnover.iter_mut().zip(&earlier.turnover).for_each(|(own, earlier)| own.latest = earlier.latest);
        Ok(())
    }
}
