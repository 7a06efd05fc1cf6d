//! What a program may do to a run between its steps.

use glam::DVec3;

use super::check::check_spacing;
use super::csv;
use super::output::Output;
use super::stepping::Run;
use super::writer::Job;
use crate::error::{Error, Result};
use crate::formats::TrajectoryWriter;
use crate::picture::{Painter, Picture};
use crate::system::{Stage, System};

impl Run {
    /// See [`Simulation::positions`](crate::Simulation::positions).
    pub fn positions(&mut self) -> Result<Vec<DVec3>> {
        self.simulation.positions()
    }

    /// See [`Painter::picture`].
    pub fn picture(&mut self, painter: &mut Painter) -> Result<Picture> {
        painter.picture(&mut self.simulation)
    }

    /// Writes the tables so far, and waits until other programs can read all that was due.
    pub fn flush(&mut self) -> Result<()> {
        if self.recording.files().next().is_none() {
            return Ok(());
        }
        self.while_open(|run| run.write_tables().and_then(|()| run.writer.wait()))
    }

    /// See [`Simulation::set_global`](crate::Simulation::set_global). A run with checkpoints refuses.
    pub fn set_global(&mut self, name: &str, value: f64) -> Result<()> {
        self.check_may_change()?;
        self.simulation.set_global(name, value)
    }

    /// See [`Simulation::go_on_with`](crate::Simulation::go_on_with). A run with checkpoints refuses.
    pub fn go_on_with(&mut self, stages: Vec<Stage>) -> Result<()> {
        self.check_may_change()?;
        let all = [
            self.simulation.stages().iter().take(self.simulation.stage_index() + 1).cloned().collect(),
            stages.clone(),
        ]
        .concat();
        self.recording.outputs.iter().try_for_each(|output| check_spacing(output, &all))?;
        self.simulation.go_on_with(stages)
    }

    /// See [`Simulation::try_edit`](crate::Simulation::try_edit). A run with checkpoints refuses, and so does one with an
    /// output that cannot follow the change.
    pub fn try_edit<T>(&mut self, edit: impl FnOnce(&mut System) -> Result<T>) -> Result<T> {
        self.check_may_change()?;
        let (outputs, mut differ) = (&self.recording.outputs, false);
        let outcome = self.simulation.try_edit(|system| {
            let (ids, header) = (system.particles.ids.clone(), csv::thermo_header(system, false, false));
            let outcome = edit(system)?;
            differ = system.particles.ids != ids;
            let objection = |output: &Output| match output {
                Output::Thermo { .. } => (csv::thermo_header(system, false, false) != header).then_some("columns"),
                Output::Trajectory { path, .. } => {
                    (differ && TrajectoryWriter::holds_only_positions(path)).then_some("particles")
                }
                Output::Measurement { measurement, .. } => {
                    (differ && !measurement.follows_turnover()).then_some("particles")
                }
                Output::Checkpoint { .. } => None,
            };
            match outputs.iter().find_map(|output| output.key().zip(objection(output))) {
                Some((key, what)) => Err(Error::input(format!("`{key}` needs the same {what} throughout a run"))),
                None => Ok(outcome),
            }
        })?;
        let system = self.simulation.description();
        self.recording.samplers.values_mut().filter(|_| differ).for_each(|sampler| sampler.follow(system));
        self.writer.send(Job::Particles(Box::new(system.clone()))).map(|()| outcome)
    }

    fn check_may_change(&mut self) -> Result<()> {
        self.while_open(|_| Ok(()))?;
        if self.recording.checkpoint_paths(None).is_empty() {
            return Ok(());
        }
        Err(Error::input(
            "a checkpoint holds only the state, so a run that writes any keeps its forces, particles and stages; make the \
             change before the first step, or leave out `Checkpoint`",
        ))
    }
}
