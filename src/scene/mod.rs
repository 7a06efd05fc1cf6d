//! Scene files: from RON text to a system, its stages and its output.

use std::path::{Path, PathBuf};

use crate::backend::Binning;
use crate::error::{Error, Result};
use crate::output::Output;
use crate::simulation::{Device, Simulation};
use crate::system::{Precision, Stage, System};

/// All that a scene file says, checked and built.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// What it is called.
    pub title: String,
    /// The particles and forces at the start.
    pub system: System,
    /// The stages of the run.
    pub stages: Vec<Stage>,
    /// What the run writes.
    pub outputs: Vec<Output>,
    /// How wide the arithmetic is.
    pub precision: Precision,
    /// The sort that bins the particles.
    pub binning: Binning,
    /// What is allowed but likely a mistake, each with its place.
    pub warnings: Vec<String>,
    /// The files that were read, the scene's own first.
    pub sources: Vec<PathBuf>,
}

/// A scene that is built into the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GalleryScene {
    /// The name that [`Scene::load`] knows it by.
    pub name: &'static str,
    /// Its title.
    pub title: &'static str,
    /// Its RON text.
    pub text: &'static str,
}

/// The scenes that are built into the program, the default one first.
pub fn gallery() -> Vec<GalleryScene> {
    Vec::new()
}

/// The names that [`workload`] knows.
pub fn workload_names() -> Vec<&'static str> {
    Vec::new()
}

/// The benchmark of this name. Its one stage's `steps` is the number to time.
pub fn workload(_name: &str) -> Option<Scene> {
    None
}

impl Scene {
    /// Reads a scene file, or else the built-in scene of that name. A file of particles gives a scene with no forces.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse("", path)
    }

    /// Builds a scene from its text. Errors name `path`, and input files are relative to it.
    pub fn parse(_text: &str, _path: impl AsRef<Path>) -> Result<Self> {
        Err(Error::input("not built yet"))
    }

    /// Puts a copy of the system on `device`, ready for step 0.
    pub fn start(&self, device: &Device) -> Result<Simulation> {
        let mut simulation = Simulation::new(self.system.clone(), self.stages.clone(), device, self.precision)?;
        simulation.set_binning(self.binning)?;
        Ok(simulation)
    }

    /// Writes the present state of `simulation`, which this scene started, as a scene at `path` with a data file
    /// beside it.
    pub fn save(&self, _simulation: &mut Simulation, _path: impl AsRef<Path>) -> Result<()> {
        Err(Error::input("not built yet"))
    }
}
