//! A grid of cells for finding near pairs in O(N), apart from the engine's and with a range of its own.

use glam::{DVec3, IVec3};

use super::program::{Parameters, Program, WORKGROUP};
use super::snapshot::Item;
use crate::error::{Error, Result};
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

    /// Makes room in `program`, and gives the parameters and the kernels that fill the grid.
    pub fn on_gpu(&self, program: &mut Program) -> Result<(Parameters, Vec<(&'static str, usize)>)> {
        let item_groups = program.item_groups();
        program.reserve("tallies", (self.len() + 1) * size_of::<u32>())?;
        program.reserve("cells", self.len() * size_of::<[u32; 2]>())?;
        program.reserve("residents", item_groups * WORKGROUP * size_of::<[u32; 4]>())?;
        let parameters =
            Parameters { range: self.range as f32, cells: self.cells.into(), ..Parameters::new(&self.bounds) };
        let cell_groups = self.len().div_ceil(WORKGROUP);
        Ok((parameters, vec![("count_residents", item_groups), ("make_room", cell_groups), ("move_in", item_groups)]))
    }

    /// Fills the grid on the CPU.
    pub fn on_cpu(self, state: &State, items: &[Item]) -> FilledGrid {
        let mut residents = vec![Vec::new(); self.len()];
        let positions: Vec<DVec3> = state.positions.iter().map(|&position| self.bounds.wrap(position).0).collect();
        items.iter().for_each(|&item| residents[self.index(self.cell_of(positions[item[0] as usize]))].push(item));
        FilledGrid { grid: self, positions, residents }
    }

    fn cell_of(&self, position: DVec3) -> IVec3 {
        let place = self.bounds.fractions(position - self.bounds.origin) * self.cells.as_dvec3();
        place.floor().as_ivec3().clamp(IVec3::ZERO, self.cells - 1)
    }

    fn index(&self, cell: IVec3) -> usize {
        ((cell.z * self.cells.y + cell.y) * self.cells.x + cell.x) as usize
    }
}

pub(super) struct FilledGrid {
    grid: Grid,
    positions: Vec<DVec3>,
    residents: Vec<Vec<Item>>,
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
            let residents = self.residents[self.grid.index(cell.rem_euclid(cells))].iter();
            residents.map(move |&item| (item, self.positions[item[0] as usize] - position + shift))
        });
        candidates.filter(move |(item, vector)| item[0] != particle && vector.length_squared() < range * range)
    }
}
