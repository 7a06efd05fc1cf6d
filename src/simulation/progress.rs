//! Taking a simulation's moment out, and putting it back.

use serde::{Deserialize, Serialize};

use super::{Census, Simulation};
use crate::error::{Error, ErrorKind, Result};
use crate::system::{Bath, Stage, State};

/// How far a simulation has come through its stages, and what its thermostat remembers. With the state, it is all that
/// any engine needs to go on. Checkpoints hold it, so its fields keep their names.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub step: u64,
    pub stage: usize,
    stage_start: u64,
    converged: bool,
    epoch_step: u64,
    epoch_time: f64,
    bath: Bath,
    /// See [`System::salt`](crate::system::System::salt). A run that began without one goes on without.
    #[serde(default)]
    salt: u64,
    /// See [`System::pin`](crate::system::System::pin).
    #[serde(default)]
    pin: Option<glam::DVec3>,
    /// A run that began with a thermostat that acts in every step keeps it.
    #[serde(default)]
    couples_at_intervals: bool,
}

impl Simulation {
    pub(crate) fn progress(&self) -> Progress {
        Progress {
            step: self.step(),
            stage: self.stage_index,
            stage_start: self.controls.stage_start,
            converged: self.converged,
            epoch_step: self.epoch.0,
            epoch_time: self.epoch.1,
            bath: self.backend.bath(),
            salt: self.controls.salt,
            pin: self.controls.pin,
            couples_at_intervals: self.controls.couples_at_intervals,
        }
    }

    /// The same, for a simulation whose time step may be another from here on.
    pub(super) fn progress_from_now(&self) -> Progress {
        Progress { epoch_step: self.step(), epoch_time: self.time(), ..self.progress() }
    }

    /// What the backend needs, besides the state, to go on bit for bit.
    pub(crate) fn save(&mut self) -> Result<Vec<u8>> {
        self.wait()?;
        self.backend.save()
    }

    /// Takes a simulation that has just been made to a later moment, and says whether it will go on bit for bit.
    pub(crate) fn restore(
        &mut self,
        progress: Progress,
        census: Option<&Census>,
        grids: &[Vec<f64>],
        state: State,
        saved: &[u8],
    ) -> Result<bool> {
        census.into_iter().for_each(|census| self.restore_census(census));
        let Progress { step, stage, stage_start, epoch_step, bath, .. } = progress;
        let sizes = |state: &State| [state.positions.len(), state.images.len(), state.velocities.len()];
        if stage >= self.stages.len().max(1)
            || stage_start.max(epoch_step) > step
            || !self.system.metadynamics().map(|(_, own)| own.grid.len()).eq(grids.iter().map(Vec::len))
            || sizes(&state) != sizes(&self.system.state)
            || state.orientations.len() != state.angular_momenta.len()
            || ![self.system.state.orientations.len(), self.system.len()].contains(&state.orientations.len())
        {
            return Err(Error::input("the saved state does not fit this scene"));
        }
        self.stages[..stage].iter().for_each(|ended| self.system.settle_globals(ended));
        self.stages.get(stage).into_iter().for_each(|present| _ = self.system.begin_globals(present));
        self.system.state = state;
        self.reload_at(progress, self.stages.get(stage).unwrap_or(self.stage()).clone(), grids)?;
        match self.backend.restore(saved) {
            // The run can do without what the backend cannot read, so that never keeps a checkpoint from opening.
            Err(error) if error.kind() == ErrorKind::Input => {
                self.backend.load(&self.system, step)?;
                self.backend.set_bath(bath);
                Ok(false)
            }
            restored => restored,
        }
    }

    /// Loads the system, with these `grids` of metadynamics, as it stood at `progress` in the `present` stage.
    pub(super) fn reload_at(&mut self, progress: Progress, present: Stage, grids: &[Vec<f64>]) -> Result<()> {
        let numbers: Vec<usize> = self.system.metadynamics().map(|(number, _)| number).collect();
        numbers.into_iter().zip(grids).for_each(|(number, grid)| self.system.set_grid(number, grid));
        // The stage comes first, or the frozen particles of the one before would lose their velocities in the load.
        self.set_controls(|controls| {
            (controls.stage, controls.salt, controls.pin) = (present, progress.salt, progress.pin);
            controls.couples_at_intervals = progress.couples_at_intervals;
        })?;
        self.backend.load(&self.system, progress.step)?;
        self.set_controls(|controls| controls.stage_start = progress.stage_start)?;
        (self.stage_index, self.converged, self.fresh) = (progress.stage, progress.converged, false);
        self.epoch = (progress.epoch_step, progress.epoch_time);
        self.forget_constants();
        self.backend.set_bath(progress.bath);
        Ok(())
    }
}
