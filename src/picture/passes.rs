//! The kernels of a picture, the buffers that they work in, and their order.

use clap::ValueEnum;
use glam::{UVec2, Vec4};

use super::ColorBy;
use super::splitting::{PARTS, Piece};
use crate::error::Result;
use crate::gpu::shaders::picture::{
    GRID, IMPOSTOR_LIST, Light, PAINT, PLACE, Parameters, Parts, SHADE, Stick, TRACE, buffers,
};
use crate::gpu::{Bindings, Buffer, Context, Kernel, Shader, Source, Uniform};

/// The threads in a workgroup, and the side of the square of pixels that one takes.
pub(super) const GROUP: u32 = 64;
const TILE: u32 = GROUP.isqrt();

/// What a pass gives one thread each.
#[derive(Clone, Copy)]
enum Over {
    Shapes,
    Cells,
    Pixels,
    VisibleParticles,
}

/// What follows the placing of the shapes.
static PASSES: [(&Shader, &str, Over); 8] = [
    (&GRID, "count_cells", Over::Shapes),
    (&GRID, "allocate_cells", Over::Cells),
    (&GRID, "fill_cells", Over::Shapes),
    (&TRACE, "cast_rays", Over::Pixels),
    (&TRACE, "list_visible", Over::Pixels),
    (&TRACE, "illuminate", Over::VisibleParticles),
    (&PAINT, "paint", Over::VisibleParticles),
    (&SHADE, "shade", Over::Pixels),
];

pub(super) struct Passes {
    context: Context,
    place_spheres: Kernel,
    place_sticks: Kernel,
    /// One for each of [`PASSES`], with the parts of it that are to run.
    kernels: Vec<(Kernel, Uniform<Parts>)>,
    /// What the present picture's kernels read and write.
    bindings: Bindings,
    parameters: Uniform<Parameters>,
    spheres: Buffer<Vec4>,
    sticks: Buffer<Stick>,
    cells: Buffer<UVec2>,
    entries: Buffer<u32>,
    entry_count: Buffer<u32>,
    pub hits: Buffer<u32>,
    seen: Buffer<u32>,
    visible: Buffer<u32>,
    visible_count: Buffer<u32>,
    lights: Buffer<Light>,
    colors: Buffer<u32>,
    pub pixels: Buffer<u32>,
}

/// One of the kernels under `shaders/picture`.
pub(super) fn kernel(context: &Context, file: &'static Shader, entry: &str) -> Result<Kernel> {
    // A software device cuts a thread short after 65,535 turns of its loops.
    let most_rays = if context.gpu.is_software() { 64 } else { 128 };
    let constants = [("GROUP", GROUP), ("TILE", TILE), ("PARTS", PARTS), ("MOST_RAYS", most_rays)];
    let prelude = constants.into_iter().fold(Source::default(), |source, (name, value)| source.constant(name, value));
    let declare = |source: Source, &by: &ColorBy| source.constant(&format!("BY_{by:?}").to_uppercase(), by as u32);
    context.kernel(&ColorBy::value_variants().iter().fold(prelude, declare).import(file), entry)
}

impl Passes {
    pub fn new(context: &Context) -> Result<Self> {
        let kernel = |file, entry| kernel(context, file, entry);
        let pass = |&(file, entry, _): &(_, _, Over)| Ok((kernel(file, entry)?, Uniform::new(buffers::PARTS)));
        Ok(Self {
            context: context.clone(),
            place_spheres: kernel(&PLACE, "place_spheres")?,
            place_sticks: kernel(&PLACE, "place_sticks")?,
            kernels: PASSES.iter().map(pass).collect::<Result<_>>()?,
            bindings: Bindings::default(),
            parameters: Uniform::new(buffers::PARAMETERS),
            spheres: Buffer::new(buffers::SPHERES),
            sticks: Buffer::new(buffers::STICKS),
            cells: Buffer::new(buffers::CELLS.cast()),
            entries: Buffer::new(buffers::ENTRIES),
            entry_count: Buffer::new(buffers::ENTRY_COUNT),
            hits: Buffer::new(buffers::HITS),
            seen: Buffer::new(buffers::SEEN),
            visible: Buffer::new(buffers::VISIBLE),
            visible_count: Buffer::new(buffers::VISIBLE_COUNT),
            lights: Buffer::new(buffers::LIGHTS),
            colors: Buffer::new(buffers::COLORS),
            pixels: Buffer::new(buffers::PIXELS),
        })
    }

    /// Records the making of shapes from the particles and bonds in `subject`.
    pub fn place(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        subject: Bindings,
        parameters: Parameters,
    ) -> Result<()> {
        let (context, Parameters { particle_count, stick_count, .. }) = (&self.context, parameters);
        self.parameters.set(context, parameters)?;
        self.spheres.reserve(context, particle_count as usize)?;
        self.sticks.reserve(context, stick_count as usize)?;
        self.bindings = subject;
        self.bindings.add(self.parameters.buffer()).add(&self.spheres).add(&self.sticks);
        self.record_over(encoder, &self.place_spheres, particle_count)?;
        self.record_over(encoder, &self.place_sticks, stick_count)
    }

    fn record_over(&self, encoder: &mut wgpu::CommandEncoder, kernel: &Kernel, threads: u32) -> Result<()> {
        let dispatch =
            kernel.dispatch_with(&self.context.gpu.device, &self.bindings, threads.div_ceil(GROUP).max(1))?;
        dispatch.record(&mut encoder.begin_compute_pass(&Default::default()));
        Ok(())
    }

    /// Records the listing of the `count` shapes that were placed, into `impostors`.
    pub fn list_impostors(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        impostors: &wgpu::Buffer,
        count: u32,
    ) -> Result<()> {
        self.bindings.add_raw(buffers::IMPOSTORS, impostors, None);
        self.record_over(encoder, &kernel(&self.context, &IMPOSTOR_LIST, "list_impostors")?, count)
    }

    /// Readies the buffers for the passes that follow the placing. Gives each pass's number of workgroups.
    pub fn prepare(&mut self, encoder: &mut wgpu::CommandEncoder, parameters: Parameters) -> Result<Vec<u32>> {
        let (context, Parameters { particle_count, stick_count, size, .. }) = (&self.context, parameters);
        let (particles, pixels) = (particle_count as usize, size.x as usize * size.y as usize);
        let cells = parameters.grid_size.element_product();
        self.cells.reserve(context, cells as usize)?;
        self.lights.reserve(context, particles)?;
        self.bindings.add(&self.cells).add(&self.lights);
        for (buffer, words) in [
            (&mut self.entries, parameters.entry_capacity as usize),
            (&mut self.entry_count, 1),
            (&mut self.hits, pixels),
            (&mut self.seen, particles.div_ceil(32)),
            (&mut self.visible, particles),
            (&mut self.visible_count, 1),
            (&mut self.colors, particles),
            (&mut self.pixels, pixels),
        ] {
            buffer.reserve(context, words)?;
            self.bindings.add(buffer);
        }
        for added_to in [self.cells.raw(), self.entry_count.raw(), self.seen.raw(), self.visible_count.raw()] {
            encoder.clear_buffer(added_to, 0, None);
        }
        let workgroups = |&(_, _, over): &(_, _, Over)| match over {
            Over::Shapes => (particle_count + stick_count).div_ceil(GROUP),
            Over::Cells => cells.div_ceil(GROUP),
            Over::Pixels => size.x.div_ceil(TILE) * size.y.div_ceil(TILE),
            Over::VisibleParticles => (particles.min(pixels) as u32).div_ceil(GROUP),
        };
        Ok(PASSES.iter().map(workgroups).collect())
    }

    /// Records `pieces` of different passes, for one submission.
    pub fn record(&mut self, encoder: &mut wgpu::CommandEncoder, pieces: &[Piece]) -> Result<()> {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for piece in pieces {
            let ((kernel, parts), count) = (&mut self.kernels[piece.pass], piece.parts.len() as u32);
            parts.set(&self.context, Parts { first: piece.parts.start, count })?;
            let bindings = self.bindings.add(parts.buffer());
            kernel.dispatch_with(&self.context.gpu.device, bindings, count * piece.depth)?.record(&mut pass);
        }
        Ok(())
    }
}
