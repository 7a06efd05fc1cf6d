//! Finds room for copies of a molecule, with the counter-ions that keep the charge as it is.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, DVec4};
use rand::Rng;
use rand_chacha::ChaCha8Rng;

use crate::error::{Error, Result};
use crate::picture::contact_distances;
use crate::system::{Particle, PointGrid, Stage, System};

/// So many places are tried for each molecule, until about so many particles have been placed.
const ATTEMPTS: usize = 200;
const MOST_ADDED: usize = 12;
/// The most molecules of one kind in a neutral set.
const MOST_IONS: usize = 4;

pub(super) fn charge_of(system: &System, molecule: &[u32]) -> f64 {
    molecule.iter().map(|&atom| system.particles.charges[atom as usize]).sum()
}

/// A net charge up to this comes from the rounding of partial charges.
pub(super) fn neutral_within(system: &System) -> f64 {
    0.01 * system.particles.charges.iter().fold(0.0, |largest, charge| charge.abs().max(largest))
}

pub(super) struct Insertion<'a> {
    system: &'a System,
    /// Molecules whose charges cancel, each as a system of its own.
    set: Vec<System>,
    /// The contact distance of each species.
    contacts: Vec<f64>,
}

impl<'a> Insertion<'a> {
    /// It copies the smallest molecule that holds `species`, or makes a lone particle if there is none.
    pub fn new(system: &'a System, stage: &Stage, species: usize) -> Result<Self> {
        let name = &system.species.get(species).ok_or_else(|| Error::input("there is no such species to add"))?.name;
        let mut molecules = system.pieces();
        molecules.sort_by_key(Vec::len);
        let copy = |atoms: &[u32]| {
            let mut copy = system.clone();
            copy.rearrange(atoms);
            copy.state.positions = if atoms.is_empty() { Vec::new() } else { system.state.whole(atoms) };
            copy.particles
                .selections
                .iter_mut()
                .for_each(|bits| *bits &= !stage.frozen.map_or(0, |frozen| frozen.bit()));
            copy
        };
        let lone = |species: usize| {
            let mut lone = copy(&[]);
            lone.add_particle(Particle::new(species as u32, DVec3::ZERO));
            lone
        };
        let holds =
            |atoms: &&Vec<u32>| atoms.iter().any(|&atom| system.particles.species[atom as usize] as usize == species);
        let wanted = molecules.iter().find(holds).map_or_else(|| lone(species), |atoms| copy(atoms));

        let net = |molecule: &System| molecule.particles.charges.iter().sum::<f64>();
        let (charge, tolerance) = (net(&wanted), neutral_within(system).max(neutral_within(&wanted)));
        let set = if charge.abs() <= tolerance {
            vec![wanted]
        } else {
            let cancels = |other: f64| {
                let mut counts = (1..=MOST_IONS).flat_map(|own| (1..=MOST_IONS).map(move |others| (own, others)));
                counts.find(|&(own, others)| (own as f64 * charge + others as f64 * other).abs() <= tolerance)
            };
            let present = molecules.iter().find_map(|atoms| Some((cancels(charge_of(system, atoms))?, copy(atoms))));
            let mut absent =
                (0..system.species.len()).filter(|&other| !system.particles.species.contains(&(other as u32)));
            let found = present
                .or_else(|| absent.find_map(|other| Some((cancels(system.species[other].charge)?, lone(other)))));
            let refusal =
                || Error::input(format!("`{name}` is charged, and the scene has no counter-ion to add with it"));
            let ((own, others), counter_ion) = found.ok_or_else(refusal)?;
            [vec![wanted; own], vec![counter_ion; others]].concat()
        };
        Ok(Self { system, set, contacts: contact_distances(system) })
    }

    /// Places whole sets, at rest, wherever a random `site` has room. The result is for [`System::merge`].
    pub fn fill(&self, random: &mut ChaCha8Rng, site: impl Fn(&mut ChaCha8Rng) -> Option<DVec3>) -> System {
        let (system, bounds) = (self.system, self.system.state.bounds);
        let mut added = self.set[0].clone();
        added.rearrange(&[]);
        let reach = self.contacts.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let mut others = PointGrid::new(&bounds, system.dimensions, reach, system.len() + MOST_ADDED);
        system.state.positions.iter().for_each(|&position| others.insert(position));
        let mut species = system.particles.species.clone();
        let mut last_id = system.particles.ids.last().map_or(0, |&last| last).max(system.reserved_ids);
        let mut last_molecule = system.particles.molecules.iter().copied().max().unwrap_or(0).max(last_id);

        while added.len() < MOST_ADDED {
            let mut placed = Vec::new();
            for molecule in &self.set {
                let attempt = |_| {
                    let (centre, turn) = (site(random)?, random_turn(system.dimensions, random));
                    let own = &molecule.state.positions;
                    let middle = own.iter().sum::<DVec3>() / own.len() as f64;
                    let places: Vec<DVec3> = own.iter().map(|&place| centre + turn * (place - middle)).collect();
                    let has_room = |(&place, &own): (&DVec3, &u32)| self.has_room(&others, &species, place, own);
                    (is_in_box(system, centre) && places.iter().zip(&molecule.particles.species).all(has_room))
                        .then_some((places, turn))
                };
                let Some((places, turn)) = (0..ATTEMPTS).find_map(attempt) else { return added };
                let mut copy = molecule.clone();
                places.iter().for_each(|&place| others.insert(place));
                species.extend(&copy.particles.species);
                (copy.state.positions, copy.state.images) = places.into_iter().map(|place| bounds.wrap(place)).unzip();
                copy.state
                    .velocities
                    .iter_mut()
                    .chain(&mut copy.state.angular_momenta)
                    .for_each(|motion| *motion = DVec3::ZERO);
                copy.state.orientations.iter_mut().for_each(|orientation| *orientation = turn * *orientation);
                copy.particles.ids = (last_id + 1..).take(copy.len()).collect();
                (last_id, last_molecule) = (last_id + copy.len() as u64, last_molecule + 1);
                copy.particles.molecules.iter_mut().filter(|id| **id != 0).for_each(|id| *id = last_molecule);
                placed.push(copy);
            }
            placed.iter().for_each(|copy| added.merge(copy));
        }
        added
    }

    /// Whether a particle of the species `own` would be within the walls and clear of the `others`, which have these `species`.
    fn has_room(&self, others: &PointGrid, species: &[u32], place: DVec3, own: u32) -> bool {
        let (contact, system) = (self.contacts[own as usize], self.system);
        let mut is_clear = true;
        others.visit_near(place, |other, away| {
            is_clear &= 2.0 * away.length() >= contact + self.contacts[species[other] as usize];
        });
        let (bounds, time) = (&system.state.bounds, system.state.contacts.time);
        let from_faces = (DVec3::splat(0.5) - (bounds.fractions(place - bounds.origin) - 0.5).abs()) * bounds.lengths;
        is_clear
            && (0..system.dimensions).all(|axis| bounds.periodic[axis] || from_faces[axis] >= contact)
            && system.walls(|_| None).iter().all(|wall| wall.distance(place, time).0 >= contact)
    }
}

fn is_in_box(system: &System, position: DVec3) -> bool {
    let fractions = system.state.bounds.fractions(position - system.state.bounds.origin);
    (0..system.dimensions).all(|axis| (0.0..1.0).contains(&fractions[axis]))
}

fn random_turn(dimensions: usize, random: &mut ChaCha8Rng) -> DQuat {
    match dimensions {
        2 => DQuat::from_rotation_z(TAU * random.random::<f64>()),
        _ => DQuat::from_vec4((DVec4::from_array(random.random()) - 0.5).normalize_or(DVec4::W)),
    }
}
