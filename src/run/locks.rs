//! The locks on a run's files, and the notes in them.
//!
//! A checkpoint cannot know what is written after it. So until a run ends in order, each file's lock says whose it is
//! and what it holds.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::files::FileMark;
use super::lineage::Lineage;
use crate::disk::{self, Lock, NewFolders};
use crate::error::Result;

#[derive(Serialize, Deserialize)]
pub(super) struct Note {
    pub calls: Lineage,
    /// The file holds one of these.
    pub marks: Vec<FileMark>,
}

#[derive(Default)]
pub(super) struct Locks {
    locks: IndexMap<PathBuf, Lock>,
    /// Who signs the notes. A run with no checkpoint leaves none.
    pub signature: Option<Lineage>,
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
            taken.locks.insert(path, lock);
        }
        Ok(taken)
    }

    pub fn warning(&self) -> Option<String> {
        self.locks.values().find_map(Lock::warning)
    }

    /// What a run that did not end in order has left.
    pub fn note(&self, path: &Path) -> Option<Note> {
        serde_json::from_str(&self.locks[path].note()?).ok()
    }

    pub fn set_note(&mut self, path: &Path, marks: &[FileMark]) -> Result<()> {
        let note = self.signature.clone().map(|calls| Note { calls, marks: marks.to_vec() });
        let line = note.map(|note| serde_json::to_string(&note).expect("a note is plain data"));
        self.locks[path].set_note(&line.unwrap_or_default())
    }

    pub fn release(&mut self) {
        self.locks.drain(..).for_each(|(_, lock)| lock.release());
    }
}
