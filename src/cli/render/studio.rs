//! A simulation or a trajectory in front of a camera.

use std::path::Path;

use glam::UVec2;
use serde_json::{Value, json};

use crate::cli::terminal;
use crate::error::Result;
use crate::picture::{Look, Painter};
use crate::scene::{Replay, Scene};
use crate::simulation::{Device, Simulation};

pub(super) struct Studio {
    pub simulation: Simulation,
    replay: Option<Replay>,
    /// Of the pictures, in pixels.
    size: UVec2,
    painter: Painter,
}

impl Studio {
    pub fn new(scene: &Scene, replay: Option<Replay>, device: &Device, look: Look, size: UVec2) -> Result<Self> {
        let simulation = scene.start(device)?;
        Ok(Self { painter: Painter::new(&simulation, look, size)?, simulation, replay, size })
    }

    /// Goes to a step, or to a frame if it has a trajectory. Gives the step.
    pub fn go_to(&mut self, place: u64) -> Result<u64> {
        match &mut self.replay {
            Some(replay) => replay.show(place, &mut self.simulation, |_| ()).map(|(step, _)| step),
            None => self.simulation.advance(place - self.simulation.step()).map(|()| self.simulation.step()),
        }
    }

    /// Writes a picture of that `place` to `path`, and says so.
    pub fn shoot(&mut self, place: u64, path: &Path, json: bool) -> Result<()> {
        let step = self.go_to(place)?;
        self.painter.picture(&mut self.simulation)?.write_png(path)?;
        let (name, mut result) = (path.to_string_lossy(), self.result());
        (result["step"], result["png"]) = (json!(step), json!(name));
        if self.replay.is_some() {
            result["frame"] = json!(place);
        }
        if json { terminal::print(result) } else { terminal::print(name) }
    }

    /// What every result holds.
    pub fn result(&self) -> Value {
        json!({
            "device": self.simulation.device().name(),
            "precision": self.simulation.precision().name(),
            "atoms": self.simulation.description().len(),
            "width": self.size.x,
            "height": self.size.y,
        })
    }
}
