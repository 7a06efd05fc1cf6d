//! A block and its halo.

use std::ops::Range;

use glam::{DVec3, IVec3};

use super::chunk::Chunk;
use super::lists::PairList;
use super::tree::{Extent, Tree};
use crate::reference::Outcome;
use crate::system::{Failure, Fault, SimulationBox};

/// The sites of a halo that are one image of one block.
pub(super) struct Run {
    pub owner: usize,
    /// The edges from the owner's sites to these.
    pub shift: IVec3,
    pub halo: Range<usize>,
}

#[derive(Default)]
pub(in crate::reference) struct Block {
    /// The particle of each site.
    pub indices: Vec<u32>,
    /// How many of the sites, from the first, are its own.
    pub owned: usize,
    pub(super) runs: Vec<Run>,
    /// For each site of the halo, the number that its owner knows it by.
    pub(super) originals: Vec<u16>,
    /// The blocks that have its particles in their halos, and where.
    pub(super) copies: Vec<(usize, Range<usize>)>,
    pub lists: Vec<PairList>,
}

impl Block {
    /// Becomes the block of a leaf. Gives the place of each site.
    pub(super) fn find_sites(
        &mut self,
        tree: &Tree,
        own: usize,
        bounds: &SimulationBox,
        reach: f64,
    ) -> Outcome<Vec<DVec3>> {
        let (leaf, extent) = (&tree.leaves[own], tree.extent(own));
        let mut places = leaf.places.clone();
        self.indices.clone_from(&leaf.indices);
        self.owned = places.len();
        self.runs.clear();
        self.originals.clear();
        self.copies.clear();
        let mut near = Vec::new();
        for shift in if places.is_empty() { Vec::new() } else { shifts(bounds, tree.whole(), extent, reach) } {
            let offset = bounds.edges() * shift.as_dvec3();
            let extent = extent.moved(-offset);
            for owner in tree.near(extent, reach).filter(|&owner| shift != IVec3::ZERO || owner > own) {
                let (other, first) = (&tree.leaves[owner], self.originals.len());
                // Each is written, and kept by moving on, since a branch here could not be predicted.
                let mut found = 0;
                near.resize(other.places.len(), 0);
                for (number, &place) in other.places.iter().enumerate() {
                    near[found] = number;
                    found += usize::from(extent.squared_gap(Extent { low: place, high: place }) < reach * reach);
                }
                self.originals.extend(near[..found].iter().map(|&number| number as u16));
                self.indices.extend(near[..found].iter().map(|&number| other.indices[number]));
                places.extend(near[..found].iter().map(|&number| other.places[number] + offset));
                self.runs.extend((found > 0).then_some(Run { owner, shift, halo: first..first + found }));
                if !Chunk::can_name(self.owned, places.len()) {
                    return Err(Fault::new(Failure::Bounds, []));
                }
            }
        }
        if Chunk::can_name(self.owned, places.len()) { Ok(places) } else { Err(Fault::new(Failure::Bounds, [])) }
    }

    pub(super) fn bytes(&self) -> usize {
        4 * self.indices.capacity()
            + 2 * self.originals.capacity()
            + self.lists.iter().map(PairList::bytes).sum::<usize>()
    }
}

/// The shifts that may bring some of `whole` within `reach` of `extent`. Of two opposite ones, it gives one.
fn shifts(bounds: &SimulationBox, whole: Extent, extent: Extent, reach: f64) -> Vec<IVec3> {
    let along = |axis: usize, shift: IVec3| {
        let (whole, length) = (whole.moved(bounds.edges() * shift.as_dvec3()), bounds.lengths[axis]);
        let first = ((extent.low[axis] - reach - whole.high[axis]) / length).ceil() as i32;
        let last = ((extent.high[axis] + reach - whole.low[axis]) / length).floor() as i32;
        let counts = if bounds.periodic[axis] { first..=last } else { 0..=0 };
        counts.map(move |count| shift + IVec3::AXES[axis] * count)
    };
    let all = along(2, IVec3::ZERO).flat_map(|shift| along(1, shift)).flat_map(|shift| along(0, shift));
    all.filter(|shift| [shift.z, shift.y, shift.x] >= [0; 3]).collect()
}

/// Tells each block where the copies of its particles are.
pub(super) fn link(blocks: &mut [Block]) {
    for holder in 0..blocks.len() {
        let runs = std::mem::take(&mut blocks[holder].runs);
        runs.iter().for_each(|run| blocks[run.owner].copies.push((holder, run.halo.clone())));
        blocks[holder].runs = runs;
    }
}
