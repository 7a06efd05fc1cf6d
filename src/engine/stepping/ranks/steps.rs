//! The steps of one rank.
//!
//! The host follows every step, since it carries the halos. It has the device pack them and then start on the interior. While
//! that runs, the ranks agree on whether to go on and exchange the halos. The boundary and the rest of the step follow.

use super::orders::Answer;
use super::part::{Halt, Meets, Part};
use super::rebuild::rebuild;
use crate::engine::clock::{Due, Report, step_of};
use crate::engine::core::Zone;
use crate::engine::domain::{Kernel, Message};
use crate::engine::schedule::{Phase, Schedule};
use crate::engine::stepping::engine::{Engine, pass_builder};
use crate::engine::stepping::goal::Goal;
use crate::error::Result;
use crate::gpu::Wait;
use crate::gpu::shaders::engine::Status;

/// A move that is too long to be sent as one costs a second exchange, and others are likely to follow.
const PAUSE_AFTER_LONG_MOVE: u32 = 16;

/// The passes of a step.
struct Step {
    whole: Schedule,
    /// The force kernel for the interior, and all the rest. There are none if a pass before the forces needs the ghosts.
    zones: Option<[Schedule; 2]>,
}

/// What the ranks have agreed on between two steps.
enum Verdict {
    /// With an encoder that brings the ghosts up to date.
    GoOn(wgpu::CommandEncoder),
    Stop {
        stale: bool,
        outgrown: bool,
        failed: bool,
    },
}

/// Works towards `goal`, with a rebuild whenever the lists of any rank are stale. The inner error is one that all ranks have
/// stopped for.
pub(super) fn advance(part: &mut Part, goal: Goal) -> Result<Result<Answer>> {
    let mut goal = Some(goal);
    part.stopwatch.start();
    loop {
        let clock = &part.engine.core.clock;
        let halt = match goal {
            _ if clock.stale => rebuild(part)?,
            Some(own) if own.step > clock.step() || own.untried => {
                let (status, halt) = take_steps(part, own.next_ticks(clock.step()).0)?;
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

fn step_passes(part: &mut Part) -> Result<Step> {
    let wanted = part.engine.methods.wanted_in_step();
    let whole = part.engine.schedule(wanted)?.clone();
    if whole.only(Phase::Prepare).passes().next().is_some() {
        return Ok(Step { whole, zones: None });
    }
    let Engine { system, core, methods, atom_results, .. } = &part.engine;
    let [interior, boundary] = [Zone::Interior, Zone::Boundary].map(|zone| {
        let make = || {
            let mut builder = pass_builder(core, methods, atom_results, wanted);
            core.confine(&mut builder, zone);
            methods.schedule(system, core, &builder, wanted)
        };
        let workgroups = core.zone_workgroups(zone, methods.joins(Phase::Reduce));
        part.zones.get(core.version, zone, make).map(|own| own.resized(&core.context, Phase::Forces, &workgroups))
    });
    Ok(Step { whole, zones: Some([interior?.only(Phase::Forces), boundary?]) })
}

/// Takes up to so many `ticks`, for as long as the lists of all ranks hold.
fn take_steps(part: &mut Part, ticks: u32) -> Result<(Status, Option<Halt>)> {
    let (Step { whole, zones }, context) = (step_passes(part)?, part.engine.core.context.clone());
    let (mut encoder, mut parity, mut taken) = (context.encoder(), part.engine.core.clock.parity, 0);
    part.engine.core.clock.arm(&context, ticks, Due::NEVER);
    part.long_moves = part.long_moves.saturating_sub(1);
    loop {
        // The peers know the last positions only from the second step on.
        let message = if taken > 0 && part.long_moves == 0 { Message::Moves } else { Message::Updates };
        let interior = zones.as_ref().map(|zones| &zones[0]);
        let (report, verdict) = begin_step(part, encoder, parity, (taken < ticks).then_some((message, interior)))?;
        encoder = match verdict {
            Verdict::GoOn(encoder) => encoder,
            Verdict::Stop { stale, outgrown, failed } => {
                let (engine, status) = (&mut part.engine, report.status);
                engine.core.clock.accept(report);
                engine.core.clock.stale = stale;
                engine.follow_box();
                let failure = failed.then(|| Halt::Failed(engine.check(&status)));
                return Ok((status, failure.or(outgrown.then_some(Halt::Outgrown))));
            }
        };
        let in_stage = step_of(&report.clock).wrapping_sub(part.engine.controls.stage_start);
        let interval = part.engine.methods.interval;
        let couples = interval.is_none_or(|interval| in_stage.is_multiple_of(interval.into()));
        let rest = zones.as_ref().map_or(&whole, |zones| &zones[1]);
        encoder = part.run(encoder, rest, parity, if couples { Meets::Always } else { Meets::ForGrid })?;
        if couples && interval.is_some() {
            // The turns that decide and that integrate: see `step.wgsl`.
            encoder = part.run(encoder, &whole, 1 - parity, Meets::Never)?;
            encoder = part.run(encoder, &whole, parity, Meets::Never)?;
        }
        (parity, taken, part.stopwatch.steps) = (1 - parity, taken + 1, part.stopwatch.steps + 1);
    }
}

/// Submits `encoder`, which has the end of the last step. If there may be a `next`, that comes with the message for its
/// halos and with its interior, which writes only the next state: nothing is lost if the step is then not taken.
fn begin_step(
    part: &mut Part,
    mut encoder: wgpu::CommandEncoder,
    parity: usize,
    next: Option<(Message, Option<&Schedule>)>,
) -> Result<(Report, Verdict)> {
    let (context, (message, interior)) = (part.engine.core.context.clone(), next.unzip());
    let packed = message.map(|message| part.pack(&mut encoder, message, parity)).transpose()?;
    let Part { engine, halo, world, download, stopwatch, .. } = part;
    let parts = engine.core.clock.ask_report(&context, download);
    download.submit(&context, encoder)?;
    if let Some(interior) = interior.flatten() {
        let mut encoder = context.encoder();
        interior.encode(&mut encoder, parity);
        context.submit(encoder);
    }
    stopwatch.lap("submitting");
    download.poll(&context, Wait::UntilDone)?;
    stopwatch.lap("waiting for the device");

    let mut encoder = context.encoder();
    let (report, [stale, outgrown, failed, long_move]) = download.read(|downloaded| {
        let report @ Report { status, clock, .. } = parts.read(downloaded);
        let long_move = message == Some(Message::Moves) && status.long_move != 0;
        let flags = world.any([status.stale <= clock.tick, status.outgrown != 0, status.failed != 0, long_move]);
        stopwatch.lap("waiting for ranks");
        if let Some(packed) = packed.filter(|_| !flags.contains(&true) && !report.has_stopped()) {
            stopwatch.book("halos in MPI", halo.trade(world, &engine.core, (downloaded, packed), &mut encoder));
            stopwatch.lap("staging halos");
        }
        (report, flags)
    })?;
    let Some(message) = message.filter(|_| !(stale || outgrown || failed || report.has_stopped())) else {
        return Ok((report, Verdict::Stop { stale, outgrown, failed }));
    };
    if long_move {
        (part.long_moves, encoder) = (PAUSE_AFTER_LONG_MOVE, part.update_ghosts(parity)?);
    } else {
        part.record(&mut encoder, Kernel::UnpackHalo(message), part.halo.domain.received, parity)?;
    }
    Ok((report, Verdict::GoOn(encoder)))
}
