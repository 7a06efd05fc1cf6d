//! Constraints, in the sets that must be solved together.

use super::{Constraint, State, System};

/// Particles that constraints join, directly or through one another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cluster {
    /// By index, ascending.
    pub atoms: Vec<u32>,
    /// Their atoms are places in `atoms`.
    pub constraints: Vec<Constraint>,
}

impl System {
    /// Whether a length in `state` is further off than any step leaves it, as in positions from a file.
    pub(crate) fn is_off_constraints(&self, state: &State) -> bool {
        const MOST_ERROR: f64 = 1e-5;
        self.constraints.iter().any(|constraint| {
            let [a, b] = constraint.atoms.map(|atom| state.positions[atom as usize]);
            (state.bounds.nearest(a - b).length() / constraint.length - 1.0).abs() > MOST_ERROR
        })
    }

    /// Every cluster, in the order of their first atoms.
    pub(crate) fn constraint_clusters(&self) -> Vec<Cluster> {
        const FREE: u32 = u32::MAX;
        if self.constraints.is_empty() {
            return Vec::new();
        }
        // A forest in which every parent has a lower index than its children.
        let mut parents = vec![FREE; self.len()];
        let root = |parents: &mut [u32], atom: u32| {
            let mut atom = atom as usize;
            parents[atom] = parents[atom].min(atom as u32);
            while parents[atom] as usize != atom {
                parents[atom] = parents[parents[atom] as usize];
                atom = parents[atom] as usize;
            }
            atom
        };
        for constraint in &self.constraints {
            let [a, b] = constraint.atoms.map(|atom| root(&mut parents, atom));
            parents[a.max(b)] = a.min(b) as u32;
        }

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
