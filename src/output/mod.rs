//! What a run writes: logs, trajectories, measurements and checkpoints.

mod averages;
mod checkpoint;
mod csv;
mod files;
mod fingerprint;
mod lineage;
mod locks;
mod open_files;
mod ownership;
mod paths;
mod run;
mod series;
mod spacing;
mod start;
mod writer;

use std::path::{Path, PathBuf};

pub(crate) use averages::{Minimization, StageSummary, stage_name};
pub(crate) use checkpoint::began_in_first_release;
pub(crate) use run::Run;
pub(crate) use series::Estimate;
pub(crate) use spacing::Spacing;
pub(crate) use start::{RunOptions, RunPlan, check, resume_silently};

use crate::formats::TrajectoryWriter;
pub(crate) use crate::measure::Measurement;
use crate::system::Selection;

/// One entry of a scene's `output` list. Paths are relative to the run's output folder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Output {
    /// Rows of energies, temperature and pressure on standard output.
    Thermo {
        /// The steps between rows.
        every: u64,
        /// A CSV file that gets the rows too.
        path: Option<PathBuf>,
    },
    /// Frames, in the format that the extension names.
    Trajectory {
        /// The file.
        path: PathBuf,
        /// The steps that get a frame.
        spacing: Spacing,
        /// The particles to write, if not all.
        selection: Option<Selection>,
        /// Whether each particle's force, energy and virial are written too, where the format has room.
        per_atom: bool,
    },
    /// All that is needed to go on later.
    Checkpoint {
        /// The file. The one before it is kept beside it, with `.previous` added to its name.
        path: PathBuf,
        /// The steps between checkpoints.
        every: u64,
    },
    /// A measurement, as CSV.
    Measurement {
        /// What is measured.
        measurement: Measurement,
        /// The file.
        path: PathBuf,
        /// The steps that are sampled, counted from `start`.
        spacing: Spacing,
        /// The step of the first sample.
        start: u64,
        /// The particles to measure, if not all.
        selection: Option<Selection>,
    },
}

impl Output {
    /// The file that it writes, if any.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Thermo { path, .. } => path.as_deref(),
            Self::Trajectory { path, .. } | Self::Checkpoint { path, .. } | Self::Measurement { path, .. } => {
                Some(path)
            }
        }
    }

    /// Whether it is a trajectory whose file has room for one frame, so that each replaces the last.
    fn holds_one_frame(&self) -> bool {
        matches!(self, Self::Trajectory { path, .. } if TrajectoryWriter::holds_one_frame(path).unwrap_or(false))
    }

    /// The first step from `step` on at which it is due.
    fn next(&self, step: u64) -> u64 {
        match *self {
            Self::Thermo { every, .. } | Self::Checkpoint { every, .. } => Spacing::Every(every).next(step),
            Self::Trajectory { spacing, .. } => spacing.next(step),
            Self::Measurement { spacing, start, .. } => start.saturating_add(spacing.next(step.saturating_sub(start))),
        }
    }

    /// The name under which checkpoints and summaries know it: its path, spelled alike on every system.
    fn key(&self) -> Option<String> {
        let parts = self.path()?.components().filter(|part| *part != std::path::Component::CurDir);
        Some(parts.collect::<PathBuf>().to_string_lossy().replace('\\', "/"))
    }
}
