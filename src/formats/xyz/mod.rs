//! Plain and extended XYZ.

mod comment;
mod read;
mod write;

pub(super) use read::read;
pub(super) use write::write;
