//! Where the pictures go. Whatever stands in their way shows before the run, not after it.

use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::cli::options::refuse_to_replace;
use crate::cli::terminal;
use crate::disk::{self, Lock, NewFolders, cannot_write};
use crate::error::{Error, Result};

/// A picture, or a sequence, that no other process writes.
pub(super) struct Pictures {
    pub png: PathBuf,
    inputs: Vec<PathBuf>,
    overwrite: bool,
    lock: Lock,
    _folders: NewFolders,
}

impl Pictures {
    /// A sequence is locked by its first picture, and its files are left to [`check_sequence`](Self::check_sequence).
    pub fn lock(png: PathBuf, is_sequence: bool, inputs: Vec<PathBuf>, overwrite: bool) -> Result<Self> {
        if png.is_dir() {
            return Err(Error::input("cannot write: it is a folder").at(png, None, None));
        }
        let mut folders = NewFolders::default();
        folders.make_for(&png)?;
        let lock = Lock::take(&if is_sequence { numbered(&png, 0) } else { png.clone() })?;
        lock.warning().inspect(|warning| terminal::notice(format_args!("warning: {warning}")));
        let pictures = Self { png, inputs, overwrite, lock, _folders: folders };
        if !is_sequence {
            pictures.check(&pictures.png)?;
        }
        Ok(pictures)
    }

    /// It goes through the folder, since there may be far more numbers than files.
    pub fn check_sequence(&self, numbers: &RangeInclusive<u64>) -> Result<()> {
        let folder = disk::folder_of(&self.png);
        let number = |name: &Path| name.file_stem()?.to_str()?.rsplit_once('-')?.1.parse().ok();
        let found =
            folder.read_dir().map_err(cannot_write(folder))?.flatten().filter_map(|entry| number(&entry.path()));
        found.filter(|number| numbers.contains(number)).try_for_each(|number| self.check(&numbered(&self.png, number)))
    }

    fn check(&self, png: &Path) -> Result<()> {
        let is_named_so = png.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        if !is_named_so && holds_something_else(png) {
            return Err(Error::input("cannot write: that would replace a file that is no PNG").at(png, None, None));
        }
        disk::refuse_input(png, &self.inputs)?;
        disk::check_writable(png)?;
        refuse_to_replace(png, self.overwrite)
    }

    pub fn release(self) {
        self.lock.release();
    }
}

fn holds_something_else(path: &Path) -> bool {
    const SIGNATURE: &[u8; 4] = b"\x89PNG";
    let mut start = Vec::new();
    let read = |start| File::open(path)?.take(SIGNATURE.len() as u64).read_to_end(start);
    path.is_file() && read(&mut start).is_ok_and(|bytes| bytes > 0) && start != SIGNATURE
}

/// `melt.png` becomes `melt-00007.png`.
pub(super) fn numbered(path: &Path, number: u64) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number:05}.png"));
    path.with_file_name(name)
}
