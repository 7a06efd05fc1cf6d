//! One system on several ranks.
//!
//! The first rank *leads*: it alone has the whole system and the simulation, which sees the backend [`Divided`]. That turns
//! each call into an order for every rank, itself included, which then carries it out on its own subdomain.

mod divided;
#[cfg(test)]
mod kernels;
mod orders;
mod part;
mod rebuild;
mod steps;
mod stopwatch;
mod subdomain;
mod team;

pub(crate) use divided::Divided;
#[cfg(test)]
pub(crate) use kernels::ask_for_kernels_of_a_rank;
pub(crate) use team::{Team, follow};
