//! Particles that hang together: as molecules, and as the sets of constraints that must be solved at once.

use super::{Constraint, Interaction, State, System};

/// The parent of a particle that no link holds.
const FREE: u32 = u32::MAX;

/// The parent of each of `count` particles in a forest whose trees are what `links` join. A parent has a lower index
/// than its children, a root is its own, and a particle without links has one past all indices.
pub(crate) fn forest(count: usize, links: impl Iterator<Item = [u32; 2]>) -> Vec<u32> {
    let mut parents = vec![FREE; count];
    let root = |parents: &mut [u32], atom: u32| {
        let mut atom = atom as usize;
        parents[atom] = parents[atom].min(atom as u32);
        while parents[atom] as usize != atom {
            parents[atom] = parents[parents[atom] as usize];
            atom = parents[atom] as usize;
        }
        atom
    };
    for link in links {
        let [a, b] = link.map(|atom| root(&mut parents, atom));
        parents[a.max(b)] = a.min(b) as u32;
    }
    parents
}

/// For each of `count` particles, the lowest index of those that `links` join it to.
pub(crate) fn roots(count: usize, links: impl Iterator<Item = [u32; 2]>) -> Vec<u32> {
    let mut roots = forest(count, links);
    for atom in 0..count {
        roots[atom] = if roots[atom] == FREE { atom as u32 } else { roots[roots[atom] as usize] };
    }
    roots
}

/// The `atoms` in sets that share one of the [`roots`], in the order of those.
pub(crate) fn by_root(mut atoms: Vec<u32>, roots: &[u32]) -> Vec<Vec<u32>> {
    atoms.sort_by_key(|&atom| roots[atom as usize]);
    atoms.chunk_by(|&a, &b| roots[a as usize] == roots[b as usize]).map(<[u32]>::to_vec).collect()
}

/// Particles that constraints join, directly or through one another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cluster {
    /// By index, ascending.
    pub atoms: Vec<u32>,
    /// Their atoms are places in `atoms`.
    pub constraints: Vec<Constraint>,
}

impl Constraint {
    /// Whether its length in `state` is further off than any step leaves it, as in positions from a file.
    #[inline]
    pub(super) fn is_off(&self, state: &State) -> bool {
        const MOST_ERROR: f64 = 1e-5;
        let [a, b] = self.atoms.map(|atom| state.positions[atom as usize]);
        (state.bounds.nearest(a - b).length() - self.length).abs() > MOST_ERROR * self.length
    }
}

impl System {
    /// Whether any body or constraint [is off](Constraint::is_off).
    pub(crate) fn is_off_constraints(&self, state: &State) -> bool {
        self.constraints.iter().any(|constraint| constraint.is_off(state))
            || self.bodies.iter().any(|body| body.is_off(state))
    }

    /// The pairs that bonds and constraints join.
    pub(crate) fn bonded_pairs(&self) -> impl Iterator<Item = [u32; 2]> {
        self.topology.bonds.atoms.iter().copied().chain(self.constraints.iter().map(|constraint| constraint.atoms))
    }

    /// For each particle, the lowest index of those that bonds, constraints and bonded terms join it to.
    pub(crate) fn connected_molecules(&self) -> Vec<u32> {
        self.connected_by(std::iter::empty())
    }

    /// The sets of particles that come and go together, in the order of their first: those that are connected in any
    /// way, or share a molecule id.
    pub(crate) fn pieces(&self) -> Vec<Vec<u32>> {
        let molecules = self.particles.by_molecule();
        let sets = molecules.iter().chain(self.bodies.iter().map(|body| &body.sites));
        let within = sets.flat_map(|atoms| atoms.iter().map(|&atom| [atoms[0], atom]));
        let sites = self.virtual_sites.iter().flat_map(|own| own.parents.iter().map(|&parent| [own.site, parent]));
        let roots = self.connected_by(within.chain(sites).chain(self.topology.exclusions.iter().copied()));
        by_root((0..self.len() as u32).collect(), &roots)
    }

    fn connected_by(&self, more: impl Iterator<Item = [u32; 2]>) -> Vec<u32> {
        let terms = self.forces.iter().filter_map(|force| match &force.interaction {
            Interaction::Bonded(force) => Some(force.atoms.chunks(force.arity.max(1))),
            _ => None,
        });
        let links = terms.flatten().flat_map(|atoms| atoms.windows(2)).map(|link| [link[0], link[1]]);
        roots(self.len(), links.chain(self.bonded_pairs()).chain(more))
    }

    /// Every cluster, in the order of their first atoms.
    pub(crate) fn constraint_clusters(&self) -> Vec<Cluster> {
        if self.constraints.is_empty() {
            return Vec::new();
        }
        let parents = forest(self.len(), self.constraints.iter().map(|constraint| constraint.atoms));
        let mut clusters: Vec<Cluster> = Vec::new();
        let mut homes = vec![(0, 0); self.len()];
        for (atom, &parent) in parents.iter().enumerate().filter(|&(_, &parent)| parent != FREE) {
            let number = if parent as usize == atom { clusters.len() } else { homes[parent as usize].0 };
            clusters.resize_with(clusters.len().max(number + 1), Cluster::default);
            homes[atom] = (number, clusters[number].atoms.len() as u32);
            clusters[number].atoms.push(atom as u32);
        }
        for constraint in &self.constraints {
            let [(number, a), (_, b)] = constraint.atoms.map(|atom| homes[atom as usize]);
            clusters[number].constraints.push(Constraint::new([a, b], constraint.length));
        }
        clusters
    }
}
