//! A simulation in front of a camera.

use glam::UVec2;
use serde_json::{Value, json};

use crate::error::Result;
use crate::gpu::Gpu;
use crate::picture::{Camera, Look, Picture, Quality, Renderer, drawing_gpu};
use crate::scene::Scene;
use crate::simulation::{Device, Simulation};

pub(super) struct Studio {
    pub simulation: Simulation,
    /// Of the pictures, in pixels.
    pub size: UVec2,
    gpu: Gpu,
    renderer: Renderer,
    look: Look,
    camera: Camera,
}

impl Studio {
    pub fn new(scene: Scene, device: &Device, look: Look, size: UVec2) -> Result<Self> {
        let gpu = drawing_gpu(device)?;
        Renderer::check_size(&gpu, size)?;
        let camera = Camera::new(scene.system.dimensions, &look);
        Ok(Self { simulation: scene.start(device)?, size, renderer: Renderer::new(&gpu)?, gpu, look, camera })
    }

    pub fn advance_to(&mut self, step: u64) -> Result<()> {
        self.simulation.advance(step - self.simulation.step())
    }

    /// The present state at the best quality.
    pub fn picture(&mut self) -> Result<Picture> {
        self.draw(Quality::best(self.size))?;
        self.renderer.picture()
    }

    /// Draws as the viewer does, and leaves the picture on the GPU.
    pub fn draw_live(&mut self) -> Result<()> {
        self.draw(Quality::live(&self.gpu, self.size))
    }

    fn draw(&mut self, quality: Quality) -> Result<()> {
        self.camera.follow(&self.simulation.bounds(), self.size.x as f32 / self.size.y as f32);
        self.renderer.take(&mut self.simulation, self.look.color_by, &[])?;
        self.renderer.draw(&self.simulation, &self.look, &self.camera, quality)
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
