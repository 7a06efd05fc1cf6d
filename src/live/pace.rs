//! How many steps to take in a round, and how often to do what would slow them down.

use std::time::{Duration, Instant};

use crate::simulation::Simulation;

/// A round on the simulation's own thread takes about this long, which leaves a margin at 60 pictures a second.
pub(super) const ROUND: Duration = Duration::from_millis(16);
/// A display frame that waits for its steps may take this long, which leaves a margin at 30 frames a second.
pub(super) const WAITING_FRAME: Duration = Duration::from_millis(28);
/// The frames in a second that [`Pace::AtMost`] counts with, where no frame waits for the steps.
pub(super) const FRAME_RATE: f64 = 60.0;

/// How many steps a frame takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Pace {
    /// This many, or fewer where the machine cannot keep up. Unless frames wait for the steps, a frame counts as a
    /// sixtieth of a second, however long it takes to draw.
    AtMost(u64),
    /// This many, however long they take. The frame waits for them.
    Exactly(u64),
    /// As many as the machine can take.
    Fastest,
}

/// Learns what a step costs, so that a round's steps fit its time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pacer {
    /// Sums over the latest rounds, the older ones fading.
    steps: f64,
    seconds: f64,
    last_steps: u64,
    /// A fading mean of the seconds between two rounds' steps that went into other work.
    other: f64,
}

impl Pacer {
    /// The most steps that fit a `round`. However slow the other work is, they get as much time as it does.
    pub fn affordable(&self, round: Duration) -> u64 {
        let budget = (round.as_secs_f64() - self.other).max(self.other);
        let most = if self.steps > 0.0 { 4 * self.last_steps.max(1) } else { 1 };
        ((budget * self.steps / self.seconds) as u64).clamp(1, most)
    }

    pub fn record(&mut self, steps: u64, took: Duration, other: Duration) {
        /// Longer than this, it was a compilation or a pause, and says nothing of the next round.
        const LONGEST_OTHER: f64 = 0.25;
        // The first steps wait for their shaders to compile.
        if std::mem::replace(&mut self.last_steps, steps) > 0 {
            self.steps = 0.8 * self.steps + steps as f64;
            self.seconds = 0.8 * self.seconds + took.as_secs_f64();
            self.other = 0.8 * self.other + 0.2 * other.as_secs_f64().min(LONGEST_OTHER);
        }
    }
}

/// Counts what is due at some rate by the wall clock.
#[derive(Default)]
pub(super) struct Metronome {
    last: Option<Instant>,
    owed: f64,
}

impl Metronome {
    /// How many have come due since the last call, up to `most`. What is past that is dropped, not made up for later.
    pub fn due(&mut self, per_second: f64, most: u64) -> u64 {
        let now = Instant::now();
        self.owed += per_second * self.last.replace(now).map_or(ROUND, |last| now - last).as_secs_f64();
        let due = (self.owed as u64).min(most);
        self.owed = self.owed.fract();
        due
    }
}

/// Spaces out some work by a multiple of what it takes.
#[derive(Default)]
pub(super) struct Throttle {
    rests_until: Option<Instant>,
    last_cost: Duration,
}

impl Throttle {
    pub fn is_due(&self) -> bool {
        self.rests_until.is_none_or(|then| then <= Instant::now())
    }

    /// Notes that the work, which `began` then, has ended. It rests `factor` times as long, and for `least` at least.
    pub fn rest(&mut self, began: Instant, factor: u32, least: Duration) {
        // The lesser of the last two leaves out a compilation.
        let cost = std::mem::replace(&mut self.last_cost, began.elapsed()).min(began.elapsed());
        self.rests_until = Some(Instant::now() + (factor * cost).max(least));
    }
}

/// The number of steps in which a particle moves a small part of its `radius`.
pub(super) fn watchable_steps(simulation: &Simulation, radius: f64) -> u64 {
    let (system, stage) = (simulation.description(), simulation.stage());
    let mass = system.particles.masses.iter().sum::<f64>() / system.len() as f64;
    let squared_speed = match stage.dynamics.temperature() {
        Some(bath) => 3.0 * system.units.boltzmann() * bath.from.max(bath.to) / (mass * system.units.inertia()),
        None => system.state.velocities.iter().map(|own| own.length_squared()).sum::<f64>() / system.len() as f64,
    };
    let speed = squared_speed.sqrt();
    let steps = 0.1 * radius / (speed * stage.dt);
    if steps.is_finite() { (steps.round() as u64).clamp(1, 100) } else { 5 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_settle_at_what_fits_a_round_and_slow_drawing_leaves_them_half() {
        let settled = |step: Duration, other: Duration| {
            let mut pacer = Pacer::default();
            for _ in 0..80 {
                let steps = pacer.affordable(ROUND);
                pacer.record(steps, step * steps as u32, other);
            }
            pacer.affordable(ROUND)
        };
        let milliseconds = Duration::from_millis;
        assert_eq!(settled(Duration::from_micros(300), milliseconds(5)), 36);
        assert_eq!(settled(milliseconds(500), milliseconds(5)), 1);
        assert_eq!(settled(milliseconds(3), milliseconds(200)), 66);
    }
}
