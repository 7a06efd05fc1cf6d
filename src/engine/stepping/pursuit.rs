//! Working towards a goal: alone, or with other replicas in the same dispatches.

use super::engine::Engine;
use super::goal::Goal;
use super::saved;
use crate::backend::Passed;
use crate::engine::clock::step_of;
use crate::engine::config::Wanted;
use crate::engine::core::{Batches, ForceCore, Landing, Signature, Work};
use crate::error::{ErrorKind, Result};
use crate::gpu::Wait;

/// How many forms of stacked work an engine keeps.
const MOST_STACKED: usize = 6;

impl Engine {
    /// Asks for `steps` more steps, or fewer if a minimisation converges. Afterwards the lists are valid.
    pub(super) fn aim(&mut self, steps: u64) {
        self.goal = Some(Goal::new(self.core.clock.step(), steps, self.methods.needs()));
    }

    /// The same, with an observation at each multiple of `every` on the way.
    pub(crate) fn aim_observing(&mut self, steps: u64, every: Option<u64>) {
        self.aim(steps);
        let first = every.and_then(|every| (self.core.clock.step() + 1).checked_next_multiple_of(every));
        self.goal.iter_mut().for_each(|goal| goal.observations = first.zip(every));
    }

    /// The observations on the way to the last goal.
    pub(crate) fn take_passed(&mut self) -> Vec<Passed> {
        std::mem::take(&mut self.passed)
    }

    /// What it takes to come nearer to `goal`, or `None` if that is reached.
    fn work(&mut self, goal: &Goal) -> Result<Option<Work>> {
        let (ticks, due) = goal.next_ticks(self.core.clock.step());
        if !self.batches.is_running() {
            if goal.step == self.core.clock.step() && !self.core.clock.stale && !goal.untried {
                return Ok(None);
            } else if ticks > 0 && self.off_constraints {
                self.move_onto_constraints()?;
            }
        }
        // Replicas can share their work only if it does not depend on how far each has come.
        let is_stacked = self.core.context.layer.is_some() && ticks > 0;
        let every = goal.observations.map(|(_, every)| every).filter(|_| due.interval != 0 || is_stacked);
        if every.is_some() || is_stacked {
            self.core.reserve_for_bulk(every.unwrap_or(u64::MAX))?;
        }
        let mut work = Work { coupling_interval: self.methods.interval, ..Work::default() };
        if every.is_some() {
            // Compiling the step can reserve buffers, and so outdate passes that were made before.
            self.schedule(self.methods.wanted_in_step())?;
            work.observation = Some(self.schedule(Wanted::Totals)?.clone());
            work.totals = self.core.totals()?.clone();
        }
        if ticks > 0 {
            work.turn = self.schedule(self.methods.wanted_in_step())?.clone();
        }
        Ok(Some(Work { rebuild: self.core.rebuild()?.clone(), ..work }))
    }

    /// Takes in what some batches have brought, and gives what is left of `goal`.
    fn land(&mut self, mut goal: Goal, Landing { status, observed }: Landing) -> Result<Option<Goal>> {
        // The layout is still the one that the observations were made under.
        for sample in observed {
            let evaluation = self.methods.evaluate(&self.system, &self.controls, &self.core, &sample);
            let step = step_of(&sample.clock);
            self.passed.push(Passed { step, bounds: self.core.bounds_at(&sample.clock), evaluation });
            goal.observations = goal.observations.map(|(_, every)| (step.saturating_add(every), every));
        }
        self.accept(&status)?;
        Ok(goal.after(&status))
    }

    /// Works towards the goal, and gives whether it is reached. An error ends it at the last good step.
    pub(super) fn pursue(&mut self, wait: Wait) -> Result<bool> {
        while let Some(goal) = self.goal.take() {
            let Some(work) = self.work(&goal)? else { break };
            let (aim, cores) = (goal.next_ticks(self.core.clock.step()), &mut [&mut self.core]);
            if !self.batches.is_running() {
                self.batches.start(cores, &[aim]);
            }
            let Some(landing) = self.batches.poll(cores, &work, wait)?.and_then(|mut all| all.pop()) else {
                self.goal = Some(goal);
                return Ok(false);
            };
            self.goal = self.land(goal, landing)?;
        }
        Ok(true)
    }

    /// Takes each of some replicas to its goal, and gives each one's outcome. Those that follow each other in their stack
    /// and have the same work share its dispatches. An error of the device ends it for all.
    pub(crate) fn pursue_together(engines: &mut [&mut Self]) -> Result<Vec<Result<()>>> {
        let mut outcomes = vec![Ok(()); engines.len()];
        loop {
            Self::match_lists(engines)?;
            let mut members = Vec::new();
            for (engine, outcome) in engines.iter_mut().zip(&mut outcomes) {
                let Some(goal) = engine.goal.take() else { continue };
                match engine.work(&goal) {
                    Ok(Some(work)) => members.push(Member { signature: work.signature(), engine, goal, work, outcome }),
                    Ok(None) => {}
                    Err(error) if error.kind() == ErrorKind::Run => *outcome = Err(error),
                    Err(error) => return Err(error),
                }
            }
            if members.is_empty() {
                return Ok(outcomes);
            }
            members.chunk_by_mut(Member::is_followed_by).try_for_each(fly)?;
        }
    }

    /// Gives lists of the same form the same room. Going through a saved state leaves every bit as it was.
    fn match_lists(engines: &mut [&mut Self]) -> Result<()> {
        let form = |engine: &Self| {
            let layout = &engine.core.config.layout;
            (layout.lanes, layout.entry_bits, layout.groups.is_some())
        };
        for alike in engines.chunk_by_mut(|a, b| form(a) == form(b)) {
            let most = alike.iter().map(|engine| engine.core.list_chunks()).max().unwrap_or(0);
            for engine in alike.iter_mut().filter(|engine| engine.core.list_chunks() < most && engine.goal.is_some()) {
                if engine.core.clock.stale {
                    engine.core.grow_lists(most)?;
                    continue;
                }
                let (goal, rebuilds, bytes) = (engine.goal, engine.core.rebuilds, saved::save(engine)?);
                engine.least_chunks = most;
                saved::restore(engine, &bytes)?;
                (engine.goal, engine.core.rebuilds) = (goal, rebuilds);
            }
        }
        Ok(())
    }

    /// `work` for so many `replicas`, of which this is the first.
    fn stack(&mut self, work: &Work, key: (Signature, usize)) -> Result<Work> {
        if let Some((_, known)) = self.stacked.iter().find(|known| known.0 == key) {
            return Ok(known.clone());
        }
        let stacked = work.stacked(&self.core.context, key.1)?;
        self.stacked.truncate(MOST_STACKED - 1);
        self.stacked.insert(0, (key, stacked.clone()));
        Ok(stacked)
    }
}

/// A replica that has not reached its goal.
struct Member<'a> {
    engine: &'a mut Engine,
    goal: Goal,
    work: Work,
    signature: Option<Signature>,
    outcome: &'a mut Result<()>,
}

impl Member<'_> {
    fn is_followed_by(&self, next: &Self) -> bool {
        let place = |member: &Self| member.engine.core.context.layer.as_ref().map(|layer| layer.index);
        self.signature.is_some() && self.signature == next.signature && place(self).map(|own| own + 1) == place(next)
    }
}

/// Runs the `members` until all are done or one needs the host.
fn fly(members: &mut [Member<'_>]) -> Result<()> {
    let (count, leader) = (members.len(), &mut members[0]);
    let work = match leader.signature.filter(|_| count > 1) {
        Some(signature) => leader.engine.stack(&leader.work, (signature, count))?,
        None => leader.work.clone(),
    };
    let mut batches: Batches = std::mem::take(&mut leader.engine.batches);
    let aims: Vec<_> = members.iter().map(|own| own.goal.next_ticks(own.engine.core.clock.step())).collect();
    let firsts: Vec<u64> = members.iter().map(|own| own.engine.core.clock.step()).collect();
    let mut cores: Vec<&mut ForceCore> = members.iter_mut().map(|own| &mut own.engine.core).collect();
    batches.start(&cores, &aims);
    let landings = batches.poll(&mut cores, &work, Wait::UntilDone);
    members[0].engine.batches = batches;
    for ((Member { engine, goal, outcome, .. }, landing), first) in
        members.iter_mut().zip(landings?.unwrap_or_default()).zip(firsts)
    {
        let steps = engine.core.clock.step() - first;
        engine.shared_steps = [engine.shared_steps[0] + steps, engine.shared_steps[1] + steps * count as u64];
        match engine.land(*goal, landing) {
            Ok(rest) => engine.goal = rest,
            Err(error) if error.kind() == ErrorKind::Run => **outcome = Err(error),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
