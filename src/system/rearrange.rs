//! Taking particles out of a system and putting them back, with all that refers to them.

use super::{Body, BondedForce, Connections, Force, Interaction, Particles, ShearSpring, System};

impl System {
    /// Keeps the particles whose flag is set, and whatever holds only those.
    pub(crate) fn retain(&mut self, kept: &[bool]) {
        self.rearrange(&(0..).zip(kept).filter_map(|(index, &kept)| kept.then_some(index)).collect::<Vec<_>>());
    }

    /// Removes the particles whose flag is set, and gives them as a system of their own.
    pub(crate) fn split_off(&mut self, taken: &[bool]) -> Self {
        let mut part = self.clone();
        part.retain(taken);
        self.retain(&taken.iter().map(|taken| !taken).collect::<Vec<_>>());
        part
    }

    /// Takes in a `part` that was [split off](Self::split_off), at its present positions and with no contacts.
    pub(crate) fn merge(&mut self, part: &Self) {
        let (first, mut part) = (self.len(), part.clone());
        part.state.contacts.springs.clear();
        part.renumber(|index| Some(index + first as u32));
        fn join<T: Clone + Default>(own: &mut Vec<T>, first: usize, more: Vec<T>, count: usize) {
            if !(own.is_empty() && more.is_empty()) {
                own.resize(first, T::default());
                own.extend(more);
                own.resize(count, T::default());
            }
        }
        let count = first + part.len();
        macro_rules! join {
            ($whole:ident: $($field:ident),*) => {
                $(join(&mut self.$whole.$field, first, part.$whole.$field, count);)*
            };
        }
        join!(particles: ids, species, masses, charges, molecules, selections, shapes, reaches, labels, diameters, moments);
        join!(state: positions, images, velocities, orientations, angular_momenta);
        for (name, values) in part.particles.attributes {
            join(self.particles.attributes.entry(name).or_default(), first, values, count);
        }
        for (name, values) in part.particles.charge_slopes {
            join(self.particles.charge_slopes.entry(name).or_default(), first, values, count);
        }
        self.topology.bonds.append(part.topology.bonds);
        self.topology.angles.append(part.topology.angles);
        self.topology.dihedrals.append(part.topology.dihedrals);
        self.topology.impropers.append(part.topology.impropers);
        self.topology.exclusions.extend(part.topology.exclusions);
        self.constraints.extend(part.constraints);
        self.bodies.extend(part.bodies);
        self.virtual_sites.extend(part.virtual_sites);
        for (own, more) in bonded(&mut self.forces).zip(bonded(&mut part.forces)) {
            own.atoms.append(&mut more.atoms);
            own.term_rows.append(&mut more.term_rows);
        }
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.sort_by_key(|&index| self.particles.ids[index as usize]);
        self.rearrange(&order);
        self.sort_tuples();
    }

    /// Puts terms in the order of their particles, so that it does not matter in which parts those came.
    pub(crate) fn sort_tuples(&mut self) {
        self.constraints.sort_by_key(|constraint| constraint.atoms);
        self.bodies.sort_by_key(|body| body.sites[0]);
        self.virtual_sites.sort_by_key(|own| own.site);
        self.topology.exclusions.sort_unstable();
        self.topology.bonds.sort();
        self.topology.angles.sort();
        self.topology.dihedrals.sort();
        self.topology.impropers.sort();
        for force in bonded(&mut self.forces) {
            let mut terms: Vec<_> = force.terms().collect();
            terms.sort_unstable();
            let atoms = terms.iter().flat_map(|term| term.0).copied().collect();
            (force.term_rows, force.atoms) = (terms.iter().map(|term| term.1 as u32).collect(), atoms);
        }
    }

    /// Keeps the particles with these indices, in this order.
    pub(crate) fn rearrange(&mut self, order: &[u32]) {
        fn pick<T: Clone + Default>(values: &mut Vec<T>, order: &[u32]) {
            if !values.is_empty() {
                *values = order.iter().map(|&index| values.get(index as usize).cloned().unwrap_or_default()).collect();
            }
        }
        let mut indices = vec![None; self.len()];
        order.iter().zip(0..).for_each(|(&old, new)| indices[old as usize] = Some(new));
        macro_rules! pick {
            ($whole:ident: $($field:ident),*) => { $(pick(&mut self.$whole.$field, order);)* };
        }
        pick!(particles: ids, species, masses, charges, molecules, selections, shapes, reaches, labels, diameters, moments);
        pick!(state: positions, images, velocities, orientations, angular_momenta);
        let Particles { attributes, charge_slopes, .. } = &mut self.particles;
        attributes.values_mut().chain(charge_slopes.values_mut()).for_each(|values| pick(values, order));
        self.renumber(|index| indices.get(index as usize).copied().flatten());
    }

    /// Gives the particles of every tuple their `new_index`, and drops the tuples of those that have none.
    fn renumber(&mut self, new_index: impl Fn(u32) -> Option<u32> + Copy) {
        let renumber =
            |atoms: &mut [u32]| atoms.iter_mut().all(|atom| new_index(*atom).map(|new| *atom = new).is_some());
        self.state.contacts.springs.retain_mut(|ShearSpring { pair, .. }| {
            let particles = if pair[1] < ShearSpring::FIRST_WALL { 2 } else { 1 };
            renumber(&mut pair[..particles])
        });
        self.topology.bonds.retain(renumber);
        self.topology.angles.retain(renumber);
        self.topology.dihedrals.retain(renumber);
        self.topology.impropers.retain(renumber);
        self.topology.exclusions.retain_mut(|atoms| renumber(atoms));
        self.constraints.retain_mut(|constraint| renumber(&mut constraint.atoms));
        bonded(&mut self.forces).for_each(|force| force.retain(renumber));
        self.variables.sets.values_mut().for_each(|set| set.renumber(new_index));
        let rest = |body: &Body| {
            let sites = body.sites.iter().zip(&body.shape);
            let sites: Vec<_> = sites.filter_map(|(&site, &place)| Some((new_index(site)?, place))).collect();
            match sites.len() {
                0 | 1 => None,
                all if all == body.sites.len() => {
                    Some(Body { sites: sites.iter().map(|site| site.0).collect(), shape: body.shape.clone() })
                }
                _ => Body::new(sites),
            }
        };
        self.bodies = self.bodies.iter().filter_map(rest).collect();
        self.virtual_sites
            .retain_mut(|own| renumber(std::slice::from_mut(&mut own.site)) && renumber(&mut own.parents));
    }
}

impl<const N: usize> Connections<N> {
    pub(super) fn retain(&mut self, spared: impl Fn(&mut [u32]) -> bool) {
        let kept: Vec<bool> = self.atoms.iter_mut().map(|atoms| spared(atoms)).collect();
        keep(&mut self.atoms, &kept);
        keep(&mut self.types, &kept);
    }

    fn append(&mut self, more: Self) {
        self.atoms.extend(more.atoms);
        self.types.extend(more.types);
    }

    fn sort(&mut self) {
        let mut all: Vec<_> = self.atoms.iter().copied().zip(self.types.iter().copied()).collect();
        all.sort_unstable();
        (self.atoms, self.types) = all.into_iter().unzip();
    }
}

impl BondedForce {
    pub(super) fn retain(&mut self, spared: impl Fn(&mut [u32]) -> bool) {
        let kept: Vec<bool> = self.atoms.chunks_exact_mut(self.arity.max(1)).map(spared).collect();
        let kept_atoms: Vec<bool> = kept.iter().flat_map(|&kept| std::iter::repeat_n(kept, self.arity)).collect();
        keep(&mut self.atoms, &kept_atoms);
        keep(&mut self.term_rows, &kept);
    }
}

pub(super) fn bonded(forces: &mut [Force]) -> impl Iterator<Item = &mut BondedForce> {
    forces.iter_mut().filter_map(|force| match &mut force.interaction {
        Interaction::Bonded(bonded) => Some(bonded),
        _ => None,
    })
}

pub(super) fn keep<T>(values: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    values.retain(|_| kept.next() != Some(&false));
}
