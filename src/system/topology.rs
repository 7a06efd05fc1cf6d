//! Which particles are connected, and what that does to their pair forces.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::System;

/// Typed tuples of `N` particles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[serde(bound(serialize = "[u32; N]: Serialize", deserialize = "[u32; N]: Deserialize<'de>"))]
pub struct Connections<const N: usize> {
    /// The name of each type.
    pub type_names: Vec<String>,
    /// Each connection's index into `type_names`.
    pub types: Vec<u32>,
    /// Each connection's particles, by index.
    pub atoms: Vec<[u32; N]>,
}

/// The connections of a system. They decide exclusions and go into files; forces hold their own terms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Topology {
    /// Bonds.
    pub bonds: Connections<2>,
    /// Angles, with the vertex in the middle.
    pub angles: Connections<3>,
    /// Proper dihedrals.
    pub dihedrals: Connections<4>,
    /// Improper dihedrals.
    pub impropers: Connections<4>,
    /// Pairs that are excluded from all pair forces, whatever the bonds say.
    pub exclusions: Vec<[u32; 2]>,
}

/// The weights of pair forces between particles 1, 2 and 3 bonds apart, by the shortest path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpecialBonds {
    /// For every pair force but Coulomb's.
    pub pair: [f64; 3],
    /// For Coulomb's.
    pub coulomb: [f64; 3],
}

/// A distance that is held fixed. A fixed angle is a fixed distance between its ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Constraint {
    /// The particles, by index.
    pub atoms: [u32; 2],
    /// The distance.
    pub length: f64,
}

impl Constraint {
    /// Holds two particles, given by index, `length` apart.
    pub fn new(atoms: [u32; 2], length: f64) -> Self {
        Self { atoms, length }
    }
}

/// Two particles whose nearest images interact with weights other than 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SpecialPair {
    /// By index, the lower first.
    pub atoms: [u32; 2],
    pub pair: f64,
    pub coulomb: f64,
}

impl System {
    /// Every special pair once, in ascending order of its atoms.
    pub(crate) fn special_pairs(&self) -> Vec<SpecialPair> {
        let within = self.bodies.iter().flat_map(|body| {
            (1..body.sites.len())
                .flat_map(move |last| body.sites[..last].iter().map(move |&site| [site, body.sites[last]]))
        });
        let excluded = self.topology.exclusions.iter().copied().chain(within);
        let mut pairs: Vec<_> =
            excluded.map(|[a, b]| SpecialPair { atoms: [a.min(b), a.max(b)], pair: 0.0, coulomb: 0.0 }).collect();
        let bonds = self.topology.bonds.atoms.iter();
        let mut links: Vec<[u32; 2]> = bonds.flat_map(|&[a, b]| [[a, b], [b, a]]).collect();
        links.par_sort_unstable();
        let mut starts = vec![0; self.len() + 1];
        links.iter().for_each(|link| starts[link[0] as usize + 1] += 1);
        (0..self.len()).for_each(|index| starts[index + 1] += starts[index]);

        let SpecialBonds { pair, coulomb } = self.special_bonds;
        let charged = self.forces.iter().any(|force| matches!(force.interaction, super::Interaction::Coulomb(_)));
        let is_special = |depth: usize| pair[depth] != 1.0 || (charged && coulomb[depth] != 1.0);
        let depths = (0..3).rfind(|&depth| is_special(depth)).map_or(0, |deepest| deepest + 1);
        let mut reached_from = vec![u32::MAX; self.len()];
        let (mut shell, mut next) = (Vec::new(), Vec::new());
        for first in 0..self.len() as u32 {
            reached_from[first as usize] = first;
            shell.clear();
            shell.push(first);
            for depth in 0..depths {
                for atom in shell.drain(..) {
                    for &[_, other] in &links[starts[atom as usize]..starts[atom as usize + 1]] {
                        if std::mem::replace(&mut reached_from[other as usize], first) != first {
                            next.push(other);
                        }
                    }
                }
                let found = next.iter().filter(|&&other| other > first && is_special(depth));
                let (pair, coulomb) = (pair[depth], coulomb[depth]);
                pairs.extend(found.map(|&other| SpecialPair { atoms: [first, other], pair, coulomb }));
                std::mem::swap(&mut shell, &mut next);
            }
        }
        // The sort is stable, so an outright exclusion wins over a weight.
        pairs.par_sort_by_key(|special| special.atoms);
        pairs.dedup_by_key(|special| special.atoms);
        pairs
    }
}
