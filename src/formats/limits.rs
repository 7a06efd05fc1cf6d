//! Bounds on what a file may claim, far above real use. Nothing is allocated on a file's word alone.

/// The most particles in a frame, and the most connections of one kind.
pub(super) const COUNT: u64 = 1_000_000_000;
/// The most species.
pub(super) const SPECIES: u64 = 65_535;
/// The most types of one kind of connection.
pub(super) const TYPES: u64 = 1_000_000;
/// The most points in a tabulated function.
pub(super) const POINTS: u64 = 10_000_000;
/// The most bytes in a line of text.
pub(super) const LINE_BYTES: usize = 16 << 20;
/// The most bytes in a file that is read as a stream.
pub(super) const STREAMED_BYTES: u64 = 1 << 40;
/// The most bytes, unpacked, in a file that is held in memory.
pub(super) const HELD_BYTES: u64 = 2 << 30;
/// The most levels of elements in XML.
pub(super) const XML_DEPTH: usize = 64;
/// The most distinct sets of nonbonded parameters in an OpenMM system, since every pair of them gets coefficients.
pub(super) const PARTICLE_CLASSES: usize = 2000;
