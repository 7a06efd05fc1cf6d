//! A label for each particle from its neighbors: its crystal structure, or its cluster.

use glam::DVec3;
use rayon::prelude::*;

use super::cells::{FilledGrid, Grid, GridBuffers};
use super::program::Program;
use super::sampler::Observable;
use super::snapshot::{Members, Snapshot};
use crate::error::{Error, Result};
use crate::gpu::Buffer;
use crate::gpu::shaders::measure::{SURROUNDINGS, buffers};
use crate::system::{Selection, SimulationBox, System};

/// By the number that labels it, as in OVITO.
pub(crate) const STRUCTURES: [&str; 5] = ["other", "fcc", "hcp", "bcc", "icosahedral"];

/// How far neighbors are looked for, in mean spacings. The fourteenth of a bcc site is at 1.26.
const REACH: f64 = 1.8;

/// What the particles are labelled by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Label {
    /// By adaptive common neighbor analysis (Stukowski, Modelling Simul. Mater. Sci. Eng. 20, 045021, 2012).
    Structure,
    /// Particles within this distance of each other are of one cluster.
    Cluster(f64),
}

pub(crate) struct Surroundings {
    label: Label,
    program: Program,
    grid: GridBuffers,
    labels: Buffer<u32>,
}

impl Surroundings {
    /// Only the particles of `selection` count, as neighbors too.
    pub fn new(system: &System, selection: Option<Selection>, label: Label) -> Result<Self> {
        if label == Label::Structure && system.dimensions == 2 {
            return Err(Error::input("crystal structures are told apart only in three dimensions"));
        }
        let items = Members::new(system, selection)?.1.into_iter().zip(0..).map(|([index, _], rank)| [index, rank]);
        let own = Self {
            label,
            program: Program::new(items.collect()),
            grid: GridBuffers::default(),
            labels: Buffer::new(buffers::LABELS),
        };
        own.grid_in(system.state.bounds).map(|_| own)
    }

    fn grid_in(&self, bounds: SimulationBox) -> Result<Grid> {
        let count = self.program.items.len();
        let range = match self.label {
            Label::Structure => {
                (REACH * (bounds.volume(3) / count as f64).cbrt()).min(bounds.reduced().widths().min_element())
            }
            Label::Cluster(cutoff) => cutoff,
        };
        Grid::new(bounds, range, count)
    }

    /// For each member, the number of its structure, or the place among them of its cluster's first.
    pub fn labels(&mut self, snapshot: &Snapshot) -> Result<Vec<u32>> {
        let grid = self.grid_in(snapshot.bounds())?;
        let snapshot = match snapshot {
            Snapshot::Gpu(snapshot) => snapshot,
            Snapshot::Cpu(state) => return Ok(self.on_cpu(&grid.on_cpu(state, &self.program.items))),
        };
        let mut submission = self.program.start(snapshot, grid.parameters())?;
        let count = submission.items;
        grid.on_gpu(&mut submission, &mut self.grid)?;
        submission.output(&mut self.labels, count)?;
        let entries: &[&str] = if self.label == Label::Structure {
            &["structures"]
        } else {
            &["begin_clusters", "join_clusters", "name_clusters"]
        };
        entries.iter().try_for_each(|entry| submission.run(&SURROUNDINGS, entry, submission.item_groups()))?;
        submission.fetch(&self.labels, count)
    }

    fn on_cpu(&self, grid: &FilledGrid) -> Vec<u32> {
        let items = &self.program.items;
        if self.label == Label::Structure {
            return items
                .par_iter()
                .map(|&[index, _]| structure(grid.neighbors(index).map(|(_, vector)| vector).collect()))
                .collect();
        }
        let mut labels = vec![u32::MAX; items.len()];
        for &first in items {
            let mut reached = vec![first];
            while let Some([index, rank]) = reached.pop() {
                if labels[rank as usize] == u32::MAX {
                    labels[rank as usize] = first[1];
                    reached.extend(grid.neighbors(index).map(|(item, _)| item));
                }
            }
        }
        labels
    }

    /// The name and the values of a column for all `particles`. Clusters count from 1, the largest first, and those
    /// that are no members have 0.
    pub fn column(&mut self, snapshot: &Snapshot, particles: usize) -> Result<(String, Vec<f64>)> {
        let mut labels = self.labels(snapshot)?;
        if self.label != Label::Structure {
            let sizes = count_each(&labels, labels.len());
            let (mut order, mut numbers): (Vec<usize>, _) = ((0..sizes.len()).collect(), vec![0; sizes.len()]);
            order.sort_by_key(|&first| std::cmp::Reverse(sizes[first]));
            order.into_iter().zip(1..).for_each(|(first, number)| numbers[first] = number);
            labels.iter_mut().for_each(|label| *label = numbers[*label as usize]);
        }
        let mut values = vec![0.0; particles];
        self.program.items.iter().zip(labels).for_each(|(&[index, _], label)| values[index as usize] = label.into());
        Ok((if self.label == Label::Structure { "structure" } else { "cluster" }.to_owned(), values))
    }
}

pub(crate) fn count_each(labels: &[u32], kinds: usize) -> Vec<u32> {
    let mut counts = vec![0; kinds];
    labels.iter().for_each(|&label| counts[label as usize] += 1);
    counts
}

/// The structure of a particle with neighbors at these places.
fn structure(mut near: Vec<DVec3>) -> u32 {
    near.sort_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    // For each of the first `count`: the neighbors in common with it, their bonds, and the most bonds of any of them.
    let signatures = |count: usize, spacing: &dyn Fn(usize) -> f64| -> Vec<[usize; 3]> {
        let Some(shell) = near.get(..count) else { return Vec::new() };
        let cutoff = 0.5 * (1.0 + std::f64::consts::SQRT_2) * (0..count).map(spacing).sum::<f64>() / count as f64;
        let bonded = |a: usize, b: usize| a != b && shell[a].distance(shell[b]) <= cutoff;
        let signature = |own: usize| {
            let common = || (0..count).filter(move |&other| bonded(own, other));
            let bonds = || common().map(|one| common().filter(|&other| bonded(one, other)).count());
            [common().count(), bonds().sum::<usize>() / 2, bonds().max().unwrap_or(0)]
        };
        (0..count).map(signature).collect()
    };
    let tally = |all: &[[usize; 3]], wanted: [usize; 3]| all.iter().filter(|&&own| own == wanted).count();
    let close = signatures(12, &|rank| near[rank].length());
    match [[4, 2, 1], [4, 2, 2], [5, 5, 2]].map(|wanted| tally(&close, wanted)) {
        [12, ..] => 1,
        [6, 6, _] => 2,
        [.., 12] => 4,
        _ => {
            let cubic = signatures(14, &|rank| near[rank].length() / if rank < 8 { 0.75_f64.sqrt() } else { 1.0 });
            if [[4, 4, 2], [6, 6, 2]].map(|wanted| tally(&cubic, wanted)) == [6, 8] { 3 } else { 0 }
        }
    }
}

impl Observable for Surroundings {
    fn columns(&self) -> Vec<String> {
        match self.label {
            Label::Structure => STRUCTURES.map(String::from).into(),
            Label::Cluster(_) => ["clusters", "largest", "mean_size"].map(String::from).into(),
        }
    }

    fn read(&mut self, snapshot: &Snapshot) -> Result<Vec<f64>> {
        let labels = self.labels(snapshot)?;
        let members = labels.len() as f64;
        if self.label == Label::Structure {
            return Ok(count_each(&labels, STRUCTURES.len())
                .into_iter()
                .map(|count| f64::from(count) / members)
                .collect());
        }
        let sizes: Vec<f64> =
            count_each(&labels, labels.len()).into_iter().filter(|&size| size > 0).map(f64::from).collect();
        Ok(vec![
            sizes.len() as f64,
            sizes.iter().copied().fold(0.0, f64::max),
            sizes.iter().map(|size| size * size).sum::<f64>() / members,
        ])
    }
}
