//! Files that survive a kill: the marks by which they are known, and logs that can be cut back to one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk::{self, cannot_write, sync};
use crate::error::Result;
use crate::formats::{self, Announce, TrajectoryWriter};

/// How far one file had come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FileMark {
    /// The run is about to start the file anew. Version 1 says the same of all tables.
    Claimed,
    Log(Prefix),
    Trajectory(formats::Mark),
    /// All of a file that is replaced each time.
    Whole(Prefix),
}

impl FileMark {
    /// How many bytes it covers.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Claimed => 0,
            Self::Log(mark) | Self::Whole(mark) => mark.bytes,
            Self::Trajectory(mark) => mark.bytes(),
        }
    }

    /// Whether the file at `path` has the content that was marked.
    pub fn holds(self, path: &Path) -> bool {
        match self {
            Self::Claimed => false,
            Self::Log(mark) => Prefix::of(path, mark.bytes).is_ok_and(|found| found == mark),
            Self::Trajectory(mark) => mark.frames() > 0 && TrajectoryWriter::is_as_marked(path, mark),
            Self::Whole(mark) => Prefix::of(path, mark.bytes.saturating_add(1)).is_ok_and(|found| found == mark),
        }
    }

    /// Whether a file that [`holds`](Self::holds) this mark has nothing after it, unless it is a log's `last_row`.
    pub fn is_end(self, path: &Path, last_row: Option<Prefix>) -> bool {
        let Ok(length) = path.metadata().map(|found| found.len()) else { return false };
        let ends_with = |mark: Prefix, row: Prefix| {
            let mut sum = crc32fast::Hasher::new_with_initial_len(mark.checksum, mark.bytes);
            sum.combine(&crc32fast::Hasher::new_with_initial_len(row.checksum, row.bytes));
            Self::Whole(Prefix { bytes: mark.bytes.saturating_add(row.bytes), checksum: sum.finalize() }).holds(path)
        };
        match self {
            Self::Claimed => false,
            Self::Log(mark) => length == mark.bytes || last_row.is_some_and(|row| ends_with(mark, row)),
            Self::Trajectory(mark) => length == mark.bytes(),
            Self::Whole(_) => true,
        }
    }

    /// Whether it covers more of a growing file than the first row or frame, which two runs may well share.
    pub fn is_distinctive(self, path: &Path) -> bool {
        let has_two_rows = |file: File, bytes| BufReader::new(file.take(bytes)).split(b'\n').nth(2).is_some();
        match self {
            Self::Log(mark) => File::open(path).is_ok_and(|file| has_two_rows(file, mark.bytes)),
            Self::Trajectory(mark) => mark.frames() > 1,
            Self::Claimed | Self::Whole(_) => false,
        }
    }
}

/// The first bytes of a file, known by their number and their CRC-32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Prefix {
    bytes: u64,
    checksum: u32,
}

impl Prefix {
    /// Of the file at `path`, up to `limit` bytes.
    pub fn of(path: &Path, limit: u64) -> io::Result<Self> {
        let mut file = flate2::CrcReader::new(File::open(path)?.take(limit));
        Ok(Self { bytes: io::copy(&mut file, &mut io::sink())?, checksum: file.crc().sum() })
    }

    pub fn of_text(text: &str) -> Self {
        Self { bytes: text.len() as u64, checksum: crc32fast::hash(text.as_bytes()) }
    }
}

/// A text file that only grows.
pub(super) struct Log {
    path: PathBuf,
    file: File,
    /// Of what is in the file.
    mark: Prefix,
    /// The lines that are not in it yet.
    pending: String,
}

impl Log {
    pub fn create(path: &Path) -> Result<Self> {
        let file = File::create(path).map_err(cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file, mark: Prefix::default(), pending: String::new() })
    }

    /// Cuts a log that holds `mark` back to it, to append from there.
    pub fn resume(path: &Path, mark: Prefix) -> Result<Self> {
        let mut file = File::options().write(true).open(path).map_err(cannot_write(path))?;
        file.set_len(mark.bytes).and_then(|()| file.seek(SeekFrom::End(0))).map_err(cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file, mark, pending: String::new() })
    }

    /// Adds lines, which wait for [`flush`](Self::flush).
    pub fn push(&mut self, text: &str) {
        self.pending += text;
    }

    pub fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    /// Writes the pending lines, and gives the new mark.
    pub fn flush(&mut self, announce: Announce) -> Result<Prefix> {
        let bytes = std::mem::take(&mut self.pending).into_bytes();
        announce(self.mark.bytes, &bytes)
            .and_then(|()| self.file.write_all(&bytes))
            .map_err(cannot_write(&self.path))?;
        let mut checksum = crc32fast::Hasher::new_with_initial(self.mark.checksum);
        checksum.update(&bytes);
        self.mark = Prefix { bytes: self.mark.bytes + bytes.len() as u64, checksum: checksum.finalize() };
        Ok(self.mark)
    }

    /// Waits until what has been flushed is on the disk.
    pub fn sync(&mut self) -> Result<Prefix> {
        sync(&self.file).map_err(cannot_write(&self.path))?;
        Ok(self.mark)
    }
}

/// Fills the file at `path`, and waits for the disk.
pub(super) fn write_synced(path: &Path, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) -> io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    write(&mut file)?;
    sync(&file.into_inner()?)
}

/// Makes the name of a new file durable, on systems that let a folder be synced.
pub(super) fn sync_folder_of(path: &Path) {
    File::open(disk::folder_of(&disk::resolve(path))).and_then(|folder| folder.sync_all()).ok();
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_log_is_known_by_its_mark_and_cut_back_to_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.csv");
        let write = |log: &mut Log, text: &str| {
            log.push(text);
            log.flush(&mut |_, _| Ok(())).unwrap();
        };
        let mut log = Log::create(&path).unwrap();
        write(&mut log, "head\none\n");
        let prefix = log.sync().unwrap();
        write(&mut log, "lost");
        drop(log);
        let mark = FileMark::Log(prefix);
        assert!(
            mark.holds(&path)
                && mark.is_end(&path, Some(Prefix::of_text("lost")))
                && !mark.is_end(&path, Some(Prefix::of_text("lose")))
                && !mark.is_distinctive(&path)
        );
        assert!(!FileMark::Whole(prefix).holds(&path));
        write(&mut Log::resume(&path, prefix).unwrap(), "two\n");
        assert_eq!(fs::read_to_string(&path).unwrap(), "head\none\ntwo\n");

        fs::write(&path, "somebody else's results\n").unwrap();
        assert!(!mark.holds(&path));
    }
}
