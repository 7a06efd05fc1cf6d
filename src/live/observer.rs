//! Looks at a simulation no more often than it changes, and than its steps can spare the time for.

use std::time::{Duration, Instant};

use super::analysis::{Analysis, Curves};
use super::drawing::Link;
use super::locks::Turn;
use super::pace::Throttle;
use crate::backend::Request;
use crate::error::Result;
use crate::picture::{Capturer, ColorBy, Look};
use crate::scene::Scene;
use crate::simulation::{Observation, Simulation};

/// What the steps get for each unit of time that goes into an observation, a subject and an analysis.
const OBSERVATION_FACTOR: u32 = 6;
const SUBJECT_FACTOR: u32 = 2;
const ANALYSIS_FACTOR: u32 = 10;
const ANALYSIS_INTERVAL: Duration = Duration::from_millis(150);

#[derive(Default)]
pub(super) struct Observer {
    /// Counts whatever may have changed the simulation.
    pub changes: u64,
    /// What the latest observation took.
    pub observing: Duration,
    temperature: f64,
    observation: Chore,
    curves: Chore,
    subject: Chore,
    analysis: Option<Analysis>,
    link: Option<Link>,
    capturer: Option<Capturer>,
    /// What the latest subject was taken for. Until it is told otherwise, that is the scene's own view.
    look: Look,
    marked: Vec<u64>,
}

/// Something that is done again after changes.
#[derive(Default)]
struct Chore {
    /// The count of changes when it was last done.
    done: u64,
    throttle: Throttle,
}

impl Chore {
    /// Whether to do it now, in which case it counts as done.
    fn take(&mut self, changes: u64, may_skip: bool) -> bool {
        (!may_skip || self.throttle.is_due()) && std::mem::replace(&mut self.done, changes) != changes
    }
}

impl Observer {
    pub fn note_change(&mut self) {
        self.changes += 1;
    }

    pub fn connect(&mut self, link: Link) {
        (self.link, self.capturer, self.subject) = (Some(link), None, Chore::default());
    }

    pub fn start(&mut self, scene: &Scene, is_restart: bool) {
        self.note_change();
        if is_restart {
            (self.look, self.temperature) = (scene.view.clone(), 0.0);
            (self.observation, self.curves, self.subject) = Default::default();
        }
    }

    /// Waits until no picture is being drawn, if the steps would share a GPU with it.
    pub fn take_turn(&self, is_on_gpu: bool) -> Option<Turn> {
        self.link.as_ref().filter(|_| is_on_gpu).map(Link::take_turn)
    }

    pub fn observe(&mut self, simulation: &mut Simulation, may_skip: bool) -> Result<Option<Observation>> {
        let began = Instant::now();
        if !self.observation.take(self.changes, may_skip) {
            return Ok(None);
        }
        let observation = simulation.observe(Request::TOTALS)?;
        self.observation.throttle.rest(began, OBSERVATION_FACTOR, Duration::ZERO);
        (self.observing, self.temperature) = (began.elapsed(), observation.temperature);
        Ok(Some(observation))
    }

    pub fn owes_curves(&self) -> bool {
        self.curves.done != self.changes
    }

    pub fn analyze(&mut self, simulation: &mut Simulation) -> Option<Curves> {
        let began = Instant::now();
        if !self.curves.take(self.changes, true) {
            return None;
        }
        let known = self.analysis.take().filter(|analysis| analysis.revision == simulation.revision());
        // With no particles, or in a box that has shrunk past the reach of g(r), there is nothing to show this time.
        let curves = known.or_else(|| Analysis::new(simulation).ok()).and_then(|mut analysis| {
            let curves = analysis.measure(simulation, self.temperature).ok()?;
            self.analysis = Some(analysis);
            Some(curves)
        });
        self.curves.throttle.rest(began, ANALYSIS_FACTOR, ANALYSIS_INTERVAL);
        Some(curves.unwrap_or_default())
    }

    /// Hands the drawing a subject of this generation, look and marked particles, unless it has one or is still to take
    /// the last and this one `may_skip`. A trajectory's `frame` stands for the step, which a file may not have.
    pub fn capture(
        &mut self,
        simulation: &mut Simulation,
        (generation, look, marked): (u64, Option<&Look>, &[u64]),
        frame: Option<u64>,
        may_skip: bool,
    ) -> Result<()> {
        let Some(link) = &self.link else { return Ok(()) };
        if look.is_some_and(|look| !look.shares_subject_with(&self.look)) || marked != self.marked {
            (self.look, self.marked) = (look.unwrap_or(&self.look).clone(), marked.to_vec());
            self.subject = Chore::default();
        }
        let began = Instant::now();
        if (may_skip && link.has_subject()) || !self.subject.take(self.changes, may_skip) {
            return Ok(());
        }
        let capturer = match &mut self.capturer {
            Some(capturer) => capturer,
            empty => empty.insert(Capturer::new(&link.gpu)?),
        };
        // A colouring that fails must not take the particles out of sight.
        let (mut subject, outcome) = match capturer.capture(simulation, &self.look, marked, link.take_spare()) {
            Ok(subject) => (subject, Ok(())),
            Err(error) => {
                let plain = Look { color_by: ColorBy::Species, ..self.look.clone() };
                (capturer.capture(simulation, &plain, marked, None)?, Err(error))
            }
        };
        subject.step = frame.unwrap_or(subject.step);
        link.hand_over(generation, subject);
        self.subject.throttle.rest(began, SUBJECT_FACTOR, Duration::ZERO);
        outcome
    }
}
