//! Heats, cools, adds and removes the particles under a circle in the picture, through the whole depth of the box.

use glam::{DVec3, Vec2, Vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::canvas::Canvas;
use super::touch::{Tool, Touch};
use crate::error::Result;
use crate::picture::{Camera, Slice};
use crate::simulation::Simulation;
use crate::system::{Particle, SimulationBox, State, System};

/// Heating stops where a particle moves this fraction of its radius in a step, well before the run blows up.
const HOTTEST: f64 = 0.06;
/// What a stroke multiplies a velocity by.
const HEATING: f64 = 1.15;
const COOLING: f64 = 0.5;
/// Heating also adds a random velocity of up to this share of the top speed, so that particles at rest start to move.
const KICK: f64 = 0.15;
/// A stroke tries this many places, and fills at most that many.
const ATTEMPTS: usize = 200;
const MOST_ADDED: usize = 12;

pub(super) struct Brush {
    tool: Tool,
    camera: Camera,
    slice: Option<Slice>,
    place: Vec2,
    radius: f32,
    species: usize,
    /// Of the mean particle, or of the added species if that is larger.
    particle_radius: f64,
    random: ChaCha8Rng,
}

impl Brush {
    pub fn new(touch: &Touch, canvas: &Canvas, place: Vec2, seed: u64) -> Self {
        let added = canvas.renderer.as_ref().filter(|_| touch.tool == Tool::Add);
        Self {
            tool: touch.tool,
            camera: canvas.camera,
            slice: canvas.look.slice,
            place,
            radius: touch.brush_radius,
            species: touch.species,
            particle_radius: canvas.radius().max(added.map_or(0.0, |renderer| renderer.radius(touch.species))).into(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    pub fn stroke(mut self, simulation: &mut Simulation) -> Result<()> {
        let dt = simulation.stage().dt;
        let system = simulation.system()?;
        if self.tool == Tool::Add {
            let added = self.find_room(system);
            let add = |system: &mut System| added.iter().for_each(|&particle| _ = system.add_particle(particle));
            return if added.is_empty() { Ok(()) } else { simulation.edit(add) };
        }
        let covers = self.cover(&system.state.bounds);
        let covered: Vec<usize> = (0..system.len()).filter(|&index| covers(system.state.positions[index])).collect();
        let state = match self.tool {
            Tool::Remove if !covered.is_empty() => {
                let ids: Vec<u64> = covered.iter().map(|&index| system.particles.ids[index]).collect();
                return simulation.try_edit(|system| system.remove_particles(&ids));
            }
            Tool::Cool if !covered.is_empty() => cooled(system, &covered),
            Tool::Heat if !covered.is_empty() && dt > 0.0 => self.heated(system, &covered, dt),
            _ => return Ok(()),
        };
        simulation.write_state(state)
    }

    fn heated(&mut self, system: &System, covered: &[usize], dt: f64) -> State {
        let (mut state, masses) = (system.state.clone(), &system.particles.masses);
        let lightest = covered.iter().map(|&index| masses[index]).filter(|&mass| mass > 0.0).fold(f64::MAX, f64::min);
        let free_axes = if system.dimensions == 2 { DVec3::ONE.with_z(0.0) } else { DVec3::ONE };
        for &index in covered.iter().filter(|&&index| masses[index] > 0.0) {
            // Heavier particles stop at the same kinetic energy.
            let top_speed = HOTTEST * self.particle_radius / dt * (lightest / masses[index]).sqrt();
            let kick = KICK * top_speed * (2.0 * self.fractions() - 1.0) * free_axes;
            let velocity = &mut state.velocities[index];
            *velocity = (HEATING * *velocity + kick).clamp_length_max(top_speed.max(velocity.length()));
        }
        state
    }

    fn fractions(&mut self) -> DVec3 {
        DVec3::from_array(self.random.random())
    }

    /// Whether a position is in the circle and not sliced away.
    fn cover(&self, bounds: &SimulationBox) -> impl Fn(DVec3) -> bool + use<> {
        let (camera, centre, radius, origin) = (self.camera, self.place, self.radius, bounds.origin);
        let (normal, offset) = self.slice.map_or((Vec3::ZERO, 1.0), |slice| slice.plane(bounds));
        let aspect = self.aspect();
        move |position| {
            let point = (position - origin).as_vec3();
            let (place, depth) = camera.project(point);
            depth > 0.0 && ((place - centre) * aspect).length() < radius && point.dot(normal) <= offset
        }
    }

    /// Particles at rest, under the circle, inside the box and its walls, and clear of all others.
    fn find_room(&mut self, system: &System) -> Vec<Particle> {
        let (bounds, clearance) = (system.state.bounds, 2.0 * self.particle_radius);
        let covers = self.cover(&bounds);
        let mut added: Vec<Particle> = Vec::new();
        if self.species >= system.species.len() {
            return added;
        }
        for _ in 0..ATTEMPTS {
            let position = self.random_position(system);
            let is_clear = |other: &DVec3| bounds.nearest(*other - position).length_squared() > clearance * clearance;
            if covers(position)
                && is_inside(system, position, clearance)
                && added.iter().all(|particle| is_clear(&particle.position))
                && system.state.positions.par_iter().all(is_clear)
            {
                added.push(Particle::new(self.species as u32, position));
            }
            if added.len() == MOST_ADDED {
                break;
            }
        }
        added
    }

    /// A point under the square around the circle, at about the depth of the box.
    fn random_position(&mut self, system: &System) -> DVec3 {
        let (bounds, offset) = (system.state.bounds, (2.0 * self.fractions() - 1.0).as_vec3());
        let half_diagonal = bounds.lengths.length() as f32 / 2.0;
        let middle = self.camera.project((bounds.edges() * DVec3::splat(0.5)).as_vec3()).1;
        let place = self.place + self.radius * offset.truncate() / self.aspect();
        let position = bounds.origin + self.camera.unproject(place, middle + half_diagonal * offset.z).as_dvec3();
        let plane = system.state.positions.first().map_or(0.0, |other| other.z);
        if system.dimensions == 2 { position.with_z(plane) } else { position }
    }

    /// What turns a difference of places into one in the unit of the radius.
    fn aspect(&self) -> Vec2 {
        self.camera.half_size(1.0) / self.camera.half_size(1.0).y
    }
}

fn cooled(system: &System, covered: &[usize]) -> State {
    let mut state = system.state.clone();
    for &index in covered {
        state.velocities[index] *= COOLING;
        if let Some(spin) = state.angular_momenta.get_mut(index) {
            *spin *= COOLING;
        }
    }
    state
}

/// Whether a position is within the walls and the box, and `clearance` away from its open faces.
fn is_inside(system: &System, position: DVec3, clearance: f64) -> bool {
    let bounds = &system.state.bounds;
    let fractions = bounds.fractions(position - bounds.origin);
    let in_box = (0..system.dimensions).all(|axis| {
        let margin = if bounds.periodic[axis] { 0.0 } else { clearance / bounds.lengths[axis] };
        (margin..1.0 - margin).contains(&fractions[axis])
    });
    in_box && system.reflectors.iter().all(|wall| (position[wall.axis] > wall.position) == wall.keeps_above)
}
