//! What a rank holds from one division of space to the next, and the ways in which it meets the others.

use glam::DVec4;

use super::stopwatch::Stopwatch;
use crate::engine::config::Wanted;
use crate::engine::core::Zone;
use crate::engine::domain::{Halo, Kernel, Message, Packed, Share, Staging};
use crate::engine::meeting::{Meeting, SharedSums};
use crate::engine::schedule::{Pass, Schedule, Schedules};
use crate::engine::stepping::engine::{Engine, pass_builder};
use crate::error::Result;
use crate::gpu::shaders::engine::{Clock, Status};
use crate::gpu::{Download, Recorder};
use crate::mpi::{Operation, World};

pub(super) struct Part {
    pub engine: Engine,
    pub halo: Halo,
    pub world: World,
    pub download: Download,
    pub stopwatch: Stopwatch,
    /// The clock of a checkpoint, until the lists of its anchors have been built again.
    pub resumed: Option<Clock>,
    pub zones: Schedules<Zone>,
    /// For how many more lifetimes of the lists the halos are sent as positions, and not as moves.
    pub long_moves: u32,
    pub grid: Staging,
}

/// Why all ranks have stopped.
pub(super) enum Halt {
    Outgrown,
    /// With the error, if it is this rank's.
    Failed(Result<()>),
}

/// Which meetings of a schedule are held.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meets {
    Never,
    ForGrid,
    Always,
}

impl Part {
    pub fn new(engine: Engine, share: Share, world: &World, stopwatch: Stopwatch) -> Result<Self> {
        Ok(Self {
            halo: Halo::new(&engine.core, &engine.system, share)?,
            engine,
            world: world.clone(),
            download: Download::spinning(),
            stopwatch,
            resumed: None,
            zones: Schedules::new(),
            long_moves: 0,
            grid: Staging::default(),
        })
    }

    /// Records one of the halo's kernels for so many `particles`.
    pub fn record(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        kernel: Kernel,
        particles: u32,
        parity: usize,
    ) -> Result<()> {
        let Engine { core, methods, atom_results, .. } = &self.engine;
        let builder = || pass_builder(core, methods, atom_results, Wanted::Forces);
        self.halo.pass(core, builder, kernel, particles).map(|pass| pass.encode(encoder, parity))
    }

    /// Records the packing of the halos, and asks for them.
    pub fn pack(&mut self, encoder: &mut wgpu::CommandEncoder, message: Message, parity: usize) -> Result<Packed> {
        self.record(encoder, Kernel::PackHalo(message), self.halo.domain.sent, parity)?;
        Ok(self.halo.ask(&self.engine.core, &mut self.download, message))
    }

    /// Submits `encoder`, which packs a message, and exchanges that. Gives an encoder to unpack what came.
    pub fn trade(&mut self, encoder: wgpu::CommandEncoder, packed: Packed) -> Result<wgpu::CommandEncoder> {
        let (core, mut next) = (&self.engine.core, self.engine.core.context.encoder());
        self.download.fetch(&core.context, encoder, |downloaded| {
            self.halo.trade(&self.world, core, (downloaded, packed), &mut next);
        })?;
        Ok(next)
    }

    /// Exchanges the halos with nothing to do meanwhile, and gives an encoder that unpacks them.
    pub fn update_ghosts(&mut self, parity: usize) -> Result<wgpu::CommandEncoder> {
        let mut encoder = self.engine.core.context.encoder();
        let packed = self.pack(&mut encoder, Message::Updates, parity)?;
        let mut encoder = self.trade(encoder, packed)?;
        self.record(&mut encoder, Kernel::UnpackHalo(Message::Updates), self.halo.domain.received, parity)?;
        Ok(encoder)
    }

    /// Gives an encoder with the end of an observation. The lists must be valid.
    pub fn record_observation(&mut self, wanted: Wanted) -> Result<wgpu::CommandEncoder> {
        let (schedule, core) = (self.engine.schedule(wanted)?.clone(), &self.engine.core);
        let parity = core.clock.parity;
        core.clock.arm_to_look(&core.context);
        let encoder = self.update_ghosts(parity)?;
        self.run(encoder, &schedule, parity, Meets::ForGrid)
    }

    /// Records `schedule`, and gives the encoder that has what follows its last meeting.
    pub fn run(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        schedule: &Schedule,
        parity: usize,
        meets: Meets,
    ) -> Result<wgpu::CommandEncoder> {
        let is_held = |pass: &&Pass| match pass {
            Pass::Meeting(Meeting::Grid(..)) => meets != Meets::Never,
            Pass::Meeting(Meeting::Sums(_)) => meets == Meets::Always,
            _ => false,
        };
        for passes in Vec::from_iter(schedule.passes()).split_inclusive(is_held) {
            let mut recorder = Recorder::new(&mut encoder, None);
            passes.iter().for_each(|pass| pass.record(&mut recorder, parity));
            drop(recorder);
            let Some(Pass::Meeting(meeting)) = passes.last().copied().filter(is_held) else { break };
            let before = std::mem::replace(&mut encoder, self.engine.core.context.encoder());
            match meeting {
                Meeting::Grid(buffer, words) => self.add_up_grid(before, (buffer, *words), &mut encoder)?,
                Meeting::Sums(all) => self.add_up_sums(before, all)?,
            }
        }
        Ok(encoder)
    }

    /// Charge is in integers, so the sum is exact. It goes back to the device in `next`.
    fn add_up_grid(
        &mut self,
        encoder: wgpu::CommandEncoder,
        (buffer, words): (&wgpu::Buffer, usize),
        next: &mut wgpu::CommandEncoder,
    ) -> Result<()> {
        let context = &self.engine.core.context;
        let part = self.download.ask_raw::<u32>(context, buffer, 0..words);
        self.download.fetch(context, encoder, |downloaded| {
            self.stopwatch.lap("waiting for the device");
            let add_up = |own: &[u32], all: &mut [u32]| self.world.combine(own, all, Operation::Sum);
            self.grid.pass_on(context, downloaded.get(part).bytes, (buffer, 4 * words), next, add_up);
            self.stopwatch.lap("sum of the grid");
        })
    }

    /// Every rank adds the same numbers in the same order, so all come to the same decisions.
    fn add_up_sums(&mut self, encoder: wgpu::CommandEncoder, all: &[SharedSums]) -> Result<()> {
        let (core, download) = (&self.engine.core, &mut self.download);
        let parts: Vec<_> = all.iter().map(|&sums| core.sums.ask_shared(&core.context, download, sums)).collect();
        let status = core.clock.ask_status(&core.context, download);
        let (status, mut own) = download.fetch(&core.context, encoder, |downloaded| {
            let totals = all.iter().zip(parts).flat_map(|(sums, part)| sums.fold(downloaded.get(part).iter()));
            (downloaded.get(status).at(0), Vec::from_iter(totals))
        })?;
        self.stopwatch.lap("waiting for the device");
        // A minimiser takes a move back on all ranks if it has caused a fault on any.
        own.push(DVec4::splat(status.retry.into()));
        let everyone = self.world.concatenate(&own);
        let mut first = 0;
        for &sums in all {
            let rows = everyone.chunks(own.len()).flat_map(|theirs| &theirs[first..][..sums.width as usize]);
            core.sums.write_shared(&core.context, sums, &sums.fold(rows.copied()));
            first += sums.width as usize;
        }
        if everyone.chunks(own.len()).any(|theirs| theirs[first].x != 0.0) {
            core.clock.write_status(&core.context, Status { retry: 1, ..status });
        }
        self.stopwatch.lap("sums of all ranks");
        Ok(())
    }
}
