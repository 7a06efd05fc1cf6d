//! Submits steps in batches, two in flight, and repairs the lists when they stop them.
//!
//! The host records some steps, then a rebuild, and so on. On the device a step does nothing once the lists are stale or
//! the last step is reached, and a rebuild does nothing unless they are stale. So the lists are rebuilt exactly when
//! they must be, and the host never has to wait to learn when that is.
//!
//! Observations at regular steps work the same way: the host records some, and each does nothing unless one is due.
//! So do replicas that share their dispatches: each has its own clock, and skips what it does not need.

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
use crate::gpu::{Context, Download, Part, Recorder, StageTimer, StageTimes, Wait};

#[derive(Default)]
pub(in crate::engine) struct Batches {
    /// One for each batch in flight.
    reports: [Download; 2],
    pacing: Pacing,
    /// There is one while passes are timed.
    timer: Option<StageTimer>,
    profile: Profile,
    flight: Option<Flight>,
}

pub(in crate::engine) type Signature = [u64; 5];

/// What the batches are made of.
#[derive(Clone, Default)]
pub(in crate::engine) struct Work {
    /// One turn: see `clock.wgsl`.
    pub turn: Schedule,
    /// If some steps take three turns, the steps from one of those to the next.
    pub coupling_interval: Option<u32>,
    /// It must be there if any is due.
    pub observation: Option<Schedule>,
    /// What adds up the observations.
    pub totals: Schedule,
    pub rebuild: Schedule,
}

impl Work {
    /// That of taking no step.
    pub fn of_rebuild(core: &mut ForceCore) -> Result<Self> {
        Ok(Self { rebuild: core.rebuild()?.clone(), ..Self::default() })
    }

    /// Replicas for which it is the same can share their dispatches.
    pub fn signature(&self) -> Option<Signature> {
        let observation = self.observation.as_ref().map_or(Some(0), Schedule::signature)?;
        let interval = self.coupling_interval.unwrap_or(0).into();
        Some([self.turn.signature()?, observation, self.totals.signature()?, self.rebuild.signature()?, interval])
    }

    /// The same for so many `replicas`, of which its own is the first.
    pub fn stacked(&self, context: &Context, replicas: usize) -> Result<Self> {
        Ok(Self {
            turn: self.turn.stacked(context, replicas)?,
            coupling_interval: self.coupling_interval,
            observation: self.observation.as_ref().map(|own| own.stacked(context, replicas)).transpose()?,
            totals: self.totals.stacked(context, replicas)?,
            rebuild: self.rebuild.stacked(context, replicas)?,
        })
    }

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

/// Why a core has stopped, and what was observed on the way.
#[derive(Default)]
pub(in crate::engine) struct Landing {
    pub status: Status,
    pub observed: Vec<Sample>,
}

/// How far one core has come.
struct Progress {
    steps: u32,
    done: u32,
    /// There is none before the first batch is back.
    latest: Option<Report>,
    observed: Vec<Sample>,
}

impl Progress {
    fn has_stopped(&self) -> bool {
        self.latest.as_ref().is_some_and(Report::has_stopped)
    }

    fn left(&self) -> u32 {
        self.steps - self.done
    }
}

/// Steps that have been asked for and are not all done.
struct Flight {
    /// One for each core.
    progress: Vec<Progress>,
    /// The ticks from one observation to the next, or zero.
    every: u32,
    cursor: Cursor,
    /// The oldest first.
    batches: VecDeque<Batch>,
    submitted: usize,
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

impl Cursor {
    /// From the state of the first of so many `cores`. Replicas differ in it, and are all recorded for alike.
    fn new(cores: usize, parity: usize, age: u32, stale: bool) -> Self {
        if cores == 1 { Self { parity, age, stale } } else { Self { parity: 0, age: 0, stale } }
    }
}

impl Batches {
    /// Ticks and the sums of ages are 32 bits wide.
    pub const MOST_STEPS: u64 = 1 << 24;

    /// Keeps the first batches of a system that has just been loaded short enough for any GPU's watchdog.
    pub fn expect(&mut self, core: &ForceCore) {
        let replicas = 1.0 + core.config.capabilities.companions as f64;
        self.pacing.limit(replicas * f64::from(core.config.capacity) * (core.config.layout.neighbors + 10.0));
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

    /// Readies so many steps for each of the `cores`, which [`poll`](Self::poll) then submits. With none, only stale
    /// lists are rebuilt. Several cores must be layers that follow each other in one stack.
    pub fn start(&mut self, cores: &[&mut ForceCore], aims: &[(u32, Due)]) {
        cores.iter().zip(aims).for_each(|(core, &(steps, due))| core.clock.arm(&core.context, steps, due));
        let (clock, stale) = (&cores[0].clock, cores.iter().any(|core| core.clock.stale));
        let progress = |&(steps, _): &(u32, Due)| Progress { steps, done: 0, latest: None, observed: Vec::new() };
        self.flight = Some(Flight {
            progress: aims.iter().map(progress).collect(),
            every: aims.iter().map(|(_, due)| due.interval).max().unwrap_or(0),
            cursor: Cursor::new(cores.len(), clock.parity, clock.now.age, stale),
            batches: VecDeque::new(),
            submitted: 0,
            since: Instant::now(),
            busy_for: Duration::ZERO,
        });
    }

    /// Keeps the device busy with `work`, until all cores are done or one has stopped early. Each then has its state,
    /// lists that were too short have more room, and the result says why it stopped.
    pub fn poll(&mut self, cores: &mut [&mut ForceCore], work: &Work, wait: Wait) -> Result<Option<Vec<Landing>>> {
        let Some(mut flight) = self.flight.take() else { return Ok(None) };
        #[cfg(test)]
        if cores[0].context.gpu.only_collects_kernels() {
            cores.iter_mut().for_each(|core| core.clock.stale = false);
            return Ok(Some(cores.iter().map(|_| Landing::default()).collect()));
        }
        let depth = if self.timer.is_some() { 1 } else { self.reports.len() };
        loop {
            let (in_flight, all) = (flight.batches.len(), flight.progress.iter());
            let expected: f64 = flight.batches.iter().map(|batch| batch.expected).sum();
            let most = all.clone().map(Progress::left).max().unwrap_or(0);
            let left = f64::from(most) - expected;
            let stopped =
                all.clone().all(Progress::has_stopped) || all.clone().any(|own| own.has_stopped() && own.left() > 0);
            if !stopped && in_flight < depth && (left > 0.0 || in_flight == 0) {
                self.submit(cores, work, &mut flight, (left, most), wait)?;
                continue;
            }
            let Some(oldest) = flight.batches.front() else { break };
            // A thread is slow to wake, which only a long batch behind this one hides.
            self.reports[oldest.ring].spins = in_flight == 1 || flight.submitted <= Pacing::SHORT_BATCHES;
            let arrived = self.reports[oldest.ring].poll(&cores[0].context, wait)?;
            if !arrived || wait == Wait::UntilDone {
                flight.busy_for = flight.since.elapsed();
            }
            if !arrived {
                self.flight = Some(flight);
                return Ok(None);
            }
            self.receive(cores[0], &mut flight)?;
        }
        cores
            .iter_mut()
            .zip(flight.progress)
            .map(|(core, progress)| land(core, progress))
            .collect::<Result<_>>()
            .map(Some)
    }

    /// Rebuilds the lists if they are stale, and waits for that.
    pub fn refresh_lists(&mut self, core: &mut ForceCore) -> Result<()> {
        while core.clock.stale {
            let (work, cores) = (Work::of_rebuild(core)?, &mut [&mut *core]);
            self.start(cores, &[(0, Due::NEVER)]);
            self.poll(cores, &work, Wait::UntilDone)?;
        }
        Ok(())
    }

    /// Records about `wanted` steps, of the `most` that any core has left, and submits them.
    fn submit(
        &mut self,
        cores: &[&mut ForceCore],
        work: &Work,
        flight: &mut Flight,
        (wanted, most): (f64, u32),
        wait: Wait,
    ) -> Result<()> {
        let (core, pacing, cursor, rebuild) = (&*cores[0], self.pacing, &mut flight.cursor, &work.rebuild);
        let (lifetime, interval) = (pacing.lifetime(cursor.age), pacing.interval(cursor.age));
        let (copies, every) = (core.sums.copies, flight.every);
        let turns_left = |(core, own): (&&mut ForceCore, &Progress)| {
            let in_stage = (core.clock.step() + u64::from(own.done)).saturating_sub(core.timing.stage_start);
            work.turns_from(in_stage, own.left()) as usize
        };
        let most_turns = cores.iter().zip(&flight.progress).map(turns_left).max().unwrap_or(0);
        // A replica of the other parity skips the first turn.
        let most_turns = if cores.len() > 1 { (most_turns + 1).next_multiple_of(2) } else { most_turns };
        let (mut encoder, context) = (core.context.encoder(), &core.context);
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
        // A host that only polls would leave the device idle after short batches.
        if wait == Wait::UntilDone {
            budget = budget.min(Pacing::opening(flight.submitted));
        }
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
                    work.observation.as_ref().filter(|_| every != 0 && recorded < room && (is_dense || turn < 2))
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
        download.followers = cores.len() - 1;
        let mut samples = Default::default();
        if every != 0 {
            work.totals.encode(&mut encoder, 0);
            samples = (core.clock.ask_observed(context, download, copies), core.sums.ask(context, download, copies));
        }
        let parts = core.clock.ask_report(context, download);
        download.submit(context, encoder)?;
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
        let (mut taken, cores) = (0, flight.progress.len());
        self.reports[ring].read(|downloaded| {
            for (follower, own) in flight.progress.iter_mut().enumerate() {
                let downloaded = downloaded.of_follower(follower);
                let (before, report) = (own.latest.take().unwrap_or_default().status, parts.read(downloaded));
                let good = |status: &Status| status.observations - status.observation_failed;
                own.observed.extend((good(&before)..good(&report.status)).map(|number| {
                    let (copy, clocks) = (number % core.sums.copies, downloaded.get(samples.0).bytes);
                    let (clock, states) = core.clock.read_observed(clocks, copy, core.context.double);
                    Sample { clock, states, totals: core.sums.read(downloaded.get(samples.1), copy) }
                }));
                self.pacing.note_rebuilds(&before, &report.status, cores);
                taken += report.clock.tick - 1 - own.done;
                if flight.batches.is_empty() {
                    flight.cursor = Cursor::new(cores, report.parity, report.clock.age, false);
                }
                (own.done, own.latest) = (report.clock.tick - 1, Some(report));
            }
        })?;
        let at_most = std::mem::replace(&mut flight.since, Instant::now()).elapsed();
        self.pacing.note_time(std::mem::take(&mut flight.busy_for), at_most, is_full);
        if let Some(timer) = &mut self.timer {
            self.profile.add(timer.read(&core.context.gpu.device, &core.context.gpu.queue)?, taken / cores as u32);
        }
        Ok(())
    }
}

fn land(core: &mut ForceCore, Progress { latest, observed, .. }: Progress) -> Result<Landing> {
    let report = latest.unwrap_or_default();
    let status = report.status;
    core.clock.accept(report);
    core.rebuilds += u64::from(status.rebuilds);
    if status.failed == 0 {
        core.mend_lists(&status)?;
    }
    Ok(Landing { status, observed })
}
