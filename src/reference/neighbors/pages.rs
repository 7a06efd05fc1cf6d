//! Room for the chunks of a list.

use super::chunk::{Chunk, LANES};
use crate::cpu::BATCH;

/// The chunks of a page: a whole number of batches.
const PAGE: usize = 8 * BATCH / LANES;

/// Chunks in pages of one size. Lists are a large part of the memory, and as single arrays that grow and shrink with
/// every build they would leave as much again in holes.
#[derive(Default)]
pub(in crate::reference) struct Pages {
    pages: Vec<Vec<Chunk>>,
    count: usize,
}

impl Pages {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn batches(&self) -> impl Iterator<Item = &[Chunk]> {
        self.pages.iter().flat_map(|page| page.chunks(BATCH / LANES))
    }

    /// Keeps the pages for the next build.
    pub(super) fn clear(&mut self) {
        self.pages.iter_mut().for_each(Vec::clear);
        self.count = 0;
    }

    /// Adds what [`Chunk::pack`] makes of these.
    #[inline(always)]
    pub(super) fn add(&mut self, first: usize, seconds: &[u32], count: usize) {
        Chunk::pack(
            first,
            seconds,
            count,
            #[inline(always)]
            |chunk| {
                if self.count / PAGE == self.pages.len() {
                    self.pages.push(Vec::with_capacity(PAGE));
                }
                self.pages[self.count / PAGE].push(chunk);
                self.count += 1;
            },
        );
    }

    /// Frees the pages that are empty.
    pub(super) fn trim(&mut self) {
        self.pages.truncate(self.count.div_ceil(PAGE));
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Chunk>() * PAGE * self.pages.len()
    }
}
