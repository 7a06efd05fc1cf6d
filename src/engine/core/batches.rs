//! Submits steps in batches, two in flight, and repairs the lists when they stop them.
//!
//! The host records some steps, then a rebuild, and so on. On the device a step does nothing once the lists are stale or
//! the last step is reached, and a rebuild does nothing unless they are stale. So the lists are rebuilt exactly when
//! they must be, and the host never has to wait to learn when that is.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::device::ForceCore;
use super::pacing::Pacing;
use super::profile::Profile;
use crate::engine::clock::{Report, ReportParts};
use crate::engine::schedule::Schedule;
use crate::error::Result;
use crate::gpu::shaders::engine::Status;
use crate::gpu::{Download, Recorder, StageTimer, StageTimes, Wait};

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
}

/// Steps that have been asked for and are not all done.
struct Flight {
    steps: u32,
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
    /// The steps that it is expected to take.
    expected: f64,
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
    pub fn start(&mut self, core: &mut ForceCore, steps: u32) -> Result<()> {
        core.rebuild()?;
        let clock = &core.clock;
        clock.arm(&core.context, steps);
        self.flight = Some(Flight {
            steps,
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

    /// Keeps the device busy with `step`. Once it has stopped, for whatever reason, the core has its state, lists that
    /// were too short have more room, and the result says why.
    pub fn poll(&mut self, core: &mut ForceCore, step: &Schedule, wait: Wait) -> Result<Option<Status>> {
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
                self.submit(core, step, &mut flight, left)?;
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
            self.start(core, 0)?;
            self.poll(core, &Schedule::default(), Wait::UntilDone)?;
        }
        Ok(())
    }

    /// Records about `wanted` steps, and submits them.
    fn submit(&mut self, core: &mut ForceCore, step: &Schedule, flight: &mut Flight, wanted: f64) -> Result<()> {
        let (pacing, cursor, most) = (self.pacing, &mut flight.cursor, flight.steps - flight.done);
        let (lifetime, interval) = (pacing.lifetime(cursor.age), pacing.interval(cursor.age));
        // A timer has room for only so many passes.
        let budget = if self.timer.is_some() { pacing.batch_steps.min(60.0) } else { pacing.batch_steps };
        // Spare steps cost less than the wait for one more batch.
        let wanted = if wanted < budget { (1.03 * wanted + 0.3 * lifetime).min(2.0 * budget) } else { budget };
        let mut encoder = core.context.encoder();
        let rebuild = core.rebuild()?;
        let mut recorder = Recorder::new(&mut encoder, self.timer.as_mut());
        if std::mem::take(&mut cursor.stale) {
            rebuild.record(&mut recorder, 0);
            (cursor.parity, cursor.age) = (0, 0);
        }
        let mut expected = 0.0;
        while expected < wanted && most > 0 {
            let length =
                interval.saturating_sub(cursor.age).max(interval / 4).clamp(1, (2.0 * budget) as u32).min(most);
            // Whether or not the rebuild happens, the state is then of parity 0.
            let length = length as usize + (length as usize + cursor.parity) % 2;
            for parity in (cursor.parity..cursor.parity + length.min(most as usize)).map(|step| step % 2) {
                step.record(&mut recorder, parity);
            }
            rebuild.record(&mut recorder, 0);
            expected += (lifetime - f64::from(cursor.age)).clamp(1.0, length as f64);
            (cursor.parity, cursor.age) = (0, 0);
            if length >= most as usize {
                // These steps may end on either parity, so nothing can follow them until the host has looked.
                expected = f64::INFINITY;
            }
        }
        drop(recorder);
        let ring = flight.submitted % self.reports.len();
        let parts = core.clock.ask_report(&core.context, &mut self.reports[ring]);
        self.reports[ring].submit(&core.context, encoder)?;
        flight.batches.push_back(Batch { ring, parts, expected: expected.min(most.into()) });
        flight.submitted += 1;
        Ok(())
    }

    /// Reads the report of the oldest batch, which has arrived.
    fn receive(&mut self, core: &ForceCore, flight: &mut Flight) -> Result<()> {
        let Some(Batch { ring, parts, expected }) = flight.batches.pop_front() else { return Ok(()) };
        let report = self.reports[ring].read(|downloaded| parts.read(downloaded))?;
        let at_most = std::mem::replace(&mut flight.since, Instant::now()).elapsed();
        self.pacing.note_time(std::mem::take(&mut flight.busy_for), at_most, expected >= self.pacing.batch_steps);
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
