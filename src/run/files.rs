//! Files that survive a kill: the marks by which they are known, and logs that can be cut back to one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk::{self, cannot_write, sync};
use crate::error::Result;
use crate::formats::{self, TrajectoryWriter};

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
    pub fn is_telling(self, path: &Path) -> bool {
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
    file: BufWriter<File>,
    mark: Prefix,
}

impl Log {
    pub fn create(path: &Path, header: &str) -> Result<Self> {
        let file = File::create(path).map_err(cannot_write(path))?;
        let mut log = Self { path: path.to_owned(), file: BufWriter::new(file), mark: Prefix::default() };
        log.append(header)?;
        Ok(log)
    }

    /// Cuts a log that holds `mark` back to it, to append from there.
    pub fn resume(path: &Path, mark: Prefix) -> Result<Self> {
        let mut file = File::options().write(true).open(path).map_err(cannot_write(path))?;
        file.set_len(mark.bytes).and_then(|()| file.seek(SeekFrom::End(0))).map_err(cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file: BufWriter::new(file), mark })
    }

    pub fn append(&mut self, text: &str) -> Result<()> {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.mark.checksum);
        checksum.update(text.as_bytes());
        self.mark = Prefix { bytes: self.mark.bytes + text.len() as u64, checksum: checksum.finalize() };
        self.file.write_all(text.as_bytes()).map_err(cannot_write(&self.path))
    }

    /// Lets other programs see every line.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(cannot_write(&self.path))
    }

    /// Waits until every line is on the disk.
    pub fn sync(&mut self) -> Result<Prefix> {
        self.flush()?;
        sync(self.file.get_ref()).map_err(cannot_write(&self.path))?;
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
        let mut log = Log::create(&path, "head\n").unwrap();
        log.append("one\n").unwrap();
        let prefix = log.sync().unwrap();
        log.append("lost").unwrap();
        drop(log);
        let mark = FileMark::Log(prefix);
        assert!(
            mark.holds(&path)
                && mark.is_end(&path, Some(Prefix::of_text("lost")))
                && !mark.is_end(&path, Some(Prefix::of_text("lose")))
                && !mark.is_telling(&path)
        );
        assert!(!FileMark::Whole(prefix).holds(&path));
        Log::resume(&path, prefix).unwrap().append("two\n").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "head\none\ntwo\n");

        fs::write(&path, "somebody else's results\n").unwrap();
        assert!(!mark.holds(&path));
    }
}
