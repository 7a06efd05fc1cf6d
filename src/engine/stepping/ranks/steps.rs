//! The steps of one rank.
//!
//! The host follows every step, since it carries the halos. It has the device pack them and then start on the interior. While
//! that runs, the ranks agree on whether to go on and exchange the halos. The boundary and the rest of the step follow.

use std::time::Instant;

use glam::DVec4;

use super::orders::Answer;
use crate::engine::clock::{Due, Report, step_of};
use crate::engine::config::Wanted;
use crate::engine::core::Zone;
use crate::engine::domain::{Halo, Kernel, Message, Share};
use crate::engine::schedule::{Meeting, Pass, Phase, Schedule, Schedules};
use crate::engine::stepping::engine::{Engine, pass_builder};
use crate::engine::stepping::goal::Goal;
use crate::engine::sums::SharedSums;
use crate::error::Result;
use crate::gpu::shaders::engine::{Clock, Status};
use crate::gpu::{Download, Recorder, StageTimes, Wait};
use crate::mpi::{Operation, World};

pub(super) struct Part {
    pub engine: Engine,
    pub halo: Halo,
    pub world: World,
    pub download: Download,
    pub stopwatch: Stopwatch,
    /// The clock of a checkpoint, until the lists of its anchors have been built again.
    pub resumed: Option<Clock>,
    zones: Schedules<Zone>,
    /// The grid of PME: this rank's, and that of all.
    grids: [Vec<u32>; 2],
}

/// The host's time by what it was spent on, which is most often waiting for the device.
#[derive(Default)]
pub(super) struct Stopwatch {
    milliseconds: StageTimes,
    steps: u64,
    since: Option<Instant>,
}

impl Stopwatch {
    /// Books the time since the last lap.
    pub fn lap(&mut self, name: &str) {
        let took = self.since.replace(Instant::now()).map_or(0.0, |since| 1e3 * since.elapsed().as_secs_f64());
        match self.milliseconds.get_mut(name) {
            Some(sum) => *sum += took,
            None => _ = self.milliseconds.insert(name.to_owned(), took),
        }
    }

    pub fn per_step(&self) -> StageTimes {
        self.milliseconds.iter().map(|(name, sum)| (name.clone(), sum / self.steps.max(1) as f64)).collect()
    }
}

/// Why steps have ended.
pub(super) enum Halt {
    Outgrown,
    /// On this rank or on another.
    Failed(Result<()>),
}

/// The passes of a step.
struct Step {
    whole: Schedule,
    /// The force kernel for the interior, and all the rest. There are none if a pass before the forces needs the ghosts.
    zones: Option<[Schedule; 2]>,
}

/// Which meetings of a schedule are held.
#[derive(Clone, Copy, PartialEq)]
enum Meets {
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
            download: Download::default(),
            stopwatch,
            resumed: None,
            zones: Schedules::new(),
            grids: Default::default(),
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

    /// Works towards `goal`, and `rebuild`s whenever the lists of any rank are stale. The inner error is one that all ranks
    /// know of.
    pub fn advance(&mut self, goal: Goal, rebuild: fn(&mut Self) -> Result<Option<Halt>>) -> Result<Result<Answer>> {
        let mut goal = Some(goal);
        self.stopwatch.since = Some(Instant::now());
        loop {
            let clock = &self.engine.core.clock;
            let halt = match goal {
                _ if clock.stale => rebuild(self)?,
                Some(own) if own.step > clock.step() || own.untried => {
                    let (status, halt) = self.take_steps(own.next_ticks(clock.step()).0)?;
                    goal = own.after(&status);
                    halt
                }
                _ => return Ok(Ok(Answer::Done)),
            };
            match halt {
                Some(Halt::Outgrown) => return Ok(Ok(Answer::Outgrown(goal))),
                Some(Halt::Failed(outcome)) => return Ok(outcome.map(|()| Answer::Done)),
                None => {}
            }
        }
    }

    fn step(&mut self) -> Result<Step> {
        let wanted = self.engine.methods.wanted_in_step();
        let whole = self.engine.schedule(wanted)?.clone();
        if whole.only(Phase::Prepare).passes().next().is_some() {
            return Ok(Step { whole, zones: None });
        }
        let Engine { system, core, methods, atom_results, .. } = &self.engine;
        let [interior, boundary] = [Zone::Interior, Zone::Boundary].map(|zone| {
            let make = || {
                let mut builder = pass_builder(core, methods, atom_results, wanted);
                core.confine(&mut builder, zone);
                methods.schedule(system, core, &builder, wanted)
            };
            self.zones.get(core.version, zone, make).cloned()
        });
        Ok(Step { whole, zones: Some([interior?.only(Phase::Forces), boundary?]) })
    }

    /// Takes up to so many `ticks`, for as long as the lists of all ranks hold.
    fn take_steps(&mut self, ticks: u32) -> Result<(Status, Option<Halt>)> {
        let (step, context) = (self.step()?, self.engine.core.context.clone());
        let (mut encoder, mut parity) = (context.encoder(), self.engine.core.clock.parity);
        self.engine.core.clock.arm(&context, ticks, Due::NEVER);
        for tick in 0.. {
            // The interior writes only the next state, so nothing is lost if the step is then not taken.
            let interior = step.zones.as_ref().map(|zones| &zones[0]);
            let report = self.send_halos(encoder, parity, tick < ticks, interior)?;
            let Report { status, clock, .. } = report;
            let own = [status.failed != 0, status.outgrown != 0, status.stale <= clock.tick];
            let [failed, outgrown, stale] = self.world.any(own);
            self.stopwatch.lap("waiting for ranks");
            if failed || outgrown || stale || report.has_stopped() {
                self.engine.core.clock.accept(report);
                self.engine.core.clock.stale = stale;
                self.engine.follow_box();
                let halt = if failed {
                    Some(Halt::Failed(self.engine.check(&status)))
                } else {
                    outgrown.then_some(Halt::Outgrown)
                };
                return Ok((status, halt));
            }
            encoder = self.receive_halos(parity)?;
            let in_stage = step_of(&clock).wrapping_sub(self.engine.controls.stage_start);
            let interval = self.engine.methods.interval;
            let couples = interval.is_none_or(|interval| in_stage.is_multiple_of(interval.into()));
            let first = step.zones.as_ref().map_or(&step.whole, |zones| &zones[1]);
            encoder = self.run(encoder, first, parity, if couples { Meets::Always } else { Meets::ForGrid })?;
            if couples && interval.is_some() {
                // The turns that decide and that integrate: see `step.wgsl`.
                encoder = self.run(encoder, &step.whole, 1 - parity, Meets::Never)?;
                encoder = self.run(encoder, &step.whole, parity, Meets::Never)?;
            }
            (parity, self.stopwatch.steps) = (1 - parity, self.stopwatch.steps + 1);
        }
        unreachable!("the last tick stops")
    }

    /// Submits `encoder` and waits for its report. If the halos are `wanted`, it brings those along and has the device start
    /// on what can be done `meanwhile`.
    fn send_halos(
        &mut self,
        mut encoder: wgpu::CommandEncoder,
        parity: usize,
        wanted: bool,
        meanwhile: Option<&Schedule>,
    ) -> Result<Report> {
        if wanted {
            self.record(&mut encoder, Kernel::PackHalo, self.halo.domain.sent, parity)?;
        }
        let (core, download) = (&self.engine.core, &mut self.download);
        let (context, packed) = (&core.context, wanted.then(|| self.halo.ask(core, download, Message::Updates)));
        let parts = core.clock.ask_report(context, download);
        download.submit(context, encoder)?;
        if let Some(schedule) = meanwhile.filter(|_| wanted) {
            let mut encoder = context.encoder();
            schedule.encode(&mut encoder, parity);
            context.submit(encoder);
        }
        self.stopwatch.lap("submitting");
        download.poll(context, Wait::UntilDone)?;
        self.stopwatch.lap("waiting for the device");
        let report = download.read(|downloaded| {
            packed.into_iter().for_each(|packed| self.halo.stage(downloaded, packed));
            parts.read(downloaded)
        });
        self.stopwatch.lap("halos: staging");
        report
    }

    /// Exchanges the halos that were sent, and gives an encoder that unpacks them.
    fn receive_halos(&mut self, parity: usize) -> Result<wgpu::CommandEncoder> {
        self.halo.trade(&self.world, &self.engine.core, Message::Updates);
        self.stopwatch.lap("halos: MPI");
        self.halo.deliver(&self.engine.core.context);
        self.stopwatch.lap("halos: staging");
        let mut encoder = self.engine.core.context.encoder();
        self.record(&mut encoder, Kernel::UnpackHalo, self.halo.domain.received, parity)?;
        Ok(encoder)
    }

    /// Gives an encoder with the end of an observation. The lists must be valid.
    pub fn record_observation(&mut self, wanted: Wanted) -> Result<wgpu::CommandEncoder> {
        let (schedule, core) = (self.engine.schedule(wanted)?.clone(), &self.engine.core);
        let parity = core.clock.parity;
        core.clock.arm_to_look(&core.context);
        self.send_halos(core.context.encoder(), parity, true, None)?;
        let encoder = self.receive_halos(parity)?;
        self.run(encoder, &schedule, parity, Meets::ForGrid)
    }

    /// Records `schedule`, and gives the encoder that has what follows its last meeting.
    fn run(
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
                Meeting::Grid(buffer, words) => self.add_up_grid(before, buffer, *words)?,
                Meeting::Sums(all) => self.add_up_sums(before, all)?,
            }
        }
        Ok(encoder)
    }

    /// Charge is in integers, so the sum is exact.
    fn add_up_grid(&mut self, encoder: wgpu::CommandEncoder, buffer: &wgpu::Buffer, words: usize) -> Result<()> {
        let (context, [own, all]) = (&self.engine.core.context, &mut self.grids);
        let part = self.download.ask_raw::<u32>(context, buffer, 0..words);
        own.resize(words, 0);
        all.resize(words, 0);
        self.download.fetch(context, encoder, |downloaded| {
            bytemuck::cast_slice_mut(own).copy_from_slice(downloaded.get(part).bytes);
        })?;
        self.stopwatch.lap("waiting for the device");
        self.world.combine(own, all, Operation::Sum);
        context.gpu.queue.write_buffer(buffer, 0, bytemuck::cast_slice(all));
        self.stopwatch.lap("sum of the grid");
        Ok(())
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
