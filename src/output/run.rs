//! A simulation that is stepped from one output to the next.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::averages::{Averages, Minimization, StageSummary};
use super::checkpoint::{Checkpoint, Header, RELEASE};
use super::files::{FileMark, Prefix};
use super::fingerprint::{self, Fingerprint};
use super::lineage::Lineage;
use super::writer::{FrameTarget, Job, Writer};
use super::{Output, csv};
use crate::backend::Request;
use crate::error::{Error, Result};
use crate::measure::Sampler;
use crate::simulation::{Observation, Simulation};
use crate::system::System;

/// How long to step before the caller is heard again. The GPU drains after each stretch, at no cost that shows.
const STRETCH: Duration = Duration::from_millis(200);

/// How often a table of running means is written, besides at the end.
const TABLE_INTERVAL: Duration = Duration::from_secs(10);

/// What a run has to write, and the sums that it keeps for that.
pub(super) struct Books {
    pub outputs: Vec<Output>,
    pub folder: PathBuf,
    pub fingerprint: Fingerprint,
    pub lineage: Lineage,
    /// By [`Output::key`].
    pub samplers: IndexMap<String, Sampler>,
    pub averages: Averages,
    /// Whether all that is due at the present step has been written.
    pub recorded: bool,
}

impl Books {
    /// Each output that has a file, with its key and its full path.
    pub fn files(&self) -> impl Iterator<Item = (&Output, String, PathBuf)> {
        self.outputs.iter().filter_map(|output| Some((output, output.key()?, self.folder.join(output.path()?))))
    }

    /// The same for logs, trajectories and tables alone.
    pub fn records(&self) -> impl Iterator<Item = (&Output, String, PathBuf)> {
        self.files().filter(|(output, ..)| !matches!(output, Output::Checkpoint { .. }))
    }

    /// Whether an output's file is replaced each time, and does not grow.
    pub fn is_replaced(&self, output: &Output) -> bool {
        output.holds_one_frame() || self.sampler(output).is_some_and(|sampler| sampler.table().is_some())
    }

    /// What a CSV file starts as: the first line of a log, or all of a table.
    pub fn opening(&self, output: &Output, system: &System) -> Option<String> {
        if matches!(output, Output::Thermo { .. }) {
            return Some(csv::thermo_header(system));
        }
        let sampler = self.sampler(output)?;
        Some(sampler.table().map_or_else(|| csv::log_header(sampler.columns()), |table| csv::table(&table)))
    }

    fn sampler(&self, output: &Output) -> Option<&Sampler> {
        self.samplers.get(&output.key()?)
    }

    /// The checkpoints that are due at `step`, or all of them.
    pub fn checkpoint_paths(&self, step: Option<u64>) -> Vec<PathBuf> {
        let due = self.outputs.iter().filter(|output| step.is_none_or(|step| output.next(step) == step));
        let checkpoints = due.filter(|output| matches!(output, Output::Checkpoint { .. }));
        checkpoints.filter_map(Output::path).map(|path| self.folder.join(path)).collect()
    }

    /// The present moment. The marks of growing files are left to whoever has them open.
    pub fn checkpoint(&self, simulation: &mut Simulation) -> Result<Checkpoint> {
        // A state that has blown up must not push the last good checkpoint aside.
        let row = simulation.observe(Request::TOTALS)?;
        let state = simulation.begin_reading_state()?()?;
        let layout = |output| fingerprint::layout(output, simulation.description(), simulation.step());
        let header = Header {
            scene: self.fingerprint.clone(),
            calls: self.lineage.clone(),
            progress: simulation.progress(),
            recorded: self.recorded,
            release: RELEASE.to_owned(),
            device: simulation.device().name().to_owned(),
            precision: simulation.precision().name().to_owned(),
            bounds: state.bounds,
            averages: self.averages.clone(),
            files: self.files().map(|(_, key, _)| (key, FileMark::Claimed)).collect(),
            layouts: self.files().map(|(output, key, _)| (key, layout(output))).collect(),
            last_row: Some(Prefix::of_text(&csv::thermo_row(&row))),
            measurements: self.samplers.keys().cloned().collect(),
        };
        let measurements = self.samplers.values().map(Sampler::save).collect();
        Ok(Checkpoint { header, state, backend: simulation.save()?, measurements })
    }
}

/// A run under way: call [`first_row`](Self::first_row), [`advance`](Self::advance) until it is done, and
/// [`finish`](Self::finish).
pub(crate) struct Run {
    simulation: Simulation,
    books: Books,
    writer: Writer,
    /// The step to end at, in place of the last stage's end.
    end: Option<u64>,
    mass: f64,
    /// The number of steps that take about [`STRETCH`].
    stretch: u64,
    /// The latest step whose row the caller has had.
    reported: Option<u64>,
    tables_written: Instant,
}

impl Run {
    pub(super) fn new(simulation: Simulation, books: Books, writer: Writer, end: Option<u64>) -> Self {
        let mass = simulation.description().particles.masses.iter().sum();
        Self { simulation, books, writer, end, mass, stretch: 1, reported: None, tables_written: Instant::now() }
    }

    pub fn simulation(&self) -> &Simulation {
        &self.simulation
    }

    /// The step at which the run ends. It falls when a minimisation converges early.
    pub fn last_step(&self) -> u64 {
        let step = self.simulation.step();
        if self.simulation.is_at_rest() { step } else { self.end.unwrap_or(self.simulation.last_step()).max(step) }
    }

    pub fn is_done(&self) -> bool {
        self.simulation.step() == self.last_step()
    }

    /// Writes what is due at the start, and gives its row.
    pub fn first_row(&mut self) -> Result<Observation> {
        let row = if self.books.recorded { None } else { self.record()? };
        let row = row.map_or_else(|| self.simulation.observe(Request::TOTALS), Ok)?;
        self.reported = Some(row.step);
        if !self.is_done() {
            self.simulation.get_ready()?;
        }
        Ok(row)
    }

    /// Steps for a fraction of a second at most, writes what is then due, and gives the row if there is one.
    pub fn advance(&mut self) -> Result<Option<Observation>> {
        self.writer.check()?;
        while self.simulation.is_between_stages() {
            self.books.averages.add_minimization(&mut self.simulation)?;
            self.books.samplers.values_mut().try_for_each(|sampler| sampler.end_stage(&mut self.simulation))?;
            self.simulation.next_stage()?;
        }
        let step = self.simulation.step();
        let looks: Vec<_> = self.books.samplers.values().map(|sampler| sampler.next_look(&self.simulation)).collect();
        let due = self.books.outputs.iter().map(|output| output.next(step + 1));
        let stop = due.chain(looks.iter().flatten().copied()).fold(self.last_step(), u64::min);
        let started = Instant::now();
        self.simulation.advance_within_stage((stop - step).min(self.stretch))?;
        let taken = self.simulation.step() - step;
        if taken == 0 {
            return Ok(None);
        }
        let fitting = (taken as f64 * STRETCH.div_duration_f64(started.elapsed())) as u64;
        self.stretch = fitting.clamp(1, self.stretch.saturating_mul(8));

        for (sampler, _) in self.books.samplers.values_mut().zip(looks).filter(|(_, look)| *look == Some(step + taken))
        {
            sampler.look(&mut self.simulation)?;
        }
        let row = self.record()?;
        // The last checkpoint is left to `finish`.
        if !self.is_done() {
            self.save(self.books.checkpoint_paths(Some(self.simulation.step())))?;
        }
        if self.tables_written.elapsed() > TABLE_INTERVAL {
            self.write_tables()?;
        }
        Ok(row)
    }

    /// Writes the last checkpoint and waits for the disk. Gives the last row, unless the caller has had it.
    pub fn finish(&mut self) -> Result<Option<Observation>> {
        let step = self.simulation.step();
        // The tables come first, so that the checkpoint knows them as they stay.
        self.write_tables()?;
        self.save(self.books.checkpoint_paths(None))?;
        // The row of a step that is not due comes after the checkpoint, so that a resumed run cuts it off.
        let row = self.simulation.observe(Request::TOTALS)?;
        self.log(&row, |output| output.next(step) != step)?;
        self.writer.send(Job::Release)?;
        self.writer.finish()?;
        self.books.averages.add_minimization(&mut self.simulation)?;
        Ok((self.reported != Some(step)).then_some(row))
    }

    /// The means of each stage so far.
    pub fn averages(&self) -> Vec<StageSummary> {
        self.books.averages.summary(&self.simulation)
    }

    /// What is amiss with the tables, once the run has reached the end of its stages.
    pub fn warnings(&self) -> Vec<String> {
        let samplers = self.books.samplers.iter().filter(|_| self.simulation.step() >= self.simulation.last_step());
        samplers.filter_map(|(key, sampler)| Some(format!("{key} {}", sampler.shortfall(&self.simulation)?))).collect()
    }

    /// How far each minimisation has come.
    pub fn minimizations(&self) -> Vec<Minimization> {
        self.books.averages.minimizations()
    }

    /// Writes the rows, frames and samples that are due at the present step.
    fn record(&mut self) -> Result<Option<Observation>> {
        let step = self.simulation.step();
        let is_due = |output: &Output| output.next(step) == step;
        let due: Vec<Output> = self.books.outputs.iter().filter(|output| is_due(output)).cloned().collect();
        let mut row = None;
        if due.iter().any(|output| matches!(output, Output::Thermo { .. })) {
            let row = row.insert(self.simulation.observe(Request::TOTALS)?);
            self.books.averages.add_row(&self.simulation, row, self.mass);
            self.log(row, is_due)?;
            self.reported = Some(step);
        }
        self.write_frames(&due)?;
        let measurements = due.iter().filter(|output| matches!(output, Output::Measurement { .. }));
        measurements.filter_map(Output::key).try_for_each(|key| self.sample(key))?;
        self.books.recorded = true;
        Ok(row)
    }

    fn log(&mut self, row: &Observation, wanted: impl Fn(&Output) -> bool) -> Result<()> {
        let logs = self.books.outputs.iter().filter(|output| matches!(output, Output::Thermo { .. }) && wanted(output));
        logs.filter_map(Output::key)
            .try_for_each(|key| self.writer.send(Job::Append { key, text: csv::thermo_row(row) }))
    }

    fn write_frames(&mut self, due: &[Output]) -> Result<()> {
        let target = |output: &Output| match *output {
            Output::Trajectory { selection, per_atom, .. } => {
                Some(FrameTarget { key: output.key()?, selection, per_atom })
            }
            _ => None,
        };
        let targets: Vec<FrameTarget> = due.iter().filter_map(target).collect();
        if targets.is_empty() {
            return Ok(());
        }
        let observation = match targets.iter().any(|target| target.per_atom) {
            true => self.simulation.observe(Request::EVERYTHING)?,
            false => Observation { step: self.simulation.step(), time: self.simulation.time(), ..Default::default() },
        };
        let state = self.simulation.begin_reading_state()?;
        self.writer.send(Job::Frame { targets, state, observation: Box::new(observation) })
    }

    fn sample(&mut self, key: String) -> Result<()> {
        let sampler = &mut self.books.samplers[&key];
        let values = sampler.sample(&mut self.simulation).map_err(|error| {
            Error::run(format!("at step {}, cannot measure `{key}`: {error}", self.simulation.step()))
        })?;
        let Some(values) = values else { return Ok(()) };
        let averaged = &values[..sampler.averaged_columns()];
        if !averaged.is_empty() {
            self.books.averages.add_measurement(&self.simulation, key.clone(), &sampler.columns(), averaged);
        }
        let text = csv::log_row(self.simulation.step(), self.simulation.time(), values.into_iter().map(Some));
        self.writer.send(Job::Append { key, text })
    }

    fn save(&mut self, paths: Vec<PathBuf>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let checkpoint = Box::new(self.books.checkpoint(&mut self.simulation)?);
        self.writer.send(Job::Checkpoint { paths, checkpoint })
    }

    fn write_tables(&mut self) -> Result<()> {
        self.tables_written = Instant::now();
        for (key, sampler) in &self.books.samplers {
            if let Some(table) = sampler.table() {
                self.writer.send(Job::Replace { key: key.clone(), text: csv::table(&table) })?;
            }
        }
        Ok(())
    }
}
