//! Particles that enter and leave during a stage. Molecules and bodies do so whole.

use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};

use super::check::require;
use super::{Checksum, Dynamics, PointGrid, Purpose, Region, Selection, Stage, Stream, System};
use crate::error::{Error, Result};

/// A batch ends when this many places in a row were taken.
const MOST_ATTEMPTS: usize = 5000;

/// Batches of particles that are held back at the start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pour {
    /// By default all.
    pub particles: Option<Selection>,
    pub region: Region,
    /// The molecules or lone particles in a batch.
    pub count: u64,
    pub every: u64,
    pub velocity: DVec3,
    /// How far the centres of new particles keep from all others. Shapes keep clear of each other as well.
    pub min_distance: f64,
}

/// A region that is emptied at intervals.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Outlet {
    pub region: Region,
    pub every: u64,
}

impl Stage {
    /// Whether particles enter or leave in it.
    pub(crate) fn is_open(&self) -> bool {
        self.pour.is_some() || self.outlet.is_some()
    }

    pub(super) fn add_openings_to(&self, mut sum: Checksum, system: &System) -> Checksum {
        if let Some(Pour { particles, region, count, every, velocity, min_distance }) = &self.pour {
            sum = sum.text(&format!("Pour {region:?}")).members(*particles, system).integers([*count, *every]);
            sum = sum.vectors(&[*velocity]).numbers([*min_distance]);
        }
        self.outlet
            .iter()
            .fold(sum, |sum, Outlet { region, every }| sum.text(&format!("{region:?}")).integers([*every]))
    }
}

impl Pour {
    /// Whether this particle of `system` is among those that it pours.
    pub fn takes(&self, system: &System, index: usize) -> bool {
        self.particles.is_none_or(|own| own.holds(system.particles.selections[index]))
    }

    /// Its molecules and lone particles in `system`.
    pub fn pieces(&self, system: &System) -> Vec<Vec<u32>> {
        system.pieces().into_iter().filter(|piece| self.takes(system, piece[0] as usize)).collect()
    }

    /// Moves the next batch of `waiting` to free places among the particles of `present`, as much of it as fits, and
    /// splits that off. Gives `None` if nothing is left to pour.
    pub fn next_batch(&self, waiting: &mut System, present: &System, step: u64) -> Option<System> {
        let pieces = self.pieces(waiting);
        let pieces = pieces.get(..pieces.len().min(self.count as usize)).filter(|pieces| !pieces.is_empty())?;
        let (bounds, dimensions) = (present.state.bounds, present.dimensions);
        let radius = |system: &System, index: usize| {
            0.5 * system.particles.shapes.get(index).map_or(0.0, |own| own.max_element())
        };
        let mut radii: Vec<f64> = (0..present.len()).map(|index| radius(present, index)).collect();
        let new_radii = pieces.iter().flatten().map(|&atom| radius(waiting, atom as usize));
        let reach = (2.0 * new_radii.chain(radii.iter().copied()).fold(0.0, f64::max)).max(self.min_distance);
        let mut others = PointGrid::new(&bounds, dimensions, reach.max(1e-9), present.len() + pieces.len());
        present.state.positions.iter().for_each(|&position| others.insert(position));

        let mut stream = Stream::new(present.seed, Purpose::Pours, [(step >> 32) as usize, step as u32 as usize]);
        let (low, high) = self.region.extent(&bounds);
        let mut poured = vec![false; waiting.len()];
        for piece in pieces {
            let places = waiting.state.whole(piece);
            let centre = places.iter().sum::<DVec3>() / places.len() as f64;
            let attempt = |_| {
                let mut target = bounds.wrap(low + (high - low) * stream.in_cube()).0;
                target.z = if dimensions == 2 { centre.z } else { target.z };
                let turn = if piece.len() > 1 { stream.rotation(dimensions) } else { DQuat::IDENTITY };
                let is_free = |(&atom, &place): (&u32, &DVec3)| {
                    let (at, own, mut is_free) =
                        (target + turn * (place - centre), radius(waiting, atom as usize), true);
                    others.visit_near(at, |other, away| {
                        is_free &= away.length() >= self.min_distance.max(own + radii[other])
                    });
                    is_free && present.is_within_walls(at, own)
                };
                (self.region.holds(&bounds, target) && piece.iter().zip(&places).all(is_free)).then_some((target, turn))
            };
            let Some((target, turn)) = (0..MOST_ATTEMPTS).find_map(attempt) else { break };
            for (index, place) in piece.iter().map(|&atom| atom as usize).zip(places) {
                let (position, state) = (target + turn * (place - centre), &mut waiting.state);
                (state.positions[index], state.images[index]) = bounds.wrap(position);
                state.velocities[index] = turn * state.velocities[index] + self.velocity;
                if let Some(orientation) = state.orientations.get_mut(index) {
                    (*orientation, state.angular_momenta[index]) =
                        (turn * *orientation, turn * state.angular_momenta[index]);
                }
                others.insert(position);
                radii.push(radius(waiting, index));
                poured[index] = true;
            }
        }
        Some(waiting.split_off(&poured))
    }
}

impl Outlet {
    /// Which particles of `system` belong to a piece whose centre is inside.
    pub fn leaving(&self, system: &System) -> Vec<bool> {
        let (bounds, mut leaving) = (&system.state.bounds, vec![false; system.len()]);
        for piece in system.pieces() {
            let centre = system.state.whole(&piece).into_iter().sum::<DVec3>() / piece.len() as f64;
            let leaves = self.region.holds(bounds, bounds.wrap(centre).0);
            piece.into_iter().for_each(|atom| leaving[atom as usize] = leaves);
        }
        leaving
    }
}

impl System {
    /// Whether a sphere is on the side of every wall where the particles belong.
    fn is_within_walls(&self, position: DVec3, radius: f64) -> bool {
        let mut walls = self.granular().into_iter().flat_map(|(_, force)| &force.walls);
        walls.all(|wall| wall.distance(position, self.state.contacts.time).0 >= radius)
            && self.reflectors.iter().all(|wall| (position[wall.axis] > wall.position) == wall.keeps_above)
    }

    /// Splits off the particles that one of the `stages` pours.
    pub(crate) fn hold_back(&mut self, stages: &[Stage]) -> Self {
        let pours = || stages.iter().filter_map(|stage| stage.pour.as_ref());
        let held: Vec<bool> = (0..self.len()).map(|index| pours().any(|pour| pour.takes(self, index))).collect();
        self.reserved_ids = self.particles.ids.last().map_or(0, |&last| last);
        self.split_off(&held)
    }

    /// Checks what enters and leaves in `stage`, on a system that still has all its particles.
    pub(crate) fn check_openings(&self, stage: &Stage) -> Result<()> {
        let minimizes = matches!(stage.dynamics, Dynamics::Minimize { .. });
        require!(!(minimizes && stage.is_open()), "`Minimize` takes no `pour` and no `outlet`");
        require!(
            !stage.is_open() || self.variables.sets.is_empty(),
            "variables need the same particles throughout, so they go with no `pour` or `outlet`"
        );
        let Some(pour) = &stage.pour else { return Ok(()) };
        for piece in self.pieces() {
            let takes = |&atom: &u32| pour.takes(self, atom as usize);
            if let Some(&other) = piece.iter().find(|atom| takes(atom) != takes(&piece[0])) {
                let ids = [piece[0], other].map(|atom| self.particles.ids[atom as usize]);
                let message =
                    format!("particles {} and {} are connected, but only one of them is poured", ids[0], ids[1]);
                return Err(Error::input(message).involving(ids));
            }
        }
        Ok(())
    }
}
