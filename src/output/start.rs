//! Getting a run under way, afresh or from a checkpoint, without harming a file that is not its own.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;

use super::checkpoint::{self, Checkpoint, FileMark};
use super::files::{self, Log};
use super::fingerprint::Fingerprint;
use super::run::{Books, Run};
use super::writer::{OpenFile, Writer};
use super::{Output, csv};
use crate::disk::cannot_write;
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
    /// Whether files of an earlier run may be replaced.
    pub overwrite: bool,
}

/// Checks a scene's outputs against its system. It touches no file.
pub(crate) fn check(outputs: &[Output], system: &System) -> Result<()> {
    samplers(outputs, system).map(drop)
}

fn refuse_shared_files(outputs: &[Output]) -> Result<()> {
    let mut written = HashSet::new();
    for output in outputs {
        let Some(path) = output.path().map(without_detours) else { continue };
        let kept = matches!(output, Output::Checkpoint { .. }).then(|| checkpoint::previous(&path));
        if let Some(shared) = kept.into_iter().chain([path]).rfind(|path| !written.insert(path.clone())) {
            return Err(Error::input(format!("two outputs write `{}`", shared.display())));
        }
    }
    Ok(())
}

/// The path with each `.` and `folder/..` left out. The files may not exist yet, so links are not followed.
fn without_detours(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && plain.file_name().is_some() {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// A sampler for each measurement, by key.
fn samplers(outputs: &[Output], system: &System) -> Result<IndexMap<String, Sampler>> {
    refuse_shared_files(outputs)?;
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

/// A run that has passed every check that needs no device.
pub(crate) struct RunPlan {
    books: Books,
    options: RunOptions,
    checkpoint: Option<Checkpoint>,
}

impl RunPlan {
    pub fn new(system: &System, stages: &[Stage], outputs: &[Output], options: RunOptions) -> Result<Self> {
        if stages.is_empty() && options.steps.is_some() {
            return Err(Error::input(NO_STAGE));
        }
        let fingerprint = Fingerprint::new(system, stages);
        let checkpoint = options.resume.as_deref().map(|path| open(path, &fingerprint, options.steps)).transpose()?;
        let books = Books {
            outputs: outputs.to_vec(),
            folder: options.folder.clone(),
            fingerprint,
            samplers: samplers(outputs, system)?,
            averages: Default::default(),
            recorded: false,
        };
        let plan = Self { books, options, checkpoint };
        plan.refuse_to_overwrite()?;
        Ok(plan)
    }

    fn refuse_to_overwrite(&self) -> Result<()> {
        let own = |key: &String| self.checkpoint.as_ref().is_some_and(|saved| saved.header.files.contains_key(key));
        let earlier = self.books.files().filter(|(_, key, path)| !own(key) && path.is_file());
        let earlier: Vec<String> = earlier.map(|(_, _, path)| path.display().to_string()).collect();
        if earlier.is_empty() || self.options.overwrite {
            return Ok(());
        }
        let checkpoints = self.books.checkpoint_paths(None);
        let resume = checkpoints.iter().find(|path| path.is_file() && self.checkpoint.is_none());
        let resume = resume.map(|path| format!("`--resume {}` to go on, ", path.display())).unwrap_or_default();
        let advice = format!("use {resume}`--overwrite` to replace it, or `--out` for another folder");
        Err(Error::input(format!("there is output already ({}); {advice}", earlier.join(", "))))
    }

    /// Opens the files for `simulation`, which has just been made. Whatever the user should know goes to `notify`.
    pub fn start(self, mut simulation: Simulation, mut notify: impl FnMut(String)) -> Result<Run> {
        let Self { mut books, options, checkpoint } = self;
        let mut marks = IndexMap::new();
        if let Some((checkpoint, path)) = checkpoint.zip(options.resume.as_deref()) {
            marks = restore(&mut books, &mut simulation, checkpoint, &mut notify)
                .map_err(|error| error.at(path, None, None))?;
        }
        for (_, _, path) in books.files() {
            let folder = path.parent().unwrap_or(Path::new(""));
            std::fs::create_dir_all(folder)
                .map_err(|error| Error::input(format!("cannot make the folder: {error}")).at(folder, None, None))?;
        }

        // Files with something to keep are cut first, and new ones made last: so the checkpoint in between stands for
        // all of them, wherever a kill strikes.
        let (mut open_files, kept) = reopen(&books, &marks, &mut notify)?;
        let mut paths = books.checkpoint_paths(None);
        paths.retain(|path| kept != marks || !options.resume.as_deref().is_some_and(|from| is_same_file(from, path)));
        if !paths.is_empty() {
            let mut checkpoint = books.checkpoint(&mut simulation)?;
            checkpoint.header.files = kept;
            for path in &paths {
                checkpoint.write(path)?;
                if options.resume.is_none() {
                    files::remove(&checkpoint::previous(path)).map_err(cannot_write(path))?;
                }
            }
        }
        create(&books, simulation.description(), &mut open_files)?;
        let writer = Writer::start(open_files, simulation.description())?;
        Ok(Run::new(simulation, books, writer, options.steps))
    }
}

/// Takes `simulation`, which has just been made, to the moment of a checkpoint, and touches no output.
pub(crate) fn resume_silently(simulation: &mut Simulation, path: &Path, end: Option<u64>) -> Result<()> {
    let fingerprint = Fingerprint::new(simulation.description(), simulation.stages());
    let Checkpoint { header, state, backend, .. } = open(path, &fingerprint, end)?;
    simulation.restore(header.progress, state, &backend).map(drop).map_err(|error| error.at(path, None, None))
}

fn open(path: &Path, scene: &Fingerprint, end: Option<u64>) -> Result<Checkpoint> {
    let checkpoint = Checkpoint::read(path)?;
    let progress = checkpoint.header.progress;
    checkpoint.header.scene.check(scene, progress.stage).map_err(|error| error.at(path, None, None))?;
    if let Some(end) = end.filter(|&end| end < progress.step) {
        let message =
            format!("this checkpoint is at step {}, past `--steps {end}`, which counts from 0", progress.step);
        return Err(Error::input(message).at(path, None, None));
    }
    Ok(checkpoint)
}

/// Puts the simulation and the sums back, and gives the files' marks.
fn restore(
    books: &mut Books,
    simulation: &mut Simulation,
    Checkpoint { header, state, backend, measurements }: Checkpoint,
    notify: &mut impl FnMut(String),
) -> Result<IndexMap<String, FileMark>> {
    if !simulation.restore(header.progress, state, &backend)? || header.device != simulation.device().name() {
        notify(format!(
            "the checkpoint is from jostle {} on {} in {} precision; the run goes on from its state, but not bit for bit",
            header.release, header.device, header.precision
        ));
    }
    for (key, saved) in header.measurements.iter().zip(measurements) {
        if let Some(sampler) = books.samplers.get_mut(key)
            && !sampler.restore(&saved)
        {
            return Err(Error::input(format!("the measurement `{key}` has changed since; give it another path")));
        }
    }
    (books.averages, books.recorded) = (header.averages, header.recorded);
    Ok(header.files)
}

/// Cuts back the files that `marks` has something to keep of. Gives them, and the mark that every file now has.
fn reopen(
    books: &Books,
    marks: &IndexMap<String, FileMark>,
    notify: &mut impl FnMut(String),
) -> Result<(IndexMap<String, OpenFile>, IndexMap<String, FileMark>)> {
    let (mut open_files, mut kept) = (IndexMap::new(), IndexMap::new());
    for (output, key, path) in books.files() {
        let mark = marks.get(&key).copied().unwrap_or(FileMark::Claimed);
        let file = match (mark, output) {
            (FileMark::Claimed, _) => None,
            _ if !path.exists() => {
                notify(format!("{} is missing, so it starts anew after the checkpoint's step", path.display()));
                None
            }
            // A device or a pipe has nothing to cut.
            _ if !path.is_file() => None,
            (FileMark::Trajectory(mark), Output::Trajectory { .. }) => {
                Some(OpenFile::Trajectory(Box::new(TrajectoryWriter::resume(&path, mark)?)))
            }
            (FileMark::Log(mark), Output::Thermo { .. } | Output::Measurement { .. }) => {
                Some(OpenFile::Log(Log::resume(&path, mark)?))
            }
            _ => {
                return Err(Error::input("the checkpoint's run wrote another kind of output here").at(path, None, None));
            }
        };
        kept.insert(key.clone(), if file.is_some() { mark } else { FileMark::Claimed });
        open_files.extend(file.map(|file| (key, file)));
    }
    Ok((open_files, kept))
}

/// Starts every growing file that is not open yet.
fn create(books: &Books, system: &System, open_files: &mut IndexMap<String, OpenFile>) -> Result<()> {
    for (output, key, path) in books.files() {
        let file = match output {
            _ if open_files.contains_key(&key) => continue,
            Output::Checkpoint { .. } => continue,
            Output::Thermo { .. } => OpenFile::Log(Log::create(&path, &csv::thermo_header(system))?),
            Output::Trajectory { .. } => OpenFile::Trajectory(Box::new(TrajectoryWriter::create(&path)?)),
            Output::Measurement { .. } => match books.samplers[&key].table() {
                None => OpenFile::Log(Log::create(&path, &csv::log_header(books.samplers[&key].columns()))?),
                Some(table) => {
                    // No table of an earlier run or a later step may stand as this one's.
                    files::replace(&path, None, |file| std::io::Write::write_all(file, csv::table(&table).as_bytes()))?;
                    continue;
                }
            },
        };
        files::sync_folder_of(&path);
        open_files.insert(key, file);
    }
    Ok(())
}

fn is_same_file(first: &Path, second: &Path) -> bool {
    first.canonicalize().is_ok_and(|first| second.canonicalize().is_ok_and(|second| first == second))
}
