//! Finds the sites near a site of a block.
//!
//! The sites are sorted into rows along x that are one reach wide, and within a row into short cells. The search is in
//! f32, with a margin for its rounding, so it may find a few sites too many but never one too few.

use glam::{DVec3, Vec3};

use super::scan::{Query, Sorted, WIDTH};
use super::specials::Exclusions;
use super::tree::Extent;
use crate::cpu;

/// The most rows along y or z. Further ones are folded onto these, so that a nearly empty block costs no more.
const MOST_ROWS: u32 = 32;

pub(super) struct Grid {
    sorted: Sorted,
    /// By site.
    points: Vec<Vec3>,
    reach: f32,
    /// Cells for a unit of length.
    scale: Vec3,
    /// The last cell along each axis, before folding.
    last: Vec3,
    /// The cells along x, and the rows along y.
    strides: [u32; 2],
    starts: Vec<u32>,
}

impl Grid {
    pub fn new(places: &[DVec3], indices: &[u32], reach: f64) -> Self {
        const ROUNDING: f32 = 1e-6;
        let extent = Extent::around(places.iter().copied());
        let shrink = (extent.high - extent.low).max_element().max(reach).recip();
        let points: Vec<Vec3> = places.iter().map(|&place| ((place - extent.low) * shrink).as_vec3()).collect();
        let (sides, reach) = (((extent.high - extent.low) * shrink).as_vec3(), (reach * shrink) as f32 + ROUNDING);
        let mut counts = (sides / reach).floor().max(Vec3::ONE);
        let [rows, layers] = [counts.y, counts.z].map(|count| (count as u32).min(MOST_ROWS));
        counts.x = (4.0 * counts.x).min((2 * places.len() as u32 / (rows * layers) + 1) as f32);
        let mut grid = Self {
            sorted: Sorted { coordinates: Default::default(), sites: Vec::new(), indices: Vec::new() },
            points,
            reach,
            scale: counts / sides.max(Vec3::splat(reach)),
            last: counts - 1.0,
            strides: [counts.x as u32, rows],
            starts: Vec::new(),
        };
        let key = |&point: &Vec3| {
            let [x, y, z] = grid.cell(point);
            grid.row(y, z) + x
        };
        let keys: Vec<u32> = grid.points.iter().map(key).collect();
        let (starts, mut sites) = cpu::sort_by_key(&keys, (grid.strides[0] * rows * layers) as usize);
        sites.extend([0; WIDTH]);
        let coordinates = [0, 1, 2].map(|axis| sites.iter().map(|&site| grid.points[site as usize][axis]).collect());
        let indices = sites.iter().map(|&site| indices[site as usize]).collect();
        (grid.starts, grid.sorted) = (starts, Sorted { coordinates, sites, indices });
        grid
    }

    #[inline(always)]
    fn cell(&self, point: Vec3) -> [u32; 3] {
        let cell = (point * self.scale).max(Vec3::ZERO).min(self.last);
        [cell.x as i32 as u32, cell.y as i32 as u32, cell.z as i32 as u32]
    }

    /// The first cell of a row.
    #[inline(always)]
    fn row(&self, y: u32, z: u32) -> u32 {
        self.strides[0] * (y % MOST_ROWS + self.strides[1] * (z % MOST_ROWS))
    }

    /// Writes the sites after `site` that are within reach of it and not among the `exclusions` of its particle, the
    /// one of this `index`. Gives their number. `found` has room for all sites and [`WIDTH`] more.
    #[inline(always)]
    pub fn search(&self, site: usize, index: u32, exclusions: Exclusions, found: &mut [u32]) -> usize {
        let centre = self.points[site];
        let (low, high) = (self.cell(centre - self.reach), self.cell(centre + self.reach));
        // Rounding can add a fourth row to the three along an axis.
        let (mut spans, mut count) = ([[0; 2]; 16], 0);
        for z in low[2]..high[2] + 1 {
            for y in low[1]..high[1] + 1 {
                let row = self.row(y, z);
                spans[count] = [self.starts[(row + low[0]) as usize], self.starts[(row + high[0] + 1) as usize]];
                count += 1;
            }
        }
        let query = Query {
            site: site as u32,
            centre: centre.to_array(),
            squared_reach: self.reach * self.reach,
            first_excluded: Exclusions::first(index),
            excluded: exclusions.bits(),
        };
        self.sorted.scan(&spans[..count], query, found)
    }
}
