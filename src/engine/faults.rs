//! What the kernels record when a step fails, and the error that users get for it.

use bytemuck::{Pod, Zeroable};

use super::Engine;
use crate::error::Error;
use crate::system::Failure;

type Explanation = fn(String) -> Failure;

/// A cause is a place in this list, plus [`PER_FORCE`] times the index of the force at fault. Each has its name in WGSL,
/// and makes a failure from that force's name.
///
/// When a step has several, a later one explains an earlier one: a broken bond or table explains a force that is not
/// finite, which in turn explains a wild move.
const CAUSES: [(&str, Explanation); 7] = [
    ("TOO_FAST", |_| Failure::TooFast),
    ("NOT_FINITE", |_| Failure::NotFinite),
    ("CONSTRAINTS_UNMET", |_| Failure::Constraints),
    ("BOUNDS_LOST", |_| Failure::Bounds),
    ("CHARGE_PILED_UP", |_| Failure::ChargePiledUp),
    ("OVERSTRETCHED", Failure::Overstretched),
    ("BELOW_TABLE", Failure::BelowTable),
];
const PER_FORCE: u32 = 256;

/// The twin of `Faults` in `common.wgsl`.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Faults {
    pub wanted_chunks: u32,
    pub count: u32,
    padding: [u32; 2],
    /// Tick, cause, and two tags or `u32::MAX`.
    pub records: [[u32; 4]; 8],
}

/// WGSL for the names of the causes.
pub(super) fn declarations() -> String {
    let names = (0..).zip(CAUSES).map(|(code, (name, _))| (name, code)).chain([("PER_FORCE", PER_FORCE)]);
    names.map(|(name, code)| format!("const {name} = {code}u;\n")).collect()
}

impl Engine {
    pub(super) fn failure(&self, faults: &Faults) -> Error {
        let records = &faults.records[..(faults.count as usize).min(faults.records.len())];
        let cause = records.iter().map(|record| record[1]).max_by_key(|&cause| (cause % PER_FORCE, cause)).unwrap_or(0);
        let force = self.system.forces.get((cause / PER_FORCE) as usize).map(|force| force.name.clone());
        let failure = CAUSES[(cause % PER_FORCE) as usize].1(force.unwrap_or_default());

        let mut culprits: Vec<_> =
            records.iter().filter(|record| record[1] == cause).map(|record| [record[2], record[3]]).collect();
        culprits.sort_unstable();
        // A fault between two particles names that pair alone.
        if !matches!(failure, Failure::TooFast | Failure::NotFinite) {
            culprits.truncate(1);
        }
        let mut ids: Vec<u64> =
            culprits.concat().iter().filter_map(|&tag| self.system.particles.ids.get(tag as usize).copied()).collect();
        ids.sort_unstable();
        ids.dedup();
        // These arise on the way to the next step.
        let moving = matches!(failure, Failure::TooFast | Failure::Constraints | Failure::Bounds);
        failure.error(self.clock.step() + u64::from(moving), ids)
    }
}
