//! What ranks add up within a step.

use glam::DVec4;

/// A point in a step at which the host adds something up over all ranks.
#[derive(Clone)]
pub(super) enum Meeting {
    /// So many words of charge on the grid of PME.
    Grid(wgpu::Buffer, usize),
    Sums(Vec<SharedSums>),
}

/// Rows of `partial_sums` that the ranks add up. Each then has the totals in the first.
#[derive(Clone, Copy)]
pub(super) struct SharedSums {
    pub start: u32,
    pub rows: u32,
    pub width: u32,
    /// The column, if any, of which the largest counts rather than the sum.
    pub largest: Option<u32>,
}

impl SharedSums {
    /// The totals of some whole rows.
    pub fn fold(self, rows: impl Iterator<Item = DVec4>) -> Vec<DVec4> {
        let mut totals = vec![DVec4::ZERO; self.width as usize];
        for (part, column) in rows.zip((0..self.width).cycle()) {
            let total = &mut totals[column as usize];
            *total = if self.largest == Some(column) { total.max(part) } else { *total + part };
        }
        totals
    }
}
