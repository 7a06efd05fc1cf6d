//! What the kernels record when a step fails, and the error that users get for it.

use crate::error::Error;
use crate::gpu::shaders::engine::Status;
use crate::system::{Failure, Force};

type Explanation = fn(String) -> Failure;

/// A cause is a place in this list, plus [`PER_FORCE`] times the index of the force at fault. Each has its name in WGSL,
/// and makes a failure from that force's name.
///
/// When a step has several, a later one explains an earlier one: a broken bond or table explains a force that is not
/// finite, which in turn explains a wild move.
const CAUSES: [(&str, Explanation); 10] = [
    // It is the first, since the engine mends it and looks for it by that place.
    ("HALOS_TOO_SHALLOW", |_| Failure::Constraints),
    ("TOO_FAST", |_| Failure::TooFast),
    ("NOT_FINITE", |_| Failure::NotFinite),
    ("CONSTRAINTS_UNMET", |_| Failure::Constraints),
    ("BOUNDS_LOST", |_| Failure::Bounds),
    ("CHARGE_PILED_UP", |_| Failure::ChargePiledUp),
    ("OVERSTRETCHED", Failure::Overstretched),
    ("BELOW_TABLE", Failure::BelowTable),
    ("CROWDED", Failure::Crowded),
    ("JAMMED", |_| Failure::Jammed),
];
const PER_FORCE: u32 = 256;

/// The WGSL constants that name the causes.
pub(super) fn constants() -> impl Iterator<Item = (&'static str, u32)> {
    CAUSES.into_iter().map(|(name, _)| name).zip(0..).chain([("PER_FORCE", PER_FORCE)])
}

/// The error for the faults in `status`, if it has any. `ids` are by tag, and `step` is the last good one.
pub(super) fn check(status: &Status, forces: &[Force], ids: &[u64], step: u64) -> Result<(), Error> {
    let records = &status.faults[..(status.fault_count as usize).min(status.faults.len())];
    let Some(cause) = records.iter().map(|record| record.y).max_by_key(|&cause| (cause % PER_FORCE, cause)) else {
        return Ok(());
    };
    let force = forces.get((cause / PER_FORCE) as usize).map(|force| force.name.clone());
    let failure = CAUSES[(cause % PER_FORCE) as usize].1(force.unwrap_or_default());

    let mut culprits: Vec<_> =
        records.iter().filter(|record| record.y == cause).map(|record| [record.z, record.w]).collect();
    culprits.sort_unstable();
    // A fault between two particles names that pair alone.
    if !matches!(failure, Failure::TooFast | Failure::NotFinite) {
        culprits.truncate(1);
    }
    let mut ids: Vec<u64> = culprits.concat().iter().filter_map(|&tag| ids.get(tag as usize).copied()).collect();
    ids.sort_unstable();
    ids.dedup();
    // These arise on the way to the next step.
    let moving = matches!(failure, Failure::TooFast | Failure::Constraints | Failure::Bounds);
    Err(failure.error(step + u64::from(moving), ids))
}

/// Whether patches of a network of constraints have disagreed. Any other fault of that step may be a consequence.
pub(super) fn halos_are_too_shallow(status: &Status) -> bool {
    status.faults.iter().take(status.fault_count as usize).any(|record| record.y == 0)
}
