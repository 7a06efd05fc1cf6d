//! Sums over all particles: each workgroup's share of them, and the totals that the host reads.

use glam::DVec4;

use super::buffers::StepBindings;
use super::config::{PLAIN_WORKGROUP, Wanted};
use super::meeting::SharedSums;
use super::schedule::{Pass, PassBuilder};
use crate::error::Result;
use crate::gpu::shaders::engine::{Column, TOTALS, buffers};
use crate::gpu::{Buffer, Context, Download, Elements, Part};

/// The room for observations that wait for the host, in `real4`s, and the bounds on their number.
const WAITING_ROOM: u32 = 1 << 20;
const FEWEST_COPIES: u32 = 8;
const MOST_COPIES: u32 = 128;

/// The arrays that `partial_sums.wgsl` and `totals.wgsl` describe.
pub(super) struct Sums {
    partial: Buffer<DVec4>,
    /// The length of one copy, and the copies for observations.
    pub len: u32,
    pub copies: u32,
    columns: Vec<Column>,
    column_table: Buffer<Column>,
    totals: Buffer<DVec4>,
}

/// Rows in `partial_sums`, one for each workgroup of some kernel.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    pub start: u32,
    pub rows: u32,
    first_column: usize,
    width: usize,
}

impl Sums {
    pub fn new() -> Self {
        Self {
            partial: Buffer::new(buffers::PARTIAL_SUMS),
            len: 0,
            copies: 1,
            columns: Vec::new(),
            column_table: Buffer::new(buffers::COLUMNS),
            totals: Buffer::new(buffers::TOTALS),
        }
    }

    /// Forgets all regions.
    pub fn clear(&mut self) {
        (self.len, self.copies) = (0, 1);
        self.columns.clear();
    }

    /// A new region whose columns are added up for the host. It has memory after the next [`reserve`](Self::reserve).
    pub fn add(&mut self, rows: u32, width: u32) -> Region {
        let (start, first_column) = (self.add_scratch(rows * width), self.columns.len());
        self.columns.extend((start..start + width).map(|first| Column { first, stride: width, rows }));
        Region { start, rows, first_column, width: width as usize }
    }

    /// Gives the start of a new region that only kernels read.
    pub fn add_scratch(&mut self, count: u32) -> u32 {
        self.len += count;
        self.len - count
    }

    /// The copies with which many observations can come back in one batch.
    /// Every copy comes back with each batch, so many replicas keep only the `wanted` ones.
    pub fn bulk_copies(&self, wanted: Option<u32>) -> u32 {
        (WAITING_ROOM / self.len).min(wanted.unwrap_or(MOST_COPIES)).clamp(FEWEST_COPIES, MOST_COPIES)
    }

    pub fn reserve(&mut self, context: &Context, copies: u32) -> Result<()> {
        self.partial.reserve(context, (1 + copies as usize) * self.len as usize)?;
        self.totals.reserve(context, 2 * self.columns.len() * copies as usize)?;
        self.copies = copies;
        self.column_table.upload(context, &self.columns)
    }

    pub fn bind(&self, bindings: &mut StepBindings) {
        bindings.add(&self.partial).add(&self.column_table).add(&self.totals);
    }

    /// The pass that adds up every copy.
    pub fn pass(&self, builder: &PassBuilder<'_>) -> Result<Pass> {
        let columns = self.columns.len() as u32;
        let source = builder.config.prelude(Wanted::Totals, PLAIN_WORKGROUP).constant("COLUMNS", columns);
        builder.pass("totals", &source.import(&TOTALS), "add_up", columns * self.copies)
    }

    /// Asks for the totals of the first so many `copies`.
    pub fn ask(&self, context: &Context, download: &mut Download, copies: u32) -> Part<DVec4> {
        download.ask(context, &self.totals, 0..2 * self.columns.len() * copies as usize)
    }

    pub fn ask_shared(&self, context: &Context, download: &mut Download, sums: SharedSums) -> Part<DVec4> {
        download.ask(context, &self.partial, sums.start as usize..(sums.start + sums.rows * sums.width) as usize)
    }

    pub fn write_shared(&self, context: &Context, sums: SharedSums, totals: &[DVec4]) {
        self.partial.write(context, sums.start as usize, totals);
    }

    pub fn read(&self, downloaded: Elements<'_, DVec4>, copy: u32) -> Totals {
        let columns = copy as usize * self.columns.len()..(copy as usize + 1) * self.columns.len();
        Totals(columns.map(|column| downloaded.at(2 * column) + downloaded.at(2 * column + 1)).collect())
    }
}

/// The sum of each column, in one observation.
pub(super) struct Totals(Vec<DVec4>);

impl Totals {
    pub fn of(&self, region: Region) -> &[DVec4] {
        &self.0[region.first_column..][..region.width]
    }

    /// The virial and the energies, from the force kernel's `region`. There may be more energies than forces.
    pub fn of_forces(&self, region: Region) -> ([f64; 6], Vec<f64>) {
        let totals = self.of(region);
        (tensor(totals[0], totals[1]), totals[2..].iter().flat_map(DVec4::to_array).collect())
    }
}

/// A tensor as xx, yy, zz, xy, xz, yz, from the two `real4`s in which kernels keep it.
pub(super) fn tensor(normal: DVec4, shear: DVec4) -> [f64; 6] {
    [normal.x, normal.y, normal.z, shear.x, shear.y, shear.z]
}
