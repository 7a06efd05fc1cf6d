//! Cuts space into blocks by a k-d tree, so that their cost follows the particles and not the volume.

use glam::DVec3;

use crate::cpu::{self, Groups};

/// An upright box around some points. Around none, its low corner is above its high one.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub low: DVec3,
    pub high: DVec3,
}

impl Extent {
    pub fn around(points: impl Iterator<Item = DVec3>) -> Self {
        let empty = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };
        points.fold(empty, |extent, point| extent.joined(Self { low: point, high: point }))
    }

    fn joined(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn moved(self, by: DVec3) -> Self {
        Self { low: self.low + by, high: self.high + by }
    }

    /// The square of the least distance between the two.
    #[inline]
    pub fn squared_gap(self, other: Self) -> f64 {
        (self.low - other.high).max(other.low - self.high).max(DVec3::ZERO).length_squared()
    }
}

/// The particles of a block, in the order of their cells.
pub(super) struct Leaf {
    pub indices: Vec<u32>,
    pub places: Vec<DVec3>,
}

pub(super) struct Tree {
    pub leaves: Vec<Leaf>,
    /// By node: 1 is the root, 2n and 2n + 1 are the children of n, and the leaves come last.
    extents: Vec<Extent>,
}

/// Where a node is divided. The index decides among particles that lie in the plane, as those of a lattice do.
#[derive(Clone, Copy, Default)]
struct Cut {
    axis: usize,
    coordinate: f64,
    index: u32,
}

impl Tree {
    pub fn new(places: &[DVec3], reach: f64) -> Self {
        let count = block_count(places.len());
        let cuts = cuts(places, count);
        let groups = Groups::new(places.len(), count, |indices| {
            // All go down one level at a time, so that none waits for its last comparison.
            let mut nodes = vec![1; indices.len()];
            for _ in 0..count.ilog2() {
                for ((node, place), index) in nodes.iter_mut().zip(&places[indices.clone()]).zip(indices.clone()) {
                    let Cut { axis, coordinate, index: first } = cuts[*node as usize];
                    let own = AsRef::<[f64; 3]>::as_ref(place)[axis];
                    *node = 2 * *node + u32::from((own > coordinate) | (own == coordinate) & (index as u32 >= first));
                }
            }
            nodes.into_iter().map(|node| node - count as u32).collect()
        });
        let leaves = cpu::map(0..count, |leaf| Leaf::new(groups.members(leaf).collect(), places, reach));
        let (leaves, mut extents): (Vec<Leaf>, Vec<Extent>) = leaves.into_iter().unzip();
        extents.extend_from_within(..);
        (1..count).rev().for_each(|node| extents[node] = extents[2 * node].joined(extents[2 * node + 1]));
        Self { leaves, extents }
    }

    pub fn extent(&self, leaf: usize) -> Extent {
        self.extents[self.leaves.len() + leaf]
    }

    pub fn whole(&self) -> Extent {
        self.extents[1]
    }

    /// The leaves within `reach` of `extent`, in ascending order.
    pub fn near(&self, extent: Extent, reach: f64) -> impl Iterator<Item = usize> {
        let mut pending = vec![1];
        std::iter::from_fn(move || {
            while let Some(node) = pending.pop() {
                if self.extents[node].squared_gap(extent) < reach * reach {
                    match node.checked_sub(self.leaves.len()) {
                        Some(leaf) => return Some(leaf),
                        None => pending.extend([2 * node + 1, 2 * node]),
                    }
                }
            }
            None
        })
    }
}

/// A power of two: enough blocks to keep many threads busy, unless their halos would dwarf them, and enough to keep
/// each in a core's cache.
fn block_count(particles: usize) -> usize {
    const MANY: usize = 64;
    /// The fewest and the most particles in a block, on average.
    const SIZES: [usize; 2] = [200, 2500];
    let affordable = 1 << (particles / SIZES[0]).max(1).ilog2();
    MANY.min(affordable).max(particles.div_ceil(SIZES[1]).next_power_of_two())
}

/// The cuts of the nodes above `leaves` leaves, each at the median of a sample along its longest side.
fn cuts(places: &[DVec3], leaves: usize) -> Vec<Cut> {
    const SAMPLES_PER_LEAF: usize = 64;
    // The golden ratio keeps the samples out of step with the rows of a lattice.
    let draw = |number: usize| (u64::from((number as u32).wrapping_mul(0x9E37_79B9)) * places.len() as u64) >> 32;
    let mut samples =
        cpu::collect(SAMPLES_PER_LEAF * leaves, |number| (places[draw(number) as usize], draw(number) as u32));
    let mut cuts = vec![Cut::default()];
    while cuts.len() < leaves {
        let nodes = samples.chunks_mut(SAMPLES_PER_LEAF * leaves / cuts.len());
        cuts.extend(cpu::map(nodes, |samples| {
            let extent = Extent::around(samples.iter().map(|sample| sample.0));
            let axis = (extent.high - extent.low).max_position();
            let order = |a: &(DVec3, u32), b: &(DVec3, u32)| a.0[axis].total_cmp(&b.0[axis]).then(a.1.cmp(&b.1));
            let (place, index) = *samples.select_nth_unstable_by(samples.len() / 2, order).1;
            Cut { axis, coordinate: place[axis], index }
        }));
    }
    cuts
}

impl Leaf {
    fn new(indices: Vec<u32>, places: &[DVec3], reach: f64) -> (Self, Extent) {
        let places: Vec<DVec3> = indices.iter().map(|&index| places[index as usize]).collect();
        let extent = Extent::around(places.iter().copied());
        let sides = (extent.high - extent.low).max(DVec3::splat(reach));
        let cells = (sides / reach).min(DVec3::splat(12.0)).as_uvec3().max(glam::UVec3::ONE);
        let scale = cells.as_dvec3() / sides;
        let keys: Vec<u32> = (places.iter())
            .map(|&place| ((place - extent.low) * scale).as_uvec3().min(cells - 1))
            .map(|cell| cell.x + cells.x * (cell.y + cells.y * cell.z))
            .collect();
        let order = cpu::sort_by_key(&keys, cells.element_product() as usize).1;
        let (indices, places) = order.iter().map(|&at| (indices[at as usize], places[at as usize])).unzip();
        (Self { indices, places }, extent)
    }
}
