//! GSD files in HOOMD-blue's schema: a container of named chunks, and what those chunks mean.
//!
//! The schema centres the box on zero, and knows no ids, molecules or open sides. Those go into chunks under
//! `jostle/`, which other programs pass over.

mod chunks;
mod container;
mod read;
mod write;

pub(super) use chunks::Reader;
pub(super) use container::{Layout, MAGIC};
pub(super) use write::Writer;
