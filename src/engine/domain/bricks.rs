//! Cuts the reduced box into bricks: first into slabs, each of those into columns, and each column into bricks. Every cut
//! has planes of its own, so all bricks get the same number of particles however those lie.

use glam::{DVec3, UVec3};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// The units of a position in one edge.
const EDGE: f64 = 4_294_967_296.0;

/// The positions from `start` to `last` units further along each edge. It may wrap.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(in crate::engine) struct Block {
    pub start: UVec3,
    pub last: UVec3,
}

/// At least so many fractions of the edges, in units.
pub(super) fn in_units(fractions: DVec3) -> UVec3 {
    (fractions * EDGE).ceil().as_uvec3()
}

impl Block {
    pub const WHOLE: Self = Self { start: UVec3::ZERO, last: UVec3::MAX };

    pub fn contains(self, place: UVec3) -> bool {
        place.wrapping_sub(self.start).cmple(self.last).all()
    }

    pub fn overlaps(self, other: Self) -> bool {
        let [ahead, behind] = [other.start.wrapping_sub(self.start), self.start.wrapping_sub(other.start)];
        (ahead.cmple(self.last) | behind.cmple(other.last)).all()
    }

    pub fn widened(self, by: UVec3) -> Self {
        Self { start: self.start.wrapping_sub(by), last: self.last.saturating_add(by).saturating_add(by) }
    }

    /// What is left, if anything, when so much is taken off both ends.
    pub fn narrowed(self, by: UVec3) -> Option<Self> {
        Some(Self { start: self.start.wrapping_add(by), last: self.last.checked_sub(by)?.checked_sub(by)? })
    }

    /// In fractions of the edges.
    pub fn extent(self) -> DVec3 {
        (self.last.as_dvec3() + 1.0) / EDGE
    }
}

/// The share of each edge along which there are any of the `places`.
pub(super) fn occupied(places: &[UVec3]) -> DVec3 {
    let slabs = |place: &UVec3| place.to_array().map(|along| 1_u64 << (along >> 26));
    let used = places.par_iter().map(slabs).reduce(|| [0; 3], |a, b| [0, 1, 2].map(|axis| a[axis] | b[axis]));
    DVec3::from_array(used.map(|used| f64::from(used.count_ones().max(1)) / 64.0))
}

/// The bricks along each edge that give so many `ranks` the least surface, if particles fill these `widths`. `None` if that
/// would take more than the `most`.
pub(super) fn grid(ranks: u32, widths: DVec3, most: UVec3) -> Option<UVec3> {
    let divisors = |number: u32| (1..=number).filter(move |divisor| number.is_multiple_of(*divisor));
    let all = divisors(ranks).flat_map(|x| divisors(ranks / x).map(move |y| UVec3::new(x, y, ranks / x / y)));
    // Slots run along x, so a cut across that scatters them most.
    let surface = |grid: &UVec3| {
        let cuts = DVec3::select(grid.cmpgt(UVec3::ONE), grid.as_dvec3(), DVec3::ZERO);
        (cuts / widths).dot(DVec3::new(1.02, 1.01, 1.0))
    };
    all.filter(|grid| grid.cmple(most).all()).min_by(|a, b| surface(a).total_cmp(&surface(b)))
}

/// The bricks of a `grid`, by rank. It reorders the `places`.
pub(super) fn cut(places: &mut [UVec3], grid: UVec3) -> Vec<Block> {
    let mut parts = vec![(Block::WHOLE, places)];
    for axis in (0..3).rev() {
        parts = parts.into_par_iter().flat_map_iter(|(block, places)| slice(block, places, axis, grid[axis])).collect();
    }
    parts.into_iter().map(|(block, _)| block).collect()
}

/// Cuts a block that spans its `axis` into so many parts.
fn slice(block: Block, mut places: &mut [UVec3], axis: usize, parts: u32) -> Vec<(Block, &mut [UVec3])> {
    if parts > 1 {
        places.par_sort_unstable_by_key(|place| place[axis]);
    }
    let mut start = 0;
    let next = |left: u32| {
        let first_beyond = places.get(places.len() / left as usize).map(|place| u64::from(place[axis]));
        // Every part gets at least one unit.
        let end = first_beyond.unwrap_or(u64::MAX).clamp(start + 1, (1 << 32) - u64::from(left - 1));
        let mut part = block;
        (part.start[axis], part.last[axis]) = (start as u32, (end - start - 1) as u32);
        start = end;
        let inside = places.partition_point(|place| u64::from(place[axis]) < end);
        (part, places.split_off_mut(..inside).unwrap_or_default())
    };
    (1..=parts).rev().map(next).collect()
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn bricks_tile_space_and_share_a_lopsided_cloud_evenly() {
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let mut draw = || UVec3::from_array(random.random());
        let cloud: Vec<UVec3> = (0..6000).map(|_| (draw() >> 4_u32).min(draw() >> 3_u32)).collect();
        let bricks = cut(&mut cloud.clone(), UVec3::new(2, 3, 2));
        assert!(bricks.iter().all(|brick| cloud.iter().filter(|&&place| brick.contains(place)).count() == 500));
        for place in (0..1000).map(|_| draw()).chain([UVec3::ZERO, UVec3::MAX]) {
            assert_eq!(bricks.iter().filter(|brick| brick.contains(place)).count(), 1);
        }
    }

    #[test]
    fn particles_in_one_place_still_give_every_rank_a_brick() {
        for place in [UVec3::ZERO, UVec3::MAX] {
            let bricks = cut(&mut [place; 3], UVec3::new(1, 2, 4));
            assert_eq!(bricks.iter().map(|brick| brick.extent().element_product()).sum::<f64>(), 1.0);
            assert_eq!(bricks.iter().filter(|brick| brick.contains(place)).count(), 1);
        }
    }

    #[test]
    fn the_grid_cuts_across_the_long_edges() {
        let any = UVec3::MAX;
        assert_eq!(grid(4, DVec3::new(9.0, 1.0, 1.0), any), Some(UVec3::new(4, 1, 1)));
        assert_eq!(grid(64, DVec3::ONE, any), Some(UVec3::splat(4)));
        assert_eq!(grid(3, DVec3::ONE, UVec3::splat(2)), None);
    }
}
