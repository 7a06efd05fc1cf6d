//! Opening a checkpoint, and checking it against the run that is to go on from it.

use std::path::{Path, PathBuf};

use super::checkpoint::{Checkpoint, Header};
use super::files::FileMark;
use super::fingerprint::{self, Fingerprint};
use super::recording::Recording;
use crate::error::{Error, Result};
use crate::simulation::Simulation;
use crate::system::{Stage, System};

/// Takes a simulation that has just been made to the moment of one of its checkpoints, and writes no file.
///
/// Says whether it will go on bit for bit, which takes the same device, precision and release.
pub fn restore(simulation: &mut Simulation, checkpoint: impl AsRef<Path>) -> Result<bool> {
    let path = checkpoint.as_ref();
    check_is_new(simulation)?;
    let checkpoint = check(Checkpoint::read(path)?, path, &simulation.with_waiting(), simulation.stages())?;
    load(simulation, checkpoint).map_err(|error| error.at(path, None, None))
}

/// The same for a checkpoint that has been read.
pub(super) fn load(simulation: &mut Simulation, Checkpoint { header, state, backend, .. }: Checkpoint) -> Result<bool> {
    Ok(simulation.restore(header.progress, header.census.as_ref(), &header.grids, state, &backend)?
        && header.device == simulation.device().name())
}

/// A checkpoint knows its system and stages only by checksums of how they began, so no later change could be restored.
pub(super) fn check_is_new(simulation: &mut Simulation) -> Result<()> {
    // Steps that are only queued do not show yet.
    simulation.wait()?;
    if simulation.step() == 0 && simulation.stages().first().is_none_or(|first| first == simulation.stage()) {
        return Ok(());
    }
    Err(Error::input("checkpoints need a new simulation: this one has taken steps, or its stage has been replaced"))
}

/// Fails if a run is to `end` before the `step` of the checkpoint at `path`.
pub(crate) fn check_end(path: &Path, step: u64, end: Option<u64>) -> Result<()> {
    let Some(end) = end.filter(|&end| end < step) else { return Ok(()) };
    let message = format!("this checkpoint is at step {step}, past `--steps {end}`, which counts from 0");
    Err(Error::input(message).at(path, None, None))
}

/// Fails unless the checkpoint that was read at `path` is of this system and these stages.
pub(super) fn check(mut checkpoint: Checkpoint, path: &Path, system: &System, stages: &[Stage]) -> Result<Checkpoint> {
    // A stage that has been added since may have given the particles their first orientations.
    if checkpoint.state.orientations.is_empty() && checkpoint.header.census.is_none() {
        checkpoint.state.orientations.clone_from(&system.state.orientations);
        checkpoint.state.angular_momenta.clone_from(&system.state.angular_momenta);
    }
    let header = &checkpoint.header;
    let scene = match header.is_first_release() {
        true => Fingerprint::of_first_release(system, stages),
        false => Fingerprint::new(system, stages),
    };
    header.scene.check(&scene, header.progress.stage).map_err(|error| {
        let params =
            header.params.iter().filter(|&(name, value)| system.params.get(name).is_some_and(|own| own != value));
        let seed = header.seed.filter(|&seed| seed != system.seed).map(|seed| format!("the seed {seed}"));
        let values: Vec<String> = params.map(|(name, value)| format!("{name} = {value}")).chain(seed).collect();
        let advice = if values.is_empty() { String::new() } else { format!("; its run had {}", values.join(", ")) };
        Error::input(format!("{error}{advice}")).at(path, None, None)
    })?;
    Ok(checkpoint)
}

/// Fails if an output would add something else to the file or the sums that it has.
pub(super) fn check_layouts(recording: &Recording, system: &System, header: &Header) -> Result<()> {
    for (output, key, path) in recording.files() {
        let is_begun = path.is_file() && header.files.get(&key).is_some_and(|&mark| mark != FileMark::Claimed);
        let has_changed = |&layout| layout != fingerprint::layout(output, system, header.progress.step);
        if (is_begun || header.measurements.contains(&key)) && header.layouts.get(&key).is_some_and(has_changed) {
            let noun = if recording.samplers.contains_key(&key) { "measurement" } else { "output" };
            return Err(Error::input(format!(
                "the {noun} `{key}` has changed since the checkpoint; give it another path"
            )));
        }
    }
    Ok(())
}

pub(super) fn restore_sums(
    recording: &mut Recording,
    Checkpoint { header, measurements, .. }: &Checkpoint,
) -> Result<()> {
    for (key, saved) in header.measurements.iter().zip(measurements) {
        if let Some(sampler) = recording.samplers.get_mut(key)
            && !sampler.restore(saved)
        {
            return Err(Error::input(format!("the measurement `{key}` has changed since; give it another path")));
        }
    }
    (recording.averages, recording.recorded) = (header.averages.clone(), header.recorded);
    recording.lineage = header.lineage().extended();
    Ok(())
}

/// The growing files that the checkpoint marks, but that are gone.
pub(super) fn missing_files(recording: &Recording, header: &Header) -> Vec<PathBuf> {
    let has_grown = |key: &String| matches!(header.files.get(key), Some(FileMark::Log(_) | FileMark::Trajectory(_)));
    recording.files().filter(|(_, key, path)| has_grown(key) && !path.exists()).map(|(_, _, path)| path).collect()
}

/// What the user should know on going on from the checkpoint with this `header`, bit for bit or not.
pub(super) fn notices(recording: &Recording, header: &Header, is_exact: bool) -> Vec<String> {
    let Header { release, device, precision, ranks, .. } = header;
    let device = if *ranks > 0 { format!("{ranks} ranks of {device}") } else { device.clone() };
    let inexact = (!is_exact).then(|| format!(
        "the checkpoint is from jostle {release} on {device} in {precision} precision; the run goes on from its state, but not bit for bit"
    ));
    let is_mixed = |key: &&String| {
        let is_by_stage = recording.samplers.get(*key).is_some_and(|sampler| sampler.keeps_stages_apart());
        is_by_stage && header.is_first_release() && header.progress.stage > 0
    };
    let mixed = header.measurements.iter().filter(is_mixed).map(|key| {
        format!("{key} keeps the samples of earlier stages that jostle 0.1.0 mixed in, until the next stage")
    });
    inexact.into_iter().chain(mixed).collect()
}
