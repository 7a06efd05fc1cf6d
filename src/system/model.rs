//! What a kind of force says about itself.

use super::{Checksum, FirstChecksum, Globals, PairCoefficients, SpeciesPairs, System};
use crate::error::Result;

/// The data of one variant of [`Interaction`](super::Interaction). Checks, checkpoints, limits and the viewer know a
/// force through this, so a new kind changes none of them.
pub(crate) trait Model {
    /// Checks its numbers, and that it fits `system`.
    fn check(&self, system: &System) -> Result<()>;

    /// Adds its kind, and all that decides it, to a checkpoint's checksum.
    fn add_to(&self, sum: Checksum, system: &System) -> Checksum;

    /// The same for a checkpoint of version 1, less the cutoff and the globals. Kinds that came later add nothing.
    fn add_to_first(&self, sum: FirstChecksum) -> FirstChecksum {
        sum
    }

    /// The longest range of a force between all pairs, else zero.
    fn cutoff(&self) -> f64 {
        0.0
    }

    /// The same between particles of two species.
    fn cutoff_between(&self, first: usize, second: usize) -> f64 {
        self.pair_coefficients().map_or_else(|| self.cutoff(), |pairs| pairs.get(first, second).cutoff)
    }

    fn globals(&self) -> Option<&Globals> {
        None
    }

    fn globals_mut(&mut self) -> Option<&mut Globals> {
        None
    }

    /// The names of the values in [`pair_coefficients`](Self::pair_coefficients).
    fn pair_parameters(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The coefficients of each pair of species, if it has such.
    fn pair_coefficients(&self) -> Option<&SpeciesPairs<PairCoefficients>> {
        None
    }

    fn pair_coefficients_mut(&mut self) -> Option<&mut SpeciesPairs<PairCoefficients>> {
        None
    }

    /// Whether it can change the total momentum.
    fn is_external(&self) -> bool {
        false
    }

    /// About how many instructions its shader code has. A force that is a formula is counted by its formula instead.
    fn instructions(&self) -> usize {
        200
    }
}
