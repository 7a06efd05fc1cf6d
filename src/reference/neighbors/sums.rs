//! Sums over pairs, from the sites of the blocks to the particles.

use std::ops::AddAssign;

use super::block::Block;
use crate::cpu;

/// A sum for each particle, and the room to find it in.
#[derive(Default)]
pub(in crate::reference) struct SiteSums<T> {
    /// By slot.
    pub(super) own: Vec<T>,
    /// By block.
    halos: Vec<Vec<T>>,
}

/// Where a block leaves the sum of each of its sites.
pub(in crate::reference) struct Output<'a, T> {
    own: &'a mut [T],
    halo: &'a mut Vec<T>,
}

impl<T> Output<'_, T> {
    pub fn write<S>(self, sites: &[S], sum: impl Fn(&S) -> T) {
        let (own, halo) = sites.split_at(self.own.len());
        self.own.iter_mut().zip(own).for_each(|(target, site)| *target = sum(site));
        self.halo.clear();
        self.halo.reserve_exact(halo.len());
        self.halo.extend(halo.iter().map(sum));
    }
}

impl<T: Copy + Default + AddAssign + Send + Sync> SiteSums<T> {
    /// One output for each block. [`finish`](Self::finish) follows once all are written.
    pub fn outputs<'a>(&'a mut self, blocks: &'a [Block]) -> impl Iterator<Item = Output<'a, T>> {
        self.own.resize(blocks.iter().map(|block| block.owned).sum(), T::default());
        self.halos.resize_with(blocks.len(), Vec::new);
        let own = cpu::split(&mut self.own, blocks.iter().map(|block| block.owned));
        own.zip(&mut self.halos).map(|(own, halo)| Output { own, halo })
    }

    /// Adds the halos' sums to their owners'.
    pub fn finish(&mut self, blocks: &[Block]) {
        cpu::map(cpu::split(&mut self.own, blocks.iter().map(|block| block.owned)).zip(blocks), |(own, block)| {
            for (holder, range) in &block.copies {
                let copies = blocks[*holder].originals[range.clone()].iter().zip(&self.halos[*holder][range.clone()]);
                copies.for_each(|(&original, &sum)| own[usize::from(original)] += sum);
            }
        });
    }

    pub fn bytes(&self) -> usize {
        size_of::<T>() * (self.own.len() + self.halos.iter().map(Vec::capacity).sum::<usize>())
    }
}
