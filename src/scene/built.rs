//! A scene that is ready to run.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::spec::{ForceKind, Overrides};
use crate::backend::Binning;
use crate::picture::Look;
use crate::run::Output;
use crate::system::{Precision, Stage, System};

/// All that a scene says, checked and built.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scene {
    /// What it is called.
    pub title: String,
    /// What it shows and what to try. It may be empty.
    pub description: String,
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
    /// The forces whose tables came from files, by name. The system no longer knows the files, and saving needs them.
    pub(super) from_files: IndexMap<String, ForceKind>,
    /// How it is shown at first.
    pub(crate) view: Look,
    /// What it was built from, if it has `params` that could be set anew.
    pub(super) origin: Option<Arc<Origin>>,
    /// If it has `replicas`. The other fields are then those of the first.
    pub replicas: Option<ReplicaScenes>,
}

#[cfg(feature = "viewer")]
impl Scene {
    /// The ends of the slider of each parameter that [`with_param`](Self::with_param) can set.
    pub(crate) fn sliders(&self) -> impl Iterator<Item = (&String, &(f64, f64))> {
        self.view.sliders.iter().filter(|_| self.origin.is_some())
    }
}

/// The text of a scene, and how it was read.
#[derive(Debug)]
pub(super) struct Origin {
    pub text: String,
    pub path: PathBuf,
    pub overrides: Overrides,
}

/// The replicas of a scene.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReplicaScenes {
    /// Each as a scene of its own. Copies with the same parameters follow each other.
    pub scenes: Vec<Scene>,
    /// How many have the same parameters.
    pub copies: usize,
    /// The steps between two attempts of neighbours to swap their parameters.
    pub exchange: Option<u64>,
}
