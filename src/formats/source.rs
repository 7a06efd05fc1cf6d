//! Opens files, and undoes compression and text encodings.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::limits;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The bytes of a file, unpacked.
pub(super) type Source = Box<dyn BufRead + Send>;

/// The error for a file that could not be read.
pub(super) fn unreadable(path: &Path, error: &io::Error) -> Error {
    let message = match error.kind() {
        io::ErrorKind::UnexpectedEof => "the file is cut short".to_owned(),
        _ => format!("cannot read the file: {error}"),
    };
    Error::input(message).at(path, None, None)
}

/// Opens a file of at most `limit` bytes, and tells whether it is compressed. Its content decides that, not its name.
pub(super) fn open_file(path: &Path, limit: u64) -> Result<(BufReader<File>, bool)> {
    let failed = |error| unreadable(path, &error);
    let file = File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > limit {
        return Err(too_large(path, limit));
    }
    let mut file = BufReader::with_capacity(BUFFER_BYTES, file);
    let compressed = file.fill_buf().map_err(failed)?.starts_with(&GZIP_MAGIC);
    Ok((file, compressed))
}

pub(super) fn open(path: &Path, limit: u64) -> Result<Source> {
    Ok(match open_file(path, limit)? {
        (file, true) => Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(file))),
        (file, false) => Box::new(file),
    })
}

/// Opens a text file, which may be compressed.
pub(super) fn open_text(path: &Path, limit: u64) -> Result<Source> {
    Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, decoded(open(path, limit)?))))
}

/// The text in `bytes`, as valid UTF-8.
pub(crate) fn decoded(bytes: impl Read + Send) -> impl Read + Send {
    DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(bytes)
}

/// All that is left of `source`.
pub(super) fn hold(path: &Path, source: Source) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limits::HELD_BYTES + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    if bytes.len() as u64 > limits::HELD_BYTES {
        return Err(too_large(path, limits::HELD_BYTES));
    }
    Ok(bytes)
}

fn too_large(path: &Path, limit: u64) -> Error {
    Error::input(format!("the file is larger than the limit of {} GiB", limit >> 30)).at(path, None, None)
}
