//! The salt: a number from the starting positions, which is mixed into the seed of a run's noise.
//!
//! Noise follows from the seed, the step and the particle, and every run counts its steps from 0. With the seed alone,
//! a run that starts from the last frame of another would kick each particle in the same way again.

use glam::{DVec3, IVec3};

use super::{State, System};

/// Positions are rounded to this many places along an edge: coarse enough that the same start gives the same noise
/// whatever its origin and image flags.
const PLACES: i32 = 1 << 20;

impl System {
    /// The salt for a run from the present state. It is zero if builders made that state from the seed alone.
    pub(crate) fn salt(&self) -> u64 {
        // Seeds that users choose differ in the bits below these, and DPD thermostats in the bits above.
        u64::from(self.state.checksum() ^ self.seeded_start) << 16
    }
}

impl State {
    /// The checksum of where the particles are in the box.
    pub(crate) fn checksum(&self) -> u32 {
        let mask = IVec3::select(self.bounds.periodic.into(), IVec3::splat(PLACES - 1), IVec3::NEG_ONE);
        let place = |position: &DVec3| {
            let fractions = self.bounds.fractions(position - self.bounds.origin);
            ((fractions * f64::from(PLACES)).round().as_i64vec3().as_ivec3() & mask).to_array().map(i32::to_le_bytes)
        };
        let mut checksum = crc32fast::Hasher::new();
        for positions in self.positions.chunks(1024) {
            checksum.update(positions.iter().map(place).collect::<Vec<_>>().as_flattened().as_flattened());
        }
        checksum.finalize()
    }
}
