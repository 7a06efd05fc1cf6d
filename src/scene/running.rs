//! From a scene to a simulation, or to a run with its outputs.

use std::path::Path;

use super::build::Loading;
use super::built::Scene;
use super::footprint;
use crate::error::Result;
use crate::run::{self, Options, Plan, Run};
use crate::simulation::{Device, Simulation};

impl Scene {
    /// Puts a copy of the system on `device`, ready for step 0. Only [`run`](Self::run) writes the scene's outputs.
    pub fn start(&self, device: &Device) -> Result<Simulation> {
        footprint::check_start(&self.system, device)?;
        let mut simulation = Simulation::new(self.system.clone(), self.stages.clone(), device, self.precision)?;
        simulation.set_binning(self.binning)?;
        Ok(simulation)
    }

    /// Starts or resumes a run of the scene with its outputs, as `jostle run` does.
    pub fn run(&self, device: &Device, options: Options) -> Result<Run> {
        self.plan(options)?.start(self.start(device)?)
    }

    /// The part of [`run`](Self::run) that needs no device: checks the outputs and the checkpoint, and locks the files.
    pub fn plan(&self, options: Options) -> Result<Plan> {
        Plan::new(&self.system, &self.stages, &self.outputs, &self.sources, options)
    }

    /// Checks the outputs for a run in the folder `out`, as `jostle check` does. It touches no file.
    pub fn check_outputs(&self, out: impl AsRef<Path>) -> Result<()> {
        run::check(&self.outputs, &self.system, &self.stages, out.as_ref(), &self.sources)
    }

    /// As [`load`](Self::load), but builds the scene as the release did that began the run of `checkpoint`.
    pub fn load_to_resume(path: impl AsRef<Path>, checkpoint: impl AsRef<Path>) -> Result<Self> {
        let as_first_release = run::began_in_first_release(checkpoint.as_ref());
        Self::load_with(path.as_ref(), Loading { as_first_release, ..Loading::default() })
    }
}
