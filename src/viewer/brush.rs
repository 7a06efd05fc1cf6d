//! Heats, cools, adds and removes the particles under a circle in the picture, through the whole depth of the box.

use glam::{DVec3, Vec2, Vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::canvas::Canvas;
use super::touch::{Tool, Touch};
use crate::error::Result;
use crate::picture::{Camera, Slice};
use crate::simulation::Simulation;
use crate::system::{Particle, SimulationBox, System};

/// Heating stops where a particle moves this fraction of its radius in a step, well before the run blows up.
const HOTTEST: f64 = 0.06;
const MOST_ADDED: usize = 12;
const ATTEMPTS: usize = 200;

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
        let top_speed = HOTTEST * self.particle_radius / simulation.stage().dt;
        let system = simulation.system()?;
        if self.tool == Tool::Add {
            let added = self.find_room(system);
            let add = |system: &mut System| added.iter().for_each(|&particle| _ = system.add_particle(particle));
            return if added.is_empty() { Ok(()) } else { simulation.edit(add) };
        }
        let covers = self.cover(&system.state.bounds);
        let covered: Vec<usize> = (0..system.len()).filter(|&index| covers(system.state.positions[index])).collect();
        if covered.is_empty() {
            return Ok(());
        }
        if self.tool == Tool::Remove {
            let mut rest = system.clone();
            rest.remove_particles(&covered.iter().map(|&index| system.particles.ids[index]).collect::<Vec<_>>())?;
            return simulation.edit(|system| *system = rest);
        }
        let mut state = system.state.clone();
        let lightest = covered.iter().map(|&index| system.particles.masses[index]).fold(f64::MAX, f64::min);
        for index in covered {
            let velocity = &mut state.velocities[index];
            if self.tool == Tool::Cool {
                *velocity *= 0.5;
                state.angular_momenta.get_mut(index).into_iter().for_each(|spin| *spin *= 0.5);
            } else if top_speed.is_finite() {
                let top_speed = top_speed * (lightest / system.particles.masses[index]).sqrt();
                let kick = (2.0 * self.fractions() - 1.0) * DVec3::new(1.0, 1.0, system.dimensions as f64 - 2.0);
                *velocity =
                    (1.15 * *velocity + 0.15 * top_speed * kick).clamp_length_max(top_speed.max(velocity.length()));
            }
        }
        simulation.write_state(state)
    }

    fn fractions(&mut self) -> DVec3 {
        DVec3::from_array(self.random.random())
    }

    /// Whether a position is in the circle and not sliced away.
    fn cover(&self, bounds: &SimulationBox) -> impl Fn(DVec3) -> bool + use<> {
        let (camera, centre, radius, origin) = (self.camera, self.place, self.radius, bounds.origin);
        let (normal, offset) = self.slice.map_or((Vec3::ZERO, 1.0), |slice| slice.plane(bounds));
        let stretch = camera.half_size(1.0) / camera.half_size(1.0).y;
        move |position| {
            let point = (position - origin).as_vec3();
            let (place, depth) = camera.project(point);
            depth > 0.0 && ((place - centre) * stretch).length() < radius && point.dot(normal) <= offset
        }
    }

    /// Particles at rest, under the circle, inside the box and its walls, and clear of all others.
    fn find_room(&mut self, system: &System) -> Vec<Particle> {
        let (bounds, clearance) = (system.state.bounds, 2.0 * self.particle_radius);
        let covers = self.cover(&bounds);
        let half_diagonal = bounds.lengths.length() as f32 / 2.0;
        let middle = self.camera.project((bounds.edges() * DVec3::splat(0.5)).as_vec3()).1;
        let mut added: Vec<Particle> = Vec::new();
        for _ in 0..ATTEMPTS {
            let offset = (2.0 * self.fractions() - 1.0).as_vec3();
            let place = self.place
                + self.radius * offset.truncate() * self.camera.half_size(1.0).y / self.camera.half_size(1.0);
            let mut position =
                bounds.origin + self.camera.unproject(place, middle + half_diagonal * offset.z).as_dvec3();
            if system.dimensions == 2 {
                position.z = system.state.positions.first().map_or(0.0, |other| other.z);
            }
            let fractions = bounds.fractions(position - bounds.origin);
            let inside = (0..system.dimensions).all(|axis| {
                let margin = if bounds.periodic[axis] { 0.0 } else { clearance / bounds.lengths[axis] };
                (margin..1.0 - margin).contains(&fractions[axis])
            });
            let walled_off =
                system.reflectors.iter().any(|wall| (position[wall.axis] > wall.position) != wall.keeps_above);
            let mut others = added.iter().map(|particle| &particle.position).chain(&system.state.positions);
            if self.species < system.species.len()
                && added.len() < MOST_ADDED
                && inside
                && !walled_off
                && covers(position)
                && others.all(|other| bounds.nearest(*other - position).length_squared() > clearance * clearance)
            {
                added.push(Particle::new(self.species as u32, position));
            }
        }
        added
    }
}
