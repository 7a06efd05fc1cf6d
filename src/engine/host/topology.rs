//! The system's bonded terms and special pairs among a host's particles.
//!
//! An id may be there several times, as an owned particle and its periodic ghosts. A partner is then the nearest copy.

use glam::DVec3;
use rayon::prelude::*;

use super::catalog::Catalog;
use super::particles::HostParticles;
use crate::engine::neighbors::{Term, group_by_owner};
use crate::error::{Error, Result};
use crate::gpu::SHARE;
use crate::system::{BondedForce, Interaction, SpecialPair};

/// How far a particle may move, as a part of the distance between two copies, before partners are sought again.
const TRUSTED_MOVE: f64 = 0.1;

type Tuple = [u32; BondedForce::MOST_ATOMS];

/// The terms of one bonded force.
struct Terms {
    force: u32,
    arity: usize,
    atoms: Vec<u32>,
    rows: Vec<u32>,
}

/// Terms and special pairs by the host's indices. Each holds at least one owned particle.
#[derive(Default)]
pub(super) struct Topology {
    terms: Vec<Terms>,
    pub specials: Vec<SpecialPair>,
    /// If partners were chosen among copies: the positions then, and the square of the move that is trusted.
    chosen_at: Option<(Vec<DVec3>, f64)>,
}

impl Topology {
    pub fn new(catalog: &Catalog, particles: &HostParticles<'_>) -> Result<Self> {
        if !catalog.links.flags.linked {
            return Ok(Self::default());
        }
        let copies = Copies::new(catalog, particles);
        let pairs_of = |&special: &SpecialPair| {
            let (copies, [a, b]) = (&copies, special.atoms);
            [[a, b], [b, a]].into_iter().flat_map(move |[own, other]| {
                copies.owned(own).filter_map(move |own| {
                    let other = copies.nearest(other, own)?;
                    Some(SpecialPair { atoms: [own.min(other), own.max(other)], ..special })
                })
            })
        };
        let mut specials: Vec<_> = catalog.specials.par_iter().flat_map_iter(pairs_of).collect();
        specials.par_sort_unstable_by_key(|special| special.atoms);
        specials.dedup_by_key(|special| special.atoms);
        let bonded = (0..).zip(&catalog.system.forces).filter_map(|(index, force)| match &force.interaction {
            Interaction::Bonded(force) => Some(copies.terms(index, force)),
            _ => None,
        });
        Ok(Self {
            terms: bonded.collect::<Result<_>>()?,
            specials,
            chosen_at: copies.squared_spacing().map(|gap| (particles.positions.to_vec(), TRUSTED_MOVE.powi(2) * gap)),
        })
    }

    pub fn terms(&self) -> impl Iterator<Item = Term<'_>> {
        self.terms.iter().flat_map(|terms| {
            terms.atoms.chunks_exact(terms.arity).zip(&terms.rows).map(|(atoms, &row)| (terms.force, atoms, row))
        })
    }

    /// Whether the partners are still the nearest copies, now that the same particles are at `positions`.
    pub fn holds(&self, positions: &[DVec3]) -> bool {
        self.chosen_at.as_ref().is_none_or(|(before, limit)| {
            before
                .par_iter()
                .zip(positions)
                .with_min_len(SHARE)
                .all(|(before, now)| before.distance_squared(*now) < *limit)
        })
    }
}

/// For each particle of the system, an *atom* here, the host's indices that have its id.
struct Copies<'a> {
    particles: &'a HostParticles<'a>,
    ids: &'a [u64],
    starts: Vec<u32>,
    indices: Vec<u32>,
}

impl<'a> Copies<'a> {
    fn new(catalog: &'a Catalog, particles: &'a HostParticles<'a>) -> Self {
        let known = |(index, &id): (usize, &u64)| Some((catalog.index_of(id)? as u32, index as u32));
        let known: Vec<_> = particles.ids.par_iter().enumerate().filter_map(known).collect();
        let (starts, indices) = group_by_owner(catalog.ids.len(), &known);
        Self { particles, ids: &catalog.ids, starts, indices }
    }

    fn of(&self, atom: u32) -> &[u32] {
        &self.indices[self.starts[atom as usize] as usize..self.starts[atom as usize + 1] as usize]
    }

    fn is_owned(&self, index: u32) -> bool {
        (index as usize) < self.particles.owned()
    }

    fn owned(&self, atom: u32) -> impl Iterator<Item = u32> {
        self.of(atom).iter().copied().filter(|&index| self.is_owned(index))
    }

    fn squared_distance(&self, first: u32, second: u32) -> f64 {
        let HostParticles { bounds, positions, .. } = self.particles;
        bounds.nearest(positions[first as usize] - positions[second as usize]).length_squared()
    }

    fn nearest(&self, atom: u32, to: u32) -> Option<u32> {
        let nearer = |a: &u32, b: &u32| self.squared_distance(*a, to).total_cmp(&self.squared_distance(*b, to));
        self.of(atom).iter().copied().min_by(nearer)
    }

    /// The square of the least distance between two copies of an atom, if any has two.
    fn squared_spacing(&self) -> Option<f64> {
        let gaps = (0..self.ids.len() as u32).into_par_iter().flat_map_iter(|atom| {
            let copies = self.of(atom);
            (1..copies.len()).flat_map(move |late| (0..late).map(move |early| [copies[early], copies[late]]))
        });
        gaps.map(|[first, second]| self.squared_distance(first, second)).min_by(f64::total_cmp)
    }

    /// The term over `atoms` in which `index` has the place `role`: each member is nearest to the one next to it.
    fn follow(&self, atoms: &[u32], role: usize, index: u32) -> Result<Tuple> {
        let mut tuple = Tuple::default();
        tuple[role] = index;
        let onwards = (role + 1..atoms.len()).map(|place| (place, place - 1));
        for (place, beside) in onwards.chain((0..role).rev().map(|place| (place, place + 1))) {
            tuple[place] =
                self.nearest(atoms[place], tuple[beside]).ok_or_else(|| self.missing(index, atoms[place]))?;
        }
        Ok(tuple)
    }

    fn missing(&self, index: u32, atom: u32) -> Error {
        let id = self.ids[atom as usize];
        let fault = format!("is in a bonded term with particle {id}, which is not beside it, owned or as a ghost");
        self.particles.blame(index as usize, &fault).involving([id])
    }

    /// Appends each instance of one term that holds an owned particle.
    fn add_instances(&self, atoms: &[u32], row: u32, found: &mut Terms) -> Result<()> {
        let is_unique = atoms.iter().all(|&atom| self.of(atom).len() == 1);
        for (role, index) in (0..atoms.len()).flat_map(|role| self.owned(atoms[role]).map(move |index| (role, index))) {
            let tuple = self.follow(atoms, role, index)?;
            let owned = || (0..atoms.len()).filter(|&place| self.is_owned(tuple[place]));
            // Every owned member gathers from this instance, so each must have found the same one.
            for place in owned().filter(|&place| !is_unique && place != role) {
                if self.follow(atoms, place, tuple[place])? != tuple {
                    return Err(self.missing(index, atoms[place]));
                }
            }
            if owned().next() == Some(role) {
                found.atoms.extend(&tuple[..atoms.len()]);
                found.rows.push(row);
            }
        }
        Ok(())
    }

    fn terms(&self, force: u32, terms: &BondedForce) -> Result<Terms> {
        let none = || Terms { force, arity: terms.arity, atoms: Vec::new(), rows: Vec::new() };
        let shares = terms.atoms.par_chunks(SHARE * terms.arity).zip(terms.term_rows.par_chunks(SHARE));
        let shares = shares.map(|(atoms, rows)| {
            let mut found = none();
            let mut share = atoms.chunks_exact(terms.arity).zip(rows);
            share.try_for_each(|(atoms, &row)| self.add_instances(atoms, row, &mut found)).map(|()| found)
        });
        let mut all = none();
        for share in shares.collect::<Vec<_>>() {
            let share = share?;
            all.atoms.extend(share.atoms);
            all.rows.extend(share.rows);
        }
        Ok(all)
    }
}
