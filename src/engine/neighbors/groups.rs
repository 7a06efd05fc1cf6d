//! Sorts the particles of molecules into groups of up to three: an atom with its hydrogens, as far as there are any.
//!
//! A virtual site that bears the charge of a centre joins its group as a fourth. The groups do not depend on the state,
//! so a run that is resumed finds the same ones.

use glam::{UVec2, UVec4};

use super::links::group_by_owner;
use crate::expression::Law;
use crate::gpu::shaders::engine::Group;
use crate::system::{Interaction, PairForce, SpecialPair, State, System};

const NONE: u32 = u32::MAX;
/// A particle counts as a hydrogen if it has under this share of its partner's mass, which allows for repartitioning.
const HYDROGEN_SHARE: f64 = 0.7;

pub(in crate::engine) struct Groups {
    /// The centre, the two outer members and the virtual site, or `NONE`.
    pub members: Vec<[u32; 4]>,
}

/// The arrays that `groups/common.wgsl` and `groups/build.wgsl` describe.
#[derive(Default)]
pub(in crate::engine) struct GroupTables {
    pub group_of: Vec<u32>,
    pub groups: Vec<Group>,
    pub bonded_groups: Vec<u32>,
    /// It is filled once the links are known.
    pub linked_tags: Vec<u32>,
}

/// By species, whether `force` acts on it.
pub(in crate::engine) fn feeling_species(force: &PairForce) -> Vec<bool> {
    let (law, species) = (Law::pair(force).ok(), force.pairs.species());
    let vanishes = |a, b| law.as_ref().is_some_and(|law| law.vanishes(&law.pair_constants(force.pairs.get(a, b))));
    (0..species).map(|own| (0..species).any(|other| !vanishes(own, other))).collect()
}

/// The virtual sites that feel only Coulomb's force, each after its first parent, if that has no charge.
fn charge_sites(system: &System) -> Vec<[u32; 2]> {
    let pairs = system.forces.iter().filter(|_| !system.virtual_sites.is_empty());
    let pairs =
        pairs.filter_map(|force| if let Interaction::Pair(pair) = &force.interaction { Some(pair) } else { None });
    let (feeling, particles): (Vec<_>, _) = (pairs.map(feeling_species).collect(), &system.particles);
    let suits = |&[parent, site]: &[u32; 2]| {
        particles.charges[parent as usize] == 0.0
            && !system.has_charge_slope(parent as usize)
            && !feeling.iter().any(|feels| feels[particles.species[site as usize] as usize])
    };
    system.virtual_sites.iter().map(|own| [own.parents[0], own.site]).filter(suits).collect()
}

impl Groups {
    pub fn new(system: &System) -> Self {
        let mut pairs: Vec<(u32, u32)> = system.bonded_pairs().flat_map(|[a, b]| [(a, b), (b, a)]).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let (starts, partners) = group_by_owner(system.len(), &pairs);
        let partners =
            |atom: u32| partners[starts[atom as usize] as usize..starts[atom as usize + 1] as usize].iter().copied();
        let mass = |atom: u32| system.particles.masses[atom as usize];

        // By centre. A particle that has joined another's group has an empty one.
        let mut members: Vec<[u32; 4]> = (0..system.len() as u32).map(|atom| [atom, NONE, NONE, NONE]).collect();
        for [parent, site] in charge_sites(system) {
            if members[parent as usize][3] == NONE {
                (members[parent as usize][3], members[site as usize]) = (site, [NONE; 4]);
            }
        }
        let size =
            |members: &[[u32; 4]], atom: u32| members[atom as usize][..3].iter().filter(|&&at| at != NONE).count();
        let join = |members: &mut [[u32; 4]], atom: u32, centre: u32| {
            let place = size(members, centre);
            if members[atom as usize] == [atom, NONE, NONE, NONE] && (1..3).contains(&place) && atom != centre {
                (members[centre as usize][place], members[atom as usize]) = (atom, [NONE; 4]);
            }
        };
        for atom in 0..system.len() as u32 {
            let mut heavier = partners(atom).filter(|&other| mass(other) > mass(atom));
            if let (Some(centre), None) = (heavier.next(), heavier.next())
                && mass(atom) < HYDROGEN_SHARE * mass(centre)
                && partners(atom).all(|other| mass(other) >= mass(atom))
            {
                join(&mut members, atom, centre);
            }
        }
        // Empty places cost as much as full ones, so a particle that is still alone joins the fullest group with room.
        for atom in 0..system.len() as u32 {
            let has_room = |other: &u32| (1..3).contains(&size(&members, *other));
            if let Some(centre) = partners(atom).filter(has_room).max_by_key(|&other| size(&members, other)) {
                join(&mut members, atom, centre);
            }
        }
        members.retain(|members| members[0] != NONE);
        Self { members }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether any has a virtual site.
    pub fn have_sites(&self) -> bool {
        self.members.iter().any(|members| members[3] != NONE)
    }

    /// The centre of each group that has other members.
    pub fn centres(&self) -> impl Iterator<Item = usize> {
        self.members.iter().filter(|members| members[1] != NONE).map(|members| members[0] as usize)
    }

    /// Whether any bond joins two groups.
    pub fn are_bonded(&self, system: &System) -> bool {
        let mut centres = vec![0; system.len()];
        for members in &self.members {
            members.iter().filter(|&&atom| atom != NONE).for_each(|&atom| centres[atom as usize] = members[0]);
        }
        system.bonded_pairs().any(|[a, b]| centres[a as usize] != centres[b as usize])
    }

    /// How far each group's farthest member is from its centre.
    pub fn radii(&self, state: &State) -> impl Iterator<Item = f64> {
        self.members.iter().map(|members| {
            let arm = |&atom: &u32| state.positions[atom as usize] - state.positions[members[0] as usize];
            let arms = members[1..].iter().filter(|&&atom| atom != NONE).map(arm);
            arms.map(|arm| state.bounds.nearest(arm).length()).fold(0.0, f64::max)
        })
    }

    /// Lays the groups out among `count` particles. A list has no place for a special pair, so the other pairs within a
    /// group and between two groups that share one are added to `specials`, with weights of 1.
    pub fn tables(&self, count: usize, specials: &mut Vec<SpecialPair>) -> GroupTables {
        let atoms = |group: u32| self.members[group as usize].into_iter().filter(|&atom| atom != NONE);
        let mut group_of = vec![0; count];
        for group in 0..self.len() as u32 {
            atoms(group).zip(0..).for_each(|(atom, place)| group_of[atom as usize] = 4 * group + place);
        }
        let groups_of = |special: &SpecialPair| special.atoms.map(|atom| group_of[atom as usize] / 4);
        let mut bonded: Vec<(u32, u32)> =
            specials.iter().map(groups_of).filter(|[a, b]| a != b).flat_map(|[a, b]| [(a, b), (b, a)]).collect();
        bonded.sort_unstable();
        bonded.dedup();

        let unlisted = (0..self.len() as u32).map(|group| (group, group)).chain(bonded.iter().copied());
        let pairs = unlisted.flat_map(|(a, b)| atoms(a).flat_map(move |a| atoms(b).map(move |b| [a, b])));
        let is_plain =
            |pair: &[u32; 2]| pair[0] < pair[1] && specials.binary_search_by_key(pair, |known| known.atoms).is_err();
        let plain: Vec<_> =
            pairs.filter(is_plain).map(|atoms| SpecialPair { atoms, pair: 1.0, coulomb: 1.0 }).collect();
        specials.extend(plain);
        specials.sort_unstable_by_key(|special| special.atoms);

        let (starts, bonded_groups) = group_by_owner(self.len(), &bonded);
        let group = |(members, range): (&[u32; 4], &[u32])| {
            let tags = &bonded_groups[range[0] as usize..range[1] as usize];
            let bonded_span = UVec2::new(tags.first().copied().unwrap_or(NONE), tags.last().copied().unwrap_or(0));
            Group { members: UVec4::from_array(*members), bonded: UVec2::from_slice(range), bonded_span }
        };
        let groups = self.members.iter().zip(starts.windows(2)).map(group).collect();
        GroupTables { group_of, groups, bonded_groups, linked_tags: Vec::new() }
    }
}
