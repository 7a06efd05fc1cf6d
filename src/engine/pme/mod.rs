//! The reciprocal part of smooth particle-mesh Ewald (Essmann and others, 1995), with its neutralising background.
//!
//! A step spreads the charges onto a grid with B-splines, transforms it along x, y and z, multiplies each wave by the
//! influence function, transforms back, and reads each particle's force from the potential. That takes seven
//! dispatches, or five if a layer of the grid fits in workgroup memory. The box comes from the clock each step.
//! `shaders/engine/pme/results.wgsl` says where the results go.

mod fourier;
mod grid;
mod kernels;
#[cfg(test)]
mod tests;

use std::f64::consts::PI;

use super::blueprint::{Blueprint, Purpose};
use super::resources::{Dispatch, Resources};
use super::shared::{encode, encode_reals, shared_struct};
use crate::error::Result;
use crate::system::{CoulombForce, CoulombMethod, Interaction, System, ewald};
use grid::Grid;
use kernels::Kernels;

const COMPONENTS: usize = 6;
/// How many times the largest charge a grid point can hold, for each particle that it has on average.
const HEADROOM: f64 = 32.0;

shared_struct! {
    /// The numbers that can change with no recompilation.
    struct Mesh {
        /// Coulomb's constant.
        coulomb: f64,
        /// (π/α)².
        damping: f64,
        /// A charge of 1 as an integer on the grid.
        units_per_charge: f64,
        count: u32,
    }
}

/// What a force asks of the sum over waves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ewald {
    pub alpha: f64,
    pub tolerance: f64,
    /// Coulomb's constant.
    pub coulomb: f64,
}

/// How much of the virial is wanted. The bits of the forces do not depend on it.
#[derive(Clone, Copy, PartialEq)]
enum Virial {
    None,
    Whole,
    /// Each particle's share, which costs six more sums.
    ByParticle,
}

/// Refuses a grid that no device can hold.
pub(super) fn check(system: &System) -> Result<()> {
    let Some(Interaction::Coulomb(CoulombForce { cutoff, method: CoulombMethod::Pme { tolerance }, .. })) =
        system.pme_force().map(|force| &force.interaction)
    else {
        return Ok(());
    };
    let ewald = Ewald { alpha: ewald::alpha(*cutoff, *tolerance), tolerance: *tolerance, coulomb: 1.0 };
    Grid::new(system.state.bounds.lengths, &ewald, 1, 1 << 20).map(drop)
}

/// The dispatches that have to come before the forces, if any, with their buffers reserved.
pub(super) fn program(resources: &mut Resources, blueprint: &Blueprint, purpose: Purpose) -> Result<Vec<Dispatch>> {
    let count = blueprint.count;
    let Some(ewald) = blueprint.code.ewald.filter(|_| count > 0) else { return Ok(Vec::new()) };
    let (limits, real_bytes) = (resources.gpu.device.limits(), blueprint.quad() as u32 / 4);
    let grid = Grid::new(blueprint.layout.edges, &ewald, count, kernels::longest_line(&limits, real_bytes))?;
    if resources.gpu.info.device_type == wgpu::DeviceType::Cpu {
        ewald::check_grid_on_cpu(grid.points().into(), (2 * real_bytes).into(), count as usize)?;
    }
    // One prelude for all purposes lets them share their kernels.
    let prelude = |threads| blueprint.prelude(Purpose::Step, threads);
    let kernels = Kernels { prelude: &prelude, grid, count, real_bytes, limits };
    let largest_charge = blueprint.kinds.records.iter().map(|kind| kind.charge.abs()).fold(0.0, f64::max);
    reserve(resources, &kernels, &ewald, largest_charge)?;
    let virial = match purpose {
        Purpose::Step if !blueprint.traits.barostat => Virial::None,
        Purpose::PerAtom => Virial::ByParticle,
        _ => Virial::Whole,
    };
    dispatches(resources, &kernels, virial)
}

fn reserve(resources: &mut Resources, kernels: &Kernels<'_>, ewald: &Ewald, largest_charge: f64) -> Result<()> {
    let &Kernels { grid, count, real_bytes, .. } = kernels;
    let crowding = (f64::from(count) / f64::from(grid.points())).max(1.0);
    let units = 1 << (30.0 - (HEADROOM * crowding).log2()) as u32;
    let units_per_charge = f64::from(units) / largest_charge.max(1e-20);
    let mesh = Mesh { coulomb: ewald.coulomb, damping: (PI / ewald.alpha).powi(2), units_per_charge, count };
    resources.upload("mesh", &encode(&[mesh], real_bytes == 8))?;
    resources.upload("mesh_table", &encode_reals(&grid.table(), real_bytes == 8))?;
    for component in 0..COMPONENTS {
        resources.upload(&format!("mesh_component/{component}"), &[component as u32])?;
    }
    let bytes = |reals: u32| reals as usize * real_bytes as usize;
    // The charge grid starts at zero, and each step leaves it so.
    resources.reserve("mesh_charge", bytes(grid.points()))?;
    resources.reserve("mesh_spectrum", bytes(grid.points()))?;
    resources.reserve("mesh_sums", 4 * bytes(2 * kernels.wave_batches()))?;
    resources.reserve("mesh_results", 4 * bytes(2 + 3 * count))
}

fn dispatches(resources: &Resources, kernels: &Kernels<'_>, virial: Virial) -> Result<Vec<Dispatch>> {
    let (spread, [forward, inverse]) = ([kernels.spread(resources)?], kernels.layers(resources)?);
    let sum = |along_z: &[Dispatch], gather| [&spread[..], &forward, along_z, &inverse, &[gather]].concat();
    let mut along_z = if virial == Virial::Whole { kernels.virial(resources)?.into() } else { Vec::new() };
    along_z.push(kernels.convolve(resources, false)?);
    let mut program = sum(&along_z, kernels.gather(resources, false)?);
    if virial == Virial::ByParticle {
        let (convolve, gather) = (kernels.convolve(resources, true)?, kernels.gather(resources, true)?);
        program.extend((0..COMPONENTS).flat_map(|part| sum(&[convolve.segment(part)], gather.segment(part))));
    }
    Ok(program)
}
