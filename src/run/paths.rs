//! The files that a scene's outputs write, and the names that they may not have.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::{Output, checkpoint};
use crate::disk;
use crate::error::{Error, Result};

/// The files of one output: a checkpoint has two.
pub(super) fn written(output: &Output, folder: &Path) -> Vec<PathBuf> {
    let Some(path) = output.path().map(|path| folder.join(path)) else { return Vec::new() };
    let kept = matches!(output, Output::Checkpoint { .. }).then(|| checkpoint::previous(&path));
    [path].into_iter().chain(kept).collect()
}

/// Fails if two outputs share a file, or if one is among the `inputs`.
pub(super) fn check(outputs: &[Output], folder: &Path, inputs: &[PathBuf]) -> Result<()> {
    let (mut places, mut linked) = (HashSet::new(), Vec::<(PathBuf, bool)>::new());
    for output in outputs {
        let is_checkpoint = matches!(output, Output::Checkpoint { .. });
        for path in written(output, folder) {
            disk::refuse_input(&path, inputs)?;
            let mut is_shared = !places.insert(disk::resolve(&path));
            if disk::has_other_names(&path) {
                // Checkpoints are replaced by renaming, and a kill can leave one as a hard link to its previous one.
                let mut others = linked.iter().filter(|(_, is_one_too)| !(is_checkpoint && *is_one_too));
                is_shared |= others.any(|(other, _)| disk::is_same_file(other, &path));
                linked.push((path.clone(), is_checkpoint));
            }
            if is_shared {
                return Err(Error::input(format!("two outputs write `{}`", path.display())));
            }
        }
    }
    Ok(())
}
