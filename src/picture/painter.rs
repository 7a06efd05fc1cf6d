//! Pictures of a simulation, with no window.

use std::fmt;

use glam::UVec2;

use super::{Camera, Look, Picture, Quality, Renderer, drawing_gpu};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::simulation::Simulation;

/// Draws a simulation as `jostle render` does. [`Scene::painter`](crate::scene::Scene::painter) makes one.
pub struct Painter {
    size: UVec2,
    gpu: Gpu,
    renderer: Renderer,
    look: Look,
    camera: Camera,
}

impl fmt::Debug for Painter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Painter").field("size", &self.size).finish_non_exhaustive()
    }
}

impl Painter {
    pub(crate) const LARGEST_SIDE: u32 = 16384;

    pub(crate) fn new(simulation: &Simulation, look: Look, size: UVec2) -> Result<Self> {
        if size.min_element() == 0 || size.max_element() > Self::LARGEST_SIDE {
            return Err(Error::input(format!("a picture has sides of 1 to {} pixels", Self::LARGEST_SIDE)));
        }
        let gpu = drawing_gpu(simulation.device())?;
        Renderer::check_size(&gpu, size)?;
        let camera = Camera::new(simulation.description().dimensions, &look);
        Ok(Self { size, renderer: Renderer::new(&gpu)?, gpu, look, camera })
    }

    /// The present state at the best quality.
    pub fn picture(&mut self, simulation: &mut Simulation) -> Result<Picture> {
        self.draw(simulation, Quality::best(self.size))?;
        self.renderer.picture()
    }

    /// Draws as the viewer does, and leaves the picture on the GPU.
    pub(crate) fn draw_live(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.draw(simulation, Quality::live(&self.gpu, self.size))
    }

    fn draw(&mut self, simulation: &mut Simulation, quality: Quality) -> Result<()> {
        self.camera.follow(&simulation.bounds(), self.size.x as f32 / self.size.y as f32);
        self.renderer.take(simulation, self.look.color_by, &[])?;
        self.renderer.draw(simulation, &self.look, &self.camera, quality)
    }
}
