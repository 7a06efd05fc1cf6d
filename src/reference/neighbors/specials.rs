//! The special pairs of each particle.

use crate::cpu;
use crate::system::{SpecialPair, System};

pub(in crate::reference) struct Specials {
    pub pairs: Vec<SpecialPair>,
    /// Where each particle's partners start, and where the last one's end. Empty if there are no special pairs.
    starts: Vec<u32>,
    /// The other particle's index and the pair's number, in ascending order for each particle.
    partners: Vec<[u32; 2]>,
    /// By particle. Empty if there are no special pairs.
    exclusions: Vec<Exclusions>,
}

/// The excluded partners of a particle whose indices are near its own, as those of a molecule mostly are. The search
/// drops them as it goes.
#[derive(Clone, Copy, Default)]
pub(super) struct Exclusions(u32);

impl Exclusions {
    /// The bit of the particle itself. It is no partner, so that bit tells whether there are others than these.
    const OWN: u32 = 16;
    /// Leaves all partners to be looked up.
    pub const UNKNOWN: Self = Self(1 << Self::OWN);

    /// A bit for each index from [`first`](Self::first) on.
    pub fn bits(self) -> u32 {
        self.0 & !Self::UNKNOWN.0
    }

    pub fn first(index: u32) -> u32 {
        index.wrapping_sub(Self::OWN)
    }

    pub fn are_all_partners(self) -> bool {
        self.0 & Self::UNKNOWN.0 == 0
    }
}

impl Specials {
    pub(super) fn new(system: &System) -> Self {
        let pairs = system.special_pairs();
        if pairs.is_empty() {
            return Self { pairs, starts: Vec::new(), partners: Vec::new(), exclusions: Vec::new() };
        }
        let ends: Vec<u32> = pairs.iter().flat_map(|pair| pair.atoms).collect();
        let (starts, order) = cpu::sort_by_key(&ends, system.len());
        let partners = order.iter().map(|&end| [ends[end as usize ^ 1], end / 2]).collect();
        let mut exclusions = vec![Exclusions::default(); system.len()];
        for &SpecialPair { atoms: [a, b], pair, coulomb } in &pairs {
            for [own, other] in [[a, b], [b, a]] {
                let bit = 1u32.checked_shl(other.wrapping_sub(Exclusions::first(own)));
                exclusions[own as usize].0 |=
                    bit.filter(|_| pair == 0.0 && coulomb == 0.0).unwrap_or(Exclusions::UNKNOWN.0);
            }
        }
        Self { pairs, starts, partners, exclusions }
    }

    #[inline]
    pub(super) fn exclusions(&self, index: u32) -> Exclusions {
        self.exclusions.get(index as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(super) fn of(&self, index: u32) -> &[[u32; 2]] {
        match self.starts.get(index as usize..index as usize + 2) {
            Some(&[start, end]) => &self.partners[start as usize..end as usize],
            _ => &[],
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.pairs[..]) + 4 * (self.starts.len() + 2 * self.partners.len() + self.exclusions.len())
    }
}
