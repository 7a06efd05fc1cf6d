//! The files of a run under way.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::checkpoint::Checkpoint;
use super::files::{self, FileMark, Log, Prefix};
use super::locks::Locks;
use crate::disk::{self, cannot_write};
use crate::error::Result;
use crate::formats::{Frame, TrajectoryWriter};

/// How many of a growing file's first rows or frames are noted in its lock. Two runs may well share the very first.
const NOTED_RECORDS: usize = 2;

pub(super) enum Content {
    Log(Log),
    Trajectory(Box<TrajectoryWriter>),
    /// A table or a data file, which is replaced each time.
    Whole(FileMark),
}

struct OpenFile {
    path: PathBuf,
    content: Content,
    /// The rows or frames that this call has added.
    records: usize,
}

impl OpenFile {
    fn sync(&mut self) -> Result<FileMark> {
        match &mut self.content {
            Content::Log(log) => log.sync().map(FileMark::Log),
            Content::Trajectory(trajectory) => trajectory.sync().map(FileMark::Trajectory),
            Content::Whole(mark) => Ok(*mark),
        }
    }

    fn count_record(&mut self, locks: &mut Locks) -> Result<()> {
        self.records += 1;
        if self.records > NOTED_RECORDS {
            return Ok(());
        }
        let mark = self.sync()?;
        locks.set_note(&self.path, &[mark])
    }

    fn replace(&mut self, locks: &mut Locks, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let (old, mut new) = (self.sync()?, FileMark::Claimed);
        disk::replace(&self.path, |draft| {
            fill(draft)?;
            if draft.is_file() {
                new = FileMark::Whole(Prefix::of(draft, u64::MAX).map_err(cannot_write(&self.path))?);
            }
            locks.set_note(&self.path, &[old, new])
        })?;
        files::sync_folder_of(&self.path);
        self.content = Content::Whole(new);
        if old == FileMark::Claimed { locks.set_note(&self.path, &[new]) } else { Ok(()) }
    }
}

/// Files are named by [`Output::key`](super::Output::key).
pub(super) struct OpenFiles {
    files: IndexMap<String, OpenFile>,
    /// The step of each checkpoint that is this run's.
    saved: HashMap<PathBuf, u64>,
    locks: Locks,
}

impl OpenFiles {
    pub fn new(locks: Locks, saved: HashMap<PathBuf, u64>) -> Self {
        Self { files: IndexMap::new(), saved, locks }
    }

    pub fn insert(&mut self, key: String, path: PathBuf, content: Content) {
        files::sync_folder_of(&path);
        self.files.insert(key, OpenFile { path, content, records: 0 });
    }

    pub fn append(&mut self, key: &str, text: &str) -> Result<()> {
        let file = &mut self.files[key];
        let Content::Log(log) = &mut file.content else { unreachable!("rows go to logs") };
        log.append(text)?;
        file.count_record(&mut self.locks)
    }

    pub fn replace_text(&mut self, key: &str, text: &str) -> Result<()> {
        let file = &mut self.files[key];
        let name = file.path.clone();
        file.replace(&mut self.locks, |draft| {
            files::write_synced(draft, |file| file.write_all(text.as_bytes())).map_err(cannot_write(&name))
        })
    }

    pub fn write_frame(&mut self, key: &str, frame: &Frame) -> Result<()> {
        let file = &mut self.files[key];
        if let Content::Trajectory(trajectory) = &mut file.content {
            trajectory.write(frame)?;
            return file.count_record(&mut self.locks);
        }
        let name = file.path.clone();
        file.replace(&mut self.locks, |draft| {
            let mut writer = TrajectoryWriter::create_at(&name, draft)?;
            writer.write(frame)?;
            writer.sync().map(drop)
        })
    }

    /// The checkpoint that was there is kept as the previous one, if it is of an earlier step of this run.
    pub fn write_checkpoint(&mut self, path: &Path, checkpoint: &Checkpoint) -> Result<()> {
        let step = checkpoint.header.progress.step;
        checkpoint.write(path, self.saved.insert(path.to_owned(), step).is_some_and(|before| before < step))
    }

    /// Lets other programs see every row.
    pub fn flush_logs(&mut self) -> Result<()> {
        self.files.values_mut().try_for_each(|file| match &mut file.content {
            Content::Log(log) => log.flush(),
            _ => Ok(()),
        })
    }

    /// Waits until everything is on the disk, and gives each file's mark.
    pub fn sync(&mut self) -> Result<IndexMap<String, FileMark>> {
        self.files.iter_mut().map(|(key, file)| Ok((key.clone(), file.sync()?))).collect()
    }

    /// Closes the files, whose last checkpoint has been written, and removes their locks.
    pub fn release(&mut self) -> Result<()> {
        self.sync()?;
        self.files.clear();
        self.locks.release();
        Ok(())
    }
}
