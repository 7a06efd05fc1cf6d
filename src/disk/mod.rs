//! Writing files so that a kill, a full disk or a second writer never leaves half of one.

mod lock;
mod place;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use lock::Lock;
pub(crate) use place::{NewFolders, check_writable, folder_of, is_same_file, refuse_input, resolve};

use crate::error::{Error, Result};

/// Has `fill` write a draft, which takes the place of the file at `path` once it is complete.
///
/// The file keeps its links and permissions. A device or a pipe is written directly.
pub(crate) fn replace(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    through_draft(path, fill, |draft, target| match has_other_names(target) {
        // A rename would leave the old content under the other names.
        true => copy_into(draft, target),
        false => fs::rename(draft, target),
    })
}

/// As [`replace`], but always by a rename, so that a hard link keeps the old content.
pub(crate) fn replace_by_rename(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    through_draft(path, fill, |draft, target| fs::rename(draft, target))
}

fn through_draft(
    path: &Path,
    fill: impl FnOnce(&Path) -> Result<()>,
    publish: impl FnOnce(&Path, &Path) -> io::Result<()>,
) -> Result<()> {
    if is_special(path) {
        return fill(path);
    }
    let target = resolve(path);
    let draft = draft_of(&target);
    let replaced = (start_draft(&draft, &target).map_err(cannot_write(path)))
        .and_then(|()| fill(&draft))
        .and_then(|()| publish(&draft, &target).map_err(cannot_write(path)));
    // The first error is the one to report.
    fs::remove_file(&draft).ok();
    replaced
}

fn draft_of(target: &Path) -> PathBuf {
    target.with_added_extension("jostle-partial")
}

/// Makes an empty draft that those may read who may read `target`.
fn start_draft(draft: &Path, target: &Path) -> io::Result<()> {
    remove(draft)?;
    let file = File::create_new(draft)?;
    let Ok(old) = target.metadata() else { return Ok(()) };
    // Few users may give a file away, and some file systems have neither owners nor permissions.
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(&file, None, Some(old.gid())).and_then(|()| fchown(&file, Some(old.uid()), None)).ok();
    }
    file.set_permissions(old.permissions()).ok();
    Ok(())
}

fn copy_into(draft: &Path, target: &Path) -> io::Result<()> {
    let mut file = File::create(target)?;
    io::copy(&mut File::open(draft)?, &mut file)?;
    sync(&file)
}

/// Whether there are hard links to the file.
#[cfg(unix)]
pub(crate) fn has_other_names(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) > 1)
}

#[cfg(not(unix))]
pub(crate) fn has_other_names(_: &Path) -> bool {
    false
}

/// Whether there is something other than a plain file, such as a device or a pipe.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

/// Removes a file, if there is one.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Waits for the disk, if the file is on one.
pub(crate) fn sync(file: &File) -> io::Result<()> {
    if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
}

pub(crate) fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::run(format!("cannot write: {error}")).at(path, None, None)
}
