//! Measurements of structure and motion.

/// Something that a run samples and writes as CSV.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measurement {
    /// The radial distribution function g(r), over all particles and for each pair of species.
    Rdf {
        /// The longest distance. It may be at most half the box's width.
        cutoff: f64,
        /// The number of bins.
        bins: usize,
    },
    /// The mean squared displacement since the first sample, from unwrapped positions.
    Msd,
    /// The six components of the pressure tensor.
    PressureTensor,
    /// The mean squared radius of gyration and end-to-end distance of the molecules.
    Gyration,
    /// The nematic order parameter and its director.
    NematicOrder,
    /// The number density of each species in slabs across one edge of the box.
    DensityProfile {
        /// 0, 1 or 2 for x, y or z.
        axis: usize,
        /// The number of slabs.
        bins: usize,
    },
    /// The mean length of the bonds.
    BondLength,
}
