//! Proving that the files in a run's way are its own. Nothing here changes one.
//!
//! A checkpoint has a mark for each file: its length and checksum at that step. What was written later is proven by the
//! note in the file's lock or, if there is none, by the marks of the same run's other checkpoints in the folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::checkpoint::{self, Header};
use super::files::{FileMark, Prefix};
use super::fingerprint::Fingerprint;
use super::locks::Locks;
use super::recording::Recording;
use super::{Output, paths};
use crate::disk;
use crate::error::{Error, Result};
use crate::system::{Stage, System};

/// What a run finds where it is to write.
#[derive(Default)]
pub(super) struct Survey {
    /// The files that are not proven to be its own.
    pub foreign: Vec<PathBuf>,
    /// The files that it goes on with, by key, each with the mark to go on from.
    pub kept: IndexMap<String, FileMark>,
    /// The step of each of its checkpoints that is not past the one that it resumes.
    pub checkpoints: HashMap<PathBuf, u64>,
    /// The step of its latest checkpoint, if it goes back past that.
    pub undone: Option<u64>,
}

impl Survey {
    /// For a run from step 0, which owns nothing.
    pub fn fresh(recording: &Recording) -> Self {
        let files = recording.outputs.iter().flat_map(|output| paths::written(output, &recording.folder));
        Self { foreign: files.filter(|path| path.is_file()).collect(), ..Self::default() }
    }

    /// For a run that goes on from `resumed`, which was read at `from`. `recording` holds its sums already.
    pub fn resumed(
        recording: &Recording,
        system: &System,
        stages: &[Stage],
        locks: &Locks,
        resumed: &Header,
        from: &Path,
    ) -> Result<Self> {
        let mut survey = Self::default();
        let mut evidence = Evidence::new(recording, locks, resumed, from);
        evidence.old_scene =
            resumed.lineage().begins_in_first_release().then(|| Fingerprint::of_first_release(system, stages));
        evidence.read_checkpoints(&mut survey);

        let files = recording.result_files().filter(|(_, _, path)| path.is_file());
        let mut found: Vec<Found> =
            files.map(|(output, key, path)| Found::new(recording, system, output, key, path)).collect();
        // The growing files show whether the run went on after its checkpoints, which the others need to know.
        found.sort_by_key(|file| !file.grows);
        for file in found {
            let mark = file.mark_to_keep(resumed)?;
            let is_own = if file.grows { evidence.owns_growing(&file, mark) } else { evidence.owns_whole(&file) };
            if !is_own && !file.path.metadata().is_ok_and(|found| found.len() == 0) {
                survey.foreign.push(file.path.clone());
            }
            survey.kept.extend(mark.filter(|_| is_own || file.grows).map(|mark| (file.key, mark)));
        }
        Ok(survey)
    }
}

/// A file that is where a log, a trajectory or a table goes.
struct Found<'a> {
    output: &'a Output,
    key: String,
    path: PathBuf,
    /// Whether it is appended to, and not replaced.
    grows: bool,
    /// The CSV that the run would start it with.
    text: Option<String>,
}

impl<'a> Found<'a> {
    fn new(recording: &Recording, system: &System, output: &'a Output, key: String, path: PathBuf) -> Self {
        Self { output, key, path, grows: !recording.is_replaced(output), text: recording.opening(output, system) }
    }

    /// The checkpoint's mark, if it stands for anything to keep. Fails if the file cannot go on from there.
    fn mark_to_keep(&self, resumed: &Header) -> Result<Option<FileMark>> {
        let refuse = |message: &str| Err(Error::input(message).at(&self.path, None, None));
        let is_trajectory = matches!(self.output, Output::Trajectory { .. });
        let mark = match resumed.files.get(&self.key).copied() {
            None | Some(FileMark::Claimed) => return Ok(None),
            Some(FileMark::Trajectory(mark)) if mark.frames() == 0 => return Ok(None),
            Some(mark @ FileMark::Trajectory(_)) if is_trajectory => mark,
            Some(mark @ FileMark::Log(_)) if self.grows && !is_trajectory => mark,
            Some(mark @ FileMark::Whole(_)) if !self.grows => mark,
            Some(_) => return refuse("the checkpoint's run wrote another kind of output here"),
        };
        if self.grows && !mark.holds(&self.path) {
            let noun = if is_trajectory { "trajectory" } else { "file" };
            return refuse(&format!(
                "this is not the {noun} that the checkpoint's run wrote; move it away, or use another `--out`"
            ));
        }
        // Version 1 has no checksum of a file's layout.
        if self.grows && self.heading_differs(|line| line.split(',').count().to_string()) {
            return refuse("the output has other columns than it had at the checkpoint; give it another path");
        }
        Ok(Some(mark))
    }

    /// Whether this is a CSV file whose first line differs from the run's in `aspect`.
    fn heading_differs(&self, aspect: impl Fn(&str) -> String) -> bool {
        const LONGEST_HEADING: u64 = 1 << 28;
        let Some(wanted) = self.text.as_ref().and_then(|text| text.lines().next()) else { return false };
        let lines = File::open(&self.path).map(|file| BufReader::new(file.take(LONGEST_HEADING)).lines());
        lines.ok().and_then(|mut lines| lines.next()?.ok()).is_none_or(|found| aspect(&found) != aspect(wanted))
    }

    /// Whether it at least starts with the columns that the output writes.
    fn is_plausible(&self) -> bool {
        !self.heading_differs(|line| line.split(',').take(2).collect())
    }
}

struct Evidence<'a> {
    recording: &'a Recording,
    locks: &'a Locks,
    resumed: &'a Header,
    /// The scene as checkpoints of version 1 describe it, if the run has had any.
    old_scene: Option<Fingerprint>,
    /// Whether the checkpoint lies in the folder, under any name.
    is_in_folder: bool,
    /// Whether a growing file is proven by its content to be the one that the checkpoint marks.
    is_continued: bool,
    /// Whether the checkpoint is shown to belong here. Otherwise the files may be of a run that has branched off it.
    belongs_here: bool,
    /// The run's own checkpoints at the paths of its `Checkpoint` outputs.
    own_checkpoints: Vec<Header>,
    /// Whether one of those is too damaged to say what the run had written.
    has_damaged: bool,
    /// Whether the run has written more than any of them knows of.
    went_on: bool,
}

impl<'a> Evidence<'a> {
    fn new(recording: &'a Recording, locks: &'a Locks, resumed: &'a Header, from: &Path) -> Self {
        let places = recording.checkpoint_paths(None);
        let its_folder = disk::resolve(disk::folder_of(from));
        let mut folders = places.iter().map(|path| disk::folder_of(path)).chain([recording.folder.as_path()]);
        let is_in_folder = folders.any(|folder| disk::resolve(folder) == its_folder);
        let is_continued = recording.result_files().any(|(_, key, path)| {
            path.is_file()
                && resumed.files.get(&key).is_some_and(|mark| mark.is_distinctive(&path) && mark.holds(&path))
        });
        let is_copy = |path: PathBuf| path.is_file() && fs::read(path).ok() == fs::read(from).ok();
        let mut pairs = places.iter().flat_map(|path| [path.clone(), checkpoint::previous(path)]);
        let belongs_here = is_in_folder || is_continued || pairs.any(is_copy);
        let (old_scene, own_checkpoints, has_damaged, went_on) = Default::default();
        Self {
            recording,
            locks,
            resumed,
            old_scene,
            is_in_folder,
            is_continued,
            belongs_here,
            own_checkpoints,
            has_damaged,
            went_on,
        }
    }

    fn is_own(&self, header: &Header) -> bool {
        let (theirs, ours) = (header.lineage(), self.resumed.lineage());
        // What has gone on from the same checkpoint through other stages has become another run.
        let scene = if header.is_first_release() { self.old_scene.as_ref() } else { Some(&self.recording.fingerprint) };
        let agrees = scene.is_some_and(|scene| header.scene.check(scene, header.progress.stage).is_ok());
        // So has a copy of the run in another folder, once a later call has taken it further.
        let is_ahead = !theirs.leads_to(&ours) && header.progress.step > self.resumed.progress.step;
        self.belongs_here && theirs.is_same_run(&ours) && agrees && (self.is_in_folder || !is_ahead)
    }

    fn read_checkpoints(&mut self, survey: &mut Survey) {
        let (lineage, step) = (self.resumed.lineage(), self.resumed.progress.step);
        for path in self.recording.checkpoint_paths(None) {
            let pair = [checkpoint::previous(&path), path].into_iter().filter(|path| path.is_file());
            let pair: Vec<_> = pair.map(|path| (Header::peek(&path), path)).collect();
            let has_own = pair.iter().any(|(header, _)| header.as_ref().is_some_and(|header| self.is_own(header)));
            for (header, path) in pair {
                match header {
                    Some(header) if self.is_own(&header) => {
                        if header.lineage().leads_to(&lineage) && header.progress.step <= step {
                            survey.checkpoints.insert(path, header.progress.step);
                        }
                        survey.undone = survey.undone.max(Some(header.progress.step).filter(|&later| later > step));
                        self.own_checkpoints.push(header);
                    }
                    // A damaged checkpoint goes by the other of its pair.
                    None if has_own => self.has_damaged = true,
                    _ => survey.foreign.push(path),
                }
            }
        }
    }

    /// The verdict of the note in the file's lock, if there is one.
    fn by_note(&self, file: &Found) -> Option<bool> {
        let note = self.locks.left_note(&file.path)?;
        Some(self.belongs_here && note.calls.is_same_run(&self.resumed.lineage()) && note.describes(&file.path))
    }

    /// Each checkpoint that marks the file as it is.
    fn marks<'b>(&'b self, file: &'b Found) -> impl Iterator<Item = (&'b Header, FileMark)> {
        let headers = [self.resumed].into_iter().chain(&self.own_checkpoints);
        headers
            .filter_map(|header| Some((header, *header.files.get(&file.key)?)))
            .filter(|(_, mark)| mark.holds(&file.path))
    }

    /// The last resort, where the checkpoint that could tell is damaged or of version 1, which leaves no notes and has
    /// no mark for a table, a data file or any file at step 0.
    fn is_presumed(&self, file: &Found) -> bool {
        let is_old = self.resumed.is_first_release()
            && self.own_checkpoints.iter().all(Header::is_first_release)
            && (self.is_continued || !self.own_checkpoints.is_empty());
        let lists = |header: &Header| header.files.contains_key(&file.key);
        (is_old || self.has_damaged)
            && self.own_checkpoints.iter().chain([self.resumed]).any(lists)
            && file.is_plausible()
    }

    fn owns_growing(&mut self, file: &Found, kept: Option<FileMark>) -> bool {
        if kept.is_some_and(|mark| mark.is_end(&file.path, self.resumed.last_row)) {
            return true;
        }
        if let Some(verdict) = self.by_note(file) {
            return verdict;
        }
        let marks: Vec<_> = self.marks(file).collect();
        if marks.iter().any(|(header, mark)| mark.is_end(&file.path, header.last_row)) {
            return true;
        }
        let is_distinctive = marks.iter().any(|(_, mark)| mark.is_distinctive(&file.path));
        let is_own = is_distinctive && (self.is_in_folder || !self.own_checkpoints.is_empty());
        self.went_on |= is_own;
        is_own || self.is_presumed(file)
    }

    fn owns_whole(&self, file: &Found) -> bool {
        let is_unchanged =
            file.text.as_ref().is_some_and(|text| FileMark::Whole(Prefix::of_text(text)).holds(&file.path));
        let is_later = || self.went_on && self.resumed.files.contains_key(&file.key) && file.is_plausible();
        is_unchanged
            || self.marks(file).any(|(_, mark)| matches!(mark, FileMark::Whole(_)))
            || self.by_note(file).unwrap_or_else(|| is_later() || self.is_presumed(file))
    }
}
