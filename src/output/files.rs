//! Files that survive a kill: logs that can be cut back to a mark, and files that are replaced in one move.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk::{self, cannot_write, sync};
use crate::error::{Error, Result};

/// How far a log had come when it was synced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct LogMark {
    bytes: u64,
    /// The CRC-32 of those bytes, so that no other file is ever cut.
    checksum: u32,
}

/// A text file that only grows.
pub(super) struct Log {
    path: PathBuf,
    file: BufWriter<File>,
    mark: LogMark,
}

impl Log {
    pub fn create(path: &Path, header: &str) -> Result<Self> {
        let file = File::create(path).map_err(cannot_write(path))?;
        let mut log = Self { path: path.to_owned(), file: BufWriter::new(file), mark: LogMark::default() };
        log.append(header)?;
        Ok(log)
    }

    /// Cuts the log back to `mark`, to append from there.
    pub fn resume(path: &Path, mark: LogMark) -> Result<Self> {
        let mut file = OpenOptions::new().read(true).write(true).open(path).map_err(cannot_write(path))?;
        let mut found = flate2::CrcReader::new((&file).take(mark.bytes));
        let bytes = io::copy(&mut found, &mut io::sink()).map_err(cannot_write(path))?;
        if (LogMark { bytes, checksum: found.crc().sum() }) != mark {
            let message = "this is not the file that the checkpoint's run wrote; move it away, or use another `--out`";
            return Err(Error::input(message).at(path, None, None));
        }
        file.set_len(mark.bytes).and_then(|()| file.seek(io::SeekFrom::End(0))).map_err(cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file: BufWriter::new(file), mark })
    }

    pub fn append(&mut self, text: &str) -> Result<()> {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.mark.checksum);
        checksum.update(text.as_bytes());
        self.mark = LogMark { bytes: self.mark.bytes + text.len() as u64, checksum: checksum.finalize() };
        self.file.write_all(text.as_bytes()).map_err(cannot_write(&self.path))
    }

    /// Lets other programs see every line.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(cannot_write(&self.path))
    }

    /// Waits until every line is on the disk.
    pub fn sync(&mut self) -> Result<LogMark> {
        self.flush()?;
        sync(self.file.get_ref()).map_err(cannot_write(&self.path))?;
        Ok(self.mark)
    }
}

/// Replaces the file at `path` with what `write` writes. At every moment `path` holds all of the old file or all of
/// the new one. The old one lives on at `keep_at`, if that is given.
pub(super) fn replace(
    path: &Path,
    keep_at: Option<&Path>,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let fill = |draft: &Path| {
        let mut file = BufWriter::new(File::create(draft)?);
        write(&mut file)?;
        sync(&file.into_inner()?)?;
        if let Some(kept) = keep_at.filter(|_| path.is_file()) {
            remove(kept)?;
            fs::hard_link(path, kept).or_else(|_| fs::copy(path, kept).map(drop))?;
        }
        Ok(())
    };
    disk::replace(path, |draft| fill(draft).map_err(cannot_write(path))).inspect(|()| sync_folder_of(path))
}

/// Removes a file, if there is one.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Makes the name of a new file durable, on systems that let a folder be synced.
pub(super) fn sync_folder_of(path: &Path) {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_cut_back_only_if_it_is_the_one_that_was_marked() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.csv");
        let mut log = Log::create(&path, "head\n").unwrap();
        log.append("one\n").unwrap();
        let mark = log.sync().unwrap();
        log.append("lost").unwrap();
        drop(log);
        Log::resume(&path, mark).unwrap().append("two\n").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "head\none\ntwo\n");

        fs::write(&path, "somebody else's results\n").unwrap();
        assert!(Log::resume(&path, mark).is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "somebody else's results\n");
    }

    #[test]
    fn a_failed_replacement_leaves_both_files_as_they_were() {
        let folder = tempfile::tempdir().unwrap();
        let (path, kept) = (folder.path().join("now"), folder.path().join("before"));
        for text in ["first", "second", "third"] {
            replace(&path, Some(&kept), |file| file.write_all(text.as_bytes())).unwrap();
        }
        assert!(replace(&path, Some(&kept), |_| Err(io::ErrorKind::StorageFull.into())).is_err());
        assert_eq!([&kept, &path].map(|path| fs::read_to_string(path).unwrap()), ["second", "third"]);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
