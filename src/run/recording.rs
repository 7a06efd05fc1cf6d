//! What a run has to write, and what it has gathered so far.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::averages::Averages;
use super::checkpoint::{Checkpoint, Header, RELEASE};
use super::csv;
use super::files::{FileMark, Prefix};
use super::fingerprint::{self, Fingerprint};
use super::lineage::Lineage;
use super::output::Output;
use super::spacing::Spacing;
use crate::backend::Request;
use crate::error::Result;
use crate::measure::Sampler;
use crate::simulation::Simulation;
use crate::system::{Dynamics, System};

/// A run's outputs, and the sums that it keeps for them.
pub(super) struct Recording {
    pub outputs: Vec<Output>,
    pub folder: PathBuf,
    pub fingerprint: Fingerprint,
    /// The scene's system, where the simulation's has only the particles that are present.
    pub all_particles: Option<System>,
    pub is_replica: bool,
    pub lineage: Lineage,
    /// By [`Output::key`].
    pub samplers: IndexMap<String, Sampler>,
    pub averages: Averages,
    /// Whether all that is due at the present step has been written.
    pub recorded: bool,
}

impl Recording {
    /// Each output that has a file, with its key and its full path.
    pub fn files(&self) -> impl Iterator<Item = (&Output, String, PathBuf)> {
        self.outputs.iter().filter_map(|output| Some((output, output.key()?, self.folder.join(output.path()?))))
    }

    /// The same without the checkpoints.
    pub fn result_files(&self) -> impl Iterator<Item = (&Output, String, PathBuf)> {
        self.files().filter(|(output, ..)| !matches!(output, Output::Checkpoint { .. }))
    }

    /// Whether an output's file is replaced each time, and does not grow.
    pub fn is_replaced(&self, output: &Output) -> bool {
        output.holds_one_frame() || self.sampler(output).is_some_and(|sampler| sampler.table().is_some())
    }

    /// What a CSV file starts as: the first line of a log, or all of a table.
    pub fn opening(&self, output: &Output, system: &System) -> Option<String> {
        if matches!(output, Output::Thermo { .. }) {
            return Some(csv::thermo_header(system, self.all_particles.is_some(), self.is_replica));
        }
        let sampler = self.sampler(output)?;
        Some(sampler.table().map_or_else(|| csv::log_header(sampler.columns()), |table| csv::table(&table)))
    }

    fn sampler(&self, output: &Output) -> Option<&Sampler> {
        self.samplers.get(&output.key()?)
    }

    /// The steps between the samples of an output that needs nothing but the totals, if it has a fixed number.
    fn totals_interval(&self, output: &Output) -> Option<u64> {
        match *output {
            Output::Thermo { every, .. } => Some(every),
            Output::Measurement { spacing: Spacing::Every(every), start, .. } if start.is_multiple_of(every) => {
                self.sampler(output)?.needs_only_totals().then_some(every)
            }
            _ => None,
        }
    }

    /// The interval at which the device can find the totals without stopping: the shortest that any output has.
    pub fn interval_of_totals(&self, simulation: &Simulation) -> Option<u64> {
        let intervals = self.outputs.iter().filter_map(|output| self.totals_interval(output));
        intervals.min().filter(|_| {
            !matches!(simulation.stage().dynamics, Dynamics::Minimize { .. }) && !simulation.derives_by_charges()
        })
    }

    /// Whether the totals at each multiple of `every` are all that `output` needs.
    pub fn takes_totals(&self, output: &Output, every: u64) -> bool {
        self.totals_interval(output).is_some_and(|own| own.is_multiple_of(every))
    }

    /// The averages, with what the measurements make of the present stage.
    pub fn averages_so_far(&self, simulation: &Simulation) -> Averages {
        let mut averages = self.averages.clone();
        self.samplers
            .iter()
            .for_each(|(key, sampler)| averages.set_results(simulation, key, sampler.results(simulation)));
        averages
    }

    /// The checkpoints that are due at `step`, or all of them.
    pub fn checkpoint_paths(&self, step: Option<u64>) -> Vec<PathBuf> {
        let due = self.outputs.iter().filter(|output| step.is_none_or(|step| output.next(step) == step));
        let checkpoints = due.filter(|output| matches!(output, Output::Checkpoint { .. }));
        checkpoints.filter_map(Output::path).map(|path| self.folder.join(path)).collect()
    }

    /// The present moment. The marks of growing files are left to whoever has them open.
    pub fn checkpoint(&mut self, simulation: &mut Simulation) -> Result<Checkpoint> {
        // A state that has blown up must not push the last good checkpoint aside.
        let row = simulation.observe(Request::TOTALS)?;
        let state = simulation.begin_reading_state()?()?;
        let system = self.all_particles.as_ref().unwrap_or(simulation.description());
        let layout = |output| fingerprint::layout(output, system, simulation.step());
        let header = Header {
            scene: self.fingerprint.clone(),
            calls: self.lineage.clone(),
            progress: simulation.progress(),
            recorded: self.recorded,
            release: RELEASE.to_owned(),
            device: simulation.device().name().to_owned(),
            ranks: simulation.statistics().bytes_by_rank.len(),
            precision: simulation.precision().name().to_owned(),
            bounds: state.bounds,
            averages: self.averages.clone(),
            files: self.files().map(|(_, key, _)| (key, FileMark::Claimed)).collect(),
            layouts: self.files().map(|(output, key, _)| (key, layout(output))).collect(),
            last_row: Some(Prefix::of_text(&csv::thermo_row(&row))),
            measurements: self.samplers.keys().cloned().collect(),
            has_contacts: simulation.description().granular().is_some(),
            census: simulation.census(),
            grids: simulation.bias_grids(),
            params: system.params.clone(),
            seed: Some(system.seed),
        };
        let measurements = self.samplers.values_mut().map(Sampler::save).collect::<Result<_>>()?;
        Ok(Checkpoint { header, state, backend: simulation.save()?, measurements })
    }
}
