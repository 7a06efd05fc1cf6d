//! Sorts constraints into small clusters and networks, and lays them out for the shaders.

use std::ops::Range;

use glam::{DVec4, UVec2, UVec4};

use super::networks::{Coloured, Networks, Room};
use crate::gpu::shaders::engine::{Batch, NetworkBond};
use crate::system::{Cluster, System};

const LEAST_THREADS: u32 = 32;
/// A network with more bonds is cut into patches.
const MOST_BONDS_WHOLE: usize = 512;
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
    pub patch_owners: Vec<u32>,
    /// Between them they have all batches, in order.
    pub kernels: Vec<NetworkKernel>,
}

/// The batches that one kernel solves, and the most that any of them has.
#[derive(Clone)]
pub(super) struct NetworkKernel {
    pub batches: Range<usize>,
    pub role: Role,
    /// Whether each thread has only one bond, and whether the atoms fit in workgroup memory.
    pub one_bond_each: bool,
    pub atoms_on_chip: bool,
    pub threads: u32,
    pub atoms: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Both velocities and positions, of whole networks.
    Whole,
    /// The velocities of networks that have patches.
    Velocities,
    /// The positions of those.
    Patches,
}

impl Tables {
    /// `halo` is the depth of the patches' halos, or zero for no patches.
    pub fn new(system: &System, room: Room, halo: u32) -> Self {
        let mut tables = Self { cluster_of: vec![ALONE; system.len()], colour_starts: vec![0], ..Self::default() };
        let mut batches = Vec::<Networks>::new();
        for cluster in system.constraint_clusters() {
            let has_room = |batch: &&mut Networks| batch.bonds.len() + cluster.constraints.len() <= room.threads;
            match (small_cluster_centre(&cluster), batches.last_mut().filter(has_room)) {
                (Some(centre), _) => tables.add_small_cluster(&cluster, centre),
                (None, Some(batch)) => batch.add(&cluster),
                (None, None) => batches.push_mut(Networks::default()).add(&cluster),
            }
        }
        let (mut wholes, mut patches) = (Vec::new(), Vec::new());
        for batch in batches {
            let own = (halo > 0 && batch.bonds.len() > MOST_BONDS_WHOLE).then(|| batch.patches(halo, room)).flatten();
            wholes.push((if own.is_some() { Role::Velocities } else { Role::Whole }, batch.whole(room)));
            patches.extend(own.into_iter().flatten());
        }
        for (role, is_small) in [(Role::Whole, false), (Role::Velocities, false), (Role::Whole, true)] {
            let alike =
                wholes.iter().filter(|(own, batch)| *own == role && (batch.bonds() <= room.threads) == is_small);
            tables.add_kernel(&Vec::from_iter(alike.map(|(_, batch)| batch)), role, room);
        }
        tables.add_kernel(&Vec::from_iter(&patches), Role::Patches, room);
        let mut owners = vec![0; if patches.is_empty() { 0 } else { system.len() }];
        for place in tables.batches.iter().flat_map(|batch| batch.atoms.x..batch.atoms.x + batch.owned) {
            owners[tables.network_tags[place as usize] as usize] = place;
        }
        tables.patch_owners = tables.network_tags.iter().filter_map(|&tag| owners.get(tag as usize).copied()).collect();
        tables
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

    fn add_kernel(&mut self, batches: &[&Coloured], role: Role, room: Room) {
        let Some(bonds) = batches.iter().map(|batch| batch.bonds()).max() else { return };
        let atoms = batches.iter().map(|batch| batch.tags.len()).fold(0, usize::max);
        self.kernels.push(NetworkKernel {
            batches: self.batches.len()..self.batches.len() + batches.len(),
            role,
            one_bond_each: bonds <= room.threads,
            atoms_on_chip: atoms <= room.atoms,
            threads: (bonds.min(room.threads).next_power_of_two() as u32).max(LEAST_THREADS),
            atoms: atoms as u32,
        });
        for &&Coloured { ref tags, ref colours, owned, bordering } in batches {
            let after = |start: usize, count: usize| UVec2::new(start as u32, (start + count) as u32);
            let atoms = after(self.network_tags.len(), tags.len());
            self.batches.push(Batch {
                atoms,
                colours: after(self.colour_starts.len() - 1, colours.len()),
                owned,
                bordering,
            });
            self.network_tags.extend(tags);
            for colour in colours {
                self.network_bonds.extend(colour);
                self.colour_starts.push(self.network_bonds.len() as u32);
            }
        }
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
