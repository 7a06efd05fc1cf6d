//! Where a path leads, and whether a file may be written there.

use std::fs::{self, File};
use std::path::{Component, Path, PathBuf};

use super::cannot_write;
use crate::error::{Error, Result};

/// The absolute path with no links and no `..`. Unlike [`Path::canonicalize`], it takes files that are yet to be made.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    /// Links may form a loop. This is Linux's limit.
    const MOST_LINKS: usize = 40;
    fn walk(mut place: PathBuf, path: &Path, links: &mut usize) -> PathBuf {
        for part in path.components() {
            if part == Component::ParentDir {
                place.pop();
            } else if let Some(target) = place.join(part).read_link().ok().filter(|_| *links < MOST_LINKS) {
                *links += 1;
                place = walk(place, &target, links);
            } else if part != Component::CurDir {
                place.push(part);
            }
        }
        place
    }
    walk(std::env::current_dir().unwrap_or_default(), path, &mut 0)
}

/// Whether two paths lead to one file, by any spelling or link.
pub(crate) fn is_same_file(first: &Path, second: &Path) -> bool {
    let (first, second) = (resolve(first), resolve(second));
    // To open a pipe would block.
    first == second || (first.is_file() && second.is_file() && same_file::is_same_file(first, second).unwrap_or(false))
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Fails if `output` is one of the files that the command reads.
pub(crate) fn refuse_input(output: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
    let Some(input) = inputs.into_iter().find(|input| is_same_file(output, input.as_ref())) else { return Ok(()) };
    let message = format!("the output is the input {}; give it another name or folder", input.as_ref().display());
    Err(Error::input(message).at(output, None, None))
}

/// Fails if `path` is a folder or a write-protected file. It changes nothing.
pub(crate) fn check_writable(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Err(Error::input("cannot write: it is a folder").at(path, None, None));
    }
    if path.is_file() {
        File::options().write(true).open(path).map_err(cannot_write(path))?;
    }
    Ok(())
}

/// The folders that were made for some files. When it is dropped, those that have stayed empty go again.
#[derive(Default)]
pub(crate) struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    pub fn make_for(&mut self, file: &Path) -> Result<()> {
        let folder = folder_of(file);
        let missing = folder.ancestors().filter(|folder| !folder.as_os_str().is_empty()).map(resolve);
        self.0.splice(..0, missing.filter(|folder| !folder.exists()));
        fs::create_dir_all(folder)
            .map_err(|error| Error::input(format!("cannot make the folder: {error}")).at(folder, None, None))
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
