//! Reads text files that may be in any usual encoding, too large, or pipes.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Error, Result};
use crate::formats;

pub(super) const LARGEST_SCENE: u64 = 256 << 20;
/// How the first line of a scene that jostle saved starts.
pub(super) const SAVED_HEADING: &str = "// Saved by jostle";

/// Whether a file is named like a scene, is a pipe, or starts like a scene.
pub(super) fn is_scene_file(path: &Path) -> bool {
    if !path.is_file() || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron")) {
        return true;
    }
    const LOOKED_AT: u64 = 1 << 16;
    let Ok((start, _)) = read_start(path, LOOKED_AT) else { return false };
    let start = start.trim_start();
    // The title of a data file can be anything, such as ASE's `(written by ASE)`.
    let is_ron = ["(", "//", "/*", "#!["].iter().any(|opening| start.starts_with(opening));
    start.starts_with("Scene(") || (is_ron && start.contains("version:"))
}

/// The text of a file of at most `limit` bytes.
pub(super) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let refuse = |message: String| Error::input(message).at(path, None, None);
    let too_large = || refuse(format!("the file is over the limit of {} MiB", limit >> 20));
    if path.metadata().is_ok_and(|metadata| metadata.len() > limit) {
        return Err(too_large());
    }
    // A pipe has no length until it has been read.
    let (text, is_cut) =
        read_start(path, limit + 1).map_err(|error| refuse(format!("the file cannot be read: {error}")))?;
    if is_cut { Err(too_large()) } else { Ok(text) }
}

/// The text of a file's first `bytes`, and whether it has that many.
fn read_start(path: &Path, bytes: u64) -> std::io::Result<(String, bool)> {
    let mut file = File::open(path)?.take(bytes);
    let text = std::io::read_to_string(formats::decoded(&mut file))?;
    Ok((text, file.limit() == 0))
}
