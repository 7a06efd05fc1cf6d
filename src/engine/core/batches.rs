//! Submits steps in batches, two in flight, and repairs the lists when they stop them.
//!
//! The host records some steps, then a rebuild, and so on. On the device a step does nothing once the lists are stale or
//! the last step is reached, and a rebuild does nothing unless they are stale. So the lists are rebuilt exactly when
//! they must be, and the host never has to wait to learn when that is.
//!
//! Observations at regular steps work the same way: the host records some, and each does nothing unless one is due.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use glam::DVec4;

use super::device::ForceCore;
use super::pacing::Pacing;
use super::profile::Profile;
use crate::engine::clock::{Due, Report, ReportParts};
use crate::engine::schedule::Schedule;
use crate::engine::sums::Totals;
use crate::error::Result;
use crate::gpu::shaders::engine::{Clock, Status};
use crate::gpu::{Download, Part, Recorder, StageTimer, StageTimes, Wait};

#[derive(Default)]
pub(in crate::engine) struct Batches {
    /// One for each batch in flight.
    reports: [Download; 2],
    pacing: Pacing,
    /// There is one while passes are timed.
    timer: Option<StageTimer>,
    profile: Profile,
    pub rebuilds: u64,
    flight: Option<Flight>,
    /// Those that have arrived and were not yet taken.
    pub observed: Vec<Sample>,
}

/// What the batches are made of.
#[derive(Clone, Default)]
pub(in crate::engine) struct Work {
    /// One turn: see `clock.wgsl`.
    pub turn: Schedule,
    /// If some steps take three turns, the steps from one of those to the next.
    pub coupling_interval: Option<u32>,
    /// It must be there if any is due.
    pub observation: Option<Schedule>,
}

impl Work {
    /// The most turns that so many steps can take.
    fn turns(&self, steps: u32) -> u32 {
        self.turns_from(0, steps)
    }

    /// The turns that they take from this step of the stage on.
    fn turns_from(&self, first: u64, steps: u32) -> u32 {
        let couplings = |interval: u64| (first + u64::from(steps)).div_ceil(interval) - first.div_ceil(interval);
        steps + 2 * self.coupling_interval.map_or(0, |interval| couplings(interval.into()) as u32)
    }
}

/// What an observation between two steps has found.
pub(in crate::engine) struct Sample {
    pub clock: Clock,
    pub states: Vec<u8>,
    pub totals: Totals,
}

/// Steps that have been asked for and are not all done.
struct Flight {
    steps: u32,
    due: Due,
    cursor: Cursor,
    /// The oldest first.
    batches: VecDeque<Batch>,
    submitted: usize,
    latest: Report,
    done: u32,
    /// When the oldest batch can have begun, and how long it has been seen to take so far.
    since: Instant,
    busy_for: Duration,
}

struct Batch {
    /// Its place in `reports`.
    ring: usize,
    parts: ReportParts,
    /// The clocks and the totals of its observations.
    samples: (Part<u8>, Part<DVec4>),
    /// The steps that it is expected to take.
    expected: f64,
    /// Whether that is as many as a batch may have.
    is_full: bool,
}

/// Where the recording stands, as far as the host can tell without waiting.
struct Cursor {
    parity: usize,
    age: u32,
    stale: bool,
}

impl Batches {
    /// Ticks and the sums of ages are 32 bits wide.
    pub const MOST_STEPS: u64 = 1 << 24;

    /// Keeps the first batches of a system that has just been loaded short enough for any GPU's watchdog.
    pub fn expect(&mut self, core: &ForceCore) {
        self.pacing.limit(f64::from(core.config.capacity) * (core.config.layout.neighbors + 10.0));
    }

    /// Starts or ends the timing of passes. What was measured stays until it starts again.
    pub fn set_profiling(&mut self, core: &ForceCore, on: bool) {
        if on != self.timer.is_some() {
            self.timer = on.then(|| StageTimer::new(&core.context.gpu.device)).flatten();
            if on {
                self.forget_times();
            }
        }
    }

    pub fn forget_times(&mut self) {
        self.profile = Profile::default();
    }

    /// Milliseconds a step for each pass.
    pub fn times(&self) -> StageTimes {
        self.profile.per_step()
    }

    pub fn is_running(&self) -> bool {
        self.flight.is_some()
    }

    /// Readies `steps` steps, which [`poll`](Self::poll) then submits. With none, only stale lists are rebuilt.
    pub fn start(&mut self, core: &mut ForceCore, steps: u32, due: Due) -> Result<()> {
        core.rebuild()?;
        let clock = &core.clock;
        clock.arm(&core.context, steps, due);
        self.flight = Some(Flight {
            steps,
            due,
            cursor: Cursor { parity: clock.parity, age: clock.now.age, stale: clock.stale },
            batches: VecDeque::new(),
            submitted: 0,
            latest: Report::default(),
            done: 0,
            since: Instant::now(),
            busy_for: Duration::ZERO,
        });
        Ok(())
    }

    /// Keeps the device busy with `work`. Once it has stopped, for whatever reason, the core has its state, lists that
    /// were too short have more room, and the result says why.
    pub fn poll(&mut self, core: &mut ForceCore, work: &Work, wait: Wait) -> Result<Option<Status>> {
        let Some(mut flight) = self.flight.take() else { return Ok(None) };
        #[cfg(test)]
        if core.context.gpu.only_collects_kernels() {
            core.clock.stale = false;
            return Ok(Some(Status::default()));
        }
        let depth = if self.timer.is_some() { 1 } else { self.reports.len() };
        loop {
            let in_flight = flight.batches.len();
            let expected: f64 = flight.batches.iter().map(|batch| batch.expected).sum();
            let left = f64::from(flight.steps - flight.done) - expected;
            let stopped = flight.submitted > in_flight && flight.latest.has_stopped();
            if !stopped && in_flight < depth && (left > 0.0 || in_flight == 0) {
                self.submit(core, work, &mut flight, left)?;
                continue;
            }
            let Some(oldest) = flight.batches.front() else { break };
            let arrived = self.reports[oldest.ring].poll(&core.context, wait)?;
            if !arrived || wait == Wait::UntilDone {
                flight.busy_for = flight.since.elapsed();
            }
            if !arrived {
                self.flight = Some(flight);
                return Ok(None);
            }
            self.receive(core, &mut flight)?;
        }
        self.accept(core, flight.latest).map(Some)
    }

    /// Rebuilds the lists if they are stale, and waits for that.
    pub fn refresh_lists(&mut self, core: &mut ForceCore) -> Result<()> {
        while core.clock.stale {
            self.start(core, 0, Due::NEVER)?;
            self.poll(core, &Work::default(), Wait::UntilDone)?;
        }
        Ok(())
    }

    /// Records about `wanted` steps, and submits them.
    fn submit(&mut self, core: &mut ForceCore, work: &Work, flight: &mut Flight, wanted: f64) -> Result<()> {
        let (pacing, cursor, most) = (self.pacing, &mut flight.cursor, flight.steps - flight.done);
        let (lifetime, interval) = (pacing.lifetime(cursor.age), pacing.interval(cursor.age));
        let (copies, every) = (core.sums.copies, flight.due.interval);
        let in_stage = (core.clock.step() + u64::from(flight.done)).saturating_sub(core.timing.stage_start);
        let most_turns = work.turns_from(in_stage, most) as usize;
        let mut encoder = core.context.encoder();
        let context = core.context.clone();
        let rebuild = core.rebuild()?.clone();
        // A step that waits for an observation loses the turns up to the next one that is recorded. So either each turn
        // has one before it, or only the first two after a rebuild do: one for each parity.
        let lost = work.turns(interval) as usize * work.turn.dispatches() + rebuild.dispatches();
        let is_dense = (work.observation.as_ref())
            .is_some_and(|observation| work.turns(every) as usize * observation.dispatches() < lost);
        let share = if is_dense || every == 0 { 1.0 } else { f64::from(every) / (f64::from(every) + lifetime) };
        // A timer has room for only so many passes, and the sums for only so many observations.
        let mut budget = if self.timer.is_some() { pacing.batch_steps.min(60.0) } else { pacing.batch_steps };
        let room = if every == 0 { u64::MAX } else { u64::from(copies) * u64::from(every) };
        budget = budget.min(room as f64 / 3.0);
        // Spare steps cost less than the wait for one more batch.
        let wanted = if wanted < budget { (1.03 * wanted + 0.3 * lifetime).min(2.0 * budget) } else { budget };

        let mut recorder = Recorder::new(&mut encoder, self.timer.as_mut());
        if std::mem::take(&mut cursor.stale) {
            rebuild.record(&mut recorder, 0);
            (cursor.parity, cursor.age) = (0, 0);
        }
        let (mut expected, mut recorded) = (0.0, 0);
        while expected < wanted && most > 0 {
            let steps = interval.saturating_sub(cursor.age).max(interval / 4).clamp(1, (2.0 * budget) as u32).min(most);
            // Whether or not the rebuild happens, the next turn is then of parity 0.
            let turns = (cursor.parity + work.turns(steps) as usize).next_multiple_of(2) - cursor.parity;
            for turn in 0..turns.min(most_turns) {
                let parity = (cursor.parity + turn) % 2;
                if let Some(observation) =
                    work.observation.as_ref().filter(|_| recorded < room && (is_dense || turn < 2))
                {
                    observation.record(&mut recorder, parity);
                }
                work.turn.record(&mut recorder, parity);
                recorded += 1;
            }
            rebuild.record(&mut recorder, 0);
            expected += share * (lifetime - f64::from(cursor.age)).clamp(1.0, steps.into());
            (cursor.parity, cursor.age) = (0, 0);
            if turns >= most_turns {
                // These steps may end on either parity, so nothing can follow them until the host has looked.
                expected = f64::INFINITY;
            }
        }
        drop(recorder);
        let ring = flight.submitted % self.reports.len();
        let download = &mut self.reports[ring];
        let mut samples = Default::default();
        if every != 0 {
            core.totals()?.encode(&mut encoder, 0);
            samples = (core.clock.ask_observed(&context, download, copies), core.sums.ask(&context, download, copies));
        }
        let parts = core.clock.ask_report(&context, download);
        download.submit(&context, encoder)?;
        flight.batches.push_back(Batch {
            ring,
            parts,
            samples,
            expected: expected.min(most.into()),
            is_full: wanted >= pacing.batch_steps && f64::from(most) >= wanted,
        });
        flight.submitted += 1;
        Ok(())
    }

    /// Reads the report of the oldest batch, which has arrived.
    fn receive(&mut self, core: &ForceCore, flight: &mut Flight) -> Result<()> {
        let Some(Batch { ring, parts, samples, is_full, .. }) = flight.batches.pop_front() else { return Ok(()) };
        let report = self.reports[ring].read(|downloaded| {
            let report = parts.read(downloaded);
            let good = |report: &Report| report.status.observations - report.status.observation_failed;
            self.observed.extend((good(&flight.latest)..good(&report)).map(|number| {
                let (copy, clocks) = (number % core.sums.copies, downloaded.get(samples.0).bytes);
                let (clock, states) = core.clock.read_observed(clocks, copy, core.context.double);
                Sample { clock, states, totals: core.sums.read(downloaded.get(samples.1), copy) }
            }));
            report
        })?;
        let at_most = std::mem::replace(&mut flight.since, Instant::now()).elapsed();
        self.pacing.note_time(std::mem::take(&mut flight.busy_for), at_most, is_full);
        self.pacing.note_rebuilds(&flight.latest.status, &report.status);
        let taken = report.clock.tick - 1 - flight.done;
        if let Some(timer) = &mut self.timer {
            self.profile.add(timer.read(&core.context.gpu.device, &core.context.gpu.queue)?, taken);
        }
        if flight.batches.is_empty() {
            flight.cursor = Cursor { parity: report.parity, age: report.clock.age, stale: false };
        }
        (flight.latest, flight.done) = (report, flight.done + taken);
        Ok(())
    }

    fn accept(&mut self, core: &mut ForceCore, report: Report) -> Result<Status> {
        let status = report.status;
        core.clock.accept(report);
        self.rebuilds += u64::from(status.rebuilds);
        if status.failed == 0 && status.entry_overflow != 0 {
            core.config.layout.entry_bits = 32;
            core.grow_lists(core.list_chunks().max(status.wanted_chunks) * 3 / 2 + 1)?;
        } else if status.failed == 0 && status.wanted_chunks != 0 {
            core.grow_lists(status.wanted_chunks + status.wanted_chunks / 16)?;
        }
        Ok(status)
    }
}
