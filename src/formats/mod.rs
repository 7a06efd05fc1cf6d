//! Files that other programs read and write.

mod cell;
mod data;
mod draft;
mod eam;
mod elements;
mod limits;
mod pending;
mod replicate;
mod source;
mod structure;
mod table;
mod text;

pub use eam::read_eam;
pub(crate) use elements::{element_named, element_of_mass};
pub use pending::*;
pub use structure::{AtomStyle, CoefficientKind, CoefficientRow, CoefficientSection, ReadOptions, Structure};
pub use table::read_table;
