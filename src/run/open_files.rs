//! The files of a run under way.

use std::collections::HashMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::checkpoint::Checkpoint;
use super::files::{self, FileMark, Log, Prefix};
use super::locks::{FileLock, Locks};
use crate::disk::{self, cannot_write};
use crate::error::Result;
use crate::formats::{Frame, TrajectoryWriter};

/// How many bytes of rows a log gathers at most before it writes them.
const MOST_PENDING: usize = 1 << 13;

enum Content {
    Log(Log),
    Trajectory(Box<TrajectoryWriter>),
    /// A table or a data file, which is replaced each time.
    Whole(FileMark),
}

/// Every write to it is noted in its lock first.
struct OpenFile {
    path: PathBuf,
    content: Content,
}

impl OpenFile {
    /// Writes the rows that a log has gathered.
    fn flush(&mut self, lock: &mut FileLock) -> Result<()> {
        match &mut self.content {
            Content::Log(log) if log.pending_bytes() > 0 => {
                let mark = log.flush(&mut |start, bytes| lock.expect_bytes(start, bytes))?;
                lock.settle(FileMark::Log(mark), false).map_err(cannot_write(&self.path))
            }
            _ => Ok(()),
        }
    }

    fn sync(&mut self, lock: &mut FileLock) -> Result<FileMark> {
        self.flush(lock)?;
        let mark = match &mut self.content {
            Content::Log(log) => FileMark::Log(log.sync()?),
            Content::Trajectory(trajectory) => FileMark::Trajectory(trajectory.sync()?),
            Content::Whole(mark) => return Ok(*mark),
        };
        // The mark of no frames fits no file, so until the first frame the note stays as it is.
        if !matches!(mark, FileMark::Trajectory(mark) if mark.frames() == 0) {
            lock.settle(mark, true).map_err(cannot_write(&self.path))?;
        }
        Ok(mark)
    }

    /// To be called after each row or frame.
    fn end_record(&mut self, lock: &mut FileLock) -> Result<()> {
        match &self.content {
            _ if lock.wants_sync() => drop(self.sync(lock)?),
            Content::Trajectory(trajectory) => {
                lock.settle(FileMark::Trajectory(trajectory.mark()), false).map_err(cannot_write(&self.path))?;
            }
            Content::Log(log) if log.pending_bytes() > MOST_PENDING => self.flush(lock)?,
            _ => {}
        }
        lock.count_record();
        Ok(())
    }

    fn replace(&mut self, lock: &mut FileLock, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
        let mut new = FileMark::Claimed;
        disk::replace(&self.path, |draft| {
            fill(draft)?;
            if draft.is_file() {
                new = FileMark::Whole(Prefix::of(draft, u64::MAX).map_err(cannot_write(&self.path))?);
                lock.expect_file(new, draft, disk::has_other_names(&self.path)).map_err(cannot_write(&self.path))?;
            }
            Ok(())
        })?;
        files::sync_folder_of(&self.path);
        self.content = Content::Whole(new);
        lock.settle(new, false).map_err(cannot_write(&self.path))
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

    /// Takes on a file that is replaced each time, and that holds `mark` for now.
    pub fn open_whole(&mut self, key: String, path: PathBuf, mark: FileMark) {
        self.files.insert(key, OpenFile { path, content: Content::Whole(mark) });
    }

    /// Cuts a growing file back to `mark`, or starts it anew: as a log if it has a `heading`, else as a trajectory.
    pub fn open_growing(&mut self, key: String, path: PathBuf, mark: FileMark, heading: Option<&str>) -> Result<()> {
        let lock = self.locks.of(&path);
        let content = match (mark, heading) {
            (FileMark::Log(mark), _) => Content::Log(Log::resume(&path, mark)?),
            (FileMark::Trajectory(mark), _) => Content::Trajectory(Box::new(TrajectoryWriter::resume(&path, mark)?)),
            (_, Some(heading)) => {
                let mut log = Log::create(&path)?;
                log.push(heading);
                Content::Log(log)
            }
            (_, None) => {
                let announce = &mut |start, bytes: &[u8]| lock.expect_bytes(start, bytes);
                Content::Trajectory(Box::new(TrajectoryWriter::create_announced(&path, &path, announce)?))
            }
        };
        files::sync_folder_of(&path);
        self.files.entry(key).insert_entry(OpenFile { path, content }).get_mut().flush(lock)
    }

    fn with_lock(&mut self, key: &str) -> (&mut OpenFile, &mut FileLock) {
        let file = &mut self.files[key];
        let lock = self.locks.of(&file.path);
        (file, lock)
    }

    pub fn append(&mut self, key: &str, text: &str) -> Result<()> {
        let (file, lock) = self.with_lock(key);
        let Content::Log(log) = &mut file.content else { unreachable!("rows go to logs") };
        log.push(text);
        file.end_record(lock)
    }

    pub fn replace_text(&mut self, key: &str, text: &str) -> Result<()> {
        let (file, lock) = self.with_lock(key);
        let name = file.path.clone();
        file.replace(lock, |draft| {
            files::write_synced(draft, |file| file.write_all(text.as_bytes())).map_err(cannot_write(&name))
        })
    }

    pub fn write_frame(&mut self, key: &str, frame: &Frame) -> Result<()> {
        let (file, lock) = self.with_lock(key);
        if let Content::Trajectory(trajectory) = &mut file.content {
            trajectory.write_announced(frame, &mut |start, bytes| lock.expect_bytes(start, bytes))?;
            return file.end_record(lock);
        }
        let name = file.path.clone();
        file.replace(lock, |draft| {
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
        self.files.values_mut().try_for_each(|file| file.flush(self.locks.of(&file.path)))
    }

    /// Waits until everything is on the disk, and gives each file's mark.
    pub fn sync(&mut self) -> Result<IndexMap<String, FileMark>> {
        self.files.iter_mut().map(|(key, file)| Ok((key.clone(), file.sync(self.locks.of(&file.path))?))).collect()
    }

    /// Closes the files, whose last checkpoint has been written, and removes their locks.
    pub fn release(&mut self) -> Result<()> {
        self.sync()?;
        self.files.clear();
        self.locks.release();
        Ok(())
    }
}
