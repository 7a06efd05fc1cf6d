//! Every pair of particles within range, once, in every image.
//!
//! Space is cut into *blocks* of about equal numbers of particles, which are the tasks of the threads. A block sees
//! *sites*: its own particles in the order of their cells, then its *halo*, the images of other blocks' particles that
//! are within reach. Of two blocks that touch, only one has the other in its halo. A block adds its pairs' forces to
//! its own copy of its sites, and the halos' sums then go to their owners in a fixed order. So no two threads write to
//! one place, and the periodic box plays no part in the loop over pairs.
//!
//! The blocks follow from the [`Anchor`] alone, and with them the order of every sum.

mod anchor;
mod block;
mod chunk;
mod grid;
mod lists;
mod pages;
mod scan;
mod specials;
mod sums;
mod tree;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use glam::{DMat3, DVec3};

pub(super) use self::anchor::Anchor;
pub(super) use self::block::Block;
pub(super) use self::chunk::{Chunk, LANES, add_forces, squared_distances};
pub(super) use self::lists::Ranges;
pub(super) use self::specials::Specials;
pub(super) use self::sums::SiteSums;
use self::tree::Tree;
use super::Outcome;
use crate::cpu::{self, Row};
use crate::system::System;

/// The lists of a system.
pub(super) struct Neighbors {
    /// What each list is to hold.
    ranges: Vec<Ranges>,
    /// The longest of the ranges.
    cutoff: f64,
    pub specials: Specials,
    anchor: Option<Arc<Anchor>>,
    /// Whether `blocks` are those of the anchor.
    is_built: bool,
    pub blocks: Vec<Block>,
    /// Each particle's place among the own sites of all blocks.
    slots: Vec<AtomicU32>,
    /// Where each particle is now, from the box's origin, in the image that the anchor chose.
    places: Vec<DVec3>,
    edges: DMat3,
    pub builds: u64,
}

impl Neighbors {
    pub fn new(system: &System) -> Self {
        let (ranges, cutoff, anchor, is_built, blocks, slots, places, edges, builds) = Default::default();
        Self { ranges, cutoff, specials: Specials::new(system), anchor, is_built, blocks, slots, places, edges, builds }
    }

    pub fn set_ranges(&mut self, ranges: Vec<Ranges>) {
        if ranges != self.ranges {
            self.cutoff = ranges.iter().map(Ranges::longest).fold(0.0, f64::max);
            (self.ranges, self.blocks) = (ranges, Vec::new());
            self.set_anchor(None);
        }
    }

    pub fn cutoff(&self) -> f64 {
        self.cutoff
    }

    pub fn anchor(&self) -> Option<Arc<Anchor>> {
        self.anchor.clone()
    }

    /// Goes on with the lists of this anchor, or with fresh ones.
    pub fn set_anchor(&mut self, anchor: Option<Arc<Anchor>>) {
        (self.anchor, self.is_built) = (anchor, false);
    }

    /// Takes in the positions at `step`, and makes sure that the lists miss no pair.
    pub fn update(&mut self, system: &System, step: u64) -> Outcome {
        let state = &system.state;
        if self.cutoff == 0.0 || system.is_empty() {
            return Ok(());
        }
        self.edges = state.bounds.edges();
        let skin = match self.anchor.clone() {
            Some(anchor) if anchor.follow(state, self.cutoff, &mut self.places) => {
                return if self.is_built { Ok(()) } else { self.build(system, &anchor) };
            }
            Some(anchor) if self.is_built => anchor.next_skin(self.cutoff, self.lanes_per_particle(), step),
            _ => Anchor::first_skin(self.cutoff),
        };
        self.set_anchor(None);
        let anchor = Arc::new(Anchor::new(state, skin, step));
        anchor.follow(state, self.cutoff, &mut self.places);
        self.build(system, &anchor)?;
        self.anchor = Some(anchor);
        Ok(())
    }

    fn build(&mut self, system: &System, anchor: &Anchor) -> Outcome {
        let reach = self.cutoff + anchor.skin;
        let tree = Tree::new(&anchor.places, reach);
        self.slots.resize_with(system.len(), AtomicU32::default);
        self.blocks.resize_with(tree.leaves.len(), Block::default);
        let firsts = tree.leaves.iter().scan(0, |end, leaf| Some(std::mem::replace(end, *end + leaf.indices.len())));
        let built = cpu::map(self.blocks.iter_mut().zip(firsts).enumerate(), |(number, (block, first))| {
            for (slot, &index) in (first as u32..).zip(&tree.leaves[number].indices) {
                self.slots[index as usize].store(slot, Ordering::Relaxed);
            }
            let places = block.find_sites(&tree, number, &anchor.bounds, reach)?;
            let search = lists::Search { system, specials: &self.specials, anchor, reach, ranges: &self.ranges };
            search.run(&places, block.owned, &block.indices, &mut block.lists);
            Ok(())
        });
        built.into_iter().collect::<Outcome>()?;
        block::link(&mut self.blocks);
        (self.is_built, self.builds) = (true, self.builds + 1);
        Ok(())
    }

    fn lanes_per_particle(&self) -> f64 {
        let lists = self.blocks.iter().flat_map(|block| &block.lists);
        (LANES * lists.map(|list| list.chunks.len()).sum::<usize>()) as f64 / self.slots.len() as f64
    }

    /// Where the sites of a block are now, and then some that only pad chunks.
    pub fn locate(&self, block: &Block, sites: &mut Vec<Row>) {
        let site = |index: u32, shift: DVec3| {
            let place = self.places[index as usize] + shift;
            Row([place.x, place.y, place.z, 0.0])
        };
        sites.clear();
        sites.extend(block.indices[..block.owned].iter().map(|&index| site(index, DVec3::ZERO)));
        for run in &block.runs {
            let shift = self.edges * run.shift.as_dvec3();
            sites.extend(block.indices[block.owned..][run.halo.clone()].iter().map(|&index| site(index, shift)));
        }
        sites.extend([sites.first().copied().unwrap_or_default(); LANES]);
    }

    /// A particle's sum among `sums`. It is zero if there are no lists.
    #[inline]
    pub fn sum_of<T: Copy + Default>(&self, sums: &SiteSums<T>, index: usize) -> T {
        if sums.own.is_empty() { T::default() } else { sums.own[self.slots[index].load(Ordering::Relaxed) as usize] }
    }

    pub fn bytes(&self) -> usize {
        let anchor = self.anchor.as_ref().map_or(0, |anchor| anchor.bytes());
        let blocks: usize = self.blocks.iter().map(Block::bytes).sum();
        anchor + blocks + self.specials.bytes() + size_of_val(&self.slots[..]) + size_of_val(&self.places[..])
    }
}
