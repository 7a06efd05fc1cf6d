//! The locks on a run's files. Until the run ends in order, each holds a [`Note`] on its file.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::files::FileMark;
use super::lineage::Lineage;
use super::note::{Note, Span};
use crate::disk::{self, Lock, NewFolders, cannot_write};
use crate::error::Result;

/// How many of a file's first rows or frames wait for the disk, with their notes. After a crash they must tell the
/// file from another run's, and two runs may well share the very first.
const SYNCED_RECORDS: usize = 2;

/// The lock on one file.
pub(super) struct FileLock {
    lock: Lock,
    /// A run with no checkpoint keeps none.
    note: Option<Note>,
    /// The rows or frames that this call has added.
    records: usize,
}

impl FileLock {
    /// Whether the next row or frame must wait for the disk.
    pub fn wants_sync(&self) -> bool {
        self.records < SYNCED_RECORDS
    }

    pub fn count_record(&mut self) {
        self.records += 1;
    }

    /// Notes that `bytes` are about to be written at `start`, the end of the file.
    pub fn expect_bytes(&mut self, start: u64, bytes: &[u8]) -> io::Result<()> {
        self.change(self.wants_sync(), |note| note.expect(Span::new(start, bytes)))
    }

    /// Notes that the file is about to be replaced by the one at `draft`, which holds `mark`.
    pub fn expect_file(&mut self, mark: FileMark, draft: &Path, is_copied: bool) -> io::Result<()> {
        // A kill can cut a copy short, but not a rename.
        let copy = (is_copied && self.note.is_some()).then(|| std::fs::read(draft)).transpose()?;
        self.change(true, |note| {
            note.marks.push(mark);
            if let Some(bytes) = copy {
                note.marks.push(FileMark::Claimed);
                note.expect(Span::new(0, &bytes));
            }
        })
    }

    /// Notes that the file holds `mark` and nothing more, and whether that is on the disk.
    pub fn settle(&mut self, mark: FileMark, is_synced: bool) -> io::Result<()> {
        self.change(is_synced && self.wants_sync(), |note| {
            (note.marks, note.spans) = (vec![mark], Vec::new());
            note.synced = if is_synced { mark } else { note.synced };
        })
    }

    fn change(&mut self, durable: bool, change: impl FnOnce(&mut Note)) -> io::Result<()> {
        let Some(note) = &mut self.note else { return Ok(()) };
        change(note);
        self.lock.set_note(&serde_json::to_string(note)?, durable)
    }
}

#[derive(Default)]
pub(super) struct Locks {
    locks: IndexMap<PathBuf, FileLock>,
    /// They are dropped after the locks that lie in them.
    folders: NewFolders,
}

impl Locks {
    /// Makes the files' folders, if need be. Until a note is written, dropping it leaves the disk as it was.
    pub fn take(mut files: Vec<PathBuf>) -> Result<Self> {
        let mut taken = Self::default();
        // With one order for all, one of two runs that start together gets every lock.
        files.sort_by_cached_key(|path| disk::resolve(path));
        files.iter().try_for_each(|path| taken.folders.make_for(path))?;
        for path in files {
            let lock = Lock::take(&path)?;
            taken.locks.insert(path, FileLock { lock, note: None, records: 0 });
        }
        Ok(taken)
    }

    pub fn warning(&self) -> Option<String> {
        self.locks.values().find_map(|file| file.lock.warning())
    }

    /// The note that a run which did not end in order has left.
    pub fn left_note(&self, path: &Path) -> Option<Note> {
        serde_json::from_str(&self.locks[path].lock.note()?).ok()
    }

    /// Starts the note on a file that is about to be cut back to `mark`. With no `calls` to name, it clears the note.
    pub fn claim(&mut self, path: &Path, calls: Option<&Lineage>, mark: FileMark) -> Result<()> {
        let file = self.of(path);
        let Some(calls) = calls else { return file.lock.set_note("", true).map_err(cannot_write(path)) };
        let to_cut =
            path.is_file().then(|| Span::end_of(path, mark.bytes())).transpose().map_err(cannot_write(path))?;
        file.note = Some(Note::new(calls.clone(), mark));
        file.change(true, |note| note.spans.extend(to_cut)).map_err(cannot_write(path))
    }

    pub fn of(&mut self, path: &Path) -> &mut FileLock {
        &mut self.locks[path]
    }

    pub fn release(&mut self) {
        self.locks.drain(..).for_each(|(_, file)| file.lock.release());
    }
}
