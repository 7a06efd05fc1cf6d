//! What a host gets back, and the kernels that find it.

use std::time::{Duration, Instant};

use glam::{DVec3, DVec4};
use rayon::prelude::*;
use wgpu::MapMode;

use super::ForceEngine;
use super::ports::SHARE;
use crate::engine::blueprint::Purpose;
use crate::engine::faults::Faults;
use crate::engine::shared::{decode_real4, tensor};
use crate::engine::{Engine, pme};
use crate::error::Result;
use crate::gpu::shader;
use crate::system::TailCorrection;
use crate::system::totals::Totals;

/// How much a [`ForceEngine`] works out. What is not asked for is neither computed nor copied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// Forces, and torques if particles have shapes.
    #[default]
    Forces,
    /// And the energies and the virial.
    Totals,
    /// And each particle's share of them.
    PerAtom,
}

/// The results of one step of a [`ForceEngine`]. Arrays are in the host's order, and leave out the ghosts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HostResults {
    /// Each particle's force.
    pub forces: Vec<DVec3>,
    /// Each particle's torque in the lab frame, if the system has shapes.
    pub torques: Vec<DVec3>,
    /// The sums of the owned particles' shares, if asked for. A pair with a ghost counts half, so the parts of a split
    /// box add up.
    pub totals: Option<Totals>,
    /// Each particle's share of the energy, if asked for. The tail correction belongs to no particle.
    pub atom_energy: Vec<f64>,
    /// Each particle's share of the virial, likewise.
    pub atom_virial: Vec<[f64; 6]>,
    /// Where the time went.
    pub timings: HostTimings,
}

/// The wall-clock time of each part of a step. The parts do not overlap, and they add up to the whole call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostTimings {
    /// On the CPU: checks, and conversion from f64 to the device's formats and back.
    pub conversion: Duration,
    /// Sending, until the particles are in their places on the device.
    pub upload: Duration,
    /// Neighbor lists and forces, with any compilation.
    pub compute: Duration,
    /// Bringing the results to the host's memory.
    pub read_back: Duration,
}

/// Adds the time since `start` to `part`, and starts again.
pub(super) fn lap(start: &mut Instant, part: &mut Duration) {
    let now = Instant::now();
    *part += now - std::mem::replace(start, now);
}

impl Detail {
    /// The programs to run. A compiler rounds differently in a kernel that finds energies too, so the forces always
    /// come last and from the plain one: a host's trajectory does not depend on which steps ask for more.
    pub(super) fn purposes(self) -> &'static [Purpose] {
        match self {
            Self::Forces => &[Purpose::Step],
            Self::Totals => &[Purpose::Forces, Purpose::Step],
            Self::PerAtom => &[Purpose::PerAtom, Purpose::Step],
        }
    }
}

impl Engine {
    /// Like [`prepare`](Self::prepare), for an engine that serves a host and so takes no steps of its own.
    pub(super) fn prepare_serving(&mut self, purpose: Purpose) -> Result<()> {
        if self.programs.contains_key(&purpose) {
            return Ok(());
        }
        self.reserve_results(Purpose::Step)?;
        let Self { blueprint, resources, lists, ports, .. } = self;
        let quads = [
            ("atom_force", 1),
            ("atom_torque", usize::from(blueprint.traits.shaped)),
            ("atom_virial", 2 * usize::from(purpose == Purpose::PerAtom)),
        ];
        for (name, quads) in quads.into_iter().filter(|&(_, quads)| quads > 0) {
            ports.reserve(resources, name, MapMode::Read, quads * blueprint.quad() * blueprint.count as usize)?;
        }
        let mut program = pme::program(resources, blueprint, purpose)?;
        let list = shader!("engine/host/list.wgsl");
        if blueprint.code.embeddings > 0 {
            let source = blueprint.density_source(purpose).file(list);
            program.push(resources.dispatch_segments("densities", &source, "embed", &lists.segments)?);
        }
        let source = blueprint.step_source(purpose).file(list).file(shader!("engine/host/serve.wgsl"));
        program.push(resources.dispatch_segments("forces", &source, "serve", &lists.segments)?);
        self.programs.insert(purpose, program);
        Ok(())
    }
}

impl ForceEngine {
    /// Runs the kernels, and gives the sums of `force_sums`' columns if there are any.
    pub(super) fn find_forces(&mut self, detail: Detail) -> Result<Vec<DVec4>> {
        let engine = &mut self.engine;
        engine.arm(1);
        let Engine { blueprint, resources, results, programs, .. } = engine;
        let width = if detail == Detail::Forces { 0 } else { 2 + blueprint.energy_rows as usize };
        let quads = width * blueprint.force_rows() as usize;
        let wanted = [("faults", size_of::<Faults>()), ("force_sums", quads * blueprint.quad())];
        let encoder = resources.record(detail.purposes().iter().flat_map(|purpose| &programs[purpose]), 0);
        resources.request(results, encoder, 0, &wanted)?;
        let mut sums = vec![DVec4::ZERO; width];
        let faults: Faults = resources.receive(results, |fetched| {
            let parts = fetched.get("force_sums");
            (0..quads).for_each(|index| sums[index % width] += decode_real4(parts, index, blueprint.double()));
            bytemuck::pod_read_unaligned(fetched.get("faults"))
        })?;
        if faults.count == 0 {
            return Ok(sums);
        }
        // Faults name tags, which here are the host's indices.
        let specimens = std::mem::replace(&mut engine.system.particles.ids, self.roster.ids.clone());
        let error = engine.failure(&faults);
        engine.system.particles.ids = specimens;
        Err(error)
    }

    /// The totals from the `sums` that [`find_forces`](Self::find_forces) gives.
    pub(super) fn totals(&self, sums: &[DVec4], tails: &[TailCorrection]) -> Totals {
        let system = &self.catalog.skeleton;
        let sum = |row: usize| sums.get(row).copied().unwrap_or_default();
        let energies = (2..).flat_map(|row| sum(row).to_array());
        system.totals(u32::MAX, energies, tensor(sum(0), sum(1)), tails, self.bounds.volume(system.dimensions))
    }

    /// Reads the arrays of the first `owned` particles into the results' own, which keep their memory.
    pub(super) fn read_arrays(&mut self, owned: usize, detail: Detail, start: &mut Instant) -> Result<()> {
        let Engine { blueprint, resources, ports, .. } = &mut self.engine;
        let HostResults { forces, torques, atom_energy, atom_virial, timings, .. } = &mut self.results;
        let (double, shared) = (blueprint.double(), if detail == Detail::PerAtom { owned } else { 0 });
        let mut read = |name: &str, quads: usize, convert: &mut dyn FnMut(&[u8])| {
            ports.read(&resources.gpu, name, quads * blueprint.quad(), |data| {
                lap(start, &mut timings.read_back);
                convert(data);
                lap(start, &mut timings.conversion);
            })
        };
        read("atom_force", owned, &mut |data| {
            refill(forces, owned, |index| decode_real4(data, index, double).truncate());
        })?;
        let turning = if self.catalog.shaped { owned } else { 0 };
        read("atom_torque", turning, &mut |data| {
            refill(torques, turning, |index| decode_real4(data, index, double).truncate());
        })?;
        read("atom_virial", 2 * shared, &mut |data| {
            let part = |index| decode_real4(data, index, double);
            refill(atom_energy, shared, |index| part(2 * index).w);
            refill(atom_virial, shared, |index| tensor(part(2 * index), part(2 * index + 1)));
        })
    }
}

fn refill<T: Send>(values: &mut Vec<T>, count: usize, value: impl Fn(usize) -> T + Send + Sync) {
    (0..count).into_par_iter().with_min_len(SHARE).map(value).collect_into_vec(values);
}
