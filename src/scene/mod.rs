//! Scene files: from RON text to a system, its stages and its output.

mod builders;
mod constraints;
mod draft;
mod footprint;
mod forces;
mod gallery;
mod ineffective;
mod outputs;
mod random;
mod region;
mod running;
mod save;
mod selection;
mod stages;
mod syntax;
#[cfg(test)]
mod tests;
mod velocities;
mod view;
mod workloads;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub(crate) use gallery::built_in;
pub use gallery::{GalleryScene, gallery};
use indexmap::IndexMap;
pub use workloads::{workload, workload_names};

#[cfg(feature = "viewer")]
pub(crate) use self::forces::{Range, coefficient_ranges};
use self::syntax::Document;
use crate::backend::Binning;
use crate::error::{Error, Result, suggestion};
use crate::formats::{self, ReadOptions, Structure};
use crate::run::Output;
use crate::simulation::{Device, Simulation};
use crate::system::{Precision, Stage, System};

const LARGEST_SCENE: u64 = 256 << 20;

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
    /// What a [run](Self::run) records.
    pub outputs: Vec<Output>,
    /// How wide the arithmetic is.
    pub precision: Precision,
    /// The sort that bins the particles.
    pub binning: Binning,
    /// What is allowed but likely a mistake, each with its place.
    pub warnings: Vec<String>,
    /// The files that were read, the scene's own first.
    pub sources: Vec<PathBuf>,
    /// The fields that name the files of each `Table` and `Eam` force, which the system no longer knows.
    tabulated: IndexMap<String, String>,
    /// How it is shown at first.
    pub(crate) view: crate::picture::Look,
}

/// How a scene is built.
#[derive(Clone, Copy)]
pub(crate) struct Loading<'a> {
    /// Is told the kind of a builder at work, and how far it has come, from 0 to 1.
    pub progress: &'a dyn Fn(&'static str, f64),
    /// Whether particles must start where release 0.1.0 put them. Its checkpoints do not hold the members of selections.
    pub as_first_release: bool,
}

impl Default for Loading<'_> {
    fn default() -> Self {
        Self { progress: &|_, _| {}, as_first_release: false }
    }
}

impl Scene {
    /// Reads a scene file, or else the built-in scene of that name. A file of particles gives a scene with no forces.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path.as_ref(), Loading::default())
    }

    pub(crate) fn load_with(path: &Path, loading: Loading) -> Result<Self> {
        if !path.exists() || path.is_dir() {
            let Some((name, text)) = gallery::find(path) else {
                let advice = match path.with_added_extension("ron") {
                    file if file.is_file() => format!("; did you mean `{}`?", file.display()),
                    _ => suggestion(&path.to_string_lossy(), built_in().map(|scene| scene.0)),
                };
                let problem = if path.is_dir() { "this is a folder" } else { "there is no such file" };
                let message = format!("{problem}, and no built-in scene has that name{advice}");
                return Err(Error::input(message).at(path, None, None));
            };
            return draft::build(&Document { path: format!("scenes/{name}.ron").as_ref(), text }, loading);
        }
        let mut scene = match is_scene_file(path) {
            true => draft::build(&Document { path, text: &read_text(path, LARGEST_SCENE)? }, loading)?,
            false => Self::of_particles(path)?,
        };
        scene.sources.insert(0, path.to_owned());
        Ok(scene)
    }

    /// Builds a scene from its text. Errors name `path`, and input files are relative to it.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        draft::build(&Document { path: path.as_ref(), text: text.trim_start_matches('\u{feff}') }, Loading::default())
    }

    fn of_particles(path: &Path) -> Result<Self> {
        let Structure { system, warnings, .. } = formats::read(path, &ReadOptions::default())?;
        Ok(Self {
            title: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            system,
            stages: Vec::new(),
            outputs: outputs::default(),
            precision: Precision::default(),
            binning: Binning::default(),
            warnings: warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect(),
            sources: Vec::new(),
            tabulated: IndexMap::new(),
            view: Default::default(),
        })
    }

    /// Puts a copy of the system on `device`, ready for step 0. It writes none of the scene's outputs: [`run`](Self::run) does.
    pub fn start(&self, device: &Device) -> Result<Simulation> {
        footprint::check_start(&self.system, device)?;
        let mut simulation = Simulation::new(self.system.clone(), self.stages.clone(), device, self.precision)?;
        simulation.set_binning(self.binning)?;
        Ok(simulation)
    }
}

/// Whether a file is named like a scene, is a pipe, or starts like a scene.
fn is_scene_file(path: &Path) -> bool {
    if !path.is_file() || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        return true;
    }
    const LOOKED_AT: u64 = 1 << 16;
    let Ok((start, _)) = read_start(path, LOOKED_AT) else { return false };
    let start = start.trim_start();
    // The title of a data file can be anything, such as ASE's `(written by ASE)`.
    let is_ron = ["(", "//", "/*", "#!["].iter().any(|opening| start.starts_with(opening));
    start.starts_with("Scene(") || (is_ron && start.contains("version:"))
}

/// The text of a file of at most `limit` bytes.
fn read_text(path: &Path, limit: u64) -> Result<String> {
    let refuse = |message: String| Error::input(message).at(path, None, None);
    let too_large = || refuse(format!("the file is over the limit of {} MiB", limit >> 20));
    if path.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        return Err(too_large());
    }
    // A pipe has no length until it has been read.
    let (text, is_cut) =
        read_start(path, limit + 1).map_err(|error| refuse(format!("the file cannot be read: {error}")))?;
    if is_cut { Err(too_large()) } else { Ok(text) }
}

/// The text of a file's first `bytes`, and whether it has that many.
fn read_start(path: &Path, bytes: u64) -> std::io::Result<(String, bool)> {
    let mut file = File::open(path)?.take(bytes);
    let text = std::io::read_to_string(formats::decoded(&mut file))?;
    Ok((text, file.limit() == 0))
}
