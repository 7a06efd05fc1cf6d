//! The lists of a block: which of the pairs within reach go into which.

use glam::DVec3;

use super::anchor::Anchor;
use super::chunk::{Chunk, LANES};
use super::grid::Grid;
use super::pages::Pages;
use super::scan::WIDTH;
use super::specials::{Exclusions, Specials};
use crate::cpu;
use crate::system::System;

/// The distance up to which each pair of species interacts, which is zero if it does not.
#[derive(Clone, PartialEq)]
pub(in crate::reference) struct Ranges {
    /// The share of the particles that each species has.
    shares: Vec<f64>,
    /// A full square, row by row.
    ranges: Vec<f64>,
}

impl Ranges {
    /// `range` is asked only about species that have particles.
    pub fn new(system: &System, range: impl Fn(usize, usize) -> f64) -> Self {
        let mut shares = vec![0.0; system.species.len()];
        system.particles.species.iter().for_each(|&species| shares[species as usize] += 1.0 / system.len() as f64);
        let pairs = (0..shares.len()).flat_map(|a| (0..shares.len()).map(move |b| (a, b)));
        Self {
            ranges: pairs.map(|(a, b)| if shares[a] * shares[b] > 0.0 { range(a, b) } else { 0.0 }).collect(),
            shares,
        }
    }

    pub fn longest(&self) -> f64 {
        self.ranges.iter().copied().fold(0.0, f64::max)
    }

    /// The pairs of species that interact.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let species = self.shares.len();
        (0..self.ranges.len()).filter(|&pair| self.ranges[pair] > 0.0).map(move |pair| (pair / species, pair % species))
    }

    /// In proportion to the length of its list.
    pub fn size(&self) -> f64 {
        self.pairs().map(|(a, b)| self.shares[a] * self.shares[b] * self.of(a)[b].powi(3)).sum()
    }

    /// What covers both.
    pub fn joined(&self, other: &Self) -> Self {
        let ranges = self.ranges.iter().zip(&other.ranges).map(|(own, other)| own.max(*other)).collect();
        Self { shares: self.shares.clone(), ranges }
    }

    fn of(&self, species: usize) -> &[f64] {
        &self.ranges[species * self.shares.len()..][..self.shares.len()]
    }

    /// The range that a species has with all others, if that is the same.
    fn common(&self, species: usize) -> Option<f64> {
        let mut ranges = self.of(species).iter().zip(&self.shares).filter(|(_, share)| **share > 0.0);
        let first = *ranges.next()?.0;
        ranges.all(|(&range, _)| range == first).then_some(first)
    }
}

#[derive(Default)]
pub(in crate::reference) struct PairList {
    /// The ordinary pairs.
    pub chunks: Pages,
    /// The images of special pairs.
    pub special_chunks: Vec<Chunk>,
    /// The number of the special pair in each of their lanes.
    pub special_pairs: Vec<[u32; LANES]>,
}

impl PairList {
    pub(super) fn bytes(&self) -> usize {
        self.chunks.bytes() + size_of_val(&self.special_chunks[..]) + size_of_val(&self.special_pairs[..])
    }

    fn add_specials(&mut self, first: usize, specials: impl Iterator<Item = [u32; 2]>) {
        let specials: Vec<[u32; 2]> = specials.collect();
        for some in specials.chunk_by(|a, b| a[0] >> 16 == b[0] >> 16).flat_map(|run| run.chunks(LANES)) {
            let column = |part: usize| std::array::from_fn(|lane| some.get(lane).unwrap_or(&some[0])[part]);
            Chunk::pack(first, &column(0), some.len(), |chunk| self.special_chunks.push(chunk));
            self.special_pairs.push(column(1));
        }
    }
}

/// What the search of every block reads.
pub(super) struct Search<'a> {
    pub system: &'a System,
    pub specials: &'a Specials,
    pub anchor: &'a Anchor,
    pub reach: f64,
    pub ranges: &'a [Ranges],
}

impl Search<'_> {
    /// Fills the `lists` of a block whose sites have these `places` and `indices`.
    pub fn run(&self, places: &[DVec3], owned: usize, indices: &[u32], lists: &mut Vec<PairList>) {
        lists.resize_with(self.ranges.len(), PairList::default);
        for PairList { chunks, special_chunks, special_pairs } in lists.iter_mut() {
            chunks.clear();
            special_chunks.clear();
            special_pairs.clear();
        }
        if owned > 0 {
            cpu::vectorized(
                #[inline(always)]
                || self.fill(places, owned, indices, lists),
            );
        }
        lists.iter_mut().for_each(|list| list.chunks.trim());
    }

    #[inline(always)]
    fn fill(&self, places: &[DVec3], owned: usize, indices: &[u32], lists: &mut [PairList]) {
        let (grid, skin) = (Grid::new(places, indices, self.reach), self.anchor.skin);
        let is_narrow = self.is_narrow();
        let exclusions: Vec<Exclusions> = (indices[..owned].iter())
            .map(|&index| if is_narrow { Exclusions::UNKNOWN } else { self.specials.exclusions(index) })
            .collect();
        let species: Vec<u32> = match self.system.species.len() {
            1 => vec![0; indices.len()],
            _ => indices.iter().map(|&index| self.system.particles.species[index as usize]).collect(),
        };
        let kinds = 0..self.system.species.len();
        let common: Vec<Vec<_>> =
            self.ranges.iter().map(|ranges| kinds.clone().map(|kind| ranges.common(kind)).collect()).collect();
        let (mut found, mut kept, mut specials) = (vec![0; places.len() + WIDTH], Vec::new(), Vec::new());
        for first in 0..owned {
            let kind = species[first] as usize;
            if common.iter().all(|common| common[kind] == Some(0.0)) {
                continue;
            }
            let mut count = grid.search(first, indices[first], exclusions[first], &mut found);
            let is_large = places.len() > 1 << 16;
            if is_large {
                found[..count].sort_unstable();
            }
            specials.clear();
            if !exclusions[first].are_all_partners() {
                count = self.take_specials(indices[first], indices, &mut found[..count], &mut specials);
            }
            for ((list, ranges), common) in lists.iter_mut().zip(self.ranges).zip(&common) {
                let ranges = ranges.of(kind);
                let is_in_range = |second: u32| {
                    let range = ranges[species[second as usize] as usize];
                    (range > 0.0) & (places[first].distance_squared(places[second as usize]) < (range + skin).powi(2))
                };
                let (seconds, count) = match common[kind] {
                    Some(0.0) => continue,
                    Some(range) if range + skin == self.reach => (&found, count),
                    _ => {
                        kept.resize(found.len(), 0);
                        let mut passed = 0;
                        for &second in &found[..count] {
                            kept[passed] = second;
                            passed += usize::from(is_in_range(second));
                        }
                        (&kept, passed)
                    }
                };
                if is_large {
                    seconds[..count].chunk_by(|a, b| a >> 16 == b >> 16).fold(0, |start, run| {
                        list.chunks.add(first, &seconds[start..], run.len());
                        start + run.len()
                    });
                } else {
                    list.chunks.add(first, seconds, count);
                }
                if !specials.is_empty() {
                    list.add_specials(first, specials.iter().copied().filter(|special| is_in_range(special[0])));
                }
            }
        }
    }

    /// Whether a pair can have two images within reach. Only the nearest is excluded, and which that is can change
    /// while the lists last.
    fn is_narrow(&self) -> bool {
        let bounds = &self.anchor.bounds;
        (0..3).any(|axis| bounds.periodic[axis] && bounds.lengths[axis] < 2.001 * self.reach)
    }

    /// Moves the special partners of the particle `index` from `found` to `specials`, each with the number of its pair.
    /// Gives how many sites are left.
    #[inline(always)]
    fn take_specials(&self, index: u32, indices: &[u32], found: &mut [u32], specials: &mut Vec<[u32; 2]>) -> usize {
        let partners = self.specials.of(index);
        let (Some([lowest, _]), Some([highest, _])) = (partners.first(), partners.last()) else { return found.len() };
        let (is_narrow, mut left) = (self.is_narrow(), 0);
        for at in 0..found.len() {
            let (site, other) = (found[at], indices[found[at] as usize]);
            if other.wrapping_sub(*lowest) <= highest - lowest
                && let Ok(partner) = partners.binary_search_by_key(&other, |partner| partner[0])
            {
                let pair = &self.specials.pairs[partners[partner][1] as usize];
                if is_narrow || pair.pair != 0.0 || pair.coulomb != 0.0 {
                    specials.push([site, partners[partner][1]]);
                }
            } else {
                found[left] = site;
                left += 1;
            }
        }
        left
    }
}
