//! A simulation in front of a camera.

use glam::UVec2;
use serde_json::{Value, json};

use crate::error::Result;
use crate::picture::{Look, Painter, Picture};
use crate::scene::Scene;
use crate::simulation::{Device, Simulation};

pub(super) struct Studio {
    pub simulation: Simulation,
    /// Of the pictures, in pixels.
    pub size: UVec2,
    painter: Painter,
}

impl Studio {
    pub fn new(scene: Scene, device: &Device, look: Look, size: UVec2) -> Result<Self> {
        let simulation = scene.start(device)?;
        Ok(Self { painter: Painter::new(&simulation, look, size)?, simulation, size })
    }

    pub fn advance_to(&mut self, step: u64) -> Result<()> {
        self.simulation.advance(step - self.simulation.step())
    }

    pub fn picture(&mut self) -> Result<Picture> {
        self.painter.picture(&mut self.simulation)
    }

    pub fn draw_live(&mut self) -> Result<()> {
        self.painter.draw_live(&mut self.simulation)
    }

    /// What every result holds, and then `more`.
    pub fn result(&self, more: Value) -> Value {
        let simulation = &self.simulation;
        let mut result = json!({
            "device": simulation.device().name(),
            "precision": simulation.precision().name(),
            "atoms": simulation.description().len(),
            "width": self.size.x,
            "height": self.size.y,
        });
        for (key, value) in more.as_object().into_iter().flatten() {
            result[key] = value.clone();
        }
        result
    }
}
