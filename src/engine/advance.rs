//! Takes steps in batches, two in flight, and repairs what stops them.
//!
//! The host records stretches of steps with an offer to rebuild after each. On the device a step does nothing once
//! the lists are stale or the last step is reached, and an offer does nothing unless they are stale. So the lists are
//! rebuilt exactly when they must be, and the host waits for nothing but the end.

use std::collections::VecDeque;
use std::time::Instant;

use bytemuck::Zeroable;

use super::Engine;
use super::blueprint::Purpose;
use super::clock::{Clock, Status};
use super::faults::Faults;
use super::neighbors::Lists;
use super::resources::Fetched;
use super::shared::{Shared, encode};
use crate::error::Result;
use crate::gpu::{Recorder, StageTimer};

/// Ticks and the sums of ages are 32 bits wide.
const MOST_TICKS: u64 = 1 << 24;

/// What the device says after a batch.
#[derive(Clone, Copy, Default)]
pub(super) struct Report {
    status: Status,
    faults: Faults,
    /// By parity.
    clocks: [Clock; 2],
}

impl Report {
    fn read(fetched: Fetched<'_>, double: bool) -> Self {
        Self {
            status: bytemuck::pod_read_unaligned(fetched.get("status")),
            faults: bytemuck::pod_read_unaligned(fetched.get("faults")),
            clocks: ["clock", "next_clock"].map(|name| Clock::decode(fetched.get(name), double)),
        }
    }

    /// The parity of the last good state.
    fn parity(&self) -> usize {
        match self.status.failed {
            0 => usize::from(self.clocks[1].tick > self.clocks[0].tick),
            _ => usize::from(self.clocks[0].tick != self.faults.records[0][0]),
        }
    }

    fn clock(&self) -> Clock {
        self.clocks[self.parity()]
    }

    fn stopped(&self) -> bool {
        self.status.failed != 0 || self.clock().tick >= self.status.stop
    }
}

/// Where the recording stands, as far as the host can tell without waiting.
struct Cursor {
    parity: usize,
    age: u32,
    stale: bool,
}

impl Engine {
    /// Readies the device to go `steps` steps on from the present state.
    pub(super) fn arm(&mut self, steps: u32) {
        let double = self.blueprint.double();
        self.resources.write("clock", self.parity, &encode(&[Clock { tick: 1, live: 1, ..self.clock }], double));
        self.resources.write("next_clock", self.parity, &encode(&[Clock::default()], double));
        let stale = if self.stale { 1 } else { u32::MAX };
        let status = Status { stale, stop: 1 + steps, retreat: self.retreat.into(), ..Status::zeroed() };
        self.resources.write("status", 0, &[status]);
        self.resources.write("faults", 0, &[0u32; 2]);
    }

    /// Takes `steps` steps, or fewer if a minimisation converges, and leaves the lists valid.
    pub(super) fn run(&mut self, steps: u64) -> Result<()> {
        let end = self.clock.step().saturating_add(steps);
        // A minimiser's move may have to be taken back, which one more tick finds out.
        let tries = self.blueprint.traits.minimizes && steps > 0;
        let mut untried = tries;
        while self.clock.step() < end || self.stale || untried {
            let steps = (end - self.clock.step()).min(MOST_TICKS) as u32 + u32::from(tries);
            if steps > 0 && self.astray {
                self.meet_constraints()?;
            }
            self.prepare_rebuild()?;
            if steps > 0 {
                self.prepare(Purpose::Step)?;
            }
            let report = self.run_batches(steps)?;
            self.accept(&report)?;
            if report.status.converged != 0 {
                break;
            }
            untried = tries && report.status.sound == 0;
        }
        Ok(())
    }

    fn run_batches(&mut self, steps: u32) -> Result<Report> {
        self.arm(steps);
        let mut cursor = Cursor { parity: self.parity, age: self.clock.age, stale: self.stale };
        let mut timer = self.timer.take_if(|_| self.controls.profile);
        let depth = if timer.is_some() { 1 } else { self.reports.len() };
        let mut in_flight: VecDeque<(usize, f64)> = VecDeque::new();
        let (mut latest, mut done, mut batches, mut since) = (Report::default(), 0, 0, Instant::now());
        loop {
            let left = f64::from(steps - done) - in_flight.iter().map(|(_, expected)| expected).sum::<f64>();
            let stopped = batches > in_flight.len() && latest.stopped();
            if !stopped && in_flight.len() < depth && (left > 0.0 || in_flight.is_empty()) {
                let ring = batches % self.reports.len();
                in_flight.push_back((ring, self.submit_batch(&mut cursor, left, steps - done, ring, timer.as_mut())?));
                batches += 1;
                continue;
            }
            let Some((ring, expected)) = in_flight.pop_front() else { break };
            let double = self.blueprint.double();
            let report = self.resources.receive(&mut self.reports[ring], |fetched| Report::read(fetched, double))?;
            self.pacing.note_rebuilds(&latest.status, &report.status);
            self.pacing.note_time(
                std::mem::replace(&mut since, Instant::now()).elapsed(),
                expected >= self.pacing.batch_steps,
            );
            let taken = report.clock().tick - 1 - done;
            if let Some(timer) = &mut timer {
                self.profile.add(timer.read(&self.resources.gpu.device, &self.resources.gpu.queue)?, taken);
            }
            (latest, done) = (report, done + taken);
            if in_flight.is_empty() {
                cursor = Cursor { parity: report.parity(), age: report.clock().age, stale: false };
            }
        }
        self.timer = self.timer.take().or(timer);
        Ok(latest)
    }

    /// Records about `wanted` steps, but surely no more than `most`, and gives the number that it expects to be taken.
    fn submit_batch(
        &mut self,
        cursor: &mut Cursor,
        wanted: f64,
        most: u32,
        ring: usize,
        timer: Option<&mut StageTimer>,
    ) -> Result<f64> {
        let (Some(rebuild), pacing) = (&self.rebuild, self.pacing) else { return Ok(0.0) };
        let program = self.programs.get(&Purpose::Step).map_or(&[][..], Vec::as_slice);
        let (lifetime, stretch) = (pacing.lifetime(cursor.age), pacing.stretch(cursor.age));
        // A timer has room for only so many stages.
        let budget = if timer.is_some() { pacing.batch_steps.min(60.0) } else { pacing.batch_steps };
        // Spare steps cost less than the wait for one more batch.
        let wanted = if wanted < budget { 1.03 * wanted + 0.3 * lifetime } else { budget };
        let mut encoder = self.resources.encoder();
        let mut recorder = Recorder::new(&mut encoder, timer);
        if std::mem::take(&mut cursor.stale) {
            rebuild.record(&mut recorder);
            (cursor.parity, cursor.age) = (0, 0);
        }
        let mut expected = 0.0;
        while expected < wanted && most > 0 {
            let length = stretch.saturating_sub(cursor.age).max(stretch / 4).clamp(1, (2.0 * budget) as u32).min(most);
            // Whether or not the offer is taken, the state is then of parity 0.
            let length = length as usize + (length as usize + cursor.parity) % 2;
            for parity in (cursor.parity..cursor.parity + length.min(most as usize)).map(|step| step % 2) {
                program.iter().for_each(|dispatch| dispatch.record(&mut recorder, parity));
            }
            rebuild.record(&mut recorder);
            expected += (lifetime - f64::from(cursor.age)).clamp(1.0, length as f64);
            (cursor.parity, cursor.age) = (0, 0);
            if length >= most as usize {
                // This stretch may end on either parity, so nothing can follow it until the host has looked.
                expected = f64::INFINITY;
            }
        }
        drop(recorder);
        let clock = encode(&[self.clock], self.blueprint.double()).len();
        let wanted =
            [("status", size_of::<Status>()), ("faults", size_of::<Faults>()), ("clock", clock), ("next_clock", clock)];
        self.resources.request(&mut self.reports[ring], encoder, 0, &wanted)?;
        Ok(expected.min(most.into()))
    }

    /// Takes over the device's state, and mends whatever stopped it.
    fn accept(&mut self, report: &Report) -> Result<()> {
        let Report { status, faults, .. } = report;
        (self.parity, self.clock) = (report.parity(), report.clock());
        self.stale = status.stale <= self.clock.tick;
        self.retreat = status.retreat != 0;
        self.rebuilds += u64::from(status.rebuilds);
        if self.blueprint.layout.elastic {
            let (lengths, tilt) = (self.clock.lengths + self.clock.lengths_low, self.clock.tilt + self.clock.tilt_low);
            self.system.state.bounds = self.blueprint.layout.frame.bounds(&self.system.state.bounds, lengths, tilt);
        }
        if status.failed != 0 {
            return Err(self.failure(faults));
        }
        if status.entry_overflow != 0 {
            self.blueprint.layout.entry_bits = 32;
            self.grow_lists(self.lists.chunks.max(faults.wanted_chunks) * 3 / 2 + 1)?;
        } else if faults.wanted_chunks != 0 {
            self.grow_lists(faults.wanted_chunks + faults.wanted_chunks / 16)?;
        }
        if status.outgrown != 0 {
            self.reload(None)?;
        }
        Ok(())
    }

    fn grow_lists(&mut self, chunks: u32) -> Result<()> {
        self.forget_programs();
        self.stale = true;
        self.lists = Lists::reserve(&mut self.resources, &self.blueprint, chunks)?;
        self.send_settings();
        Ok(())
    }
}
