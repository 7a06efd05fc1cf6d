//! What the leading rank asks of each, and what they answer.

use serde::{Deserialize, Serialize};

use crate::backend::{Controls, Evaluation, Request};
use crate::engine::domain::Share;
use crate::engine::stepping::goal::Goal;
use crate::system::{Bath, Contacts, Force, Precision, State, System};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Order {
    Load(Box<Load>),
    SetControls(Box<Controls>),
    /// The members' forces and, if they may have changed, their charges.
    SetForces(Vec<Force>, Option<Vec<f64>>, Box<Controls>),
    SetGrid(usize, Vec<f64>),
    SetBath(Bath),
    /// Afterwards the lists are valid, unless space has to be divided anew.
    Advance(Goal),
    Evaluate(Request),
    /// If the step is not `closed`, velocities may lack half a kick. Closing it takes valid lists.
    Read {
        closed: bool,
    },
    Save,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Load {
    /// It has the members alone.
    pub system: System,
    pub controls: Controls,
    pub precision: Precision,
    pub share: Share,
    pub start: Start,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Start {
    /// From the system's state.
    Moment(Moment),
    /// From what [`Order::Save`] gave, with that share.
    Saved { clock: Vec<u8>, arrays: Vec<u8> },
}

/// What outlasts a division.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Moment {
    pub step: u64,
    /// The time step whose closing half kick the velocities lack.
    pub pending_dt: f64,
    /// What the methods remember, unless a stage begins.
    pub states: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Done,
    /// Space has to be divided anew, and then this is left to do.
    Outgrown(Option<Goal>),
    /// Its arrays are of the particles that the rank owns, which have these tags in the whole system.
    Evaluation(Vec<u32>, Box<Evaluation>),
    /// Likewise, but springs name their particles by those tags.
    State(Vec<u32>, Box<State>),
    Saved(Box<Saved>),
}

/// A rank's part of a checkpoint.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub share: Share,
    pub contacts: Contacts,
    pub clock: Vec<u8>,
    pub arrays: Vec<u8>,
}
