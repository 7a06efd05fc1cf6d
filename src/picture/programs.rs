//! The compiled stages of a picture.

use clap::ValueEnum;

use super::ColorBy;
use crate::error::Result;
use crate::gpu::{Kernel, Source, shader};

pub(super) struct Programs {
    pub place_spheres: Kernel,
    pub place_sticks: Kernel,
    pub count: Kernel,
    pub allot: Kernel,
    pub fill: Kernel,
    pub look: Kernel,
    pub collect: Kernel,
    pub illuminate: Kernel,
    pub paint: Kernel,
    pub shade: Kernel,
}

/// What every stage starts with.
pub(super) fn prelude() -> Source {
    let constant = |&by: &ColorBy| format!("const BY_{} = {}u;\n", format!("{by:?}").to_uppercase(), by as u32);
    Source::default()
        .generated(ColorBy::value_variants().iter().map(constant).collect::<String>())
        .file(shader!("particle_view.wgsl"))
        .file(shader!("picture/frame.wgsl"))
}

impl Programs {
    pub fn new(device: &wgpu::Device) -> Result<Self> {
        let values = prelude().file(shader!("picture/value.wgsl"));
        let shapes = prelude().file(shader!("picture/shapes.wgsl"));
        let place = values.clone().file(shader!("picture/place.wgsl"));
        let grid = prelude().file(shader!("picture/grid.wgsl"));
        // A software device cuts a thread short after 65,535 turns of its loops.
        let most_rays = if device.adapter_info().device_type == wgpu::DeviceType::Cpu { 64 } else { 128 };
        let trace =
            shapes.clone().generated(format!("const MOST_RAYS = {most_rays}u;")).file(shader!("picture/trace.wgsl"));
        let kernel = |source: &Source, entry: &str| Kernel::new(device, source, entry);
        Ok(Self {
            place_spheres: kernel(&place, "place_spheres")?,
            place_sticks: kernel(&place, "place_sticks")?,
            count: kernel(&grid, "count")?,
            allot: kernel(&grid, "allot")?,
            fill: kernel(&grid, "fill")?,
            look: kernel(&trace, "look")?,
            collect: kernel(&trace, "collect")?,
            illuminate: kernel(&trace, "illuminate")?,
            paint: kernel(&values.file(shader!("picture/paint.wgsl")), "paint")?,
            shade: kernel(&shapes.file(shader!("picture/shade.wgsl")), "shade")?,
        })
    }
}
