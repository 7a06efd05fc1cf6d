//! What makes one definition of each type enough.
//!
//! The macros `record!` and `kinds!` give a type a way to be read ([`Read`]) and a description of its contents
//! ([`Value::shape`]). Writing, checking and finding the place of a value all follow from that description.

mod check;
pub(super) mod convert;
pub(super) mod define;
pub(super) mod describe;
mod plain;
pub(super) mod rule;
mod source;
pub(super) mod value;
mod write;

pub(super) use check::check;
pub use convert::IntoField;
pub(super) use define::{choices, kinds, record, splice};
pub(super) use describe::{Description, Types};
pub(super) use rule::*;
pub(in crate::scene) use source::Source;
pub(super) use value::{Read, Shape};
pub(in crate::scene) use value::{Value, kind_of};
pub(in crate::scene) use write::one_line;
pub(super) use write::whole_file;
