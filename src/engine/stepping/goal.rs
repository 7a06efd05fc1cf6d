//! Steps that have been asked for.

use serde::{Deserialize, Serialize};

use crate::engine::clock::Due;
use crate::engine::core::Batches;
use crate::engine::dynamics::Needs;
use crate::gpu::shaders::engine::Status;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Goal {
    pub step: u64,
    /// Whether each state is tried before it stands, and whether the present one still has to be.
    pub tries: bool,
    pub untried: bool,
    /// The step of the next observation, and the steps from one to the next.
    pub observations: Option<(u64, u64)>,
}

impl Goal {
    /// That of `steps` more steps from this `step`, under methods with these `needs`.
    pub fn new(step: u64, steps: u64, needs: Needs) -> Self {
        let tries = needs.trial_moves && steps > 0;
        Self { step: step.saturating_add(steps), tries, untried: tries, observations: None }
    }

    /// What is left of it after steps that have ended with this `status`.
    pub fn after(self, status: &Status) -> Option<Self> {
        (status.converged == 0).then_some(Self { untried: self.tries && status.accepted == 0, ..self })
    }

    /// The ticks to take next from this `step`, and the observations that are due in them.
    pub fn next_ticks(&self, step: u64) -> (u32, Due) {
        // Trying the last state takes one more tick.
        let ticks = (self.step - step).min(Batches::MOST_STEPS) as u32 + u32::from(self.tries);
        let ahead =
            self.observations.map(|(next, every)| (next - step, every)).filter(|&(ahead, _)| ahead < ticks.into());
        let due = |(ahead, every): (u64, u64)| Due {
            first: 1 + ahead as u32,
            interval: every.min(Batches::MOST_STEPS) as u32,
        };
        (ticks, ahead.map_or(Due::NEVER, due))
    }
}
