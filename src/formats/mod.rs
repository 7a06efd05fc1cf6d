//! Files that other programs read and write.
//!
//! [`read`] gives one frame of a file, [`write()`] writes one, and a [`TrajectoryWriter`] appends many.

mod amber;
mod cell;
mod cif;
mod columns;
mod data;
mod dcd;
mod draft;
mod dump;
mod eam;
mod elements;
mod format;
mod frame;
mod gro;
mod gsd;
mod labels;
mod limits;
mod names;
mod openmm;
mod pdb;
mod placing;
mod psf;
mod reader;
mod replicate;
mod rows;
mod source;
mod structure;
mod table;
mod text;
mod three_body;
mod units;
mod units_tag;
mod whole;
mod writer;
mod xtc;
mod xyz;

pub(crate) use amber::{AmberOptions, read_amber};
pub(crate) use eam::EamFile;
pub use eam::read_eam;
pub use elements::atomic_weight;
pub(crate) use elements::{
    element_named, element_of_mass, element_of_species, elements_of_masses, elements_of_particles,
};
pub use frame::Frame;
pub use openmm::read_openmm;
pub(crate) use openmm::read_openmm_with;
pub(crate) use psf::read_psf;
pub use reader::{Frames, read};
pub(crate) use reader::{lacks_topology, read_with};
pub(crate) use source::decoded;
use structure::{Asked, Details, Unread};
pub use structure::{AtomStyle, CoefficientKind, CoefficientRow, CoefficientSection, ReadOptions, Structure};
pub(crate) use structure::{FIXED, kept_fault};
pub use table::{read_table, read_table_in};
pub(crate) use three_body::{is_taken_as_it_is, stillinger_weber, tersoff};
pub use three_body::{read_stillinger_weber, read_tersoff};
pub(crate) use units::units_named;
pub(crate) use whole::Whole;
pub(crate) use writer::{Announce, write_whole};
pub use writer::{Mark, TrajectoryWriter, write};
