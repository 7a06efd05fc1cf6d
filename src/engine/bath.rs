//! The thermostat's part of the clock, to and from the form that checkpoints keep.

use glam::DVec3;

use super::Engine;
use super::clock::high_and_low;
use crate::system::{Bath, Dynamics};

impl Engine {
    fn has_chain(&self) -> bool {
        matches!(self.controls.stage.dynamics, Dynamics::NoseHoover { .. })
    }

    pub(super) fn read_bath(&self) -> Bath {
        let remembered = self.clock.bath + self.clock.bath_low;
        match self.has_chain() {
            true => Bath { frictions: self.clock.frictions.into(), integrals: remembered.into(), heat: 0.0 },
            false => Bath { heat: remembered.x, ..Bath::default() },
        }
    }

    pub(super) fn write_bath(&mut self, bath: Bath) {
        let remembered = if self.has_chain() { bath.integrals.into() } else { DVec3::X * bath.heat };
        (self.clock.bath, self.clock.bath_low) = high_and_low(remembered, self.blueprint.double());
        self.clock.frictions = bath.frictions.into();
    }
}
