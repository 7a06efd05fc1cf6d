//! Writing files so that a kill or a full disk never leaves half of one.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::error::{Error, Result};

/// Has `fill` write a file beside `path`, and moves it there: `path` holds all of the old file or all of the new one.
pub(crate) fn replace(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let draft = path.with_added_extension("partial");
    let replaced = fill(&draft).and_then(|()| fs::rename(&draft, path).map_err(cannot_write(path)));
    if replaced.is_err() {
        // The first error is the one to report.
        fs::remove_file(&draft).ok();
    }
    replaced
}

/// Waits for the disk, if the file is on one.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
}

pub(crate) fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::run(format!("cannot write: {error}")).at(path, None, None)
}
