//! One system on several ranks.
//!
//! The first rank *leads*: it alone has the whole system and the simulation, which sees the backend [`Divided`]. That turns
//! each call into an order for every rank, itself included, which then carries it out on its own subdomain.

mod divided;
mod orders;
mod rebuild;
mod steps;
mod subdomain;
mod team;

pub(crate) use divided::Divided;
pub(crate) use team::{Team, follow};
