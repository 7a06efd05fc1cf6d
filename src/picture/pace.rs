//! How many steps to take in a display frame.

use std::time::Duration;

use crate::simulation::Simulation;

/// A display frame may take this many seconds, which leaves a margin at 30 frames a second.
const DISPLAY_FRAME: f64 = 0.028;

/// Learns what a step costs, so that a display frame's steps fit its time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pacer {
    /// Sums over the latest display frames, the older ones fading.
    steps: f64,
    seconds: f64,
    last_steps: u64,
}

impl Pacer {
    /// The most steps that fit a display frame whose other work takes `other`. They get at least half of it.
    pub fn affordable(&self, other: Duration) -> u64 {
        let other = other.as_secs_f64();
        let budget = (DISPLAY_FRAME - other).max(other.min(2.0 * DISPLAY_FRAME));
        let most = if self.steps > 0.0 { 4 * self.last_steps.max(1) } else { 1 };
        ((budget / self.seconds_per_step()) as u64).clamp(1, most)
    }

    pub fn record(&mut self, steps: u64, took: Duration) {
        // The first steps wait for their shaders to compile.
        if std::mem::replace(&mut self.last_steps, steps) > 0 {
            self.steps = 0.8 * self.steps + steps as f64;
            self.seconds = 0.8 * self.seconds + took.as_secs_f64();
        }
    }

    pub fn seconds_per_step(&self) -> f64 {
        self.seconds / self.steps.max(1.0)
    }
}

/// The number of steps in which a particle at `temperature` moves a small part of its `radius`.
pub(crate) fn watchable_steps(simulation: &Simulation, temperature: f64, radius: f64) -> u64 {
    let (system, stage) = (simulation.description(), simulation.stage());
    let temperature = stage.dynamics.temperature().map_or(temperature, |bath| bath.from.max(bath.to));
    let mass = system.particles.masses.iter().sum::<f64>() / system.len() as f64;
    let speed = (3.0 * system.units.boltzmann() * temperature / (mass * system.units.inertia())).sqrt();
    let steps = 0.1 * radius / (speed * stage.dt);
    if steps.is_finite() { (steps.round() as u64).clamp(1, 100) } else { 5 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_settle_at_what_fits_a_display_frame() {
        let settled = |step: Duration, other: Duration| {
            let mut pacer = Pacer::default();
            for _ in 0..30 {
                let steps = pacer.affordable(other);
                pacer.record(steps, step * steps as u32);
            }
            pacer.affordable(other)
        };
        let milliseconds = Duration::from_millis;
        assert_eq!(settled(Duration::from_micros(300), milliseconds(8)), 66);
        assert_eq!(settled(milliseconds(500), milliseconds(8)), 1);
        assert_eq!(settled(milliseconds(3), milliseconds(40)), 13);
    }
}
