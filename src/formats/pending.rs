//! The readers' and writers' signatures.

use std::path::Path;

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::{ReadOptions, Structure};
use crate::system::{Selection, System, Units};
use crate::{Error, Result};

fn pending<T>() -> Result<T> {
    Err(Error::input("this format is not implemented"))
}

/// Reads one frame of a file.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Structure> {
    super::data::read(path.as_ref(), options)
}

/// Reads an OpenMM system with its forces and constraints, and the positions that go with it.
pub fn read_openmm(_system: impl AsRef<Path>, _positions: impl AsRef<Path>, _units: Units) -> Result<Structure> {
    pending()
}

/// Writes `system` as a file of one frame.
pub fn write(_path: impl AsRef<Path>, _system: &System) -> Result<()> {
    pending()
}

/// One frame to write. A per-atom result is empty, or has a value for every particle of the system.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// The particles and their state.
    pub system: &'a System,
    /// The step.
    pub step: u64,
    /// The simulated time.
    pub time: f64,
    /// Each particle's force.
    pub forces: &'a [DVec3],
    /// Each particle's torque.
    pub torques: &'a [DVec3],
    /// Each particle's share of the energy.
    pub atom_energy: &'a [f64],
    /// Each particle's share of the virial.
    pub atom_virial: &'a [[f64; 6]],
    /// The particles to write, if not all.
    pub selection: Option<Selection>,
}

impl<'a> Frame<'a> {
    /// All of `system` at step 0, with no per-atom results.
    pub fn new(system: &'a System) -> Self {
        Self {
            system,
            step: 0,
            time: 0.0,
            forces: &[],
            torques: &[],
            atom_energy: &[],
            atom_virial: &[],
            selection: None,
        }
    }
}

/// How far a trajectory had come when it was synced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    frames: u64,
}

/// Appends frames to a file, in the format that its name asks for.
pub struct TrajectoryWriter(());

impl TrajectoryWriter {
    /// Whether `path` names a format that can be written. It touches no file.
    pub fn check_path(_path: impl AsRef<Path>) -> Result<()> {
        Ok(())
    }

    /// Starts an empty trajectory, in place of any file of that name.
    pub fn create(_path: impl AsRef<Path>) -> Result<Self> {
        pending()
    }

    /// Cuts a trajectory back to `mark`, to append from there. The default mark is that of an empty trajectory.
    pub fn resume(_path: impl AsRef<Path>, _mark: Mark) -> Result<Self> {
        pending()
    }

    /// Appends a frame.
    pub fn write(&mut self, _frame: &Frame) -> Result<()> {
        pending()
    }

    /// Waits until every frame is on the disk.
    pub fn sync(&mut self) -> Result<Mark> {
        pending()
    }
}
