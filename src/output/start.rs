//! Getting a run under way, afresh or from a checkpoint. Every check comes before the first change to a file.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::checkpoint::{self, Checkpoint, Header};
use super::files::{FileMark, Log, Prefix};
use super::fingerprint::{self, Fingerprint};
use super::lineage::Lineage;
use super::locks::Locks;
use super::open_files::{Content, OpenFiles};
use super::ownership::Survey;
use super::run::{Books, Run};
use super::writer::Writer;
use super::{Output, Spacing, paths};
use crate::backend::Request;
use crate::disk::{self, cannot_write};
use crate::error::{Error, Result};
use crate::formats::TrajectoryWriter;
use crate::measure::Sampler;
use crate::simulation::{NO_STAGE, Simulation};
use crate::system::{Stage, System};

/// What the command line says about a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunOptions {
    /// Where the output goes.
    pub folder: PathBuf,
    /// The step to end at, in place of the last stage's end.
    pub steps: Option<u64>,
    /// The checkpoint to go on from.
    pub resume: Option<PathBuf>,
    /// Whether files of another run may be replaced.
    pub overwrite: bool,
}

/// Checks a scene's outputs in `folder` against its system and the files that it reads. It touches no file.
pub(crate) fn check(
    outputs: &[Output],
    system: &System,
    stages: &[Stage],
    folder: &Path,
    inputs: &[PathBuf],
) -> Result<()> {
    paths::check(outputs, folder, inputs)?;
    outputs.iter().try_for_each(|output| check_spacing(output, stages))?;
    samplers(outputs, system).map(drop)
}

fn check_spacing(output: &Output, stages: &[Stage]) -> Result<()> {
    let Output::Trajectory { path, spacing, .. } = output else { return Ok(()) };
    TrajectoryWriter::check_spacing(path, matches!(spacing, Spacing::Every(_)), stages)
}

/// A sampler for each measurement, by key.
fn samplers(outputs: &[Output], system: &System) -> Result<IndexMap<String, Sampler>> {
    let mut samplers = IndexMap::new();
    for output in outputs {
        let Some(key) = output.key() else { continue };
        match output {
            Output::Trajectory { path, .. } => TrajectoryWriter::check_path(path)?,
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

/// A run that has passed every check that needs no device, and that has its files locked.
pub(crate) struct RunPlan {
    books: Books,
    options: RunOptions,
    checkpoint: Option<Checkpoint>,
    survey: Survey,
    locks: Locks,
    /// The growing files that the checkpoint marks, but that are gone.
    missing: Vec<PathBuf>,
}

impl RunPlan {
    /// `inputs` are the files that the scene was read from.
    pub fn new(
        system: &System,
        stages: &[Stage],
        outputs: &[Output],
        inputs: &[PathBuf],
        options: RunOptions,
    ) -> Result<Self> {
        if stages.is_empty() && options.steps.is_some() {
            return Err(Error::input(NO_STAGE));
        }
        paths::check(outputs, &options.folder, inputs)?;
        let mut books = Books {
            outputs: outputs.to_vec(),
            folder: options.folder.clone(),
            fingerprint: Fingerprint::new(system, stages),
            lineage: Lineage::default().extended(),
            samplers: samplers(outputs, system)?,
            averages: Default::default(),
            recorded: false,
        };
        let locks = Locks::take(outputs.iter().flat_map(|output| paths::written(output, &books.folder)).collect())?;
        let (checkpoint, survey) = match options.resume.as_deref() {
            None => (None, Survey::fresh(&books)),
            Some(from) => {
                books.records().try_for_each(|(_, _, path)| disk::refuse_input(&path, [from]))?;
                let checkpoint = open(from, system, stages, options.steps)?;
                check_layouts(&books, system, &checkpoint.header)?;
                restore_books(&mut books, &checkpoint).map_err(|error| error.at(from, None, None))?;
                let survey = Survey::resumed(&books, system, stages, &locks, &checkpoint.header, from)?;
                (Some(checkpoint), survey)
            }
        };
        // Release 0.1.0 wrote any spacing in any format, and its files go on as they began.
        let is_inherited = |key: Option<String>| {
            let mark = key.and_then(|key| survey.kept.get(&key));
            books.lineage.begins_in_first_release() && matches!(mark, Some(FileMark::Trajectory(_)))
        };
        outputs
            .iter()
            .filter(|output| !is_inherited(output.key()))
            .try_for_each(|output| check_spacing(output, stages))?;
        let missing =
            checkpoint.as_ref().map(|checkpoint| missing_files(&books, &checkpoint.header)).unwrap_or_default();
        let plan = Self { books, options, checkpoint, survey, locks, missing };
        plan.refuse_to_overwrite()?;
        Ok(plan)
    }

    fn refuse_to_overwrite(&self) -> Result<()> {
        let foreign: Vec<String> = self.survey.foreign.iter().map(|path| path.display().to_string()).collect();
        if foreign.is_empty() || self.options.overwrite {
            return Ok(());
        }
        let (whose, way_on) = match self.books.checkpoint_paths(None).iter().find(|path| path.is_file()) {
            _ if self.checkpoint.is_some() => (" that the checkpoint does not account for", String::new()),
            Some(path) => ("", format!("`--resume {}` to go on, ", path.display())),
            None => ("", String::new()),
        };
        let advice = format!("use {way_on}`--overwrite` to replace it, or `--out` for another folder");
        Err(Error::input(format!("there is output already{whose} ({}); {advice}", foreign.join(", "))))
    }

    /// Opens the files for `simulation`, which has just been made. Whatever the user should know goes to `notify`.
    pub fn start(self, mut simulation: Simulation, mut notify: impl FnMut(String)) -> Result<Run> {
        let Self { books, options, checkpoint, survey, mut locks, missing } = self;
        if let Some((Checkpoint { header, state, backend, .. }, from)) = checkpoint.zip(options.resume.as_deref()) {
            if let Some(later) = survey.undone {
                let step = header.progress.step;
                notify(format!("going back to step {step} drops the checkpoint of step {later}, and the output since"));
            }
            let exact =
                simulation.restore(header.progress, state, &backend).map_err(|error| error.at(from, None, None))?;
            if !exact || header.device != simulation.device().name() {
                notify(format!(
                    "the checkpoint is from jostle {} on {} in {} precision; the run goes on from its state, but not bit for bit",
                    header.release, header.device, header.precision
                ));
            }
            let is_mixed = |key: &&String| books.samplers.get(*key).is_some_and(Sampler::keeps_stages_apart);
            for key in header
                .measurements
                .iter()
                .filter(is_mixed)
                .filter(|_| header.is_first_release() && header.progress.stage > 0)
            {
                notify(format!(
                    "{key} keeps the samples of earlier stages that jostle 0.1.0 mixed in, until the next stage"
                ));
            }
        }
        for path in &missing {
            notify(format!("{} is missing, so it starts anew after the checkpoint's step", path.display()));
        }
        locks.warning().into_iter().for_each(notify);
        let places = books.checkpoint_paths(None);
        let first = (!places.is_empty()).then(|| books.checkpoint(&mut simulation)).transpose()?;
        if first.is_none() && books.files().next().is_some() {
            // A start that blows up at once must not cost the files that it would replace.
            simulation.observe(Request::TOTALS)?;
        }

        // The notes come first, then the checkpoints, then the other files: wherever a kill strikes, the run can go on.
        let marks = present_marks(&books, &survey)?;
        locks.signature = first.is_some().then(|| books.lineage.clone());
        books.records().try_for_each(|(_, key, path)| locks.set_note(&path, &[marks[&key]]))?;
        let mut files = OpenFiles::new(locks, survey.checkpoints.clone());
        if let Some(mut first) = first {
            first.header.files.clone_from(&marks);
            for path in &places {
                let previous = checkpoint::previous(path);
                if previous.is_file() && !survey.checkpoints.contains_key(&previous) {
                    disk::remove(&disk::resolve(&previous)).map_err(cannot_write(&previous))?;
                }
                if !missing.is_empty() || !options.resume.as_deref().is_some_and(|from| disk::is_same_file(from, path))
                {
                    files.write_checkpoint(path, &first)?;
                }
            }
        }
        let system = simulation.description();
        open_files(&books, system, &marks, &mut files)?;
        let has_frames = books.outputs.iter().any(|output| matches!(output, Output::Trajectory { .. }));
        let writer = Writer::start(files, has_frames.then(|| system.clone()))?;
        Ok(Run::new(simulation, books, writer, options.steps))
    }
}

/// Takes `simulation`, which has just been made, to the moment of a checkpoint, and touches no output.
pub(crate) fn resume_silently(simulation: &mut Simulation, path: &Path, end: Option<u64>) -> Result<()> {
    let Checkpoint { header, state, backend, .. } = open(path, simulation.description(), simulation.stages(), end)?;
    simulation.restore(header.progress, state, &backend).map(drop).map_err(|error| error.at(path, None, None))
}

fn open(path: &Path, system: &System, stages: &[Stage], end: Option<u64>) -> Result<Checkpoint> {
    let mut checkpoint = Checkpoint::read(path)?;
    // A stage that has been added since may have given the particles their first orientations.
    if checkpoint.state.orientations.is_empty() {
        checkpoint.state.orientations.clone_from(&system.state.orientations);
        checkpoint.state.angular_momenta.clone_from(&system.state.angular_momenta);
    }
    let header = &checkpoint.header;
    let scene = match header.is_first_release() {
        true => Fingerprint::of_first_release(system, stages),
        false => Fingerprint::new(system, stages),
    };
    header.scene.check(&scene, header.progress.stage).map_err(|error| error.at(path, None, None))?;
    if let Some(end) = end.filter(|&end| end < header.progress.step) {
        let message =
            format!("this checkpoint is at step {}, past `--steps {end}`, which counts from 0", header.progress.step);
        return Err(Error::input(message).at(path, None, None));
    }
    Ok(checkpoint)
}

/// Fails if an output would add something else to the file or the sums that it has.
fn check_layouts(books: &Books, system: &System, header: &Header) -> Result<()> {
    for (output, key, path) in books.files() {
        let is_begun = path.is_file() && header.files.get(&key).is_some_and(|&mark| mark != FileMark::Claimed);
        let has_changed = |&layout| layout != fingerprint::layout(output, system, header.progress.step);
        if (is_begun || header.measurements.contains(&key)) && header.layouts.get(&key).is_some_and(has_changed) {
            let kind = if books.samplers.contains_key(&key) { "measurement" } else { "output" };
            return Err(Error::input(format!(
                "the {kind} `{key}` has changed since the checkpoint; give it another path"
            )));
        }
    }
    Ok(())
}

fn restore_books(books: &mut Books, Checkpoint { header, measurements, .. }: &Checkpoint) -> Result<()> {
    for (key, saved) in header.measurements.iter().zip(measurements) {
        if let Some(sampler) = books.samplers.get_mut(key)
            && !sampler.restore(saved)
        {
            return Err(Error::input(format!("the measurement `{key}` has changed since; give it another path")));
        }
    }
    (books.averages, books.recorded) = (header.averages.clone(), header.recorded);
    books.lineage = header.lineage().extended();
    Ok(())
}

fn missing_files(books: &Books, header: &Header) -> Vec<PathBuf> {
    let has_grown = |key: &String| matches!(header.files.get(key), Some(FileMark::Log(_) | FileMark::Trajectory(_)));
    books.files().filter(|(_, key, path)| has_grown(key) && !path.exists()).map(|(_, _, path)| path).collect()
}

/// The mark that each file goes on from. A data file stays as it is until its next frame, and a table is written anew.
fn present_marks(books: &Books, survey: &Survey) -> Result<IndexMap<String, FileMark>> {
    let mark = |(output, key, path): (&Output, String, PathBuf)| {
        let mark = match survey.kept.get(&key) {
            Some(mark) if matches!(mark, FileMark::Whole(_)) || output.holds_one_frame() => {
                FileMark::Whole(Prefix::of(&path, u64::MAX).map_err(cannot_write(&path))?)
            }
            mark => mark.copied().unwrap_or(FileMark::Claimed),
        };
        Ok((key, mark))
    };
    books.files().map(mark).collect()
}

/// Cuts each file back to its mark, or starts it anew.
fn open_files(books: &Books, system: &System, marks: &IndexMap<String, FileMark>, files: &mut OpenFiles) -> Result<()> {
    for (output, key, path) in books.records() {
        let (mark, text) = (marks[&key], books.opening(output, system));
        let content = match (mark, &text) {
            _ if books.is_replaced(output) => Content::Whole(mark),
            (FileMark::Log(mark), _) => Content::Log(Log::resume(&path, mark)?),
            (FileMark::Trajectory(mark), _) => Content::Trajectory(Box::new(TrajectoryWriter::resume(&path, mark)?)),
            (_, Some(header)) => Content::Log(Log::create(&path, header)?),
            (_, None) => Content::Trajectory(Box::new(TrajectoryWriter::create(&path)?)),
        };
        // No table of a later step, and no frame of another run, may stand as this one's.
        let is_stale = text.is_some() || (mark == FileMark::Claimed && path.is_file());
        files.insert(key.clone(), path, content);
        if books.is_replaced(output) && is_stale {
            files.replace_text(&key, &text.unwrap_or_default())?;
        }
    }
    Ok(())
}
