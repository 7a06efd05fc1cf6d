//! The ways in which a run can fail, in the words that both engines use.

use super::System;
use crate::error::Error;

/// Why a step could not be taken.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Failure {
    /// A force or an energy is not finite, or too large to hold.
    NotFinite,
    /// A particle went absurdly far in one step.
    TooFast,
    /// A two-particle term of this force passed its `longest` distance.
    Overstretched(String),
    /// A pair is closer than the table of this force starts.
    BelowTable(String),
    /// An atom has more bonds under this three-body force than the GPU has room for.
    Crowded(String),
    /// A grain has more contacts than the GPU has room for.
    Jammed,
    /// The constraints could not be met.
    Constraints,
    /// The box shrank to nothing or grew without bound.
    Bounds,
    /// A point of the grid of particle-mesh Ewald got more charge than it can hold.
    ChargePiledUp,
}

impl Failure {
    /// See [`Self::Crowded`].
    pub const MOST_BONDS: u32 = 32;
    /// See [`Self::Jammed`]. Only walls and grains that are no smaller count, and 12 of those fit without overlap.
    pub const MOST_CONTACTS: u32 = 16;

    /// The error for a failure in reaching or evaluating `step`, which blames the particles with these `ids`.
    pub fn error(&self, step: u64, ids: impl IntoIterator<Item = u64>) -> Error {
        const MOST_NAMED: usize = 8;
        let ids: Vec<u64> = ids.into_iter().collect();
        let named: Vec<String> = ids.iter().take(MOST_NAMED).map(u64::to_string).collect();
        let who = match named.as_slice() {
            [] => "some particles".to_owned(),
            [one] => format!("particle {one}"),
            _ if ids.len() > MOST_NAMED => format!("particles {} and others", named.join(", ")),
            [most @ .., last] => format!("particles {} and {last}", most.join(", ")),
        };
        let hasty = "the time step is probably too long, or particles overlap: lower `dt`, or `Minimize` first";
        let cause = match self {
            Self::NotFinite if step == 0 => format!(
                "the force or energy of {who} is not finite; particles probably overlap, or a formula is undefined there"
            ),
            Self::NotFinite => format!("the run blew up: the force or energy of {who} is not finite; {hasty}"),
            Self::TooFast => format!("the run blew up: {who} moved too far in one step; {hasty}"),
            Self::Overstretched(force) => format!("the `{force}` bond between {who} is overstretched; {hasty}"),
            Self::BelowTable(force) => format!("{who} came closer than the table of `{force}` starts; {hasty}"),
            Self::Crowded(force) => format!(
                "{who} has over {} neighbors within the cutoff of `{force}`, which is the limit on a GPU; if the system \
                 is meant to be so dense, use `--device reference`",
                Self::MOST_BONDS
            ),
            Self::Jammed => format!(
                "{who} touches over {} walls and grains that are no smaller than itself, which is the limit on a GPU; \
                 they overlap deeply, so start them apart or raise `kn`",
                Self::MOST_CONTACTS
            ),
            Self::Constraints => {
                format!(
                    "the constraints on {who} cannot be met; either their lengths contradict each other, or {hasty}"
                )
            }
            Self::ChargePiledUp => {
                "more charge lies in one place than the PME grid can hold; particles overlap, or need a lower \
                 `tolerance`"
                    .to_owned()
            }
            Self::Bounds => {
                "the box collapsed or exploded; check `deform`, or under `Npt` raise `tau_p` or lower `compressibility`"
                    .to_owned()
            }
        };
        Error::run(format!("step {step}: {cause}")).involving(ids)
    }
}

/// A failure on the CPU, with the indices of the particles at fault.
#[derive(Debug)]
pub(crate) struct Fault(Failure, Vec<usize>);

impl Fault {
    pub fn new(failure: Failure, indices: impl IntoIterator<Item = usize>) -> Self {
        const MOST_BLAMED: usize = 32;
        Self(failure, indices.into_iter().take(MOST_BLAMED).collect())
    }

    /// See [`Failure::error`].
    pub fn error(self, system: &System, step: u64) -> Error {
        self.0.error(step, self.1.into_iter().map(|index| system.particles.ids[index]))
    }
}

impl System {
    /// A move in one step beyond which a run has surely blown up: see [`Failure::TooFast`].
    pub(crate) fn farthest_step(&self) -> f64 {
        if self.cutoff() > 0.0 { 4.0 * self.cutoff() } else { self.state.bounds.lengths.max_element() }
    }
}
