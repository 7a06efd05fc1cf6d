//! The radial distribution function.

use std::f64::consts::PI;

use rayon::prelude::*;

use super::cells::{Grid, GridBuffers};
use super::histogram::{Bins, Counter, Histogram, Table};
use super::program::Program;
use super::snapshot::{Members, Snapshot, columns_by_part};
use crate::error::Result;
use crate::gpu::shaders::measure::RDF;
use crate::system::{Selection, State, System};

/// The cells that the kernel `distances` gives a workgroup each.
const HALF_SHELL: usize = 14;

/// g(r) over all particles and for each pair of species, as the mean of the samples that it has been given.
pub(crate) struct Rdf {
    members: Members,
    cutoff: f64,
    dimensions: usize,
    bins: Bins,
    /// The number of samples, and then each bin's pairs times the volume.
    sums: Vec<f64>,
    counter: Counter,
    grid: GridBuffers,
}

impl Rdf {
    /// It holds a list of the particles, so it must be made anew when they change.
    pub fn new(system: &System, selection: Option<Selection>, cutoff: f64, bins: usize) -> Result<Self> {
        let (members, items) = Members::new(system, selection)?;
        Grid::new(system.state.bounds, cutoff, items.len())?;
        let species = members.names.len();
        let bins = Bins::new(species * (species + 1) / 2, bins)?;
        let sums = [vec![0.0], bins.zeros()].concat();
        let counter = Counter::new(Program::new(items));
        Ok(Self { members, cutoff, dimensions: system.dimensions, bins, sums, counter, grid: GridBuffers::default() })
    }

    fn count_on_cpu(&self, grid: Grid, state: &State) -> Vec<u64> {
        let items = &self.counter.program.items;
        let grid = grid.on_cpu(state, items);
        let count = |items: &[[u32; 2]]| {
            let mut counts = self.bins.zeros();
            for &[particle, species] in items {
                for ([_, other], vector) in grid.neighbors(particle).filter(|(item, _)| item[0] > particle) {
                    let (low, high) = (species.min(other), species.max(other));
                    self.bins.count(&mut counts, high * (high + 1) / 2 + low, vector.length() / self.cutoff);
                }
            }
            counts
        };
        let add = |sums: Vec<u64>, counts: Vec<u64>| sums.into_iter().zip(counts).map(|(a, b)| a + b).collect();
        let share = items.len().div_ceil(rayon::current_num_threads());
        items.par_chunks(share).map(count).reduce_with(add).unwrap_or_default()
    }

    /// The volume within `bins` bin widths of a point.
    fn ball(&self, bins: usize) -> f64 {
        let radius = self.cutoff * bins as f64 / self.bins.rows as f64;
        if self.dimensions == 2 { PI * radius.powi(2) } else { 4.0 / 3.0 * PI * radius.powi(3) }
    }
}

impl Histogram for Rdf {
    fn add(&mut self, snapshot: &Snapshot) -> Result<()> {
        let grid = Grid::new(snapshot.bounds(), self.cutoff, self.counter.program.items.len())?;
        let counts = match snapshot {
            Snapshot::Gpu(snapshot) => self.counter.count(self.bins, snapshot, grid.parameters(), |submission| {
                grid.on_gpu(submission, &mut self.grid)?;
                submission.run(&RDF, "distances", HALF_SHELL * submission.item_groups())
            })?,
            Snapshot::Cpu(state) => self.count_on_cpu(grid, state),
        };
        let volume = snapshot.bounds().volume(self.dimensions);
        let sample = std::iter::once(1.0).chain(counts.into_iter().map(|count| count as f64 * volume));
        self.sums.iter_mut().zip(sample).for_each(|(sum, value)| *sum += value);
        Ok(())
    }

    /// Its columns are `r`, `g`, and with several species `g_A_B` for each pair.
    fn table(&self) -> Table {
        let Members { names, counts, .. } = &self.members;
        let species_pairs: Vec<(usize, usize)> = (0..names.len()).flat_map(|b| (0..=b).map(move |a| (a, b))).collect();
        let pairs_of =
            |&(a, b): &(usize, usize)| if a == b { counts[a] * (counts[a] - 1.0) / 2.0 } else { counts[a] * counts[b] };
        let pairs: Vec<f64> = species_pairs.iter().map(pairs_of).collect();
        let (samples, rows) = (self.sums[0], self.bins.rows);
        let row = |bin: usize| {
            let g = |found: f64, pairs: f64| found / (samples * pairs.max(1.0) * (self.ball(bin + 1) - self.ball(bin)));
            let found = || (0..species_pairs.len()).map(|column| self.sums[1 + column * rows + bin]);
            let each = found().zip(&pairs).map(|(found, &pairs)| g(found, pairs)).filter(|_| species_pairs.len() > 1);
            let centre = self.cutoff * (bin as f64 + 0.5) / rows as f64;
            [centre, g(found().sum(), pairs.iter().sum())].into_iter().chain(each).collect()
        };
        let pair_names: Vec<String> =
            species_pairs.iter().map(|&(a, b)| format!("{}_{}", names[a], names[b])).collect();
        Table {
            columns: [vec!["r".to_owned()], columns_by_part("g", &pair_names)].concat(),
            rows: (0..rows).filter(|_| samples > 0.0).map(row).collect(),
        }
    }

    fn sums(&self) -> &[f64] {
        &self.sums
    }

    fn sums_mut(&mut self) -> &mut [f64] {
        &mut self.sums
    }
}
