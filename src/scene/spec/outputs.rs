//! A scene's `output`.

use std::path::PathBuf;

use super::regions::{Axis, Selection};
use super::schema::{COUNT, POSITIVE, Rule, kinds, record, whole};

const PER_DECADE: Rule = whole(1, 10_000);
const BINS: Rule = whole(1, 100_000);

kinds! {
    /// One entry of `output`. Paths are relative to the run's output folder.
    Output "output" {
        /// Rows of energies, temperature and pressure.
        Thermo(Thermo),
        /// Frames.
        Trajectory(Trajectory),
        /// All that is needed to resume.
        Checkpoint(Checkpoint),
        /// A measurement, as CSV.
        Measurement(Measurement),
    }

    /// What is measured.
    MeasurementKind "output" {
        /// The radial distribution function.
        Rdf(Rdf),
        /// The mean squared displacement since the first sample.
        Msd(Msd),
        /// The six components of the pressure tensor. It takes no `selection`.
        PressureTensor,
        /// The mean squared radius of gyration and end-to-end distance of the molecules.
        Gyration,
        /// The nematic order parameter and its director.
        NematicOrder,
        /// The number density of each species in slabs.
        DensityProfile(DensityProfile),
        /// The mean length of the bonds.
        BondLength,
    }
}

record! {
    /// Rows of energies, temperature and pressure.
    Thermo {
        /// A CSV file for the rows.
        path: Option<PathBuf>,
        /// The steps between rows.
        every: u64 => COUNT,
    }

    /// All that is needed to resume.
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// The steps between checkpoints.
        every: u64 => COUNT,
    }

    /// Frames. It needs either `every` or `per_decade`.
    Trajectory {
        /// The file, whose extension names the format.
        path: PathBuf,
        /// The steps between frames.
        every: Option<u64> => COUNT,
        /// So many frames between a step and ten times that step.
        per_decade: Option<u64> => PER_DECADE,
        /// The steps after which logarithmic spacing starts afresh.
        cycle: Option<u64> => COUNT,
        /// The particles to write; by default all.
        selection: Option<Selection>,
        /// Whether each particle's force, energy and virial are written too.
        per_atom: bool = false,
    }

    /// A measurement, as CSV. It needs either `every` or `per_decade`.
    Measurement {
        /// The file.
        path: PathBuf,
        /// The steps between samples.
        every: Option<u64> => COUNT,
        /// So many samples between a step and ten times that step.
        per_decade: Option<u64> => PER_DECADE,
        /// The steps after which logarithmic spacing starts afresh.
        cycle: Option<u64> => COUNT,
        /// The particles to measure; by default all.
        selection: Option<Selection>,
        /// The step of the first sample; by default 0.
        start: Option<u64>,
        /// What is measured.
        ..kind: MeasurementKind,
    }

    /// The radial distribution function.
    Rdf {
        /// The stage whose samples count, from 1; by default the latest, or with a `start` all.
        stage: Option<u64>,
        /// The longest distance; by default twice the range of the forces, where the box has room for that.
        cutoff: Option<f64> => POSITIVE,
        /// The number of bins; by default 100.
        bins: u64 = 100 => BINS,
    }

    /// The mean squared displacement.
    Msd {
        /// Whether the motion of the centre of mass is taken out; by default unless something holds the system.
        remove_drift: Option<bool>,
    }

    /// The number density of each species in slabs.
    DensityProfile {
        /// The stage whose samples count, from 1; by default the latest, or with a `start` all.
        stage: Option<u64>,
        /// The axis that the slabs lie across.
        axis: Axis,
        /// The number of slabs; by default 100.
        bins: u64 = 100 => BINS,
    }
}
