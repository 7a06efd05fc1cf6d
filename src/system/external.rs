//! Fields and soft walls, as plain data.

use serde::{Deserialize, Serialize};

use super::model::Model;
use super::{Checksum, Globals, Selection, System};
use crate::error::Result;

/// A formula in `x1`, `y1`, `z1` (unwrapped), `mass`, `charge` and globals, which acts on each particle alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExternalForce {
    /// The energy of one particle.
    pub energy: String,
    /// The globals.
    pub globals: Globals,
    /// The particles that feel it, if not all.
    pub selection: Option<Selection>,
}

impl ExternalForce {
    /// The formula's parameters, which each particle fills with its own values.
    pub(crate) const PARAMETERS: [&str; 2] = ["mass", "charge"];

    /// A force on all particles.
    pub fn new(energy: impl Into<String>) -> Self {
        Self { energy: energy.into(), globals: Globals::new(), selection: None }
    }
}

impl Model for ExternalForce {
    /// It has no numbers but its globals, which are checked for all forces alike.
    fn check(&self, _: &System) -> Result<()> {
        Ok(())
    }

    fn add_to(&self, sum: Checksum, system: &System) -> Checksum {
        let Self { energy, globals, selection } = self;
        sum.text("External").code(energy).globals(globals).members(*selection, system)
    }

    fn globals(&self) -> Option<&Globals> {
        Some(&self.globals)
    }

    fn globals_mut(&mut self) -> Option<&mut Globals> {
        Some(&mut self.globals)
    }

    fn is_external(&self) -> bool {
        true
    }
}
