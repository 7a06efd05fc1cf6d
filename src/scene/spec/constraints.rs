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

record! {
    /// A particle that loses its mass. Its parents say where it is, and bear its force. With none, it stays where it is.
    VirtualSite {
        /// Its id.
        site: u64,
        /// Their ids.
        parents: Vec<u64> = Vec::new(),
        /// The weight of each in the site's origin. They add up to 1.
        weights: Vec<f64> = Vec::new(),
        /// The weight of each in a first vector. They add up to 0.
        x: Option<Vec<f64>>,
        /// The same for a second vector.
        y: Option<Vec<f64>>,
        /// From the origin to the site, as a multiple of the two vectors' cross product, in 1/length.
        cross: Option<f64>,
        /// The same as coordinates in the frame whose x is along the first vector, and whose y is towards the second.
        position: Option<glam::DVec3>,
    }
}
