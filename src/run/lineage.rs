//! What tells one run from another, even of the same scene.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// A random number for each call: the start of a run, and each resume of it.
///
/// Two runs that go on from one checkpoint thus differ in their last numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Lineage(Vec<u32>);

impl Lineage {
    /// A checkpoint of version 1 names no calls, so a zero and the checksum of its scene stand for them.
    pub fn of_first_release(scene: u32) -> Self {
        Self(vec![0, scene])
    }

    pub fn begins_in_first_release(&self) -> bool {
        self.0.first() == Some(&0)
    }

    /// With a number for this call.
    pub fn extended(mut self) -> Self {
        self.0.push(RandomState::new().hash_one(SystemTime::now()) as u32 | 1);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether `later` is this one, or has gone on from it.
    pub fn leads_to(&self, later: &Self) -> bool {
        later.0.starts_with(&self.0)
    }

    pub fn is_same_run(&self, other: &Self) -> bool {
        self.leads_to(other) || other.leads_to(self)
    }
}
