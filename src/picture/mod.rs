//! Pictures of a simulation, ray-cast in compute shaders on plain wgpu.
//!
//! A [`Capturer`] takes a [`Subject`] from a simulation, and a [`Renderer`] draws it while the simulation goes on.
//!
//! For each picture, the spheres, ellipsoids and sticks are listed in a uniform grid. One ray for each pixel walks through it
//! to the first shape, so hidden particles cost only their listing, and no raster hardware is used. Each visible
//! particle then sends rays of its own for ambient occlusion, and the pixels are shaded.

mod appearance;
mod camera;
mod color;
mod hidden;
mod host_view;
mod look;
mod painter;
mod parameters;
mod passes;
mod raster;
mod renderer;
mod splitting;
mod subject;
#[cfg(test)]
mod tests;
mod values;

use std::path::Path;

use glam::UVec2;

pub(crate) use appearance::{contact_distances, mean_radius};
pub(crate) use camera::Camera;
pub use color::ColorMap;
#[cfg(feature = "viewer")]
pub(crate) use color::{AXIS_COLORS, PALETTE, STRUCTURE_COLORS, species_color};
pub(crate) use hidden::{check_hidden, hidden, hideable};
pub(crate) use host_view::particle_view;
pub use look::ColorBy;
pub(crate) use look::{Look, Slice};
pub use painter::Painter;
pub(crate) use renderer::{Impostors, Pixels, Quality, Renderer};
pub(crate) use subject::{Capturer, Subject};
pub(crate) use values::attribute;
#[cfg(feature = "viewer")]
pub(crate) use values::attribute_names;

use crate::disk;
use crate::error::Result;
use crate::gpu::{Gpu, GpuOptions};
use crate::simulation::Device;

/// The GPU that draws what runs on `device`: its own, or the default one for the reference.
pub(crate) fn drawing_gpu(device: &Device) -> Result<Gpu> {
    match device {
        Device::Gpu(gpu) => Ok((**gpu).clone()),
        Device::Reference => Gpu::open(&GpuOptions::default()),
    }
}

/// A picture on the host.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Picture {
    /// In pixels.
    pub size: UVec2,
    /// sRGB, row by row from the top.
    pub pixels: Vec<[u8; 3]>,
}

impl From<Pixels> for Picture {
    fn from(Pixels { size, bytes }: Pixels) -> Self {
        Self { size, pixels: bytes.as_chunks().0.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect() }
    }
}

impl Picture {
    pub(crate) fn write_png(&self, path: &Path) -> Result<()> {
        let write = |draft: &Path| -> std::io::Result<()> {
            let mut bytes = Vec::new();
            let mut encoder = png::Encoder::new(&mut bytes, self.size.x, self.size.y);
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(self.pixels.as_flattened())?;
            writer.finish()?;
            std::fs::write(draft, bytes)
        };
        disk::replace(path, |draft| write(draft).map_err(disk::cannot_write(path)))
    }
}
