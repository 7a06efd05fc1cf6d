//! A grid of cells for finding near pairs in O(N), apart from the engine's and with a range of its own.

use glam::{DVec3, IVec3};

use super::program::{Submission, WORKGROUP};
use super::snapshot::Item;
use crate::error::{Error, Result};
use crate::gpu::Buffer;
use crate::gpu::shaders::measure::{CELLS, Cell, CellEntry, Parameters, buffers};
use crate::system::{SimulationBox, State};

/// Cells that are at least `range` wide, over the least tilted form of the box, into which positions are wrapped.
/// Particles beyond an open face belong to the outermost ones.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    bounds: SimulationBox,
    range: f64,
    cells: IVec3,
}

impl Grid {
    /// Has no more cells than about twice the number of `particles`, however empty the box is.
    pub fn new(bounds: SimulationBox, range: f64, particles: usize) -> Result<Self> {
        let bounds = bounds.reduced();
        let widths = bounds.widths();
        let narrowest = DVec3::select(bounds.periodic.into(), widths, DVec3::INFINITY).min_element();
        if !(range > 0.0 && range <= narrowest && range.is_finite()) {
            return Err(Error::input(format!("the cutoff {range} is not between 0 and the box's width, {narrowest}")));
        }
        let mut cells = (widths / range).floor().clamp(DVec3::ONE, DVec3::splat(f64::from(1 << 16)));
        while cells.element_product() > 2.0 * particles.max(1) as f64 {
            let axis = cells.max_position();
            cells[axis] = (cells[axis] * 0.8).floor();
        }
        Ok(Self { bounds, range, cells: cells.as_ivec3() })
    }

    fn len(&self) -> usize {
        self.cells.element_product() as usize
    }

    /// What kernels that use the grid must be told.
    pub fn parameters(&self) -> Parameters {
        Parameters { range: self.range as f32, cells: self.cells, ..Parameters::new(&self.bounds) }
    }

    /// Adds the kernels that fill the grid.
    pub fn on_gpu(&self, submission: &mut Submission, buffers: &mut GridBuffers) -> Result<()> {
        submission.zeroed(&mut buffers.counts, self.len() + 1)?;
        submission.output(&mut buffers.cells, self.len())?;
        submission.output(&mut buffers.entries, submission.items)?;
        submission.run(&CELLS, "count_cells", submission.item_groups())?;
        submission.run(&CELLS, "allocate_cells", self.len().div_ceil(WORKGROUP))?;
        submission.run(&CELLS, "fill_cells", submission.item_groups())
    }

    /// Fills the grid on the CPU.
    pub fn on_cpu(self, state: &State, items: &[Item]) -> FilledGrid {
        let mut entries = vec![Vec::new(); self.len()];
        let positions: Vec<DVec3> = state.positions.iter().map(|&position| self.bounds.wrap(position).0).collect();
        items.iter().for_each(|&item| entries[self.index(self.cell_of(positions[item[0] as usize]))].push(item));
        FilledGrid { grid: self, positions, entries }
    }

    fn cell_of(&self, position: DVec3) -> IVec3 {
        let place = self.bounds.fractions(position - self.bounds.origin) * self.cells.as_dvec3();
        place.floor().as_ivec3().clamp(IVec3::ZERO, self.cells - 1)
    }

    fn index(&self, cell: IVec3) -> usize {
        ((cell.z * self.cells.y + cell.y) * self.cells.x + cell.x) as usize
    }
}

/// Where a [`Grid`] is filled on the GPU.
pub(super) struct GridBuffers {
    counts: Buffer<u32>,
    cells: Buffer<Cell>,
    entries: Buffer<CellEntry>,
}

impl Default for GridBuffers {
    fn default() -> Self {
        Self {
            counts: Buffer::new(buffers::CELL_COUNTS),
            cells: Buffer::new(buffers::CELLS),
            entries: Buffer::new(buffers::ENTRIES),
        }
    }
}

pub(super) struct FilledGrid {
    grid: Grid,
    positions: Vec<DVec3>,
    entries: Vec<Vec<Item>>,
}

impl FilledGrid {
    /// Each image of each other item in range of `particle`, with the vector to it.
    pub fn neighbors(&self, particle: u32) -> impl Iterator<Item = (Item, DVec3)> {
        let Grid { bounds, range, cells } = self.grid;
        let position = self.positions[particle as usize];
        let home = self.grid.cell_of(position);
        let around = (0..27).map(move |number| home + IVec3::new(number % 3, number / 3 % 3, number / 9) - 1);
        let reachable =
            move |cell: &IVec3| (0..3).all(|axis| bounds.periodic[axis] || (0..cells[axis]).contains(&cell[axis]));
        let candidates = around.filter(reachable).flat_map(move |cell| {
            let shift = bounds.edges() * cell.div_euclid(cells).as_dvec3();
            let entries = self.entries[self.grid.index(cell.rem_euclid(cells))].iter();
            entries.map(move |&item| (item, self.positions[item[0] as usize] - position + shift))
        });
        candidates.filter(move |(item, vector)| item[0] != particle && vector.length_squared() < range * range)
    }
}
