//! A simulation that is stepped from one output to the next.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::options::Options;
use super::recording::Recording;
use super::summary::{Records, StageSummary, Summary};
use super::writer::{Job, Writer};
use crate::backend::Request;
use crate::error::{Error, Result};
use crate::measure::Table;
use crate::simulation::{Leg, Observation, Simulation, Travelled};
use crate::system::{State, System};

/// How long a batch of steps takes, and so how soon a stop is heeded. The GPU drains after each, at no cost that shows.
const BATCH_TIME: Duration = Duration::from_millis(200);

/// How often a table of running means is written, besides at the end.
const TABLE_INTERVAL: Duration = Duration::from_secs(10);

/// The number of steps that take about [`BATCH_TIME`].
pub(super) struct Pace(pub u64);

impl Default for Pace {
    fn default() -> Self {
        Self(1)
    }
}

impl Pace {
    pub fn follow(&mut self, steps: u64, took: Duration) {
        if steps > 0 {
            self.0 = ((steps as f64 * BATCH_TIME.div_duration_f64(took)) as u64).clamp(1, self.0.saturating_mul(8));
        }
    }
}

/// Steps that a run is about to take.
pub(super) struct Batch {
    pub leg: Leg,
    first: u64,
    /// For each sampler, the step at which it must look.
    looks: Vec<Option<u64>>,
}

/// A simulation under way with its outputs: advance it, and then [`finish`](Self::finish) it.
///
/// How the steps are split into calls changes no bit of any result. An error in a step or an output ends the run, and
/// later calls give it again. A run that fails, or is dropped unfinished, can be resumed from its last checkpoint.
pub struct Run {
    pub(crate) simulation: Simulation,
    pub(super) recording: Recording,
    pub(super) writer: Writer,
    /// The step to end at, in place of the last stage's end.
    end: Option<u64>,
    stop: Arc<AtomicBool>,
    notices: Vec<String>,
    /// What the caller has yet to take.
    pub(super) records: Records,
    /// Why nothing more can be written, once the run has failed or finished.
    closed: Option<Error>,
    /// The count of [`Simulation::turnovers`] that the writer and the samplers know the particles of.
    pub(super) turnovers: u64,
    pace: Pace,
    /// The latest step whose row has gone into the records.
    pub(super) reported: Option<u64>,
    pub(super) tables_written: Instant,
}

impl fmt::Debug for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Run").field("simulation", &self.simulation))
            .field("outputs", &self.recording.outputs)
            .finish_non_exhaustive()
    }
}

impl Run {
    /// Writes what is due at the first step.
    pub(super) fn new(
        simulation: Simulation,
        recording: Recording,
        writer: Writer,
        options: Options,
        notices: Vec<String>,
    ) -> Result<Self> {
        let mut run = Self {
            turnovers: u64::MAX,
            simulation,
            recording,
            writer,
            end: options.steps,
            stop: options.stop,
            notices,
            records: Records::default(),
            closed: None,
            pace: Pace::default(),
            reported: None,
            tables_written: Instant::now(),
        };
        if !run.recording.recorded {
            run.record()?;
        }
        if run.reported.is_none() {
            let row = run.simulation.observe(Request::TOTALS)?;
            run.report(row);
        }
        if !run.is_done() {
            run.simulation.get_ready()?;
        }
        Ok(run)
    }

    /// What the user should know about the start, such as that a resumed run will not go on bit for bit.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// The simulation, for its step, time and stage.
    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// Gives the simulation back, to change it or to start another run. Call [`finish`](Self::finish) first.
    pub fn into_simulation(self) -> Simulation {
        self.simulation
    }

    /// See [`Simulation::observe`].
    pub fn observe(&mut self, request: Request) -> Result<Observation> {
        self.simulation.observe(request)
    }

    /// See [`Simulation::system`].
    pub fn system(&mut self) -> Result<&System> {
        self.simulation.system()
    }

    /// See [`Simulation::write_state`]. Any run allows that, since a checkpoint holds the state.
    pub fn write_state(&mut self, state: State) -> Result<()> {
        self.simulation.write_state(state)
    }

    /// The step at which the run ends. It falls when a minimisation converges early.
    pub fn last_step(&self) -> u64 {
        let step = self.simulation.step();
        if self.simulation.is_at_rest() { step } else { self.end.unwrap_or(self.simulation.last_step()).max(step) }
    }

    /// Whether it has reached its [`last_step`](Self::last_step).
    pub fn is_done(&self) -> bool {
        self.simulation.step() == self.last_step()
    }

    /// Whether [`Options::stop`] is set.
    pub fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Takes `steps` steps, or fewer if the run is done or stopped before.
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        let target = self.simulation.step().saturating_add(steps);
        self.while_open(|run| {
            while run.simulation.step() < target && run.may_step() {
                run.step_batch(target)?;
            }
            Ok(())
        })
    }

    /// Steps until the run is done or stopped.
    pub fn advance_to_end(&mut self) -> Result<()> {
        self.advance(u64::MAX)
    }

    /// Steps for a fraction of a second at most, and not past the next frame: for a caller that shows progress.
    pub fn advance_briefly(&mut self) -> Result<()> {
        self.advance_briefly_towards(u64::MAX)
    }

    /// The same, but not past `step` either.
    pub fn advance_briefly_towards(&mut self, step: u64) -> Result<()> {
        self.while_open(
            |run| if run.may_step() && run.simulation.step() < step { run.step_batch(step) } else { Ok(()) },
        )
    }

    /// Hands out the rows and samples since the last call. Until then they stay in memory.
    pub fn take_records(&mut self) -> Records {
        std::mem::take(&mut self.records)
    }

    /// The means of each stage so far.
    pub fn averages(&self) -> Vec<StageSummary> {
        self.recording.averages_so_far(&self.simulation).summary(&self.simulation)
    }

    /// By file, the table so far of each measurement whose samples add up to one.
    pub fn tables(&self) -> IndexMap<String, Table> {
        self.recording.samplers.iter().filter_map(|(key, sampler)| Some((key.clone(), sampler.table()?))).collect()
    }

    /// Writes each `Checkpoint` output now, and waits until it is on the disk.
    pub fn checkpoint(&mut self) -> Result<()> {
        let paths = self.recording.checkpoint_paths(None);
        if paths.is_empty() {
            return Err(Error::input("the run has no `Checkpoint` output to write"));
        }
        self.while_open(|run| run.save(paths).and_then(|()| run.writer.wait()))
    }

    /// Ends the run at the present step: writes its tables and checkpoints, waits for the disk and unlocks its files.
    pub fn finish(&mut self) -> Result<Summary> {
        self.while_open(Self::write_last)?;
        self.closed = Some(Error::input("the run has been finished; start another, or resume from its checkpoint"));
        Ok(Summary {
            last_step: self.simulation.step(),
            complete: self.is_done(),
            minimizations: self.recording.averages.minimizations(),
            averages: self.averages(),
            tables: self.tables(),
            records: self.take_records(),
            warnings: self.warnings(),
        })
    }

    /// An error may leave a step half recorded, and no checkpoint may be written of that.
    pub(super) fn while_open<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.closed.clone().map_or(Ok(()), Err)?;
        work(self).inspect_err(|error| self.closed = Some(error.clone()))
    }

    fn may_step(&self) -> bool {
        !self.is_done() && !self.is_stopped()
    }

    /// Takes one batch of steps, not past the step `limit`, and writes what is then due.
    fn step_batch(&mut self, limit: u64) -> Result<()> {
        let batch = self.begin_batch(limit.min(self.simulation.step().saturating_add(self.pace.0)))?;
        let started = Instant::now();
        let travelled = Simulation::travel(&mut [(&mut self.simulation, batch.leg)])?.swap_remove(0);
        self.pace.follow(self.simulation.step() - batch.first, started.elapsed());
        self.end_batch(batch, travelled)
    }

    /// Enters the stage of the next step, and finds how far it can go without stopping.
    pub(super) fn begin_batch(&mut self, limit: u64) -> Result<Batch> {
        self.writer.check()?;
        while self.simulation.is_between_stages() {
            self.recording.averages.add_minimization(&mut self.simulation)?;
            self.recording.averages = self.recording.averages_so_far(&self.simulation);
            self.recording.samplers.values_mut().try_for_each(|sampler| sampler.end_stage(&mut self.simulation))?;
            self.simulation.next_stage()?;
        }
        let step = self.simulation.step();
        let looks: Vec<_> =
            self.recording.samplers.values_mut().map(|sampler| sampler.next_look(&self.simulation)).collect();
        let every = self.recording.interval_of_totals(&self.simulation);
        let stopping = self
            .recording
            .outputs
            .iter()
            .filter(|output| !every.is_some_and(|every| self.recording.takes_totals(output, every)));
        let due = stopping.map(|output| output.next(step + 1));
        let stop = due.chain(looks.iter().flatten().copied()).fold(self.last_step().min(limit), u64::min);
        Ok(Batch { leg: Leg { steps: stop - step, every }, first: step, looks })
    }

    /// Writes what was due on the way, and what is now.
    pub(super) fn end_batch(&mut self, Batch { leg, first, looks }: Batch, (rows, outcome): Travelled) -> Result<()> {
        leg.every.map_or(Ok(()), |every| self.record_passed(rows, every)).and(outcome)?;
        let step = self.simulation.step();
        if step == first {
            return Ok(());
        }
        let samplers = self.recording.samplers.values_mut();
        for (sampler, _) in samplers.zip(looks).filter(|(_, look)| *look == Some(step)) {
            sampler.look(&mut self.simulation)?;
        }
        self.record()?;
        // The last checkpoint is left to `finish`.
        if !self.is_done() {
            self.save(self.recording.checkpoint_paths(Some(self.simulation.step())))?;
        }
        if self.tables_written.elapsed() > TABLE_INTERVAL { self.write_tables() } else { Ok(()) }
    }

    fn write_last(&mut self) -> Result<()> {
        let step = self.simulation.step();
        // The tables come first, so that the checkpoint has the checksums of their last content.
        self.write_tables()?;
        self.save(self.recording.checkpoint_paths(None))?;
        // The row of a step that is not due comes after the checkpoint, so that a resumed run cuts it off.
        let row = self.simulation.observe(Request::TOTALS)?;
        self.log(&row, |output| output.next(step) != step)?;
        self.writer.send(Job::Release)?;
        self.writer.finish()?;
        if self.reported != Some(step) {
            self.report(row);
        }
        self.recording.averages.add_minimization(&mut self.simulation)
    }

    /// What is amiss with the tables and the pours, once the run has reached the end of its stages.
    fn warnings(&self) -> Vec<String> {
        let samplers = self.recording.samplers.iter().filter(|_| self.simulation.step() >= self.simulation.last_step());
        let tables =
            samplers.filter_map(|(key, sampler)| Some(format!("{key} {}", sampler.shortfall(&self.simulation)?)));
        let waiting = Some(self.simulation.waiting())
            .filter(|&count| count > 0 && self.simulation.step() >= self.simulation.last_step());
        tables.chain(waiting.map(|count| format!("{count} particles have not been poured"))).collect()
    }
}
