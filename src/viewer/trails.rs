//! The paths that chosen particles have taken.

use std::collections::VecDeque;

use bevy::prelude::*;
use indexmap::IndexMap;

use super::canvas::Shown;
use super::news::SceneStarted;

const MOST_TRAILS: usize = 10;
const LONGEST: usize = 1500;

/// Where a particle was in one picture.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    step: u64,
    pub position: Vec3,
    pub image: IVec3,
}

/// By the particle's id.
#[derive(Resource, Default, Deref)]
pub(super) struct Trails(IndexMap<u64, VecDeque<Footprint>>);

impl Trails {
    /// Starts or ends a particle's trail. Past the most that there can be, the oldest one goes.
    pub fn toggle(&mut self, id: u64) {
        if self.0.shift_remove(&id).is_none() {
            self.0.insert(id, VecDeque::new());
            self.0.drain(..self.0.len().saturating_sub(MOST_TRAILS));
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

pub(super) fn extend(mut trails: ResMut<Trails>, shown: Res<Shown>, mut started: MessageReader<SceneStarted>) {
    if started.read().count() > 0 {
        trails.clear();
    }
    for (&id, trail) in trails.0.iter_mut().filter(|_| shown.is_changed()) {
        // After a rewind, the trail goes back with its particle.
        while trail.pop_back_if(|last| last.step >= shown.step).is_some() {}
        trail.extend(shown.particle(id).map(|own| Footprint {
            step: shown.step,
            position: own.position,
            image: own.image,
        }));
        trail.drain(..trail.len().saturating_sub(LONGEST));
    }
}
