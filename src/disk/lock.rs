//! Keeping a second process from an output.
//!
//! The lock is on a file beside the output, since a rename would take it off the output itself, and since on Windows
//! it would keep readers out too. The operating system releases it when the process ends, however that happens.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::{cannot_write, check_writable, draft_of, is_special, resolve};
use crate::error::{Error, Result};

const LONGEST_NOTE: u64 = 1 << 20;

/// The sole right to write one file. Its holder can leave a line of text, for the next holder to find after a kill.
pub(crate) struct Lock {
    target: PathBuf,
    /// `None` for a device or a pipe.
    file: Option<Handle>,
    /// Whether the lock's file stays when this is dropped.
    stays: bool,
    /// Why the file system could not lock.
    failure: Option<io::Error>,
}

impl Lock {
    /// Fails at once if another process holds it, or if `output` cannot be written.
    pub fn take(output: &Path) -> Result<Self> {
        const ATTEMPTS: usize = 4;
        check_writable(output)?;
        let mut lock = Self { target: resolve(output), file: None, stays: false, failure: None };
        if is_special(output) {
            return Ok(lock);
        }
        let path = lock.path();
        for _ in 0..ATTEMPTS {
            lock.stays = path.exists();
            let opened = File::options().read(true).write(true).create(true).truncate(false).open(&path);
            let file = opened.and_then(Handle::from_file).map_err(cannot_write(output))?;
            lock.failure = match file.as_file().try_lock() {
                Ok(()) => None,
                Err(TryLockError::WouldBlock) => break,
                Err(TryLockError::Error(error)) => Some(error),
            };
            // The last holder may have removed the file since it was opened.
            if Handle::from_path(&path).is_ok_and(|present| present == file) {
                lock.file = Some(file);
                return Ok(lock);
            }
        }
        let message = "another jostle is writing this file; wait for it to end, or write somewhere else";
        Err(Error::input(message).at(output, None, None))
    }

    fn path(&self) -> PathBuf {
        self.target.with_added_extension("jostle-lock")
    }

    /// What to tell the user if the file system has no locks.
    pub fn warning(&self) -> Option<String> {
        let (error, name) = (self.failure.as_ref()?, self.target.display());
        Some(format!("cannot lock {name} ({error}), so make sure that nothing else writes there"))
    }

    /// The line that a holder has left.
    pub fn note(&self) -> Option<String> {
        let mut file = self.file.as_ref()?.as_file();
        file.rewind().ok()?;
        BufReader::new(file.take(LONGEST_NOTE)).lines().next()?.ok().filter(|line| !line.is_empty())
    }

    /// Leaves a line in place of the last one. Unless it is empty, it stays until [`release`](Self::release).
    ///
    /// It outlasts a kill at once, and a power cut if it is `durable`.
    pub fn set_note(&mut self, line: &str, durable: bool) -> io::Result<()> {
        self.stays = !line.is_empty();
        let Some(mut file) = self.file.as_ref().map(Handle::as_file) else { return Ok(()) };
        // One write with no truncation, so that a kill leaves either line.
        file.rewind()?;
        file.write_all(format!("{line}\n").as_bytes())?;
        if durable { file.sync_data() } else { Ok(()) }
    }

    /// Ends the work on the output, and clears away what a killed holder has left.
    pub fn release(mut self) {
        self.stays = false;
        if self.file.is_some() {
            fs::remove_file(draft_of(&self.target)).ok();
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if self.file.is_some() && !self.stays {
            fs::remove_file(self.path()).ok();
        }
    }
}
