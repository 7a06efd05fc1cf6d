//! Pictures of a simulation, with no window.

use std::fmt;

use glam::UVec2;

use super::{Camera, Capturer, ColorBy, Look, Picture, Quality, Renderer, attribute, check_hidden, drawing_gpu};
use crate::error::{Error, Result};
use crate::simulation::Simulation;

/// Draws a simulation as `jostle render` does. [`Scene::painter`](crate::scene::Scene::painter) makes one.
pub struct Painter {
    size: UVec2,
    capturer: Capturer,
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
        look.hidden.iter().try_for_each(|name| check_hidden(&simulation.with_waiting(), name))?;
        if look.color_by == ColorBy::Attribute {
            attribute(simulation.description(), &look.attribute)?;
        }
        let gpu = drawing_gpu(simulation.device())?;
        Renderer::check_size(&gpu, size)?;
        let camera = Camera::new(simulation.description().dimensions, &look);
        Ok(Self { size, capturer: Capturer::new(&gpu)?, renderer: Renderer::new(&gpu)?, look, camera })
    }

    /// The present state at the best quality.
    pub fn picture(&mut self, simulation: &mut Simulation) -> Result<Picture> {
        self.camera.follow(&simulation.bounds(), self.size.x as f32 / self.size.y as f32);
        let mut subject = self.capturer.capture(simulation, &self.look, &[], None)?;
        self.renderer.draw_whole(&mut subject, &self.look, &self.camera, Quality::best(self.size)).map(Picture::from)
    }
}
