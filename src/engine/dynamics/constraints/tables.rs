//! Sorts constraints into small clusters and networks, and lays them out for the shaders.

use glam::{DVec4, UVec2, UVec4};

use crate::gpu::shaders::engine::{Batch, NetworkBond};
use crate::system::{Cluster, System};

const LEAST_THREADS: u32 = 32;
const MOST_THREADS: u32 = 256;
/// A batch takes whole networks until it has this many bonds, which is about one of each colour for each thread.
const BATCH_BONDS: usize = 2 * MOST_THREADS as usize;
const MOST_ARMS: usize = 4;
/// In `cluster_of`: a particle that looks after itself, and one that its cluster's centre looks after.
const ALONE: u32 = u32::MAX;
const FOLLOWER: u32 = u32::MAX - 1;

/// The arrays that `clusters.wgsl` and `networks.wgsl` describe.
#[derive(Default)]
pub(super) struct Tables {
    pub cluster_of: Vec<u32>,
    pub cluster_ends: Vec<UVec4>,
    pub cluster_lengths: Vec<DVec4>,
    pub most_arms: u32,
    pub has_stars: bool,

    pub batches: Vec<Batch>,
    pub colour_starts: Vec<u32>,
    pub network_tags: Vec<u32>,
    pub network_bonds: Vec<NetworkBond>,
}

/// A constraint in a network. Its ends are indices into `network_tags`.
struct Bond {
    colour: u32,
    ends: [u32; 2],
    length: f64,
}

impl Tables {
    pub fn new(system: &System) -> Self {
        let mut tables = Self { cluster_of: vec![ALONE; system.len()], colour_starts: vec![0], ..Self::default() };
        let mut batch = Vec::new();
        for cluster in system.constraint_clusters() {
            match small_cluster_centre(&cluster) {
                Some(centre) => tables.add_small_cluster(&cluster, centre),
                None => tables.add_network(&cluster, &mut batch),
            }
            if batch.len() >= BATCH_BONDS {
                tables.close_batch(std::mem::take(&mut batch));
            }
        }
        if !batch.is_empty() {
            tables.close_batch(batch);
        }
        tables
    }

    /// The threads in a workgroup that solves networks: as many as one colour can keep busy.
    pub fn network_threads(&self) -> u32 {
        let widest = self.colour_starts.windows(2).map(|colour| colour[1] - colour[0]).max().unwrap_or(0);
        widest.clamp(LEAST_THREADS, MOST_THREADS).next_power_of_two()
    }

    fn add_small_cluster(&mut self, cluster: &Cluster, centre: u32) {
        let tag = |place: u32| cluster.atoms[place as usize];
        let (mut ends, mut lengths, mut arms) = ([tag(centre); MOST_ARMS], [0.0; MOST_ARMS], 0);
        for constraint in &cluster.constraints {
            let [a, b] = constraint.atoms;
            if a == centre || b == centre {
                (ends[arms], lengths[arms]) = (tag(a + b - centre), constraint.length);
                self.cluster_of[ends[arms] as usize] = FOLLOWER;
                arms += 1;
            } else {
                lengths[2] = constraint.length;
            }
        }
        self.cluster_of[tag(centre) as usize] = self.cluster_ends.len() as u32;
        self.cluster_ends.push(ends.into());
        self.cluster_lengths.push(lengths.into());
        self.most_arms = self.most_arms.max(arms as u32);
        self.has_stars |= arms == cluster.constraints.len();
    }

    /// Gives each bond the first colour that neither of its ends has yet.
    fn add_network(&mut self, cluster: &Cluster, batch: &mut Vec<Bond>) {
        let first = self.network_tags.len() as u32;
        self.network_tags.extend(&cluster.atoms);
        let mut taken = vec![Vec::new(); cluster.atoms.len()];
        for constraint in &cluster.constraints {
            let mut colour = 0;
            while constraint.atoms.iter().any(|&end| taken[end as usize].contains(&colour)) {
                colour += 1;
            }
            constraint.atoms.iter().for_each(|&end| taken[end as usize].push(colour));
            batch.push(Bond { colour, ends: constraint.atoms.map(|end| first + end), length: constraint.length });
        }
    }

    fn close_batch(&mut self, mut bonds: Vec<Bond>) {
        bonds.sort_by_key(|bond| bond.colour);
        for colour in bonds.chunk_by(|a, b| a.colour == b.colour) {
            self.network_bonds
                .extend(colour.iter().map(|bond| NetworkBond { ends: bond.ends.into(), length: bond.length }));
            self.colour_starts.push(self.network_bonds.len() as u32);
        }
        let before = self.batches.last().copied().unwrap_or_default();
        let after = |earlier: UVec2, end: usize| UVec2::new(earlier.y, end as u32);
        self.batches.push(Batch {
            atoms: after(before.atoms, self.network_tags.len()),
            bonds: after(before.bonds, self.network_bonds.len()),
            colours: after(before.colours, self.colour_starts.len() - 1),
        });
    }
}

/// The place of the apex of a triangle, or of the centre of a few arms.
fn small_cluster_centre(cluster: &Cluster) -> Option<u32> {
    /// A triangle flatter than this has no plane for SETTLE to work in.
    const LEAST_SLACK: f64 = 1e-3;
    let bonds = &cluster.constraints;
    if cluster.atoms.len() == 3 && bonds.len() == 3 {
        let perimeter: f64 = bonds.iter().map(|bond| bond.length).sum();
        return bonds.iter().all(|bond| 2.0 * bond.length < (1.0 - LEAST_SLACK) * perimeter).then_some(0);
    }
    let is_centre = |place: &u32| bonds.len() <= MOST_ARMS && bonds.iter().all(|bond| bond.atoms.contains(place));
    bonds[0].atoms.into_iter().find(is_centre)
}
