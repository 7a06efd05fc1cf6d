//! The recent moments of a run, to rewind it to and to undo edits with.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::pace::Throttle;
use super::reports::{Seek, Timeline};
use crate::error::Result;
use crate::simulation::{Moment, Simulation};
use crate::system::System;

/// While it runs, a moment is kept this often, unless that would take over a twentieth of the time.
const INTERVAL: Duration = Duration::from_millis(500);
const MOST_MOMENTS: usize = 120;
/// The particles of all moments together, which take 60 to 120 bytes each.
const MOST_PARTICLES: usize = 8_000_000;
/// Edits that follow each other within this time are undone together, as the strokes of a brush are.
const GESTURE: Duration = Duration::from_millis(700);

/// Moments are numbered from the first that was ever kept.
#[derive(Default)]
pub(super) struct Past {
    /// Each with whether an edit followed it.
    moments: VecDeque<(Moment, bool)>,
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

    pub fn before_steps(&mut self, simulation: &mut Simulation, description: &Arc<System>) -> Result<()> {
        let began = Instant::now();
        if self.throttle.is_due() {
            self.keep(simulation, description)?;
            self.throttle.rest(began, 20, INTERVAL);
        }
        self.leave();
        Ok(())
    }

    /// Whether an edit now would start a new gesture, so that [`before_edit`](Self::before_edit) is needed.
    pub fn starts_gesture(&self) -> bool {
        self.last_edit.is_none_or(|then| then.elapsed() > GESTURE)
    }

    pub fn before_edit(&mut self, simulation: &mut Simulation, description: &Arc<System>) -> Result<()> {
        self.keep(simulation, description)?;
        self.visited.into_iter().for_each(|place| self.moments[place].1 = true);
        Ok(())
    }

    pub fn after_edit(&mut self) {
        self.last_edit = Some(Instant::now());
        self.leave();
    }

    /// The simulation goes on from where it stands, so what came after that before is gone.
    pub fn leave(&mut self) {
        self.visited.take().into_iter().for_each(|place| self.moments.truncate(place + 1));
    }

    /// Makes the present one of the moments, unless it is, or is too large.
    fn keep(&mut self, simulation: &mut Simulation, description: &Arc<System>) -> Result<()> {
        let room = (MOST_PARTICLES / (description.len() + simulation.waiting()).max(1)).min(MOST_MOMENTS);
        if self.visited.is_some() || room < 2 {
            return Ok(());
        }
        while self.moments.len() >= room {
            self.moments.pop_front();
            self.first += 1;
        }
        self.moments.push_back((simulation.moment(Arc::clone(description))?, false));
        self.visited = Some(self.moments.len() - 1);
        Ok(())
    }

    pub fn seek(&mut self, simulation: &mut Simulation, description: &Arc<System>, seek: Seek) -> Result<()> {
        // The present is kept, so that there is a way back to it. One that has blown up may be past reading.
        self.keep(simulation, description).ok();
        let (Some(last), here) = (self.moments.len().checked_sub(1), self.visited.unwrap_or(self.moments.len())) else {
            return Ok(());
        };
        let place = match seek {
            Seek::To(number) => number.saturating_sub(self.first) as usize,
            Seek::By(count) => here.saturating_add_signed(count as isize),
            Seek::Undo => (0..here).rfind(|&place| self.moments[place].1).unwrap_or(here.saturating_sub(1)),
        };
        if self.visited != Some(place.min(last)) {
            simulation.return_to(&self.moments[place.min(last)].0)?;
            (self.visited, self.last_edit) = (Some(place.min(last)), None);
        }
        Ok(())
    }
}
