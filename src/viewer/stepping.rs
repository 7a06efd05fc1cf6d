//! Takes the steps of each display frame, and observes their result.

use std::time::{Duration, Instant};

use bevy::prelude::{Local, ResMut, Resource};

use super::Session;
use crate::backend::Request;
use crate::error::Result;
use crate::gpu::StageTimes;
use crate::picture::Pacer;
use crate::simulation::Simulation;

/// Profiling slows small systems, so only one frame in this many is profiled.
const PROFILE_EVERY: u64 = 6;
/// A few steps may hold no rebuild, so every frame is profiled until this many steps have been.
const FEWEST_PROFILED_STEPS: f64 = 40.0;
/// The times of the passes fade over this many profiled steps, but keep at least a share from one frame to the next.
const FADING_STEPS: f64 = 300.0;
const LEAST_KEPT: f64 = 0.7;
/// A step of more seconds than this makes the panel stutter.
const SLOW_STEP: f64 = 0.25;
/// The user counts as busy for this many seconds after any input, and slow steps then rest for a multiple of their time.
const BUSY_SECONDS: f64 = 0.5;
const RESTING_STEPS: f64 = 4.0;

/// How many steps a frame takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pace {
    /// This many, or fewer where they would take the app under 30 frames a second.
    AtMost(u64),
    /// This many, however long they take.
    Exactly(u64),
    /// As many as fit 30 frames a second.
    Fastest,
}

/// Whether and how fast the simulation moves.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Playback {
    /// Whether it stands still, but for `single_steps`.
    pub paused: bool,
    /// Its speed when it is not paused.
    pub pace: Pace,
    /// Steps to take in the next frame while paused.
    pub single_steps: u64,
    /// When the user last did something. Steps too slow for a frame are spaced out until they are done.
    pub(super) last_input: Option<Instant>,
}

impl Default for Playback {
    fn default() -> Self {
        Self { paused: false, pace: Pace::AtMost(5), single_steps: 0, last_input: None }
    }
}

/// Where the host's time went in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FrameTimes {
    pub steps: u64,
    pub upload: Duration,
    pub read_back: Duration,
    /// Working out the energies, which takes an evaluation of its own.
    pub observing: Duration,
}

#[derive(Resource, Default)]
pub(super) struct Timings {
    /// Whether anybody looks at the passes.
    pub wanted: bool,
    /// The present frame's.
    pub frame: FrameTimes,
    /// The last whole frame's.
    pub last: FrameTimes,
    pacer: Pacer,
    /// Milliseconds in each pass and the steps they were spent on, the older ones fading.
    pass_sums: StageTimes,
    profiled_steps: f64,
    frames: u64,
    generation: u64,
    /// When the last frame's turn to step ended, and when a step was last taken.
    stepped: Option<Instant>,
    advanced: Option<Instant>,
}

impl Timings {
    /// Milliseconds a step for each pass, over enough steps to hold some rebuilds.
    pub fn passes(&self) -> StageTimes {
        self.pass_sums.iter().map(|(name, sum)| (name.clone(), sum / self.profiled_steps)).collect()
    }

    pub fn forget_passes(&mut self) {
        (self.pass_sums, self.profiled_steps, self.frames) = Default::default();
    }

    fn steps_due(&self, playback: &mut Playback) -> u64 {
        let single_steps = std::mem::take(&mut playback.single_steps);
        let affordable = self.pacer.affordable(self.stepped.map_or(Duration::ZERO, |then| then.elapsed()));
        let within =
            |seconds: f64, time: Option<Instant>| time.is_some_and(|then| then.elapsed().as_secs_f64() < seconds);
        let step = self.pacer.seconds_per_step();
        let gives_way = step > SLOW_STEP
            && within(BUSY_SECONDS, playback.last_input)
            && within(RESTING_STEPS * step, self.advanced);
        match playback.pace {
            _ if playback.paused => single_steps,
            Pace::Exactly(steps) => steps,
            _ if gives_way => 0,
            Pace::AtMost(steps) => steps.min(affordable),
            Pace::Fastest => affordable,
        }
    }

    fn advance(&mut self, simulation: &mut Simulation, steps: u64) -> Result<()> {
        let (start, first) = (Instant::now(), simulation.step());
        let profile =
            self.wanted && (self.frames.is_multiple_of(PROFILE_EVERY) || self.profiled_steps < FEWEST_PROFILED_STEPS);
        self.frames += 1;
        if profile {
            simulation.set_profiling(true)?;
            let advanced = simulation.advance(steps);
            self.add_passes(simulation.statistics().stages, (simulation.step() - first) as f64);
            simulation.set_profiling(false).and(advanced)?;
        } else {
            simulation.advance(steps)?;
        }
        self.pacer.record(steps, start.elapsed());
        self.advanced = Some(Instant::now());
        self.frame.steps = simulation.step() - first;
        Ok(())
    }

    fn add_passes(&mut self, mut passes: StageTimes, steps: f64) {
        // The host times the transfers of a frame, and the frame's steps share them.
        let share = |time: Duration| 1e3 * time.as_secs_f64() / steps;
        passes.shift_insert(0, "upload".to_owned(), share(self.frame.upload));
        passes.insert("read-back".to_owned(), share(self.last.read_back));
        let fading = (-steps / FADING_STEPS).exp().max(LEAST_KEPT);
        self.profiled_steps = fading * self.profiled_steps + steps;
        self.pass_sums.values_mut().for_each(|sum| *sum *= fading);
        // A pass that is new goes after the one that ran before it.
        let mut place = 0;
        for (name, milliseconds) in passes.into_iter().filter(|_| steps > 0.0) {
            let known = self.pass_sums.get_index_of(&name);
            place = known.unwrap_or_else(|| self.pass_sums.insert_before(place, name, 0.0).0);
            self.pass_sums[place] += milliseconds * steps;
            place += 1;
        }
    }
}

pub(super) fn step(mut session: ResMut<Session>, mut playback: ResMut<Playback>, mut timings: ResMut<Timings>) {
    if timings.generation != session.generation {
        *timings = Timings { wanted: timings.wanted, generation: session.generation, ..Timings::default() };
    }
    let steps = timings.steps_due(&mut playback);
    if steps > 0
        && !session.is_halted()
        && let Some(simulation) = session.peek().filter(|simulation| !simulation.stages().is_empty())
    {
        let advanced = timings.advance(simulation, steps);
        // A minimisation that has converged leaves nothing new to observe or to draw.
        session.revision += u64::from(timings.frame.steps > 0 || advanced.is_err());
        session.halt_on(advanced);
    }
    timings.stepped = Some(Instant::now());
}

pub(super) fn observe(mut session: ResMut<Session>, mut timings: ResMut<Timings>, mut observed: Local<u64>) {
    let start = Instant::now();
    if std::mem::replace(&mut *observed, session.revision) != session.revision
        && let Some(observation) = session.peek().map(|simulation| simulation.observe(Request::TOTALS))
        && let Some(observation) = session.halt_on(observation)
    {
        session.observation = Some(observation);
    }
    timings.frame.observing = start.elapsed();
    timings.last = std::mem::take(&mut timings.frame);
}
