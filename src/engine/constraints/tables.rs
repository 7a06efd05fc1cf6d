//! Sorts constraints into small clusters and networks, and lays them out for the shaders.

use crate::system::{Cluster, System};

const LEAST_THREADS: u32 = 32;
const MOST_THREADS: u32 = 256;
/// A batch takes whole networks until it has this many rods, which is about one of each colour for each thread.
const BATCH_RODS: usize = 2 * MOST_THREADS as usize;
const MOST_ARMS: usize = 4;
/// In `cluster_of`: a particle that looks after itself, and one that its cluster's centre looks after.
const ALONE: u32 = u32::MAX;
const FOLLOWER: u32 = u32::MAX - 1;

/// The arrays that `clusters.wgsl` and `networks.wgsl` describe.
#[derive(Default)]
pub(super) struct Tables {
    pub cluster_of: Vec<u32>,
    pub cluster_ends: Vec<[u32; MOST_ARMS]>,
    pub cluster_lengths: Vec<[f64; MOST_ARMS]>,
    pub most_arms: u32,
    pub has_stars: bool,

    pub batches: Vec<[[u32; 2]; 3]>,
    pub colour_starts: Vec<u32>,
    pub network_tags: Vec<u32>,
    pub network_ends: Vec<[u32; 2]>,
    pub network_lengths: Vec<f64>,
}

/// A constraint in a network. Its ends are indices into `network_tags`.
struct Rod {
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
            if batch.len() >= BATCH_RODS {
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
        self.cluster_ends.push(ends);
        self.cluster_lengths.push(lengths);
        self.most_arms = self.most_arms.max(arms as u32);
        self.has_stars |= arms == cluster.constraints.len();
    }

    /// Gives each rod the first colour that neither of its ends has yet.
    fn add_network(&mut self, cluster: &Cluster, batch: &mut Vec<Rod>) {
        let first = self.network_tags.len() as u32;
        self.network_tags.extend(&cluster.atoms);
        let mut taken = vec![Vec::new(); cluster.atoms.len()];
        for constraint in &cluster.constraints {
            let mut colour = 0;
            while constraint.atoms.iter().any(|&end| taken[end as usize].contains(&colour)) {
                colour += 1;
            }
            constraint.atoms.iter().for_each(|&end| taken[end as usize].push(colour));
            batch.push(Rod { colour, ends: constraint.atoms.map(|end| first + end), length: constraint.length });
        }
    }

    fn close_batch(&mut self, mut rods: Vec<Rod>) {
        rods.sort_by_key(|rod| rod.colour);
        for colour in rods.chunk_by(|a, b| a.colour == b.colour) {
            self.network_ends.extend(colour.iter().map(|rod| rod.ends));
            self.network_lengths.extend(colour.iter().map(|rod| rod.length));
            self.colour_starts.push(self.network_ends.len() as u32);
        }
        let before = self.batches.last().copied().unwrap_or_default();
        let ends = [self.network_tags.len(), self.network_ends.len(), self.colour_starts.len() - 1];
        self.batches.push(std::array::from_fn(|part| [before[part][1], ends[part] as u32]));
    }
}

/// The place of the apex of a triangle, or of the centre of a few arms.
fn small_cluster_centre(cluster: &Cluster) -> Option<u32> {
    /// A triangle flatter than this has no plane for SETTLE to work in.
    const LEAST_SLACK: f64 = 1e-3;
    let rods = &cluster.constraints;
    if cluster.atoms.len() == 3 && rods.len() == 3 {
        let perimeter: f64 = rods.iter().map(|rod| rod.length).sum();
        return rods.iter().all(|rod| 2.0 * rod.length < (1.0 - LEAST_SLACK) * perimeter).then_some(0);
    }
    let is_centre = |place: &u32| rods.len() <= MOST_ARMS && rods.iter().all(|rod| rod.atoms.contains(place));
    rods[0].atoms.into_iter().find(is_centre)
}
