//! The buffers and the passes of the sum over waves.

use std::f64::consts::TAU;

use glam::{DVec2, DVec4};

use super::grid::Grid;
use super::kernels::{self, Kernels};
use super::pairs;
use super::splitting::Splitting;
use crate::engine::buffers::StepBindings;
use crate::engine::config::{Config, Wanted};
use crate::engine::forces::generator::{CodeSources, Generator, Preparation};
use crate::engine::meeting::Meeting;
use crate::engine::schedule::{Pass, PassBuilder, Phase, Schedule};
use crate::error::{Error, Result};
use crate::gpu::shaders::engine::{Mesh, buffers, pme};
use crate::gpu::{Bindings, Buffer, Context, Shared, Source};
use crate::system::{CoulombForce, CoulombMethod, Interaction, System, ewald};

/// How many times the largest charge a grid point can hold, for each particle that it has on average.
const HEADROOM: f64 = 32.0;

/// Refuses a grid that no device can hold.
pub(in crate::engine) fn check_grid(system: &System) -> Result<()> {
    let Some(Interaction::Coulomb(CoulombForce { cutoff, method: CoulombMethod::Pme { tolerance }, .. })) =
        system.pme_force().map(|force| &force.interaction)
    else {
        return Ok(());
    };
    Grid::new(system.state.bounds.lengths, &Splitting { cutoff: *cutoff, tolerance: *tolerance }, 1, 1 << 20).map(drop)
}

/// Adds the sum over pairs, the sum over waves, and the code with which the force kernel takes up what that finds.
pub(in crate::engine::forces) fn add(generator: &mut Generator<'_>, cutoff: f64, tolerance: f64) -> Result<()> {
    let whole = generator.field.whole;
    let sum = Sum {
        splitting: Splitting { cutoff, tolerance },
        coulomb: generator.field.units.coulomb(),
        largest_charge: whole.map_or_else(|| generator.properties.largest_charge(), |whole| whole.largest_charge),
        particles: whole.map(|whole| whole.particles),
    };
    if generator.preparation::<ParticleMesh>().sum.replace(sum).is_some() {
        return Err(Error::input("on the GPU, only one force can use PME"));
    }
    pairs::add(generator, &sum.splitting);
    generator.import(&pme::RESULTS);
    generator.code.bodies.single += &format!("{{\nlet share = add_mesh(me);\n{} += share;\n}}\n", generator.energy());
    Ok(())
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sum {
    pub splitting: Splitting,
    /// Coulomb's constant.
    pub coulomb: f64,
    pub largest_charge: f64,
    /// Those of all ranks, if there are any.
    pub particles: Option<u32>,
}

pub(super) struct ParticleMesh {
    pub sum: Option<Sum>,
    /// There is none without particles.
    kernels: Option<Kernels>,
    parameters: Buffer<Mesh>,
    table: Buffer<DVec2>,
    /// It starts at zero, and each step leaves it so.
    pub charges: Buffer<i32>,
    pub spectrum: Buffer<f64>,
    pub results: Buffer<DVec4>,
    /// Each holds the number of one component of the virial.
    components: [Buffer<u32>; 6],
}

impl Default for ParticleMesh {
    fn default() -> Self {
        Self {
            sum: None,
            kernels: None,
            parameters: Buffer::new(buffers::MESH),
            table: Buffer::new(buffers::MESH_TABLE),
            // Some kernels see these two in pairs.
            charges: Buffer::new(buffers::MESH_CHARGE.cast()),
            spectrum: Buffer::new(buffers::MESH_SPECTRUM.cast()),
            results: Buffer::new(buffers::MESH_RESULTS),
            components: [const { Buffer::new(buffers::MESH_COMPONENT) }; 6],
        }
    }
}

impl ParticleMesh {
    pub fn reserve_for(&mut self, context: &Context, kernels: Kernels) -> Result<()> {
        let (Kernels { grid, count, real_bytes, .. }, Some(Sum { splitting, coulomb, largest_charge, particles })) =
            (kernels.clone(), self.sum)
        else {
            return Ok(());
        };
        let crowding = (f64::from(particles.unwrap_or(count)) / f64::from(grid.points())).max(1.0);
        let units = 1 << (30.0 - (HEADROOM * crowding).log2()) as u32;
        let units_per_charge = f64::from(units) / largest_charge.max(1e-20);
        let (beta, squared_phase) = (splitting.beta(), (TAU * splitting.cutoff).powi(2));
        let mesh =
            Mesh { strength: coulomb * beta / -(-2.0 * beta).exp_m1(), beta, squared_phase, units_per_charge, count };
        self.parameters.upload(context, &[mesh])?;
        self.table.upload(context, bytemuck::cast_slice(&grid.table()))?;
        self.components.iter_mut().zip(0..).try_for_each(|(buffer, component)| buffer.upload(context, &[component]))?;
        self.charges.reserve(context, grid.points() as usize * real_bytes as usize / 4)?;
        self.spectrum.reserve(context, grid.points() as usize)?;
        self.results.reserve(context, 1 + count as usize + 2 * count.max(kernels.wave_batches()) as usize)?;
        self.kernels = Some(kernels);
        Ok(())
    }

    pub fn passes(&self, builder: &PassBuilder<'_>, wanted: Wanted) -> Result<Vec<Pass>> {
        let Some(kernels) = &self.kernels else { return Ok(Vec::new()) };
        let (mut spread, [forward, inverse]) = (vec![kernels.spread(builder)?], kernels.layers(builder)?);
        if builder.config.options.rank.is_some() {
            let words = kernels.grid.points() as usize * kernels.real_bytes as usize / 4;
            spread.push(Pass::Meeting(Meeting::Grid(self.charges.raw().clone(), words)));
        }
        let potential = |along_z: Pass| [&spread[..], &forward, &[along_z], &inverse].concat();
        let sums_virial = !matches!(wanted, Wanted::Forces | Wanted::PerAtom);
        let mut passes = potential(kernels.convolve(builder, sums_virial, None)?);
        if !is_read_directly(builder.config, wanted) {
            passes.push(kernels.gather(builder, None)?);
        }
        // Each particle's share of the virial takes one more sum for each component.
        for component in self.components.iter().filter(|_| wanted == Wanted::PerAtom) {
            let mut own = Bindings::default();
            own.add(component);
            passes.extend(potential(kernels.convolve(builder, false, Some(&own))?));
            passes.push(kernels.gather(builder, Some(&own))?);
        }
        Ok(passes)
    }
}

/// Whether the force kernel reads the grid itself: see `direct.wgsl`. Under groups it has little else to do.
fn is_read_directly(config: &Config, wanted: Wanted) -> bool {
    !wanted.observes() && config.layout.groups.is_some() && config.layout.lanes > 1
}

impl Preparation for ParticleMesh {
    fn signature(&self) -> String {
        format!("{:?}", self.sum)
    }

    fn reserve(&mut self, context: &Context, config: &Config) -> Result<()> {
        let count = config.capacity;
        let Some(Sum { splitting, particles, .. }) = self.sum.filter(|_| count > 0) else {
            return self.results.reserve(context, 2).map(drop);
        };
        let (limits, real_bytes) = (context.gpu.device.limits(), f64::size(context.double) as u32);
        let longest = kernels::longest_line(&limits, real_bytes);
        let grid = Grid::new(config.layout.edges, &splitting, particles.unwrap_or(count), longest)?;
        if context.gpu.info.device_type == wgpu::DeviceType::Cpu {
            ewald::check_grid_on_cpu(grid.points().into(), (2 * real_bytes).into(), count as usize)?;
        }
        self.reserve_for(context, Kernels { grid, count, real_bytes, limits })
    }

    fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.parameters).add(&self.table).add(&self.charges).add(&self.spectrum);
        bindings.add(&self.results);
    }

    fn schedule(
        &self,
        builder: &PassBuilder<'_>,
        wanted: Wanted,
        _: &CodeSources<'_>,
        schedule: &mut Schedule,
    ) -> Result<()> {
        self.passes(builder, wanted)?.into_iter().for_each(|pass| schedule.add(Phase::Prepare, pass));
        Ok(())
    }

    fn append_to(&self, source: Source, config: &Config, wanted: Wanted) -> Source {
        match self.kernels.as_ref().filter(|_| is_read_directly(config, wanted)) {
            Some(Kernels { grid, .. }) => grid.declare(source).generated(grid.splines()).import(&pme::DIRECT),
            None => source,
        }
    }

    fn fills_every_slot(&self) -> bool {
        true
    }
}
