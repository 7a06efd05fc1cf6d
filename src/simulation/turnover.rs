//! Pouring particles in and letting them out. Both happen on the host, before a step that they are due at.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Simulation;
use crate::error::{Error, Result};
use crate::system::{Pour, Stage, System};

/// What a simulation with an open stage keeps besides the particles that are present.
#[derive(Clone)]
pub(super) struct Turnover {
    /// Those that are still to be poured.
    waiting: System,
    /// The latest step before which particles came or went.
    pub latest: Option<u64>,
    changes: u64,
}

/// Which particles are present, and which wait, as ranges of ids. Checkpoints hold it, so its fields keep their names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Census {
    present: Vec<[u64; 2]>,
    waiting: Vec<[u64; 2]>,
}

impl Turnover {
    /// Takes from `system` what the `stages` pour. Gives `None` if none of them is open.
    pub fn new(system: &mut System, stages: &[Stage]) -> Result<Option<Self>> {
        if !stages.iter().any(Stage::is_open) {
            return Ok(None);
        }
        system.check()?;
        stages.iter().try_for_each(|stage| system.check_stage(stage).and_then(|()| system.check_openings(stage)))?;
        Ok(Some(Self { waiting: system.hold_back(stages), latest: None, changes: 0 }))
    }
}

impl Simulation {
    /// The number of particles that are still to be poured.
    pub fn waiting(&self) -> usize {
        self.turnover.as_ref().map_or(0, |turnover| turnover.waiting.len())
    }

    /// Whether particles come or go in any stage.
    pub(crate) fn is_open(&self) -> bool {
        self.turnover.is_some()
    }

    /// Grows whenever they do.
    pub(crate) fn turnovers(&self) -> u64 {
        self.turnover.as_ref().map_or(0, |turnover| turnover.changes)
    }

    /// The [description](Self::description), with the particles that are still to be poured.
    pub(crate) fn with_waiting(&self) -> Cow<'_, System> {
        let mut system = Cow::Borrowed(&self.system);
        self.waiting_system().into_iter().for_each(|waiting| system.to_mut().merge(waiting));
        system
    }

    /// The particles that are still to be poured.
    pub(crate) fn waiting_system(&self) -> Option<&System> {
        self.turnover.as_ref().map(|turnover| &turnover.waiting)
    }

    /// Lets out and pours what is due before the next step, and gives the steps until either is due again.
    pub(super) fn turn_over(&mut self) -> Result<u64> {
        let (step, done, Stage { pour, outlet, .. }) = (self.step(), self.stage_steps(), self.stage().clone());
        let Some(turnover) = &self.turnover else { return Ok(u64::MAX) };
        let has_more = |pour: &Pour| (0..turnover.waiting.len()).any(|index| pour.takes(&turnover.waiting, index));
        let (pour, is_new) = (pour.filter(has_more), turnover.latest != Some(step));
        let intervals = pour.iter().map(|pour| pour.every).chain(outlet.iter().map(|outlet| outlet.every));
        let until_next = intervals.map(|every| every - done % every).min().unwrap_or(u64::MAX);
        let pour = pour.filter(|pour| is_new && done.is_multiple_of(pour.every));
        let outlet = outlet.filter(|outlet| is_new && done.is_multiple_of(outlet.every));
        let leaving = match outlet {
            Some(outlet) => outlet.leaving(self.system()?),
            None => Vec::new(),
        };
        if pour.is_none() && !leaving.contains(&true) {
            return Ok(until_next);
        }

        let (stage, mut waiting) = (self.stage_index + 1, self.waiting_system().filter(|_| pour.is_some()).cloned());
        self.try_edit(|system| {
            if leaving.contains(&true) {
                system.retain(&leaving.iter().map(|leaves| !leaves).collect::<Vec<_>>());
            }
            match pour.zip(waiting.as_mut()).and_then(|(pour, waiting)| pour.next_batch(waiting, system, step)) {
                Some(batch) if batch.is_empty() => Err(Error::run(format!(
                    "at step {step}, the `pour` of stage {stage} has no room left in its `region`; raise or widen that, \
                     or raise `every` so that each batch has left it before the next"
                ))),
                batch => {
                    batch.iter().for_each(|batch| system.merge(batch));
                    Ok(())
                }
            }
        })?;
        if let Some(turnover) = &mut self.turnover {
            (turnover.latest, turnover.changes) = (Some(step), turnover.changes + 1);
            waiting.into_iter().for_each(|waiting| turnover.waiting = waiting);
        }
        Ok(until_next)
    }

    pub(crate) fn census(&self) -> Option<Census> {
        let ranges = |system: &System| {
            system.particles.ids.chunk_by(|a, b| a + 1 == *b).map(|run| [run[0], run[run.len() - 1]]).collect()
        };
        Some(Census { present: ranges(&self.system), waiting: ranges(self.waiting_system()?) })
    }

    /// Gives a simulation that has just been made the particles of `census`. Their state is still to be restored.
    pub(super) fn restore_census(&mut self, census: &Census) {
        let Some(turnover) = &mut self.turnover else { return };
        let among = |system: &System, ranges: &[[u64; 2]]| -> Vec<bool> {
            let holds = |id: &u64| {
                ranges.get(ranges.partition_point(|range| range[1] < *id)).is_some_and(|range| range[0] <= *id)
            };
            system.particles.ids.iter().map(holds).collect()
        };
        let poured: Vec<bool> = among(&turnover.waiting, &census.waiting).into_iter().map(|waits| !waits).collect();
        if poured.contains(&true) {
            self.system.merge(&turnover.waiting.split_off(&poured));
        }
        self.system.retain(&among(&self.system, &census.present));
        turnover.changes += 1;
    }
}
