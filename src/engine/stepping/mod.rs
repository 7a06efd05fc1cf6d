//! The engine that moves a system: the force core, and the methods of the present stage.

mod backend;
mod engine;
mod first_release;
mod goal;
mod moving;
mod observe;
mod plan;
mod pursuit;
mod ranks;
mod replica;
mod saved;

pub(crate) use engine::Engine;
pub(crate) use plan::{check, wgsl};
#[cfg(test)]
pub(crate) use ranks::ask_for_kernels_of_a_rank;
pub(crate) use ranks::{Divided, Team, follow};
pub(crate) use replica::Replica;
