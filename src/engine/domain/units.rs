//! What must stay on one rank, and what must at least be present on it.

use glam::DVec3;
use rayon::prelude::*;

use crate::engine::neighbors::{group_by_owner, terms_of};
use crate::system::{System, roots};

/// Sets of particles that have one owner: a cluster of constraints, a body, a virtual site with its parents, a group.
pub(super) struct Units {
    /// By particle: the one of its unit that is nearest to the middle.
    pub leaders: Vec<u32>,
    /// The farthest that any is from its leader.
    pub spread: f64,
}

impl Units {
    pub fn new(system: &System, groups: &[[u32; 4]]) -> Self {
        let sets = system.bodies.iter().map(|body| &body.sites[..]).chain(groups.iter().map(|group| &group[..]));
        let within = sets.flat_map(|set| set[1..].iter().filter(|&&atom| atom != u32::MAX).map(|&atom| [set[0], atom]));
        let sites = system.virtual_sites.iter().flat_map(|own| own.parents.iter().map(|&parent| [own.site, parent]));
        let mut leaders =
            roots(system.len(), system.constraints.iter().map(|held| held.atoms).chain(within).chain(sites));

        let followers: Vec<_> =
            (0..).zip(&leaders).filter(|(atom, root)| atom != *root).map(|(a, &r)| (r, a)).collect();
        let (starts, followers) = group_by_owner(if followers.is_empty() { 0 } else { system.len() }, &followers);
        let mut spread = 0.0;
        for (root, ends) in (0..).zip(starts.windows(2)).filter(|(_, ends)| ends[0] != ends[1]) {
            let atoms = || followers[ends[0] as usize..ends[1] as usize].iter().copied().chain([root]);
            let middle = atoms().map(|atom| apart(system, [atom, root])).sum::<DVec3>() / atoms().count() as f64;
            let off_middle = |&atom: &u32| apart(system, [atom, root]).distance_squared(middle);
            let leader = atoms().min_by(|a, b| off_middle(a).total_cmp(&off_middle(b))).unwrap_or(root);
            atoms().for_each(|atom| leaders[atom as usize] = leader);
            spread = atoms().map(|atom| apart(system, [atom, leader]).length()).fold(spread, f64::max);
        }
        Self { leaders, spread }
    }
}

fn apart(system: &System, [a, b]: [u32; 2]) -> DVec3 {
    system.state.bounds.nearest(system.state.positions[a as usize] - system.state.positions[b as usize])
}

/// The pairs that share a bonded term or are special, in one order and perhaps several times. Whoever owns one of the two
/// needs the other, however far that is.
pub(super) fn partners(system: &System) -> impl Iterator<Item = [u32; 2]> {
    let specials = if system.cutoff() > 0.0 { system.special_pairs() } else { Vec::new() };
    let in_terms = terms_of(&system.forces).flat_map(|(_, atoms, _)| {
        (1..atoms.len()).flat_map(move |last| atoms[..last].iter().map(move |&atom| [atom, atoms[last]]))
    });
    in_terms.chain(specials.into_iter().map(|special| special.atoms))
}

/// The longest distance between partners of different units.
pub(super) fn span(system: &System, leaders: &[u32]) -> f64 {
    let between_units = partners(system).filter(|&[a, b]| leaders[a as usize] != leaders[b as usize]);
    between_units.map(|pair| apart(system, pair).length()).fold(0.0, f64::max)
}

/// By particle, whether it is among the `chosen`, or has to be known for their terms and special pairs to come out whole.
pub(super) fn with_partners(system: &System, chosen: &[bool]) -> Vec<bool> {
    let mut known = chosen.to_vec();
    for _ in 0..system.special_bonds.pair.len() {
        let cut = system.topology.bonds.atoms.par_iter().filter(|&&[a, b]| known[a as usize] != known[b as usize]);
        cut.flatten_iter().copied().collect::<Vec<u32>>().into_iter().for_each(|atom| known[atom as usize] = true);
    }
    let sets =
        terms_of(&system.forces).map(|term| term.1).chain(system.topology.exclusions.iter().map(|pair| &pair[..]));
    for &atom in sets.filter(|atoms| atoms.iter().any(|&atom| chosen[atom as usize])).flatten() {
        known[atom as usize] = true;
    }
    known
}
