//! Checks of a run's outputs that touch no file and need no device.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::output::Output;
use super::paths;
use super::spacing::Spacing;
use crate::error::{Error, Result};
use crate::formats::TrajectoryWriter;
use crate::measure::{Sampler, Stages, Surroundings};
use crate::system::{Stage, System};

/// Checks `outputs` in `folder` against the system, its stages and the `inputs` that it was read from.
pub(crate) fn check(
    outputs: &[Output],
    system: &System,
    stages: &[Stage],
    folder: &Path,
    inputs: &[PathBuf],
) -> Result<()> {
    check_settings(outputs, system, stages)?;
    paths::check(outputs, folder, inputs)?;
    outputs.iter().try_for_each(|output| check_spacing(output, stages))?;
    if outputs.iter().any(|output| matches!(output, Output::Measurement { .. })) {
        system.check()?;
    }
    samplers(outputs, system).map(drop)
}

/// Fails on the first output with a value that is out of range.
pub(super) fn check_settings(outputs: &[Output], system: &System, stages: &[Stage]) -> Result<()> {
    outputs.iter().enumerate().try_for_each(|(index, output)| {
        let Some(fault) = fault(output, system, stages) else { return Ok(()) };
        let file = output.path().map(|path| format!(" (`{}`)", path.display())).unwrap_or_default();
        Err(Error::input(format!("output {}{file}: {fault}", index + 1)))
    })
}

fn fault(output: &Output, system: &System, stages: &[Stage]) -> Option<String> {
    let (spacing, selection) = match *output {
        Output::Thermo { every, .. } | Output::Checkpoint { every, .. } => (Spacing::Every(every), None),
        Output::Trajectory { spacing, selection, .. } | Output::Measurement { spacing, selection, .. } => {
            (spacing, selection)
        }
    };
    if output.path().is_some_and(|path| path.file_name().is_none()) {
        return Some("the path names no file".to_owned());
    }
    if selection.is_some_and(|selection| usize::from(selection.0) >= system.selections.len()) {
        return Some("the selection is not one of this system's".to_owned());
    }
    if let Output::Measurement { measurement, .. } = output
        && let Stages::Only(index) = measurement.stages()
        && index >= stages.len()
    {
        return Some(format!("no stage has the index {index}, since the run has {}", stages.len()));
    }
    if stages.iter().any(Stage::is_open) {
        match output {
            Output::Trajectory { path, .. } if TrajectoryWriter::holds_only_positions(path) => {
                return Some(
                    "a DCD or XTC file cannot follow particles that come and go; GSD, XYZ and dump files can"
                        .to_owned(),
                );
            }
            Output::Measurement { measurement, .. } if !measurement.follows_turnover() => {
                return Some(
                    "this measurement needs the same particles throughout; take it in a run that starts from \
                    this one's last frame"
                        .to_owned(),
                );
            }
            _ => {}
        }
    }
    match spacing {
        Spacing::Logarithmic { .. } if matches!(output, Output::Measurement { measurement, .. } if measurement.is_correlation()) => {
            Some("a time correlation needs `every`; its lags are spaced logarithmically anyway".to_owned())
        }
        Spacing::Every(0) => Some("`every` must be at least 1".to_owned()),
        Spacing::Logarithmic { cycle: Some(0), .. } => Some("`cycle` must be at least 1".to_owned()),
        Spacing::Logarithmic { per_decade, .. } if !(1..=Spacing::MOST_PER_DECADE).contains(&per_decade) => {
            Some(format!("`per_decade` must be from 1 to {}", Spacing::MOST_PER_DECADE))
        }
        _ => None,
    }
}

pub(super) fn check_spacing(output: &Output, stages: &[Stage]) -> Result<()> {
    let Output::Trajectory { path, spacing, .. } = output else { return Ok(()) };
    TrajectoryWriter::check_spacing(path, matches!(spacing, Spacing::Every(_)), stages)
}

/// A sampler for each measurement, by key.
pub(super) fn samplers(outputs: &[Output], system: &System) -> Result<IndexMap<String, Sampler>> {
    let mut samplers = IndexMap::new();
    for output in outputs {
        let Some(key) = output.key() else { continue };
        match output {
            Output::Trajectory { path, selection, .. } => {
                TrajectoryWriter::check_path(path)?;
                for label in output.labels() {
                    let checked = match TrajectoryWriter::holds_attributes(path) {
                        true => Surroundings::new(system, *selection, label).map(drop),
                        false => Err(Error::input("only GSD, XYZ and dump files have room for them")),
                    };
                    checked.map_err(|error| {
                        Error::input(format!("cannot write structures or clusters to `{key}`: {error}"))
                    })?;
                }
            }
            Output::Measurement { measurement, selection, .. } => {
                let sampler = Sampler::new(measurement, *selection, system)
                    .map_err(|error| Error::input(format!("cannot measure `{key}`: {error}")))?;
                samplers.insert(key, sampler);
            }
            Output::Thermo { .. } | Output::Checkpoint { .. } => {}
        }
    }
    Ok(samplers)
}
