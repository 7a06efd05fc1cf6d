//! A scene's `constraints`.

use super::schema::{POSITIVE, kinds, record};
use super::tuples::TWO_IDS;

kinds! {
    /// Distances to hold fixed.
    Constraint "constraint" {
        /// Bonds of these types, at the `r0` of their force.
        Bonds[Vec<String>],
        /// Angles of these types, at the `theta0` of their force. Their two bonds must be held too.
        Angles[Vec<String>],
        /// Every bond to a hydrogen.
        HydrogenBonds,
        /// Every oxygen that is bonded to two hydrogens and nothing else.
        RigidWater,
        /// Listed pairs.
        Distances(Distances),
    }
}

record! {
    /// Pairs of particles that are held at one distance.
    Distances {
        /// The distance.
        length: f64 => POSITIVE,
        /// The pairs, by id.
        pairs: Vec<[u64; 2]> => TWO_IDS,
    }
}
