//! Small facts about tuples of particles.

/// A tuple of particles, the same whichever end it is read from.
pub(super) fn undirected<const N: usize>(mut atoms: [u32; N]) -> [u32; N] {
    if atoms[0] > atoms[N - 1] {
        atoms.reverse();
    }
    atoms
}

/// The third side of a triangle.
pub(super) fn opposite_side(first: f64, second: f64, angle: f64) -> f64 {
    (first * first + second * second - 2.0 * first * second * libm::cos(angle)).sqrt()
}
