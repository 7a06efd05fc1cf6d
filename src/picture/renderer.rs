//! Draws a subject, one short submission after another.

use std::time::Instant;

use glam::{IVec2, UVec2, Vec2};

use super::passes::Passes;
use super::raster::Raster;
use super::splitting::Splitter;
use super::subject::Spread;
use super::{Camera, ColorBy, Look, Subject};
use crate::error::{Error, Result};
use crate::gpu::shaders::ParticleView;
use crate::gpu::shaders::picture::{Impostor, Parameters};
use crate::gpu::{Context, Download, Downloaded, Gpu, Shared, Wait, allocate, poll_until};

/// The neighbor-averaged q₆ of a liquid and of a close-packed crystal.
const LIQUID_TO_CRYSTAL: Vec2 = Vec2::new(0.12, 0.55);

/// How much work goes into a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quality {
    /// In pixels.
    pub size: UVec2,
    /// Samples in a pixel on an edge.
    pub samples: u32,
    /// Rays of ambient light, which the visible particles share. With none there is no occlusion.
    pub rays: u32,
}

impl Quality {
    /// For a picture that is kept.
    pub fn best(size: UVec2) -> Self {
        Self { size, samples: 10, rays: u32::MAX }
    }

    /// For one of many in a second.
    pub fn live(gpu: &Gpu, size: UVec2) -> Self {
        match gpu.info.device_type {
            wgpu::DeviceType::Cpu => Self { size, samples: 5, rays: 1 << 16 },
            wgpu::DeviceType::DiscreteGpu => Self { size, samples: 8, rays: 1 << 22 },
            _ => Self { size, samples: 5, rays: 1 << 20 },
        }
    }
}

/// A picture as the GPU gives it.
pub(crate) struct Pixels {
    pub size: UVec2,
    /// sRGB and alpha, row by row from the top.
    pub bytes: Vec<u8>,
}

/// Shapes for a rasteriser, in a vertex buffer. Their positions are relative to `origin`.
#[derive(Clone)]
pub(crate) struct Impostors {
    pub buffer: wgpu::Buffer,
    pub count: u32,
    pub origin: glam::DVec3,
}

/// Each has the size of its picture.
enum Hits {
    OnDevice(UVec2),
    OnHost(UVec2, Vec<u32>),
}

/// While it waits for the GPU, other threads can use the same device.
pub(crate) struct Renderer {
    context: Context,
    passes: Passes,
    splitter: Splitter,
    download: Download,
    /// The value range of the last picture, and what it was for.
    range: Option<(ColorBy, Vec2)>,
    parameters: Parameters,
    /// Where the shape in each pixel of the last picture is noted, if that was finished.
    hits: Option<Hits>,
    impostors: Option<wgpu::Buffer>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let context = Context::new(gpu, false);
        Ok(Self {
            passes: Passes::new(&context)?,
            context,
            splitter: Splitter::default(),
            download: Download::default(),
            range: None,
            parameters: Parameters::default(),
            hits: None,
            impostors: None,
        })
    }

    /// Refuses a size whose pixels do not fit one buffer on `gpu`.
    pub fn check_size(gpu: &Gpu, size: UVec2) -> Result<()> {
        let most_pixels = gpu.device.limits().max_storage_buffer_binding_size / 4;
        if u64::from(size.x) * u64::from(size.y) > most_pixels {
            let (name, UVec2 { x, y }) = (&gpu.info.name, size);
            return Err(Error::input(format!(
                "the size {x}x{y} is too large: {name} draws at most {most_pixels} pixels"
            )));
        }
        Ok(())
    }

    /// Forgets what it has learnt of a system, before another one is drawn.
    pub fn forget(&mut self) {
        (self.range, self.splitter, self.hits) = (None, Splitter::default(), None);
    }

    /// Draws a picture. After each submission it asks whether it `may_go_on`, and tells if that was the last. If it may
    /// not, it gives `None`.
    pub fn draw(
        &mut self,
        subject: &mut Subject,
        (look, camera, quality): (&Look, &Camera, Quality),
        mut may_go_on: impl FnMut(bool) -> bool,
    ) -> Result<Option<Pixels>> {
        let (mut encoder, parameters) = self.place(subject, look, camera, quality)?;
        if !parameters.costs_as_much_as(&std::mem::replace(&mut self.parameters, parameters)) {
            self.splitter = Splitter::default();
        }
        self.splitter.start(&self.passes.prepare(&mut encoder, parameters)?);
        let size = parameters.size;
        loop {
            self.passes.record(&mut encoder, &self.splitter.next_submission())?;
            // Only a download that carries something waits for the work before it.
            let is_last = self.splitter.is_finished();
            let wanted = if is_last { size.x as usize * size.y as usize } else { 1 };
            let pixels = self.download.ask(&self.context, &self.passes.pixels, 0..wanted);
            self.download.submit(&self.context, encoder)?;
            let (submitted, goes_on) = (Instant::now(), may_go_on(is_last));
            let (took, bytes) = self.receive(|data| (submitted.elapsed(), data.get(pixels).bytes.to_vec()))?;
            self.splitter.record(took.as_secs_f64());
            if is_last || !goes_on {
                self.hits = is_last.then_some(Hits::OnDevice(size));
                return Ok(is_last.then_some(Pixels { size, bytes }));
            }
            encoder = self.context.encoder();
        }
    }

    /// Draws a picture that nothing interrupts.
    pub fn draw_whole(
        &mut self,
        subject: &mut Subject,
        look: &Look,
        camera: &Camera,
        quality: Quality,
    ) -> Result<Pixels> {
        self.draw(subject, (look, camera, quality), |_| true)?.ok_or_else(|| Error::device("a picture was lost"))
    }

    /// Draws a [plainer picture](Raster) on the CPU.
    pub fn rasterize(&mut self, subject: &mut Subject, look: &Look, camera: &Camera, size: UVec2) -> Result<Pixels> {
        let Impostors { buffer, count, .. } = self.list_impostors(subject, look, camera)?;
        let shapes = self.download.ask_raw(&self.context, &buffer, 0..count.max(1) as usize);
        self.download.submit(&self.context, self.context.encoder())?;
        let shapes: Vec<Impostor> = self.receive(|data| data.get(shapes).iter().take(count as usize).collect())?;
        let (pixels, hits) = Raster::draw(&Parameters::new(subject, look, camera, Quality::best(size)), &shapes);
        self.hits = Some(Hits::OnHost(size, hits));
        Ok(pixels)
    }

    /// Lists the shapes for a rasteriser. The buffer is that of the last list, unless it has become too small.
    pub fn list_impostors(&mut self, subject: &mut Subject, look: &Look, camera: &Camera) -> Result<Impostors> {
        let (mut encoder, parameters) = self.place(subject, look, camera, Quality::best(UVec2::ONE))?;
        let count = parameters.particle_count + parameters.stick_count;
        let bytes = u64::from(count.max(1)) * Impostor::stride(false) as u64;
        let buffer = match self.impostors.take().filter(|buffer| buffer.size() >= bytes) {
            Some(buffer) => buffer,
            None => {
                let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::COPY_SRC;
                allocate(&self.context.gpu.device, "impostors", bytes, usage)?
            }
        };
        self.passes.list_impostors(&mut encoder, &buffer, count)?;
        self.context.submit(encoder);
        Ok(Impostors { buffer: self.impostors.insert(buffer).clone(), count, origin: subject.bounds.origin })
    }

    /// Records what every way of drawing starts with.
    fn place(
        &mut self,
        subject: &mut Subject,
        look: &Look,
        camera: &Camera,
        quality: Quality,
    ) -> Result<(wgpu::CommandEncoder, Parameters)> {
        self.hits = None;
        let spread = subject.spread(&self.context)?;
        let value_range = self.settle_range(subject.color_by, look.range.map(Vec2::from), camera.flat, &spread);
        let mut parameters = Parameters { value_range, ..Parameters::new(subject, look, camera, quality) };
        parameters.lay_grid(subject, &spread, self.context.largest_binding().min(1 << 30) / 4);
        let mut encoder = self.context.encoder();
        self.passes.place(&mut encoder, subject.bindings(), parameters).map(|()| (encoder, parameters))
    }

    fn receive<R>(&mut self, read: impl FnOnce(Downloaded<'_>) -> R) -> Result<R> {
        poll_until(|| self.download.poll(&self.context, Wait::No))?;
        self.download.read(read)
    }

    /// The values at the ends of the colour map.
    fn settle_range(&mut self, color_by: ColorBy, given: Option<Vec2>, is_flat: bool, spread: &Spread) -> Vec2 {
        let mut range = match (given, color_by) {
            (Some(range), _) => range,
            (None, ColorBy::Order) if is_flat => Vec2::new(0.0, 1.0),
            (None, ColorBy::Order) => LIQUID_TO_CRYSTAL,
            (None, _) => spread.value_range(),
        };
        if let Some((_, before)) = self.range.filter(|&(by, _)| by == color_by && given.is_none()) {
            // A range that jumps with every picture makes the colours flicker.
            let jump = (range - before).abs().max_element() / (range.y - range.x);
            range = before.lerp(range, (jump * jump).clamp(0.1, 1.0));
        }
        self.range = Some((color_by, range));
        range
    }

    fn read_elements<T: Shared>(&mut self, buffer: &wgpu::Buffer, indices: &[usize]) -> Result<Vec<T>> {
        if indices.is_empty() {
            return Ok(Vec::new());
        }
        let parts: Vec<_> =
            indices.iter().map(|&at| self.download.ask_raw(&self.context, buffer, at..at + 1)).collect();
        self.download.submit(&self.context, self.context.encoder())?;
        self.receive(|data| parts.into_iter().map(|part| data.get(part).at(0)).collect())
    }

    /// The index of the particle that the last picture, which was of `subject`, shows at a [place](Camera), or else
    /// nearest to it within so many pixels of `reach`.
    pub fn pick(&mut self, subject: &Subject, place: Vec2, reach: i32) -> Result<Option<usize>> {
        let mut offsets: Vec<IVec2> =
            (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y))).collect();
        offsets.sort_by_key(|offset| offset.length_squared());
        let indices = |size: UVec2| -> Vec<usize> {
            let middle = (Vec2::new(1.0 + place.x, 1.0 - place.y) / 2.0 * size.as_vec2()).as_uvec2();
            let pixels = offsets.iter().map(|&offset| middle.saturating_add_signed(offset).min(size - 1));
            pixels.map(|pixel| (pixel.y * size.x + pixel.x) as usize).collect()
        };
        let shapes: Vec<u32> = match self.hits.as_ref().filter(|_| place.abs().max_element() <= 1.0) {
            Some(&Hits::OnDevice(size)) => self.read_elements(&self.passes.hits.raw().clone(), &indices(size))?,
            Some(Hits::OnHost(size, hits)) => indices(*size).into_iter().map(|index| hits[index]).collect(),
            None => Vec::new(),
        };
        Ok(shapes.into_iter().map(|shape| shape as usize).find(|&shape| shape < subject.appearances.ids.len()))
    }

    /// The particles of `subject` that have these `indices`.
    pub fn particles(&mut self, subject: &Subject, indices: &[usize]) -> Result<Vec<ParticleView>> {
        self.read_elements(subject.particles.raw(), indices)
    }

    /// The values at the ends of the colour map in the last picture.
    pub fn value_range(&self) -> Vec2 {
        self.range.map_or(Vec2::ZERO, |(_, range)| range)
    }
}
