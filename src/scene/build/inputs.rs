//! The files that a scene reads.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::report::Report;
use crate::error::Result;
use crate::formats::Structure;

/// Finds input files, and keeps their names so that no output overwrites one.
pub(super) struct Inputs<'a> {
    folder: &'a Path,
    given: &'a [Structure],
    found: RefCell<IndexSet<PathBuf>>,
}

impl<'a> Inputs<'a> {
    pub fn new(folder: &'a Path, given: &'a [Structure]) -> Self {
        Self { folder, given, found: RefCell::default() }
    }

    /// What the calling program has given in place of the file at `path`.
    pub fn given(&self, path: &Path) -> Option<&'a Structure> {
        self.given.iter().find(|own| own.path == path)
    }

    /// The file that a field of the scene names, which must exist.
    pub fn find(&self, report: &Report, field: &PathBuf) -> Result<PathBuf> {
        let path = self.folder.join(field);
        if !path.is_file() {
            let message = format!("there is no file `{}`; input paths are relative to the scene file", path.display());
            return Err(report.error(field, message));
        }
        self.found.borrow_mut().insert(path.clone());
        Ok(path)
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        self.found.into_inner().into_iter().collect()
    }
}

/// A path that a scene saved in any folder can use.
pub(super) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
