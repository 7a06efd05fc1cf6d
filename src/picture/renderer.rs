//! Owns the buffers of a picture and runs its stages.

use std::collections::HashMap;

use bytemuck::Pod;
use glam::{UVec2, Vec2};

use super::bodies::Bodies;
use super::frame::{Frame, Spread, Summary};
use super::host_view::host_view;
use super::programs::Programs;
use super::{Camera, ColorBy, Look, Picture};
use crate::backend::ParticleView;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, Kernel, Readback, read_buffer, storage_buffer, workgroup_grid};
use crate::measure::{CrystalOrder, PerParticle, Snapshot};
use crate::simulation::Simulation;

/// `GROUP` in the shaders.
const GROUP: u32 = 64;
const MOST_SUMMARIES: u32 = 1024;
/// A row of a texture copy is a multiple of 256 bytes, which is this many pixels.
const ROW_ALIGNMENT: u32 = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / 4;
/// The neighbor-averaged q₆ of a liquid and of a close-packed crystal.
const LIQUID_TO_CRYSTAL: Vec2 = Vec2::new(0.12, 0.55);

/// How much work goes into a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Quality {
    /// In pixels.
    pub size: UVec2,
    /// Samples in a pixel on an edge.
    pub samples: u32,
    /// Rays of ambient light, which the visible particles share.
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

/// Draws simulations that run on its GPU or on the reference device.
pub(crate) struct Renderer {
    gpu: Gpu,
    programs: Programs,
    /// By the names that the shaders use.
    buffers: HashMap<&'static str, wgpu::Buffer>,
    readback: Readback,
    bodies: Option<Bodies>,
    order: Option<CrystalOrder>,
    /// Whether the buffer of values holds the molecules' hues.
    holds_molecules: bool,
    /// The value range of the last picture, and what it was for.
    range: Option<(ColorBy, Vec2)>,
    frame: Frame,
    /// Whether the buffers hold a whole picture of `frame`.
    complete: bool,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            programs: Programs::new(&gpu.device)?,
            buffers: HashMap::new(),
            readback: Readback::new(&gpu.device, u64::from(MOST_SUMMARIES) * size_of::<Summary>() as u64)?,
            bodies: None,
            order: None,
            holds_molecules: false,
            range: None,
            frame: Frame::default(),
            complete: false,
        })
    }

    /// Refuses a size whose pixels do not fit one buffer on `gpu`.
    pub fn check_size(gpu: &Gpu, size: UVec2) -> Result<()> {
        let most_pixels = gpu.device.limits().max_storage_buffer_binding_size / 4;
        if u64::from(size.x.next_multiple_of(ROW_ALIGNMENT)) * u64::from(size.y) > most_pixels {
            let (name, UVec2 { x, y }) = (&gpu.info.name, size);
            return Err(Error::input(format!(
                "the size {x}x{y} is too large: {name} draws at most {most_pixels} pixels"
            )));
        }
        Ok(())
    }

    /// Forgets the system, before another one is drawn.
    pub fn forget(&mut self) {
        (self.bodies, self.range) = (None, None);
    }

    /// Takes the present state of `simulation`, for the pictures that follow. The particles `marked` stand out.
    pub fn take(&mut self, simulation: &mut Simulation, color_by: ColorBy, marked: &[u64]) -> Result<()> {
        let system = simulation.description();
        if !self.bodies.as_ref().is_some_and(|bodies| bodies.matches(system, marked)) {
            let bodies = Bodies::new(&self.gpu, system, marked)?;
            self.buffers.extend([("bodies", bodies.buffer.clone()), ("bonds", bodies.bonds.clone())]);
            (self.bodies, self.order, self.holds_molecules) = (Some(bodies), None, false);
        }
        if color_by == ColorBy::Molecule && !self.holds_molecules {
            // Golden-ratio steps round the colour wheel keep neighbouring ids apart.
            let hue = |&molecule: &u64| if molecule == 0 { -1.0 } else { (molecule as f64 * 0.618_034).fract() as f32 };
            self.upload("values", &system.particles.molecules.iter().map(hue).collect::<Vec<_>>())?;
            self.holds_molecules = true;
        } else if color_by == ColorBy::Order && !system.is_empty() {
            self.take_order(simulation)?;
        }
        let with_energy = matches!(color_by, ColorBy::Energy | ColorBy::Stress);
        let view = match simulation.view(with_energy)? {
            Some(view) => view,
            None => self.upload("uploaded particles", &host_view(simulation, with_energy)?)?,
        };
        self.buffers.insert("particles", view);
        self.complete = false;
        Ok(())
    }

    fn take_order(&mut self, simulation: &mut Simulation) -> Result<()> {
        // Clusters in a roomy box are closer packed than its density suggests.
        let contact = self.bodies()?.sigma.map_or(f64::MAX, |sigma| 1.45 * sigma);
        let order = self.order.get_or_insert_with(|| CrystalOrder::new(simulation.description()));
        let cutoff = order.first_shell(&simulation.bounds()).min(contact);
        let values = match order.compute(&Snapshot::of(simulation)?, cutoff)? {
            PerParticle::Gpu(buffer) => buffer,
            PerParticle::Cpu(values) => self.upload("values", &values)?,
        };
        self.buffers.insert("values", values);
        self.holds_molecules = false;
        Ok(())
    }

    /// Draws what was last [taken](Self::take) from `simulation`, and waits until it is done.
    pub fn draw(&mut self, simulation: &Simulation, look: &Look, camera: &Camera, quality: Quality) -> Result<()> {
        let bounds = simulation.bounds();
        self.complete = false;
        self.frame = Frame::new(&bounds, self.bodies()?, look, camera, quality);
        self.frame.stride = quality.size.x.next_multiple_of(ROW_ALIGNMENT);
        let spread = self.place()?;

        let range = self.settle_range(look, camera.flat, &spread);
        let mut frame = Frame { value_range: range, ..self.frame };
        let most_entries = self.gpu.device.limits().max_storage_buffer_binding_size.min(1 << 30) / 4;
        frame.lay_grid(&bounds, self.bodies()?, &spread, most_entries);
        self.frame = frame;
        self.cast().inspect(|()| self.complete = true)
    }

    /// The values at the ends of the colour map.
    fn settle_range(&mut self, look: &Look, flat: bool, spread: &Spread) -> Vec2 {
        let mut range = match (look.range, look.color_by) {
            (Some(range), _) => range.into(),
            (None, ColorBy::Order) if flat => Vec2::new(0.0, 1.0),
            (None, ColorBy::Order) => LIQUID_TO_CRYSTAL,
            (None, _) => spread.value_range(),
        };
        if let Some((_, before)) = self.range.filter(|&(by, _)| by == look.color_by && look.range.is_none()) {
            // A range that jumps with every frame makes the colours flicker.
            let jump = (range - before).abs().max_element() / (range.y - range.x);
            range = before.lerp(range, (jump * jump).clamp(0.1, 1.0));
        }
        self.range = Some((look.color_by, range));
        range
    }

    fn bodies(&self) -> Result<&Bodies> {
        self.bodies.as_ref().ok_or_else(|| Error::run("there is nothing to draw yet"))
    }

    fn place(&mut self) -> Result<Spread> {
        let Frame { particle_count, stick_count, .. } = self.frame;
        let groups = particle_count.div_ceil(GROUP).clamp(1, MOST_SUMMARIES);
        let summary_bytes = groups as usize * size_of::<Summary>();
        if !self.buffers.contains_key("values") {
            self.reserve("values", 0)?;
        }
        self.reserve("spheres", 16 * u64::from(particle_count))?;
        self.reserve("sticks", 16 * u64::from(stick_count))?;
        let summaries = self.reserve("summaries", summary_bytes as u64)?;
        self.upload("frame", &[self.frame])?;

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let Programs { place_spheres, place_sticks, .. } = &self.programs;
        self.record(&mut encoder, &[(place_spheres, [groups, 1]), (place_sticks, self.threads(stick_count))])?;
        self.readback.copy(&mut encoder, &summaries, 0, summary_bytes as u64);
        self.readback.submit(&self.gpu.queue, encoder);
        let spread = |bytes: &[u8]| Spread::new(&bytemuck::pod_collect_to_vec(&bytes[..summary_bytes]), particle_count);
        self.readback.wait(&self.gpu.device, spread)
    }

    fn cast(&mut self) -> Result<()> {
        let frame = self.frame;
        let (particles, pixels) = (u64::from(frame.particle_count), u64::from(frame.stride) * u64::from(frame.size.y));
        let cells = frame.grid_size.element_product();
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        for (name, bytes) in [("cells", 8 * u64::from(cells)), ("seen", 4 * particles.div_ceil(32)), ("counters", 8)] {
            encoder.clear_buffer(&self.reserve(name, bytes)?, 0, Some(bytes));
        }
        let entries = u64::from(frame.entry_capacity);
        for (name, words) in [("entries", entries), ("hits", pixels), ("pixels", pixels)] {
            self.reserve(name, 4 * words)?;
        }
        for (name, words) in [("visible", 1), ("lights", 5), ("colors", 1)] {
            self.reserve(name, 4 * words * particles)?;
        }
        self.upload("frame", &[frame])?;

        let Programs { count, allot, fill, look, collect, illuminate, paint, shade, .. } = &self.programs;
        let shapes = self.threads(frame.particle_count + frame.stick_count);
        let visible = self.threads(particles.min(pixels) as u32);
        let tiles = frame.size.to_array().map(|pixels| pixels.div_ceil(8));
        let grid = [(count, shapes), (allot, self.threads(cells)), (fill, shapes)];
        self.record(&mut encoder, &grid)?;
        let rays = [(look, tiles), (collect, tiles), (illuminate, visible), (paint, visible), (shade, tiles)];
        self.record(&mut encoder, &rays)?;
        self.readback.copy(&mut encoder, &self.buffers["counters"], 0, 8);
        self.readback.submit(&self.gpu.queue, encoder);
        self.readback.wait(&self.gpu.device, |_| ())?;
        self.gpu.check()
    }

    fn threads(&self, count: u32) -> [u32; 2] {
        workgroup_grid(&self.gpu.device, count.div_ceil(GROUP))
    }

    fn record(&self, encoder: &mut wgpu::CommandEncoder, stages: &[(&Kernel, [u32; 2])]) -> Result<()> {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for &(kernel, groups) in stages.iter().filter(|(_, groups)| groups[0] > 0) {
            let find = |name: &str| self.buffers.get(name).map(wgpu::Buffer::as_entire_buffer_binding);
            kernel.dispatch(&mut pass, &kernel.bind(&self.gpu.device, find)?, groups);
        }
        Ok(())
    }

    /// The buffer of this name, made anew if it holds less than `bytes` or far more.
    fn reserve(&mut self, name: &'static str, bytes: u64) -> Result<wgpu::Buffer> {
        let fits = |buffer: &wgpu::Buffer| (bytes..=8 * bytes + (1 << 24)).contains(&buffer.size());
        if !self.buffers.get(name).is_some_and(fits) {
            let roomy = (bytes + bytes / 8).min(self.gpu.device.limits().max_storage_buffer_binding_size / 16 * 16);
            self.buffers.insert(name, storage_buffer(&self.gpu.device, name, roomy.max(bytes))?);
        }
        Ok(self.buffers[name].clone())
    }

    fn upload<T: Pod>(&mut self, name: &'static str, data: &[T]) -> Result<wgpu::Buffer> {
        let buffer = self.reserve(name, size_of_val(data) as u64)?;
        self.gpu.queue.write_buffer(&buffer, 0, bytemuck::cast_slice(data));
        Ok(buffer)
    }

    fn read_element<T: Pod>(&mut self, name: &str, index: usize) -> Result<T> {
        let bytes = size_of::<T>();
        let probe = self.reserve("probe", bytes as u64)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.buffers[name], (index * bytes) as u64, &probe, 0, bytes as u64);
        self.readback.copy(&mut encoder, &probe, 0, bytes as u64);
        self.readback.submit(&self.gpu.queue, encoder);
        self.readback.wait(&self.gpu.device, |data| bytemuck::pod_read_unaligned(&data[..bytes]))
    }

    /// The index of the particle that the last picture shows at a [place](Camera).
    pub fn pick(&mut self, place: Vec2) -> Result<Option<usize>> {
        let Frame { size, stride, particle_count, .. } = self.frame;
        if !self.complete || place.abs().max_element() > 1.0 {
            return Ok(None);
        }
        let pixel = (Vec2::new(1.0 + place.x, 1.0 - place.y) / 2.0 * size.as_vec2()).as_uvec2().min(size - 1);
        let shape: u32 = self.read_element("hits", (pixel.y * stride + pixel.x) as usize)?;
        Ok((shape < particle_count).then_some(shape as usize))
    }

    /// A particle as the last picture shows it.
    pub fn particle(&mut self, index: usize) -> Result<Option<ParticleView>> {
        (self.complete && index < self.frame.particle_count as usize)
            .then(|| self.read_element("particles", index))
            .transpose()
    }

    /// The values at the ends of the colour map in the last picture.
    pub fn value_range(&self) -> Vec2 {
        self.frame.value_range
    }

    /// The mean radius of the particles, before any scaling.
    pub fn mean_radius(&self) -> f32 {
        self.bodies.as_ref().map_or(1.0, Bodies::mean_radius)
    }

    /// The radius of a species, before any scaling.
    pub fn radius(&self, species: usize) -> f32 {
        self.bodies.as_ref().and_then(|bodies| bodies.radii.get(species).copied()).unwrap_or(1.0)
    }

    /// The last picture as RGBA on the GPU, its size, and the number of pixels from one row to the next.
    pub fn pixels(&self) -> Option<(&wgpu::Buffer, UVec2, u32)> {
        Some((self.buffers.get("pixels").filter(|_| self.complete)?, self.frame.size, self.frame.stride))
    }

    /// Reads the last picture back.
    pub fn picture(&self) -> Result<Picture> {
        let (buffer, size, stride) = self.pixels().ok_or_else(|| Error::run("nothing has been drawn yet"))?;
        let padded: Vec<[u8; 4]> = read_buffer(&self.gpu.device, &self.gpu.queue, buffer, (stride * size.y) as usize)?;
        let pixels = padded.chunks(stride as usize).flat_map(|row| &row[..size.x as usize]);
        Ok(Picture { size, pixels: pixels.map(|&[red, green, blue, _]| [red, green, blue]).collect() })
    }
}
