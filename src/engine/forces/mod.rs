//! Generates a scene's force code: the functions `pair`, `bonded` and `single`, which `gather.wgsl` calls.
//!
//! Each force has a file here, which adds its statements to a [`Generator`](generator::Generator). One that needs passes
//! before the force kernel also adds a [`Preparation`](generator::Preparation), which owns their buffers.
//! Users' names and formulas never appear in the code. Forces are known by their index, and numbers live in tables.

mod audit;
mod bonded;
mod charges;
mod code;
mod coulomb;
mod eam;
mod eam_lines;
mod ellipsoids;
mod function;
mod generator;
mod groups;
mod pair;
mod pme;
mod snippet;
mod tables;
mod three_body;

#[cfg(test)]
pub(super) use audit::invalid_in_double;
pub(super) use code::ForceCode;
pub(super) use generator::ForceField;
pub(super) use groups::suit_groups;
pub(super) use pme::check_grid;
