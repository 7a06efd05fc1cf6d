//! Energies, forces and the view. An observation has kernels of its own and writes only scratch buffers, so it cannot
//! change a trajectory, and a step that nobody observes computes no energy.

use glam::DVec4;

use crate::backend::{Evaluation, Request, Shown};
use crate::engine::config::{PLAIN_WORKGROUP, Wanted};
use crate::engine::core::{ForceCore, Sample};
use crate::engine::schedule::{PassBuilder, Phase, Schedule, Schedules};
use crate::engine::sums::tensor;
use crate::error::Result;
use crate::gpu::shaders::ParticleView;
use crate::gpu::shaders::engine::{Status, VIEW, buffers};
use crate::gpu::{Bindings, Buffer, Download, Part, Wait};

pub(super) struct Observer {
    pub download: Download,
    /// Where the observation that is on its way will be.
    parts: Option<Parts>,
    view: Buffer<ParticleView>,
    views: Schedules<Shown>,
}

struct Parts {
    request: Request,
    status: Part<Status>,
    sums: Part<DVec4>,
    forces: Part<DVec4>,
    torques: Part<DVec4>,
    virials: Part<DVec4>,
}

pub(super) fn wanted_for(request: Request) -> Wanted {
    match request {
        Request { per_atom: true, .. } => Wanted::PerAtom,
        Request { forces: true, .. } => Wanted::AtomForces,
        _ => Wanted::Totals,
    }
}

impl Observer {
    pub fn new() -> Self {
        let view = Buffer::new(buffers::PARTICLE_VIEW);
        Self { download: Download::default(), parts: None, view, views: Schedules::new() }
    }

    pub fn is_waiting(&self) -> bool {
        self.parts.is_some()
    }

    /// Submits `encoder`, which holds the observation, with the copies of its results.
    pub fn submit(
        &mut self,
        core: &mut ForceCore,
        mut encoder: wgpu::CommandEncoder,
        atom_results: &Buffer<DVec4>,
        request: Request,
    ) -> Result<()> {
        core.totals()?.encode(&mut encoder, 0);
        let (context, config, download) = (&core.context, &core.config, &mut self.download);
        let count = config.tags as usize;
        let mut columns = |wanted: bool, first: usize, width: usize| {
            download.ask(context, atom_results, if wanted { first * count..(first + width) * count } else { 0..0 })
        };
        let parts = Parts {
            request,
            forces: columns(request.forces || request.per_atom, 0, 1),
            torques: columns(request.forces && config.shaped, 1, 1),
            virials: columns(request.per_atom, config.atom_virial_column(), 2),
            sums: core.sums.ask(context, download, 1),
            status: core.clock.ask_status(context, download),
        };
        download.submit(context, encoder)?;
        self.parts = Some(parts);
        Ok(())
    }

    /// The observation, once it has arrived. `evaluate` works out its totals.
    pub fn poll(
        &mut self,
        core: &ForceCore,
        wait: Wait,
        evaluate: impl FnOnce(&Sample) -> Evaluation,
    ) -> Result<Option<(Status, Evaluation)>> {
        let Some(parts) = self.parts.take() else { return Ok(None) };
        if !self.download.poll(&core.context, wait)? {
            self.parts = Some(parts);
            return Ok(None);
        }
        let read = self.download.read(|downloaded| {
            let [sums, forces, torques, virials] =
                [parts.sums, parts.forces, parts.torques, parts.virials].map(|part| downloaded.get(part));
            let sample =
                Sample { clock: core.clock.now, states: core.clock.states.clone(), totals: core.sums.read(sums, 0) };
            let atom_virial = |tag: usize| tensor(virials.at(2 * tag), virials.at(2 * tag + 1));
            let evaluation = Evaluation {
                forces: forces.iter().filter(|_| parts.request.forces).map(DVec4::truncate).collect(),
                torques: torques.iter().map(DVec4::truncate).collect(),
                atom_energy: forces.iter().filter(|_| parts.request.per_atom).map(|force| force.w).collect(),
                atom_virial: (0..virials.len() / 2).map(atom_virial).collect(),
                ..evaluate(&sample)
            };
            (downloaded.get(parts.status).at(0), evaluation)
        });
        read.map(Some)
    }

    /// Records the pass that fills the view. All but places come from an observation that `encoder` holds already.
    pub fn record_view<'a>(
        &mut self,
        core: &'a ForceCore,
        builder: impl FnOnce() -> PassBuilder<'a>,
        shows: Shows,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<wgpu::Buffer> {
        let config = &core.config;
        if self.view.reserve(&core.context.alone(), config.capacity as usize)? {
            self.views.clear();
        }
        let parts = [(config.capacity.div_ceil(PLAIN_WORKGROUP), self.bindings())];
        let make = || {
            let prelude = config.prelude(
                if shows.shown == Shown::Energies { Wanted::PerAtom } else { Wanted::Totals },
                PLAIN_WORKGROUP,
            );
            let source = prelude
                .flag("SHOWS_VELOCITY", shows.velocities)
                .flag("CLOSED", shows.shown != Shown::Places)
                .import(&VIEW);
            let mut schedule = Schedule::default();
            schedule.add(Phase::Exchange, builder().pass_in_parts("view", &source, "view", &parts)?);
            Ok(schedule)
        };
        self.views.get(core.version, shows.shown, make)?.encode(encoder, core.clock.parity);
        Ok(self.view.raw().clone())
    }

    pub fn bindings(&self) -> Bindings {
        let mut bindings = Bindings::default();
        bindings.add(&self.view);
        bindings
    }
}

/// What the view holds besides places.
#[derive(Clone, Copy)]
pub(super) struct Shows {
    pub shown: Shown,
    /// It may change only with the core's version.
    pub velocities: bool,
}
