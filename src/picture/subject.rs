//! What a picture shows: the particles at one step, kept apart from the simulation so that it can go on.

use std::sync::Arc;

use glam::{DVec4, Vec2, Vec4};

use super::appearance::Appearances;
use super::host_view::host_view;
use super::passes::{GROUP, kernel};
use super::values::Values;
use super::{ColorBy, Look, hidden};
use crate::backend::Shown;
use crate::error::Result;
use crate::gpu::shaders::ParticleView;
use crate::gpu::shaders::picture::{Parameters, SUMMARY, Summary, Wall, buffers};
use crate::gpu::{Bindings, Buffer, Context, Download, Gpu, Kernel, Part, Shared, Uniform, Wait, poll_until};
use crate::simulation::Simulation;
use crate::system::{GrainWall, SimulationBox, index_among};

const MOST_SUMMARIES: u32 = 1024;

pub(crate) struct Subject {
    pub step: u64,
    pub bounds: SimulationBox,
    pub color_by: ColorBy,
    pub(super) appearances: Arc<Appearances>,
    pub(super) walls: Vec<Wall>,
    pub(super) particles: Buffer<ParticleView>,
    values: wgpu::Buffer,
    /// Brings the summaries, from which the spread follows.
    download: Download,
    summaries: Part<Summary>,
    spread: Option<Spread>,
}

impl Subject {
    pub fn id_of(&self, index: usize) -> u64 {
        self.appearances.ids[index]
    }

    pub fn index_of(&self, id: u64) -> Option<usize> {
        index_among(&self.appearances.ids, id)
    }

    pub(super) fn bindings(&self) -> Bindings {
        let mut bindings = Bindings::default();
        bindings.add(&self.appearances.buffer).add(&self.appearances.bonds).add(&self.particles);
        bindings.add_raw(buffers::VALUES, &self.values, None);
        bindings
    }

    pub(super) fn spread(&mut self, context: &Context) -> Result<Spread> {
        if let Some(spread) = self.spread {
            return Ok(spread);
        }
        poll_until(|| self.download.poll(context, Wait::No))?;
        let summaries: Vec<Summary> = self.download.read(|data| data.get(self.summaries).iter().collect())?;
        Ok(*self.spread.insert(Spread::new(&summaries, self.appearances.shown())))
    }
}

/// Takes subjects from simulations that run on its GPU or on the CPU.
pub(crate) struct Capturer {
    context: Context,
    summarize: Kernel,
    parameters: Uniform<Parameters>,
    summaries: Buffer<Summary>,
    lasting: Option<Lasting>,
}

/// What serves until the system, the colouring or the marked particles change.
struct Lasting {
    revision: u64,
    look: Look,
    marked: Vec<u64>,
    appearances: Arc<Appearances>,
    values: Values,
}

impl Capturer {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let context = Context::new(gpu, false);
        Ok(Self {
            summarize: kernel(&context, &SUMMARY, "summarize")?,
            context,
            parameters: Uniform::new(buffers::PARAMETERS),
            summaries: Buffer::new(buffers::SUMMARIES),
            lasting: None,
        })
    }

    /// The present step, in which the particles `marked` stand out. It takes over the memory of a `spare` subject.
    pub fn capture(
        &mut self,
        simulation: &mut Simulation,
        look: &Look,
        marked: &[u64],
        spare: Option<Subject>,
    ) -> Result<Subject> {
        let (context, revision, system) = (&self.context, simulation.revision(), simulation.description());
        let serves =
            |own: &Lasting| own.revision == revision && own.look.shares_subject_with(look) && own.marked == marked;
        let lasting = match self.lasting.take().filter(serves) {
            Some(lasting) => lasting,
            None => Lasting {
                revision,
                look: look.clone(),
                marked: marked.to_vec(),
                appearances: Appearances::new(context, system, &hidden(system, &look.hidden), marked)?.into(),
                values: Values::new(context, simulation, look)?,
            },
        };
        let (Lasting { appearances, values, .. }, count) = (self.lasting.insert(lasting), system.len());
        let values = values.take(context, simulation)?;

        let (mut particles, download) = spare.map_or_else(
            || (Buffer::new(buffers::PARTICLES), Download::default()),
            |own| (own.particles, own.download),
        );
        let (with_energy, mut encoder) =
            (matches!(look.color_by, ColorBy::Energy | ColorBy::Stress), context.encoder());
        match simulation.view(if with_energy { Shown::Energies } else { Shown::Places })? {
            Some(view) => {
                particles.reserve(context, count)?;
                encoder.copy_buffer_to_buffer(
                    &view,
                    0,
                    particles.raw(),
                    0,
                    (count * ParticleView::stride(false)) as u64,
                );
            }
            None => particles.upload(context, &host_view(simulation, with_energy)?)?,
        }

        let (bounds, time) = (simulation.bounds(), simulation.time());
        let wall = |wall: GrainWall| Wall {
            point: (wall.point + wall.velocity * time - bounds.origin).as_vec3(),
            radius: wall.radius as f32,
            direction: wall.direction.as_vec3(),
            turn: (wall.angular_velocity * time % std::f64::consts::TAU) as f32,
        };
        let mut subject = Subject {
            step: simulation.step(),
            bounds,
            color_by: look.color_by,
            appearances: Arc::clone(appearances),
            walls: simulation.walls().into_iter().map(wall).collect(),
            particles,
            values,
            download,
            summaries: Part::default(),
            spread: None,
        };
        self.summarize(&mut subject, encoder).map(|()| subject)
    }

    /// Submits this before the simulation's next steps, so that a picture need not wait behind them for its spread.
    fn summarize(&mut self, subject: &mut Subject, mut encoder: wgpu::CommandEncoder) -> Result<()> {
        let (context, particle_count) = (&self.context, subject.appearances.ids.len() as u32);
        let workgroups = particle_count.div_ceil(GROUP).clamp(1, MOST_SUMMARIES);
        self.parameters
            .set(context, Parameters { particle_count, color_by: subject.color_by as u32, ..Default::default() })?;
        self.summaries.reserve(context, workgroups as usize)?;
        let mut bindings = subject.bindings();
        bindings.add(self.parameters.buffer()).add(&self.summaries);
        let dispatch = self.summarize.dispatch_with(&context.gpu.device, &bindings, workgroups)?;
        dispatch.record(&mut encoder.begin_compute_pass(&Default::default()));
        subject.summaries = subject.download.ask(context, &self.summaries, 0..workgroups as usize);
        subject.download.submit(context, encoder)
    }
}

/// The spread of x, y, z and the value that colours show.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    pub low: DVec4,
    pub high: DVec4,
    pub mean: DVec4,
    pub deviation: DVec4,
}

impl Spread {
    fn new(summaries: &[Summary], count: u64) -> Self {
        let column = |part: fn(&Summary) -> Vec4| summaries.iter().map(move |summary| part(summary).as_dvec4());
        let count = count.max(1) as f64;
        let mean = column(|summary| summary.sum).sum::<DVec4>() / count;
        let variance = column(|summary| summary.squares).sum::<DVec4>() / count - mean * mean;
        Self {
            low: column(|summary| summary.low).fold(DVec4::MAX, DVec4::min).min(mean),
            high: column(|summary| summary.high).fold(DVec4::MIN, DVec4::max).max(mean),
            mean,
            deviation: variance.max(DVec4::ZERO).map(f64::sqrt),
        }
    }

    /// The values that are within a few deviations of the mean, so that outliers do not wash out the colours.
    pub fn value_range(&self) -> Vec2 {
        let reach = 2.5 * self.deviation.w;
        let (low, high) = (self.low.w.max(self.mean.w - reach) as f32, self.high.w.min(self.mean.w + reach) as f32);
        let least_width = (1e-3 * low.abs()).max(1e-20);
        if low.is_finite() && high.is_finite() { Vec2::new(low, high.max(low + least_width)) } else { Vec2::Y }
    }
}
