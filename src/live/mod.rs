//! A simulation that someone watches. It steps on one thread and is drawn on another, so its window waits for neither.
//!
//! A [`Runner`] lends a [`Live`] simulation to its thread, which works in *rounds*: it does the queued jobs, takes
//! the steps that are due, and sends [`Report`]s. It hands each new [`Subject`](crate::picture::Subject) to a
//! [`Drawing`]. Nothing here knows of Bevy, so `jostle render --benchmark` times the same code that the viewer runs.

mod analysis;
mod brush;
mod drawing;
mod edits;
mod insertion;
mod locks;
mod observer;
mod pace;
mod past;
mod player;
mod profile;
mod pull;
mod reports;
mod rounds;
mod runner;
mod tasks;
#[cfg(test)]
mod tests;
mod watched;

pub(crate) use analysis::Curves;
pub(crate) use brush::{Brush, Effect};
pub(crate) use drawing::{Drawing, Order, Probe};
pub(crate) use edits::{reverse, save, switch_force};
pub(crate) use locks::Gate;
pub use pace::Pace;
pub(crate) use pull::Pull;
pub use reports::Timeline;
pub(crate) use reports::{Overview, Report, Seek, Settings, Started};
pub(crate) use rounds::Live;
pub(crate) use runner::Runner;
pub use tasks::TaskStatus;
pub(crate) use tasks::{Task, TaskList};
pub(crate) use watched::Loaded;
