//! Each particle's part in the bonded terms and special pairs, laid out by tag.

use crate::error::{Error, Result};
use crate::system::{Interaction, SpecialPair, System};

/// Special partners within this many tags are found in a bit mask.
const NEAR: i64 = 16;
/// In a link's last word, this marks a special pair.
const SPECIAL: u32 = u32::MAX;

/// The arrays that `build.wgsl`, `gather.wgsl` and `geometry.wgsl` describe.
#[derive(Default)]
pub(in crate::engine) struct Links {
    pub ties: Vec<[u32; 4]>,
    pub links: Vec<[u32; 4]>,
    pub terms: Vec<u32>,
    pub far_specials: Vec<u32>,
    /// The distinct weights of the special pairs that have links.
    pub weights: Vec<[f64; 2]>,
    pub has_specials: bool,
    pub has_far_specials: bool,
    /// Whether there are any links or special pairs.
    pub linked: bool,
}

impl Links {
    /// `images` says whether a pair can meet through more than its nearest image.
    pub fn new(system: &System, images: bool) -> Result<Self> {
        let specials = if system.cutoff() > 0.0 { system.special_pairs() } else { Vec::new() };
        let bonded = (0..).zip(&system.forces).filter_map(|(index, force)| match &force.interaction {
            Interaction::Bonded(force) => Some(force.terms().map(move |(atoms, row)| (index, atoms, row as u32))),
            _ => None,
        });
        Self::default().fill(system, images, system.len(), &specials, bonded.flatten())
    }

    /// Empty arrays, which once filled with any part of the same links give the same kernels.
    pub fn blank(&self) -> Self {
        let Self { has_specials, linked, .. } = *self;
        Self { weights: self.weights.clone(), has_specials, has_far_specials: has_specials, linked, ..Self::default() }
    }

    /// Lays out `specials` and `terms`, each a force, its particles and a row, among `count` particles.
    pub fn fill<'a>(
        self,
        system: &System,
        images: bool,
        count: usize,
        specials: &[SpecialPair],
        terms: impl Iterator<Item = (u32, &'a [u32], u32)>,
    ) -> Result<Self> {
        let screened =
            |interaction: &Interaction| matches!(interaction, Interaction::Coulomb(force) if force.terms().screened);
        let all_count = images || system.forces.iter().any(|force| screened(&force.interaction));
        let counts = |special: &&SpecialPair| all_count || special.pair != 0.0 || special.coulomb != 0.0;

        let mut tables = Self { has_specials: self.has_specials || !specials.is_empty(), ..self };
        let mut links = Vec::new();
        for special in specials.iter().filter(counts) {
            let weights = [special.pair, special.coulomb];
            let row = tables.weights.iter().position(|&known| known == weights).unwrap_or_else(|| {
                tables.weights.push(weights);
                tables.weights.len() - 1
            });
            let [a, b] = special.atoms;
            links.extend([(a, [0, b, row as u32, SPECIAL]), (b, [0, a, row as u32, SPECIAL])]);
        }
        terms.for_each(|(force, atoms, row)| tables.add_term(&mut links, force, atoms, row));
        if links.len().max(tables.terms.len()) > u32::MAX as usize {
            return Err(Error::input("there are more bonded terms than 32 bits can count"));
        }
        tables.linked |= tables.has_specials || !links.is_empty();
        if tables.linked {
            tables.tie(count, &links, specials);
        }
        Ok(tables)
    }

    fn add_term(&mut self, links: &mut Vec<(u32, [u32; 4])>, force: u32, atoms: &[u32], row: u32) {
        if let &[a, b] = atoms {
            links.extend([(a, [0, b, row, 16 * force]), (b, [0, a, row, 16 * force + 1])]);
            return;
        }
        let place = self.terms.len() as u32;
        self.terms.push(row);
        self.terms.extend(atoms);
        links.extend(atoms.iter().zip(0..).map(|(&atom, role)| (atom, [0, atom, place, 16 * force + role])));
    }

    fn tie(&mut self, count: usize, links: &[(u32, [u32; 4])], specials: &[SpecialPair]) {
        let mut ties = vec![[0, 0, 1 << NEAR, 0]; count + 1];
        let mut far = Vec::new();
        for [owner, other] in specials.iter().flat_map(|&SpecialPair { atoms: [a, b], .. }| [[a, b], [b, a]]) {
            let [_, _, mask, span] = &mut ties[owner as usize];
            match i64::from(other) - i64::from(owner) {
                offset if (-NEAR..NEAR).contains(&offset) => *mask |= 1 << (offset + NEAR),
                offset => {
                    *span = (*span).max(offset.unsigned_abs() as u32);
                    far.push((owner, other));
                }
            }
        }
        self.has_far_specials |= !far.is_empty();
        // The pairs come in ascending order, so each owner's far partners do too.
        let (link_starts, far_starts);
        (link_starts, self.links) = group_by_owner(count, links);
        (far_starts, self.far_specials) = group_by_owner(count, &far);
        for (tie, (links, far)) in ties.iter_mut().zip(link_starts.into_iter().zip(far_starts)) {
            tie[..2].copy_from_slice(&[links, far]);
        }
        self.ties = ties;
    }
}

/// A stable counting sort: where each owner's items start, and the items.
pub(in crate::engine) fn group_by_owner<T: Copy + Default>(owners: usize, items: &[(u32, T)]) -> (Vec<u32>, Vec<T>) {
    let mut starts = vec![0; owners + 1];
    items.iter().for_each(|&(owner, _)| starts[owner as usize + 1] += 1);
    (0..owners).for_each(|owner| starts[owner + 1] += starts[owner]);
    let (mut next, mut grouped) = (starts.clone(), vec![T::default(); items.len()]);
    for &(owner, item) in items {
        grouped[next[owner as usize] as usize] = item;
        next[owner as usize] += 1;
    }
    (starts, grouped)
}
