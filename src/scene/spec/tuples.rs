//! What bonded forces act on.

use super::schema::{ANY, Rule, kinds};
use crate::formats::CoefficientKind;
use crate::system::System;

pub(super) const TWO_IDS: Rule = ANY.described("2 ids");

kinds! {
    /// The tuples of particles that a system has, each with a named type.
    #[derive(Copy)]
    Tuples "family of terms" {
        /// Single particles, whose type is their species.
        Particles,
        /// Bonds.
        Bonds,
        /// Angles.
        Angles,
        /// Dihedrals.
        Dihedrals,
        /// Impropers.
        Impropers,
    }
}

impl Tuples {
    pub(in crate::scene) const ALL: [Self; 5] =
        [Self::Particles, Self::Bonds, Self::Angles, Self::Dihedrals, Self::Impropers];

    pub(in crate::scene) fn arity(self) -> usize {
        (self as usize + 1).min(4)
    }

    pub(in crate::scene) fn noun(self) -> &'static str {
        ["particle", "bond", "angle", "dihedral", "improper"][self as usize]
    }

    /// The name that built-in potentials use for the geometry of a tuple, and what it stands for.
    pub(in crate::scene) fn measure(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::Particles => None,
            Self::Bonds => Some(("r", "distance(p1, p2)")),
            Self::Angles => Some(("theta", "angle(p1, p2, p3)")),
            Self::Dihedrals | Self::Impropers => Some(("phi", "dihedral(p1, p2, p3, p4)")),
        }
    }

    pub(in crate::scene) fn section(self) -> Option<CoefficientKind> {
        use CoefficientKind::{Angle, Bond, Dihedral, Improper};
        [None, Some(Bond), Some(Angle), Some(Dihedral), Some(Improper)][self as usize]
    }

    /// The name of each type.
    pub(in crate::scene) fn type_names(self, system: &System) -> Vec<&str> {
        let names = match self {
            Self::Particles => return system.species.iter().map(|species| species.name.as_str()).collect(),
            Self::Bonds => &system.topology.bonds.type_names,
            Self::Angles => &system.topology.angles.type_names,
            Self::Dihedrals => &system.topology.dihedrals.type_names,
            Self::Impropers => &system.topology.impropers.type_names,
        };
        names.iter().map(String::as_str).collect()
    }

    /// Calls `visit` with the particles and the type of each tuple.
    pub(in crate::scene) fn visit(self, system: &System, mut visit: impl FnMut(&[u32], usize)) {
        let topology = &system.topology;
        let (atoms, types) = match self {
            Self::Particles => {
                return system
                    .particles
                    .species
                    .iter()
                    .zip(0..)
                    .for_each(|(&species, atom)| visit(&[atom], species as usize));
            }
            Self::Bonds => (topology.bonds.atoms.as_flattened(), &topology.bonds.types),
            Self::Angles => (topology.angles.atoms.as_flattened(), &topology.angles.types),
            Self::Dihedrals => (topology.dihedrals.atoms.as_flattened(), &topology.dihedrals.types),
            Self::Impropers => (topology.impropers.atoms.as_flattened(), &topology.impropers.types),
        };
        atoms.chunks_exact(self.arity()).zip(types).for_each(|(atoms, &index)| visit(atoms, index as usize));
    }
}
