//! The force core as a host uses it: positions in, forces out, and no step.

use std::time::Instant;

use glam::{DVec3, DVec4};
use rayon::prelude::*;
use wgpu::MapMode;

use super::results::{Detail, HostResults, lap};
use crate::engine::config::Wanted;
use crate::engine::core::{Batches, ForceCore};
use crate::engine::exchange::{Inbox, Sent};
use crate::engine::schedule::{PassBuilder, Phase, Schedule, Schedules};
use crate::engine::sums::tensor;
use crate::error::Result;
use crate::gpu::shaders::engine::{HOST, Status, buffers};
use crate::gpu::{Bindings, Download, Elements, MappedBuffer, SHARE};
use crate::system::{BondedLaw, Force, Interaction, SimulationBox};

pub(super) struct Server {
    pub core: ForceCore,
    pub batches: Batches,
    pub inbox: Inbox,
    atom_results: MappedBuffer<DVec4>,
    /// The most that a step has asked for, which `atom_results` has room for.
    most_wanted: Wanted,
    schedules: Schedules<Wanted>,
    download: Download,
}

/// The virial, and the energy of each force.
pub(super) type Sums = ([f64; 6], Vec<f64>);

/// The kernels to run. A compiler rounds differently in a kernel that finds energies too, so the forces always come last
/// and from the plain one: a host's trajectory does not depend on which steps ask for more.
fn kernels_for(detail: Detail) -> &'static [Wanted] {
    match detail {
        Detail::Forces => &[Wanted::Forces],
        Detail::Totals => &[Wanted::AtomForces, Wanted::Forces],
        Detail::PerAtom => &[Wanted::PerAtom, Wanted::Forces],
    }
}

impl Server {
    pub fn new(core: ForceCore) -> Self {
        Self {
            core,
            batches: Batches::default(),
            inbox: Inbox::new(),
            atom_results: MappedBuffer::new(buffers::ATOM_RESULTS, MapMode::Read),
            most_wanted: Wanted::Forces,
            schedules: Schedules::new(),
            download: Download::default(),
        }
    }

    /// What these `forces` need to know of each particle.
    pub fn sent(&self, forces: &[Force]) -> Sent {
        let reads_coordinates = |force: &Force| match &force.interaction {
            Interaction::Bonded(force) if matches!(force.law, BondedLaw::Wgsl { .. }) || !force.periodic => true,
            interaction => interaction.is_external(),
        };
        let config = &self.core.config;
        Sent {
            low_bits: config.layout.wide || config.double(),
            images: forces.iter().any(reads_coordinates),
            relative_images: false,
            orientations: config.oriented,
        }
    }

    /// Tells the device of the box, and of how much of the skin a change in it has used up since the last rebuild.
    pub fn send_box(&mut self, bounds: SimulationBox) -> Result<()> {
        let core = &mut self.core;
        core.bounds = bounds;
        let (reduced, layout) = (core.reduced_box(), &core.config.layout);
        core.clock.set_box(&reduced, core.config.double());
        if !core.clock.stale && !core.config.options.given_list {
            let clock = &mut core.clock.now;
            let anchor = SimulationBox { lengths: clock.anchor_lengths, tilt: clock.anchor_tilt, ..reduced };
            let strain = reduced.edges() * anchor.edges().inverse();
            let shear = DVec3::new(strain.y_axis.x, strain.z_axis.x, strain.z_axis.y).length();
            let shrink = (reduced.lengths / anchor.lengths).min_element() - shear;
            let leeway = 0.5 * (shrink * (layout.cutoff + layout.skin) - layout.cutoff);
            clock.squared_leeway = leeway * leeway.abs();
        }
        core.send_settings()
    }

    /// Finds the forces on the particles that were delivered, and waits for the status and any sums.
    pub fn find_forces(&mut self, detail: Detail) -> Result<(Status, Option<Sums>)> {
        self.batches.refresh_lists(&mut self.core)?;
        let totals = if detail == Detail::Forces { Schedule::default() } else { self.core.totals()?.clone() };
        let (core, context, config) = (&self.core, &self.core.context, &self.core.config);
        self.most_wanted = self.most_wanted.max(kernels_for(detail)[0]);
        if self.atom_results.reserve(context, config.atom_results_len(self.most_wanted))? {
            self.schedules.clear();
        }
        let mut encoder = context.encoder();
        for &wanted in kernels_for(detail) {
            let make = || {
                let builder = pass_builder(core, &self.atom_results, wanted);
                let source = core.code.source(config, wanted).import(&HOST);
                let mut schedule = core.code.prepare(&builder, wanted)?;
                schedule.add(Phase::Forces, builder.list_pass("forces", &source, "serve")?);
                Ok(schedule)
            };
            self.schedules.get(core.version, wanted, make)?.encode(&mut encoder, core.clock.parity);
        }
        totals.encode(&mut encoder, 0);
        core.clock.arm_to_look(context);
        let status = core.clock.ask_status(context, &mut self.download);
        let sums = (detail != Detail::Forces).then(|| core.sums.ask(context, &mut self.download, 1));
        self.download.fetch(context, encoder, |downloaded| {
            (
                downloaded.get(status).at(0),
                sums.map(|sums| core.sums.read(downloaded.get(sums), 0).of_forces(core.force_sums)),
            )
        })
    }

    /// Reads the arrays of the first `owned` particles into those of `results`, which keep their memory.
    pub fn read_arrays(
        &self,
        owned: usize,
        detail: Detail,
        results: &mut HostResults,
        start: &mut Instant,
    ) -> Result<()> {
        let (config, HostResults { forces, torques, atom_energy, atom_virial, timings, .. }) =
            (&self.core.config, results);
        let mut read = |column: usize, count: usize, convert: &mut dyn FnMut(Elements<'_, DVec4>)| {
            let first = column * config.capacity as usize;
            self.atom_results.read(&self.core.context, first..first + count, |values| {
                lap(start, &mut timings.read_back);
                convert(values);
                lap(start, &mut timings.conversion);
            })
        };
        read(0, owned, &mut |values| refill(forces, owned, |index| values.at(index).truncate()))?;
        let turning = if config.shaped { owned } else { 0 };
        read(1, turning, &mut |values| refill(torques, turning, |index| values.at(index).truncate()))?;
        let shared = if detail == Detail::PerAtom { owned } else { 0 };
        read(config.atom_virial_column(), 2 * shared, &mut |values| {
            refill(atom_energy, shared, |index| values.at(2 * index).w);
            refill(atom_virial, shared, |index| tensor(values.at(2 * index), values.at(2 * index + 1)));
        })
    }

    pub fn device_bytes(&self) -> indexmap::IndexMap<String, u64> {
        let mut builder = pass_builder(&self.core, &self.atom_results, Wanted::Forces);
        builder.bindings.extend(&self.inbox.bindings());
        self.core.device_bytes(&builder)
    }

    /// The bytes on the host that serve only to be copied from or to.
    pub fn staging_bytes(&self) -> u64 {
        self.download.bytes() + self.inbox.staging_bytes() + self.atom_results.staging_bytes()
    }
}

fn pass_builder<'a>(core: &'a ForceCore, atom_results: &MappedBuffer<DVec4>, wanted: Wanted) -> PassBuilder<'a> {
    let (mut builder, mut own) = (core.pass_builder(wanted), Bindings::default());
    atom_results.bind(&mut own);
    builder.bindings.extend(&own);
    builder
}

fn refill<T: Send>(values: &mut Vec<T>, count: usize, value: impl Fn(usize) -> T + Send + Sync) {
    (0..count).into_par_iter().with_min_len(SHARE).map(value).collect_into_vec(values);
}
