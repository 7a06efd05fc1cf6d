//! Particles that an app handles one by one, as entities.

use std::collections::BTreeMap;
use std::time::Instant;

use bevy::prelude::*;

use super::Session;
use super::stepping::Frame;
use crate::error::{Error, Result};
use crate::simulation::Simulation;
use crate::system::{Particle, System};

/// A particle. Spawning, changing and despawning it reach the device in the same frame's upload.
///
/// After the frame's steps it holds the new state, and so does the entity's [`Transform`] if it has one. That does not
/// count as a change. The entity is despawned when its particle is removed, or when another scene starts.
///
/// A frame's changes go in together. If the simulation refuses one, it takes none, the new bodies are despawned, and
/// [`Session::error`] says why.
#[derive(Component, Clone, Copy, Debug, Default, Deref, DerefMut)]
pub struct Body(pub Particle);

/// The id of a [`Body`]'s particle, which a new body gets when it is uploaded.
///
/// Spawn one to get an entity for a particle that the scene made.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable)]
#[require(Body)]
pub struct ParticleId(pub u64);

/// The entities whose particles are in the simulation.
#[derive(Resource, Default)]
pub(super) struct Tracked {
    ids: BTreeMap<Entity, u64>,
    generation: u64,
}

impl Tracked {
    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }
}

#[derive(Default)]
struct Changes {
    added: Vec<Particle>,
    changed: Vec<(u64, Particle)>,
    removed: Vec<u64>,
}

impl Changes {
    /// Gives the ids of the added particles.
    fn apply(&self, simulation: &mut Simulation) -> Result<Vec<u64>> {
        let system = simulation.system()?;
        let species = system.species.len();
        let mut particles = self.added.iter().chain(self.changed.iter().map(|(_, particle)| particle));
        if let Some(particle) = particles.find(|particle| particle.species as usize >= species) {
            return Err(Error::input(format!("a body has species {}, but the scene has {species}", particle.species)));
        }
        let changed = self.changed.iter().filter_map(|(id, particle)| Some((system.index_of(*id)?, particle)));
        let changed: Vec<(usize, &Particle)> = changed.collect();
        let removed: Vec<u64> = self.removed.iter().copied().filter(|&id| system.index_of(id).is_some()).collect();
        let only_moves = |&(index, particle): &(usize, &Particle)| {
            (system.particles.species[index], system.particles.molecules[index])
                == (particle.species, particle.molecule)
        };
        if self.added.is_empty() && removed.is_empty() && changed.iter().all(only_moves) {
            // Of two entities that stand for one particle, the later prevails.
            let moved: BTreeMap<usize, Particle> =
                changed.into_iter().map(|(index, &particle)| (index, particle)).collect();
            return simulation.write_particles(&Vec::from_iter(moved)).map(|()| Vec::new());
        }
        simulation.try_edit(|system| {
            for (index, particle) in changed {
                system.state.set(index, particle);
                set_species_and_molecule(system, index, particle);
            }
            // Adding first keeps a new particle from taking the id of one that goes.
            let ids = self.added.iter().map(|&particle| system.add_particle(particle)).collect();
            system.remove_particles(&removed).map(|()| ids)
        })
    }
}

fn set_species_and_molecule(system: &mut System, index: usize, particle: &Particle) {
    let (particles, species) = (&mut system.particles, &system.species[particle.species as usize]);
    particles.molecules[index] = particle.molecule;
    if std::mem::replace(&mut particles.species[index], particle.species) != particle.species {
        (particles.masses[index], particles.charges[index]) = (species.mass, species.charge);
        if let Some(shape) = particles.shapes.get_mut(index) {
            *shape = species.shape.unwrap_or_default();
        }
    }
}

/// Despawns the bodies of a simulation that is gone.
pub(super) fn clear(mut commands: Commands, session: Res<Session>, mut tracked: ResMut<Tracked>) {
    if std::mem::replace(&mut tracked.generation, session.generation()) != session.generation() {
        for entity in std::mem::take(&mut tracked.ids).into_keys() {
            commands.entity(entity).try_despawn();
        }
    }
}

pub(super) fn upload(
    mut commands: Commands,
    mut session: ResMut<Session>,
    mut tracked: ResMut<Tracked>,
    mut frame: ResMut<Frame>,
    bodies: Query<(Entity, Ref<Body>, Option<&ParticleId>)>,
) {
    if bodies.is_empty() && tracked.is_empty() {
        return;
    }
    // A scene may take the place of the present one in the round that is under way.
    session.live();
    if session.scene().is_none() || (tracked.generation != session.generation() && !tracked.ids.is_empty()) {
        return;
    }
    tracked.generation = session.generation();
    let start = Instant::now();
    let (mut changes, mut newcomers) = (Changes::default(), Vec::new());
    changes.removed.extend(tracked.ids.extract_if(.., |&entity, _| !bodies.contains(entity)).map(|(_, id)| id));
    for (entity, body, id) in &bodies {
        match (tracked.ids.get(&entity), id) {
            (Some(&id), _) => changes.changed.extend(body.is_changed().then_some((id, body.0))),
            (None, Some(id)) => drop(tracked.ids.insert(entity, id.0)),
            (None, None) => {
                changes.added.push(body.0);
                newcomers.push(entity);
            }
        }
    }
    if changes.added.len() + changes.changed.len() + changes.removed.len() > 0
        && let Some(applied) = session.simulation().map(|simulation| changes.apply(simulation))
    {
        let mut ids = session.report(applied).into_iter().flatten();
        for entity in newcomers {
            match ids.next() {
                Some(id) => {
                    tracked.ids.insert(entity, id);
                    commands.entity(entity).try_insert(ParticleId(id));
                }
                None => commands.entity(entity).try_despawn(),
            }
        }
    }
    frame.upload += start.elapsed();
}

pub(super) fn download(
    mut commands: Commands,
    mut session: ResMut<Session>,
    mut tracked: ResMut<Tracked>,
    mut frame: ResMut<Frame>,
    mut bodies: Query<(&mut Body, Option<&mut Transform>)>,
) {
    if tracked.ids.is_empty() || tracked.generation != session.generation() {
        return;
    }
    let start = Instant::now();
    let Some(Ok(system)) = session.live().peek().map(Simulation::system) else { return };
    frame.read_back += start.elapsed();
    tracked.ids.retain(|&entity, &mut id| {
        let Some(index) = system.index_of(id) else {
            commands.entity(entity).try_despawn();
            return false;
        };
        if let Ok((mut body, transform)) = bodies.get_mut(entity) {
            let particle = Particle {
                species: system.particles.species[index],
                position: system.state.positions[index],
                velocity: system.state.velocities[index],
                orientation: system.state.orientations.get(index).copied(),
                molecule: system.particles.molecules[index],
            };
            body.bypass_change_detection().0 = particle;
            if let Some(mut transform) = transform {
                transform.translation = particle.position.as_vec3();
                transform.rotation = particle.orientation.map_or(transform.rotation, |turn| turn.as_quat());
            }
        }
        true
    });
}
