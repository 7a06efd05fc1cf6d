//! What a run writes: logs, trajectories, measurements and checkpoints.

mod spacing;

use std::path::{Path, PathBuf};

pub use spacing::Spacing;

pub use crate::measure::Measurement;
use crate::system::Selection;

/// One entry of a scene's `output` list. Paths are relative to the run's output folder.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Output {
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
}
