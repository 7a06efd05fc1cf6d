//! How crystalline each particle's surroundings are.

use glam::{DVec2, DVec3, Vec2};
use rayon::prelude::*;

use super::cells::{Grid, GridBuffers};
use super::program::Program;
use super::snapshot::{Item, Snapshot};
use crate::error::Result;
use crate::gpu::Buffer;
use crate::gpu::shaders::measure::{CRYSTAL, Parameters, buffers};
use crate::system::{State, System};

/// For m = 0 to 6, a spherical harmonic of degree 6, scaled so that the squares of all seven add up to 1.
type Harmonics = [DVec2; 7];

/// One f32 for each particle, by index.
pub(crate) enum PerParticle {
    Gpu(wgpu::Buffer),
    Cpu(Vec<f32>),
}

/// The bond order q6, or in two dimensions |ψ6|, averaged over each particle and its neighbors.
///
/// In three dimensions it is about 0.15 in a liquid, 0.48 in hcp, 0.51 in bcc and 0.57 in fcc. In two it is 1 in a
/// hexagonal crystal. A particle with fewer than three neighbors counts as disordered.
pub(crate) struct CrystalOrder {
    dimensions: usize,
    program: Program,
    grid: GridBuffers,
    harmonics: Buffer<[Vec2; 7]>,
    order: Buffer<f32>,
}

impl CrystalOrder {
    /// It must be made anew when the number of particles changes.
    pub fn new(system: &System) -> Self {
        Self {
            dimensions: system.dimensions,
            program: Program::over_particles(system.len()),
            grid: GridBuffers::default(),
            harmonics: Buffer::new(buffers::HARMONICS.cast()),
            order: Buffer::new(buffers::ORDER),
        }
    }

    /// The order of each particle, whose neighbors are those within `cutoff`. On a GPU it does not wait.
    pub fn compute(&mut self, snapshot: &Snapshot, cutoff: f64) -> Result<PerParticle> {
        let grid = Grid::new(snapshot.bounds(), cutoff, self.program.items.len())?;
        let snapshot = match snapshot {
            Snapshot::Gpu(snapshot) => snapshot,
            Snapshot::Cpu(state) => return Ok(PerParticle::Cpu(self.on_cpu(grid, state))),
        };
        let parameters = Parameters { dimensions: self.dimensions as u32, ..grid.parameters() };
        let mut submission = self.program.start(snapshot, parameters)?;
        grid.on_gpu(&mut submission, &mut self.grid)?;
        submission.output(&mut self.harmonics, submission.items)?;
        submission.output(&mut self.order, submission.items)?;
        submission.run(&CRYSTAL, "bond_harmonics", submission.item_groups())?;
        submission.run(&CRYSTAL, "averaged_order", submission.item_groups())?;
        submission.submit()?;
        Ok(PerParticle::Gpu(self.order.raw().clone()))
    }

    fn on_cpu(&self, grid: Grid, state: &State) -> Vec<f32> {
        let grid = grid.on_cpu(state, &self.program.items);
        let of_bonds = |&[particle, _]: &Item| {
            let directions = grid.neighbors(particle).filter_map(|(_, vector)| vector.try_normalize());
            mean(directions.map(|unit| harmonics(unit, self.dimensions)))
        };
        let own: Vec<Harmonics> = self.program.items.par_iter().map(of_bonds).collect();
        let averaged = |&[particle, _]: &Item| {
            let shell = grid.neighbors(particle).map(|(item, _)| item[0]).chain([particle]);
            mean(shell.map(|index| own[index as usize])).iter().map(|part| part.length_squared()).sum::<f64>().sqrt()
                as f32
        };
        self.program.items.par_iter().map(averaged).collect()
    }
}

/// In two dimensions only m = 6 is left, as exp(6iθ).
fn harmonics(unit: DVec3, dimensions: usize) -> Harmonics {
    // The m-th derivative of the Legendre polynomial P₆, and the weight that the addition theorem gives its square.
    let mut polynomial = [-5.0, 0.0, 105.0, 0.0, -315.0, 0.0, 231.0].map(|coefficient| coefficient / 16.0);
    let (mut weight, mut turn) = (1.0_f64, DVec2::X);
    std::array::from_fn(|m| {
        let height = match dimensions {
            2 => f64::from(m == 6),
            _ => weight.sqrt() * polynomial.iter().rev().fold(0.0, |sum, coefficient| sum * unit.z + coefficient),
        };
        let harmonic = height * turn;
        polynomial =
            std::array::from_fn(|power| polynomial.get(power + 1).map_or(0.0, |next| next * (power + 1) as f64));
        weight *= if m == 0 { 2.0 } else { 1.0 } / ((7 + m) * (6 - m)) as f64;
        turn = turn.rotate(unit.truncate());
        harmonic
    })
}

fn mean(terms: impl Iterator<Item = Harmonics>) -> Harmonics {
    let add =
        |(sum, count): (Harmonics, f64), terms: Harmonics| (std::array::from_fn(|m| sum[m] + terms[m]), count + 1.0);
    let (sum, count) = terms.fold((Harmonics::default(), 0.0), add);
    // One or two bonds always look ordered.
    if count < 3.0 { Harmonics::default() } else { sum.map(|part| part / count) }
}
