//! Contacts between spheres, and with walls, as plain data.

use glam::DVec3;
use serde::{Deserialize, Serialize};

use super::check::require;
use super::model::Model;
use super::{Checksum, Force, Interaction, System};
use crate::error::{Error, Result};

/// How the force of a contact grows with its overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ContactModel {
    /// In proportion.
    Hooke,
    /// As its power 3/2.
    Hertz,
}

/// Springs and dashpots between spheres that touch, with Coulomb's friction (Silbert and others, 2001). It has no energy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GranularForce {
    pub(crate) model: ContactModel,
    /// Along the normal of a contact, and across it.
    pub(crate) stiffness: [f64; 2],
    pub(crate) damping: [f64; 2],
    pub(crate) friction: f64,
    /// The largest of each species.
    pub(crate) radii: Vec<f64>,
    pub(crate) walls: Vec<GrainWall>,
}

/// A plane through `point`, or a cylinder around it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GrainWall {
    /// Where it is at the time 0 of [`Contacts::time`].
    pub point: DVec3,
    /// A unit vector: the normal towards the grains, or the axis.
    pub direction: DVec3,
    /// Zero for a plane, and negative if the grains are outside.
    pub radius: f64,
    pub velocity: DVec3,
    pub angular_velocity: f64,
}

/// What the contacts remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contacts {
    /// For how long the walls have moved.
    pub time: f64,
    /// In the order of their pairs. None is zero.
    pub springs: Vec<ShearSpring>,
}

/// How far two surfaces have moved across each other while they stuck.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub(crate) struct ShearSpring {
    /// A particle's index, and then a higher one or [`Self::FIRST_WALL`] plus a wall's.
    pub pair: [u32; 2],
    /// The first one's move against the second.
    pub stretch: DVec3,
}

impl ShearSpring {
    pub const FIRST_WALL: u32 = 1 << 31;

    /// The spring that is stretched so as seen from the first of `pair`, in whichever order that is.
    pub fn new([a, b]: [u32; 2], stretch: DVec3) -> Self {
        if a < b { Self { pair: [a, b], stretch } } else { Self { pair: [b, a], stretch: -stretch } }
    }
}

impl Contacts {
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.time.to_le_bytes(), bytemuck::cast_slice(&self.springs)].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (time, springs) = bytes.split_first_chunk()?;
        (springs.len().is_multiple_of(size_of::<ShearSpring>()))
            .then(|| Self { time: f64::from_le_bytes(*time), springs: bytemuck::pod_collect_to_vec(springs) })
    }

    pub fn check(&self, count: usize) -> Result<()> {
        let is_sound = |&ShearSpring { pair: [a, b], stretch }: &ShearSpring| {
            a < b
                && (a as usize) < count
                && ((b as usize) < count || b >= ShearSpring::FIRST_WALL)
                && stretch.is_finite()
        };
        let is_sound =
            self.time.is_finite() && self.springs.iter().all(is_sound) && self.springs.is_sorted_by_key(|own| own.pair);
        require!(is_sound, "the contacts are not those of these particles");
        Ok(())
    }
}

impl GrainWall {
    /// How far a `position` is from the wall on the side of the grains, and the normal towards that side.
    pub fn distance(&self, position: DVec3, time: f64) -> (f64, DVec3) {
        let offset = position - self.point - self.velocity * time;
        if self.radius == 0.0 {
            return (offset.dot(self.direction), self.direction);
        }
        let (outwards, from_axis) = offset.reject_from_normalized(self.direction).normalize_and_length();
        (self.radius - self.radius.signum() * from_axis, -self.radius.signum() * outwards)
    }

    /// Whether it is the same all along this `edge`.
    pub fn is_along(&self, edge: DVec3) -> bool {
        let across = if self.radius == 0.0 { edge.dot(self.direction) } else { edge.cross(self.direction).length() };
        across.abs() < 1e-12 * edge.length()
    }
}

impl System {
    /// The granular force, with its number.
    pub(crate) fn granular(&self) -> Option<(usize, &GranularForce)> {
        self.forces.iter().enumerate().find_map(|(number, force)| match &force.interaction {
            Interaction::Granular(force) => Some((number, force)),
            _ => None,
        })
    }

    /// That of a sphere, or zero for a point.
    pub(crate) fn grain_radius(&self, index: usize) -> f64 {
        self.particles.shapes.get(index).map_or(0.0, |shape| 0.5 * shape.x)
    }
}

impl Model for GranularForce {
    fn check(&self, system: &System) -> Result<()> {
        system.check_species_count(self.radii.len())?;
        let is_granular = |force: &&Force| matches!(force.interaction, Interaction::Granular(_));
        require!(system.forces.iter().filter(is_granular).count() <= 1, "a system can have only one `Granular` force");
        require!(
            self.cutoff() > 0.0 && (system.is_empty() || !system.particles.shapes.is_empty()),
            "no particle is a sphere; give a species its diameter, as in `shape: (1, 1, 1)`"
        );
        for (index, &shape) in system.particles.shapes.iter().enumerate() {
            let (id, largest) = (system.particles.ids[index], self.radii[system.particles.species[index] as usize]);
            let refuse = |fault: &str| Err(Error::input(format!("particle {id} {fault}")).involving([id]));
            let moments = system.moments_of_inertia(index);
            if shape != DVec3::splat(shape.x) {
                return refuse("is an ellipsoid, but grains are spheres");
            } else if system.dimensions == 3 && moments.min_element() < 0.9999 * moments.max_element() {
                return refuse("has moments of inertia that differ, unlike a sphere");
            } else if 0.5 * shape.x > largest {
                return refuse("is larger than any of its species was when the force was made");
            }
        }
        let bounds = system.state.bounds;
        for axis in (0..3).filter(|&axis| bounds.periodic[axis]) {
            let name = ["x", "y", "z"][axis];
            require!(
                bounds.widths()[axis] > 2.0 * self.cutoff(),
                "along {name} the box must be wider than two of the largest grains, or one could touch another twice"
            );
            let across = self.walls.iter().position(|wall| !wall.is_along(bounds.edges().col(axis)));
            require!(
                across.is_none(),
                "wall {} lies across {name}, which is periodic; open it with the box's `periodic`",
                across.unwrap_or_default() + 1
            );
        }
        Ok(())
    }

    fn add_to(&self, sum: Checksum, _: &System) -> Checksum {
        let Self { model, stiffness, damping, friction, radii: _, walls } = self;
        let wall = |sum: Checksum, &GrainWall { point, direction, radius, velocity, angular_velocity }: &GrainWall| {
            sum.vectors(&[point, direction, velocity]).numbers([radius, angular_velocity])
        };
        let law = sum.text("Granular").text(&format!("{model:?}")).numbers(*stiffness).numbers(*damping);
        walls.iter().fold(law.numbers([*friction]), wall)
    }

    fn cutoff(&self) -> f64 {
        2.0 * self.radii.iter().copied().fold(0.0, f64::max)
    }

    fn cutoff_between(&self, first: usize, second: usize) -> f64 {
        let radii = [self.radii[first], self.radii[second]];
        if radii.contains(&0.0) { 0.0 } else { radii[0] + radii[1] }
    }

    fn is_external(&self) -> bool {
        !self.walls.is_empty()
    }
}
