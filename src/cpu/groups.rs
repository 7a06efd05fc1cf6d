//! Counting sorts.

use std::ops::Range;

use super::team::map;

/// Sorts the places of `keys`, which are below `limit`, stably. Gives where each key starts and the last one ends, and
/// the places in order.
pub(crate) fn sort_by_key(keys: &[u32], limit: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut end) = (vec![0; limit + 1], 0);
    keys.iter().for_each(|&key| starts[key as usize] += 1);
    for start in &mut starts {
        end += *start;
        *start = end;
    }
    let mut order = vec![0; keys.len()];
    for (place, &key) in keys.iter().enumerate().rev() {
        starts[key as usize] -= 1;
        order[starts[key as usize] as usize] = place as u32;
    }
    (starts, order)
}

/// Indices, grouped by a key on all cores.
pub(crate) struct Groups(Vec<Piece>);

/// A range of the indices, sorted by itself.
struct Piece {
    first: u32,
    starts: Vec<u32>,
    order: Vec<u32>,
}

impl Groups {
    /// Puts each index below `count` into one of the `groups`. `keys` names them, for a range of indices at a time.
    pub fn new(count: usize, groups: usize, keys: impl Fn(Range<usize>) -> Vec<u32> + Sync) -> Self {
        let size = count.div_ceil(64).max(512);
        Self(map((0..count).step_by(size), |first| {
            let (starts, order) = sort_by_key(&keys(first..count.min(first + size)), groups);
            Piece { first: first as u32, starts, order }
        }))
    }

    pub fn len(&self, group: usize) -> usize {
        self.0.iter().map(|piece| (piece.starts[group + 1] - piece.starts[group]) as usize).sum()
    }

    /// A group's indices, in ascending order.
    pub fn members(&self, group: usize) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(move |Piece { first, starts, order }| {
            order[starts[group] as usize..starts[group + 1] as usize].iter().map(move |offset| first + offset)
        })
    }
}
