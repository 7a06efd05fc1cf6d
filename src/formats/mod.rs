//! Files that other programs read and write.

mod elements;
mod pending;
mod replicate;
mod structure;

pub(crate) use elements::{element_named, element_of_mass};
pub use pending::*;
pub use structure::{AtomStyle, CoefficientKind, CoefficientRow, CoefficientSection, ReadOptions, Structure};
