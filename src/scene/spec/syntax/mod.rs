//! RON text, split into values that know where they stand in their file.

mod diagnosis;
mod foreign;
mod node;
mod record;
mod unknown;

pub(in crate::scene) use node::{Document, Node, mismatch};
pub(in crate::scene) use record::Record;
pub(in crate::scene) use unknown::{Hints, advice};
