//! Colours networks of constraints, and cuts large ones into patches.

use std::collections::HashMap;

use glam::UVec2;

use crate::engine::neighbors::group_by_owner;
use crate::gpu::shaders::engine::NetworkBond;
use crate::system::{Cluster, Constraint};

/// The atoms that a patch owns. A protein's halo has about twice as many again.
const PATCH_ATOMS: usize = 64;
/// Past this many atoms in a patch, the halos cost more than they save.
const MOST_PATCH_ATOMS: usize = 1024;

/// What a workgroup has room for.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub threads: usize,
    pub atoms: usize,
}

/// Whole networks, whose bonds name their ends by their places in `tags`.
#[derive(Default)]
pub(super) struct Networks {
    pub tags: Vec<u32>,
    pub bonds: Vec<NetworkBond>,
}

impl Networks {
    pub fn add(&mut self, cluster: &Cluster) {
        let first = self.tags.len() as u32;
        self.tags.extend(&cluster.atoms);
        let bond =
            |bond: &Constraint| NetworkBond { ends: UVec2::from(bond.atoms) + first, colour: 0, length: bond.length };
        self.bonds.extend(cluster.constraints.iter().map(bond));
    }

    /// Gives each bond the first colour that has fewer than `width` bonds, and none at either of its ends.
    fn colours(&self, width: usize) -> Vec<Vec<NetworkBond>> {
        let (mut colours, mut taken) = (Vec::<Vec<NetworkBond>>::new(), vec![Vec::new(); self.tags.len()]);
        let mut full = 0;
        for &bond in &self.bonds {
            let ends = bond.ends.to_array().map(|end| end as usize);
            let is_free =
                |colour: &usize| colours[*colour].len() < width && ends.iter().all(|&end| !taken[end].contains(colour));
            let colour = (full..colours.len()).find(is_free).unwrap_or(colours.len());
            colours.resize(colours.len().max(colour + 1), Vec::new());
            colours[colour].push(NetworkBond { colour: colour as u32, ..bond });
            ends.into_iter().for_each(|end| taken[end].push(colour));
            full += colours[full..].iter().take_while(|colour| colour.len() == width).count();
        }
        colours
    }

    /// The batch for one workgroup.
    pub fn whole(&self, room: Room) -> Coloured {
        Coloured { tags: self.tags.clone(), colours: self.colours(room.threads), owned: 0, bordering: 0 }
    }

    /// Patches with halos so many bonds deep, if all are small enough to be of use. It must hold one network.
    pub fn patches(&self, depth: u32, room: Room) -> Option<Vec<Coloured>> {
        let ends = (0..).zip(&self.bonds).flat_map(|(index, bond)| bond.ends.to_array().map(|end| (end, index)));
        let (starts, incident) = group_by_owner::<usize>(self.tags.len(), &ends.collect::<Vec<_>>());
        let bonds_at = |atom: u32| {
            incident[starts[atom as usize] as usize..starts[atom as usize + 1] as usize]
                .iter()
                .map(|&index| self.bonds[index])
        };
        // The atoms within `depth` bonds of `first`, nearest first, with the place of each and the number within one bond.
        let surroundings = |first: &[u32], depth: u32| {
            let (mut atoms, mut places) =
                (first.to_vec(), HashMap::<u32, u32>::from_iter(first.iter().copied().zip(0..)));
            let (mut shell, mut bordering) = (0..atoms.len(), None);
            for _ in 0..depth {
                for index in shell.clone() {
                    for other in bonds_at(atoms[index]).flat_map(|bond| bond.ends.to_array()) {
                        places.entry(other).or_insert_with(|| {
                            atoms.push(other);
                            atoms.len() as u32 - 1
                        });
                    }
                }
                shell = shell.end..atoms.len();
                bordering.get_or_insert(atoms.len() as u32);
                if shell.is_empty() {
                    break;
                }
            }
            (atoms, places, bordering.unwrap_or_default())
        };
        let patch = |owned: &[u32]| {
            let (atoms, places, bordering) = surroundings(owned, depth);
            let within = |bond: NetworkBond| {
                Some(NetworkBond { ends: UVec2::new(places[&bond.ends.x], *places.get(&bond.ends.y)?), ..bond })
            };
            let bonds = atoms
                .iter()
                .flat_map(|&atom| bonds_at(atom).filter(move |bond| bond.ends.x == atom))
                .filter_map(within);
            let patch =
                Self { tags: atoms.iter().map(|&atom| self.tags[atom as usize]).collect(), bonds: bonds.collect() };
            let is_useful = atoms.len() <= MOST_PATCH_ATOMS && atoms.len() < self.tags.len();
            Some(Coloured { owned: owned.len() as u32, bordering, ..patch.whole(room) }).filter(|_| is_useful)
        };
        // Atoms that are as far from the first one lie close together, in a chain.
        surroundings(&[0], u32::MAX).0.chunks(PATCH_ATOMS).map(patch).collect()
    }
}

/// What one workgroup solves. `owned` and `bordering` are those of `Batch`.
pub(super) struct Coloured {
    pub tags: Vec<u32>,
    pub colours: Vec<Vec<NetworkBond>>,
    pub owned: u32,
    pub bordering: u32,
}

impl Coloured {
    pub fn bonds(&self) -> usize {
        self.colours.iter().map(Vec::len).sum()
    }
}
