//! The recent moments of a run, to rewind it to and to undo edits with.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pace::Throttle;
use super::reports::{Seek, Timeline};
use crate::error::Result;
use crate::scene::Scene;
use crate::simulation::{Moment, Simulation};
use crate::system::System;

/// While it runs, a moment is kept this often, unless that would take over a twentieth of the time.
const INTERVAL: Duration = Duration::from_millis(500);
const MOST_MOMENTS: usize = 120;
/// The particles of all moments together, which take 60 to 120 bytes each.
const MOST_PARTICLES: usize = 8_000_000;
/// Edits that follow each other within this time are undone together, as the strokes of a brush are.
const GESTURE: Duration = Duration::from_millis(700);

/// A simulation as it stands.
pub(super) struct Present<'a> {
    pub simulation: &'a mut Simulation,
    pub description: Arc<System>,
    /// A slider may have built it anew since earlier moments.
    pub scene: &'a mut Arc<Scene>,
}

struct Kept {
    moment: Moment,
    scene: Arc<Scene>,
    is_before_edit: bool,
}

/// Moments are numbered from the first that was ever kept.
#[derive(Default)]
pub(super) struct Past {
    moments: VecDeque<Kept>,
    /// The number of the oldest.
    first: u64,
    /// The place of the one that the simulation stands at, if it has not changed since.
    visited: Option<usize>,
    throttle: Throttle,
    last_edit: Option<Instant>,
}

impl Past {
    pub fn timeline(&self) -> Timeline {
        let last = self.first + self.moments.len() as u64 - u64::from(self.visited.is_some());
        let position = self.visited.map_or(last, |place| self.first + place as u64);
        Timeline { first: self.first, last, position, is_trajectory: false }
    }

    /// Keeps the present if that is due. If it cannot be read, the steps will fail too, and say why.
    pub fn before_steps(&mut self, mut present: Present) {
        let began = Instant::now();
        if self.throttle.is_due() {
            self.keep(&mut present).ok();
            self.throttle.rest(began, 20, INTERVAL);
        }
        self.leave(false);
    }

    /// Keeps the present if the edit starts a gesture. A run that has blown up may be past reading, but can be edited.
    pub fn before_edit(&mut self, mut present: Present) {
        if self.last_edit.is_none_or(|then| then.elapsed() > GESTURE) {
            self.keep(&mut present).ok();
        }
    }

    pub fn after_edit(&mut self) {
        self.last_edit = Some(Instant::now());
        self.leave(true);
    }

    /// The simulation goes on from where it stands, so what came after that before is gone.
    fn leave(&mut self, by_edit: bool) {
        if let Some(place) = self.visited.take() {
            self.moments.truncate(place + 1);
            self.moments[place].is_before_edit = by_edit;
        }
    }

    /// Makes the present one of the moments, unless it is, or is too large.
    fn keep(&mut self, Present { simulation, description, scene }: &mut Present) -> Result<()> {
        let room = (MOST_PARTICLES / (description.len() + simulation.waiting()).max(1)).min(MOST_MOMENTS);
        if self.visited.is_some() || room < 2 {
            return Ok(());
        }
        while self.moments.len() >= room {
            self.moments.pop_front();
            self.first += 1;
        }
        let moment = simulation.moment(Arc::clone(description))?;
        self.moments.push_back(Kept { moment, scene: Arc::clone(scene), is_before_edit: false });
        self.visited = Some(self.moments.len() - 1);
        Ok(())
    }

    pub fn seek(&mut self, mut present: Present, seek: Seek) -> Result<()> {
        // The present is kept, so that there is a way back to it. One that has blown up may be past reading.
        self.keep(&mut present).ok();
        let (Some(last), here) = (self.moments.len().checked_sub(1), self.visited.unwrap_or(self.moments.len())) else {
            return Ok(());
        };
        let place = match seek {
            Seek::To(number) => number.saturating_sub(self.first) as usize,
            Seek::By(count) => here.saturating_add_signed(count as isize),
            Seek::Undo => {
                (0..here).rfind(|&place| self.moments[place].is_before_edit).unwrap_or(here.saturating_sub(1))
            }
        };
        if self.visited != Some(place.min(last)) {
            let Kept { moment, scene, .. } = &self.moments[place.min(last)];
            present.simulation.return_to(moment)?;
            (*present.scene, self.visited, self.last_edit) = (Arc::clone(scene), Some(place.min(last)), None);
        }
        Ok(())
    }
}
