//! Where a run writes, where it ends, and what it goes on from.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// How to run. All but `stop` are the flags of `jostle run` with the same names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The folder for the output. By default it is the working folder.
    pub out: PathBuf,
    /// The step to end at, counted from 0 also after a resume. Past the last stage, that stage goes on.
    pub steps: Option<u64>,
    /// The checkpoint to go on from.
    pub resume: Option<PathBuf>,
    /// Whether files of another run may be replaced.
    pub overwrite: bool,
    /// A flag for another thread or a signal handler. While it is set, the run takes no more steps.
    pub stop: Arc<AtomicBool>,
}

impl Options {
    /// For a new run through all stages, which writes into the folder `out` and replaces nothing.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self { out: out.into(), ..Self::default() }
    }

    /// Sets the step to end at.
    pub fn steps(self, steps: u64) -> Self {
        Self { steps: Some(steps), ..self }
    }

    /// Sets the checkpoint to go on from.
    pub fn resume(self, checkpoint: impl Into<PathBuf>) -> Self {
        Self { resume: Some(checkpoint.into()), ..self }
    }

    /// Lets the run replace files of another run.
    pub fn overwrite(self) -> Self {
        Self { overwrite: true, ..self }
    }
}
