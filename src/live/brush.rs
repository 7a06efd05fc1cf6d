//! Heats, cools, adds and removes whole molecules under a circle in the picture, through the whole depth of the box.

use glam::{DVec3, Vec2, Vec3};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::insertion::{Insertion, charge_of, neutral_within};
use crate::error::Result;
use crate::picture::{Camera, Look, hidden, mean_radius};
use crate::simulation::Simulation;
use crate::system::{State, System};

/// Heating stops where a particle moves this fraction of its radius in a step, well before the run blows up.
const HOTTEST: f64 = 0.06;
/// What a stroke multiplies a velocity by.
const HEATING: f64 = 1.15;
const COOLING: f64 = 0.5;
/// Heating also adds a random velocity of up to this share of the top speed, so that particles at rest start to move.
const KICK: f64 = 0.15;
/// The most molecules that are taken from outside the circle, or spared inside it, to keep the charge.
const MOST_TRADES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Heat,
    Cool,
    /// Adds molecules that hold this species.
    Add(usize),
    Remove,
}

/// It does not reach what the `look` hides or slices away.
pub(crate) struct Brush {
    pub effect: Effect,
    pub camera: Camera,
    pub look: Look,
    /// A [place](Camera) in the picture.
    pub place: Vec2,
    /// As a fraction of half the picture's height.
    pub radius: f32,
    pub seed: u64,
}

/// What a brush would change.
pub(super) enum Stroke {
    Adds(Box<System>),
    Removes(Vec<u64>),
    Writes(Box<State>),
}

impl Stroke {
    pub fn apply(self, simulation: &mut Simulation) -> Result<()> {
        match self {
            Self::Adds(added) => simulation.edit(|system| system.merge(&added)),
            Self::Removes(ids) => simulation.try_edit(|system| system.remove_particles(&ids)),
            Self::Writes(state) => simulation.write_state(*state),
        }
    }
}

impl Brush {
    /// Gives `None` if it would change nothing.
    pub(super) fn stroke(&self, simulation: &mut Simulation) -> Result<Option<Stroke>> {
        let (stage, mut random) = (simulation.stage().clone(), ChaCha8Rng::seed_from_u64(self.seed));
        let system = simulation.system()?;
        if let Effect::Add(species) = self.effect {
            let site = |random: &mut ChaCha8Rng| {
                Some(self.site(system, random)).filter(|&at| self.distance(system, at) < self.radius)
            };
            let added = Insertion::new(system, &stage, species)?.fill(&mut random, site);
            return Ok((!added.is_empty()).then(|| Stroke::Adds(added.into())));
        }

        let hidden = hidden(system, &self.look.hidden);
        let distance = |&atom: &u32| match hidden[atom as usize] {
            true => f32::INFINITY,
            false => self.distance(system, system.state.positions[atom as usize]),
        };
        let with_distance =
            |molecule: Vec<u32>| (molecule.iter().map(distance).fold(f32::INFINITY, f32::min), molecule);
        let (covered, others): (Vec<_>, Vec<_>) =
            system.pieces().into_iter().map(with_distance).partition(|&(distance, _)| distance < self.radius);
        let atoms = |molecules: &[(f32, Vec<u32>)]| {
            molecules.iter().flat_map(|own| &own.1).map(|&atom| atom as usize).collect::<Vec<_>>()
        };
        Ok(match self.effect {
            _ if covered.is_empty() => None,
            Effect::Cool => Some(Stroke::Writes(cooled(system, &atoms(&covered)).into())),
            Effect::Heat if stage.dt > 0.0 => {
                Some(Stroke::Writes(heated(system, &atoms(&covered), stage.dt, &mut random).into()))
            }
            Effect::Remove => {
                let removed = atoms(&made_neutral(system, covered, others));
                let ids: Vec<u64> = removed.into_iter().map(|index| system.particles.ids[index]).collect();
                (!ids.is_empty()).then_some(Stroke::Removes(ids))
            }
            _ => None,
        })
    }

    /// How far a position is from the middle of the circle, in the unit of its radius. What is not seen is infinitely far.
    fn distance(&self, system: &System, position: DVec3) -> f32 {
        let bounds = &system.state.bounds;
        let (normal, offset) = self.look.slice.map_or((Vec3::ZERO, 1.0), |slice| slice.plane(bounds));
        let point = (position - bounds.origin).as_vec3();
        let (place, depth) = self.camera.project(point);
        if depth > 0.0 && point.dot(normal) <= offset {
            ((place - self.place) * self.aspect()).length()
        } else {
            f32::INFINITY
        }
    }

    /// A random point under the square around the circle, at about the depth of the box.
    fn site(&self, system: &System, random: &mut ChaCha8Rng) -> DVec3 {
        let (bounds, offset) = (system.state.bounds, 2.0 * Vec3::from_array(random.random()) - 1.0);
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

/// The `covered` molecules, with the nearest `others` that cancel their charge. Where there are none, some are spared.
fn made_neutral(
    system: &System,
    mut covered: Vec<(f32, Vec<u32>)>,
    mut others: Vec<(f32, Vec<u32>)>,
) -> Vec<(f32, Vec<u32>)> {
    let (charge, tolerance) = (|molecule: &(f32, Vec<u32>)| charge_of(system, &molecule.1), neutral_within(system));
    let (mut charged, mut neutral): (Vec<_>, Vec<_>) = covered.drain(..).partition(|own| charge(own).abs() > tolerance);
    others.retain(|own| charge(own).abs() > tolerance);
    others.sort_by(|a, b| a.0.total_cmp(&b.0));
    for _ in 0..MOST_TRADES + charged.len() {
        let net: f64 = charged.iter().map(charge).sum();
        if net.abs() <= tolerance {
            neutral.append(&mut charged);
            break;
        } else if let Some(nearest) = others.iter().position(|own| charge(own) * net < 0.0) {
            charged.push(others.remove(nearest));
        } else if let Some(last) = charged.iter().rposition(|own| charge(own) * net > 0.0) {
            charged.remove(last);
        }
    }
    neutral
}

fn heated(system: &System, covered: &[usize], dt: f64, random: &mut ChaCha8Rng) -> State {
    let (mut state, masses, radius) = (system.state.clone(), &system.particles.masses, f64::from(mean_radius(system)));
    let lightest = covered.iter().map(|&index| masses[index]).filter(|&mass| mass > 0.0).fold(f64::MAX, f64::min);
    let free_axes = if system.dimensions == 2 { DVec3::ONE.with_z(0.0) } else { DVec3::ONE };
    for &index in covered.iter().filter(|&&index| masses[index] > 0.0) {
        // Heavier particles stop at the same kinetic energy.
        let top_speed = HOTTEST * radius / dt * (lightest / masses[index]).sqrt();
        let kick = KICK * top_speed * (2.0 * DVec3::from_array(random.random()) - 1.0) * free_axes;
        let velocity = &mut state.velocities[index];
        *velocity = (HEATING * *velocity + kick).clamp_length_max(top_speed.max(velocity.length()));
    }
    state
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
