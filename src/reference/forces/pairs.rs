//! Walks the lists, a batch of pairs at a time.

use std::cell::Cell;
use std::ops::AddAssign;

use glam::DVec3;

use crate::cpu::{self, BATCH, Column, Row};
use crate::reference::Outcome;
use crate::reference::neighbors::{Block, Chunk, LANES, Neighbors, SiteSums, squared_distances};
use crate::system::System;

/// The pairs of a system.
#[derive(Clone, Copy)]
pub(super) struct Pairs<'a> {
    pub system: &'a System,
    pub neighbors: &'a Neighbors,
}

/// The sites of a block, as they are now.
pub(super) struct Sites<'a> {
    pairs: Pairs<'a>,
    block: &'a Block,
    pub places: Vec<Row>,
    /// Empty if the system has only one.
    species: Vec<u32>,
}

/// Some pairs of a list. They may be beyond any cutoff, as idle lanes always are.
pub(super) struct Batch<'a> {
    pub sites: &'a Sites<'a>,
    pub chunks: &'a [Chunk],
    /// r², by lane.
    pub squares: &'a [f64],
    pub weights: &'a [f64],
    pub coulomb_weights: &'a [f64],
    /// Whether any weight may differ from 1.
    pub is_special: bool,
}

/// One lane of a batch.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub sites: [usize; 2],
    pub indices: [usize; 2],
    /// From the second to the first.
    pub separation: DVec3,
    pub squared: f64,
    pub weight: f64,
}

thread_local! {
    static PLACES: Cell<Vec<Row>> = const { Cell::new(Vec::new()) };
}

impl<'a> Pairs<'a> {
    pub fn sites(self, block: &'a Block) -> Sites<'a> {
        let mut sites = Sites { pairs: self, block, places: PLACES.take(), species: Vec::new() };
        self.neighbors.locate(block, &mut sites.places);
        if self.system.species.len() > 1 {
            sites.species = sites.gather(&self.system.particles.species);
        }
        sites
    }

    /// Each particle's sum of what `add` gives to its sites, over the batches of a list.
    pub fn sum<T>(self, list: usize, sums: &mut SiteSums<T>, add: impl Fn(&Batch, &mut [T]) + Sync)
    where
        T: Copy + Default + AddAssign + Send + Sync,
    {
        let blocks = &self.neighbors.blocks;
        cpu::map(blocks.iter().zip(sums.outputs(blocks)), |(block, output)| {
            let sites = self.sites(block);
            let mut sums = vec![T::default(); sites.places.len()];
            let walked = sites.for_each_batch(list, &mut |batch| {
                add(batch, &mut sums);
                Ok(())
            });
            debug_assert!(walked.is_ok());
            output.write(&sums[..block.indices.len()], |&sum| sum);
        });
        sums.finish(blocks);
    }
}

impl Drop for Sites<'_> {
    fn drop(&mut self) {
        PLACES.set(std::mem::take(&mut self.places));
    }
}

impl Sites<'_> {
    /// The value of each site, from those of the particles. No values give none.
    pub fn gather<T: Copy + Default>(&self, values: &[T]) -> Vec<T> {
        let of_sites = self.block.indices.iter().map(|&index| values[index as usize]);
        if values.is_empty() { Vec::new() } else { of_sites.chain([T::default(); LANES]).collect() }
    }

    pub fn for_each_batch(&self, list: usize, visit: &mut dyn FnMut(&Batch) -> Outcome) -> Outcome {
        static ONES: Column = Column([1.0; BATCH]);
        let (list, idle) = (&self.block.lists[list], (2.0 * self.pairs.neighbors.cutoff()).powi(2));
        cpu::with_columns(3, |columns| {
            let [squares, weights, coulomb_weights] = columns else { unreachable!("there are three") };
            for chunks in list.chunks.batches() {
                let (squares, ones) = (&mut squares[..LANES * chunks.len()], &ONES[..]);
                squared_distances(chunks, &self.places, idle, squares);
                visit(&Batch {
                    sites: self,
                    chunks,
                    squares,
                    weights: ones,
                    coulomb_weights: ones,
                    is_special: false,
                })?;
            }
            let numbers = list.special_pairs.chunks(BATCH / LANES);
            for (chunks, numbers) in list.special_chunks.chunks(BATCH / LANES).zip(numbers) {
                let squares = &mut squares[..LANES * chunks.len()];
                squared_distances(chunks, &self.places, idle, squares);
                for (lane, &number) in numbers.as_flattened().iter().enumerate() {
                    let chunk = &chunks[lane / LANES];
                    let sites = [chunk.first(), chunk.second(lane % LANES)];
                    let is_used = lane % LANES < chunk.count();
                    [weights[lane], coulomb_weights[lane]] =
                        if is_used { self.weights(number, sites) } else { [0.0; 2] };
                }
                let (weights, coulomb_weights) = (&weights[..], &coulomb_weights[..]);
                visit(&Batch { sites: self, chunks, squares, weights, coulomb_weights, is_special: true })?;
            }
            Ok(())
        })
    }

    /// Only the nearest image of a special pair has its weights.
    fn weights(&self, number: u32, sites: [usize; 2]) -> [f64; 2] {
        let (special, state) = (self.pairs.neighbors.specials.pairs[number as usize], &self.pairs.system.state);
        let (separation, lengths) = (self.separation(sites), state.bounds.lengths);
        // Two images can be equally near. The particles' own positions choose one, as they do for bonded terms.
        let is_nearest = separation.abs().cmplt(0.49 * lengths).all() || {
            let [first, second] = sites.map(|site| state.positions[self.block.indices[site] as usize]);
            state.bounds.nearest(first - second).distance(separation) < 0.25 * lengths.min_element()
        };
        if is_nearest { [special.pair, special.coulomb] } else { [1.0; 2] }
    }

    #[inline(always)]
    fn separation(&self, sites: [usize; 2]) -> DVec3 {
        DVec3::from_slice(&self.places[sites[0]].0) - DVec3::from_slice(&self.places[sites[1]].0)
    }
}

impl Batch<'_> {
    pub fn lanes(&self) -> usize {
        self.squares.len()
    }

    /// The pair in a lane that is not idle.
    #[inline(always)]
    pub fn pair(&self, lane: usize) -> Pair {
        let (chunk, indices) = (&self.chunks[lane / LANES], &self.sites.block.indices);
        let sites = [chunk.first(), chunk.second(lane % LANES)];
        Pair {
            sites,
            indices: [indices[sites[0]] as usize, indices[sites[1]] as usize],
            separation: self.sites.separation(sites),
            squared: self.squares[lane],
            weight: self.weights[lane],
        }
    }

    /// The lanes that are not idle.
    pub fn used_lanes(&self) -> impl Iterator<Item = usize> {
        self.chunks.iter().enumerate().flat_map(|(number, chunk)| LANES * number..LANES * number + chunk.count())
    }

    /// Gives each lane a function of the `values` of its two sites.
    #[inline(always)]
    pub fn combine<T: Copy, R>(&self, values: &[T], results: &mut [R], combine: impl Fn(T, T) -> R) {
        for (chunk, results) in self.chunks.iter().zip(results.as_chunks_mut::<LANES>().0) {
            let (first, (base, offsets)) = (values[chunk.first()], chunk.seconds());
            let seconds = &values[base..];
            for (result, offset) in results.iter_mut().zip(offsets) {
                *result = combine(first, seconds[usize::from(offset)]);
            }
        }
    }

    /// Gives each lane a function of its two species. The system must have several.
    #[inline(always)]
    pub fn by_species(&self, key: impl Fn(u32, u32) -> u32) -> [u32; BATCH] {
        let mut keys = [0; BATCH];
        self.combine(&self.sites.species, &mut keys, key);
        keys
    }

    /// Gives each lane the place of its pair of species in a lower triangle, as `SpeciesPairs` orders them.
    pub fn species_pairs(&self) -> [u32; BATCH] {
        self.by_species(|a, b| a.max(b) * (a.max(b) + 1) / 2 + a.min(b))
    }
}
