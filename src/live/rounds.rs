//! The rounds in which a live simulation is edited, stepped and looked at.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::brush::Brush;
use super::drawing::Link;
use super::locks::Gate;
use super::observer::Observer;
use super::pace::{FRAME_RATE, Pace, ROUND, WAITING_FRAME, watchable_steps};
use super::player::Player;
use super::reports::{Description, Overview, Report, Seek, Settings, Started, Timeline};
use super::tasks::TaskList;
use super::watched::{Loaded, Watched};
use crate::error::{Error, Result};
use crate::simulation::{Device, Simulation};

/// A round that takes longer than this is shown as a task.
const SLOW_ROUND: Duration = Duration::from_secs(2);

/// Something to do between two rounds' steps. An error is reported as a mistake.
pub(crate) type Job = Box<dyn FnOnce(&mut Live) -> Result<()> + Send>;

pub(crate) struct Live {
    run: Option<Watched>,
    generation: u64,
    settings: Settings,
    jobs: u64,
    observer: Observer,
    reports: Sender<Report>,
    pub tasks: TaskList,
    gate: Gate,
}

impl Live {
    pub(super) fn new(reports: Sender<Report>, tasks: TaskList, gate: Gate) -> Self {
        let (settings, observer) = Default::default();
        Self { run: None, generation: 0, settings, jobs: 0, observer, reports, tasks, gate }
    }

    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// The simulation that is shown, for what does not change it.
    pub fn peek(&mut self) -> Option<&mut Simulation> {
        self.run.as_mut().map(Watched::simulation)
    }

    /// The same, for what may.
    pub fn simulation(&mut self) -> Option<&mut Simulation> {
        self.observer.note_change();
        self.peek()
    }

    /// It grows with whatever may have changed the simulation.
    pub fn changes(&self) -> u64 {
        self.observer.changes
    }

    pub fn notify(&self, report: Report) {
        // Nobody listens once the app is closing.
        self.reports.send(report).ok();
    }

    /// Hands its subjects to the drawing of this `link` from now on.
    pub(super) fn connect(&mut self, link: Link) {
        self.observer.connect(link);
    }

    /// Puts a new scene in the place of the present one.
    pub fn install(&mut self, mut new: Loaded) -> Result<()> {
        if new.continues && new.replay.is_none() && self.settings.keeps_past {
            // It can be undone like an edit. What has gone wrong in the old scene must not keep the new one out.
            self.edit(|_| Ok(())).ok();
        }
        let mut old = self.run.take().filter(|_| new.continues);
        let played =
            old.as_ref().and_then(|old| old.player.as_ref()).map(Player::timeline).filter(|_| new.replay.is_some());
        let shown = old.as_ref().map_or(0, |old| old.shown).min(new.simulations.len() - 1);
        let past = old.take_if(|old| new.replay.is_none() && old.hand_over(&mut new)).map(|old| old.past);
        let is_restart = past.is_none() && played.is_none();
        // The other replicas could not go back to the old `params`.
        let past = past.filter(|_| new.simulations.len() == 1);
        let Timeline { position: frame, last, .. } = played.unwrap_or_default();
        self.generation += u64::from(is_restart);

        let Loaded { scene, mut simulations, replay, .. } = new;
        let mut player = replay.map(|replay| Player::new(replay, last, &self.tasks));
        let simulation = &mut simulations[shown];
        // A file that was written anew may have become shorter.
        let first_frame =
            player.iter_mut().try_for_each(|own| own.show(simulation, frame).or_else(|_| own.show(simulation, 0)));
        let description = Arc::new(Description::new(simulation));
        self.observer.start(&scene, is_restart);
        self.notify(Report::Started(Started {
            scene: Arc::clone(&scene),
            generation: self.generation,
            is_trajectory: player.is_some(),
            watchable_steps: watchable_steps(simulation, description.radius.into()),
        }));
        // A scene that starts clears the errors, so any damage to its file must be reported afterwards.
        player.iter().for_each(|player| player.start_counting(self.reports.clone()));
        self.run = Some(Watched::new(scene, (simulations, shown), description, player, past.unwrap_or_default()));
        first_frame
    }

    /// Changes the simulation that is shown, in a way that can be undone.
    pub fn edit(&mut self, edit: impl FnOnce(&mut Simulation) -> Result<()>) -> Result<()> {
        self.finish_seeking()?;
        let Some(run) = &mut self.run else { return Ok(()) };
        if self.settings.keeps_past && run.player.is_none() {
            let (past, present) = run.past();
            past.before_edit(present);
        }
        let binning = run.simulation().controls().binning;
        let outcome = edit(run.simulation());
        if run.simulation().controls().binning != binning {
            run.profile.forget_times();
        }
        if outcome.is_ok() {
            run.past.after_edit();
        }
        self.observer.note_change();
        outcome
    }

    /// A stroke that changes nothing is no edit, so a rewound run keeps its later moments.
    pub fn brush(&mut self, brush: &Brush) -> Result<()> {
        self.finish_seeking()?;
        let stroke = self.peek().map(|simulation| brush.stroke(simulation)).transpose()?.flatten();
        stroke.map_or(Ok(()), |stroke| self.edit(|simulation| stroke.apply(simulation)))
    }

    pub fn seek(&mut self, seek: Seek) -> Result<()> {
        if !matches!(seek, Seek::To(_)) {
            self.finish_seeking()?;
        }
        self.run.iter_mut().for_each(|run| run.seek = Some(seek));
        Ok(())
    }

    fn finish_seeking(&mut self) -> Result<()> {
        let Some((seek, run)) = self.run.as_mut().and_then(|run| Some((run.seek.take()?, run))) else { return Ok(()) };
        (run.volume_goal, run.culprits) = (None, None);
        self.observer.note_change();
        if let Some(player) = &mut run.player {
            return player.seek(&mut run.simulations[run.shown], seek);
        }
        let (past, present) = run.past();
        past.seek(present, seek)?;
        let scene = Arc::clone(&run.scene);
        self.notify(Report::Rewound(scene));
        Ok(())
    }

    /// Asks for so many steps or frames, although it is paused.
    pub fn add_single_steps(&mut self, steps: u64) {
        self.run.iter_mut().for_each(|run| run.single_steps = run.single_steps.saturating_add(steps));
    }

    /// The box gets there over the steps that follow.
    pub fn set_volume(&mut self, volume: f64) -> Result<()> {
        let Some(run) = &mut self.run else { return Ok(()) };
        if !(volume > 0.0 && volume.is_finite()) {
            return Err(Error::input(format!("a volume must be a positive number, not {volume}")));
        } else if !run.description().has_adjustable_volume {
            return Err(Error::input("the volume can change only along periodic axes, or between flat walls"));
        }
        self.edit(|_| Ok(()))?;
        self.run.iter_mut().for_each(|run| run.volume_goal = Some(volume));
        Ok(())
    }

    pub fn show_replica(&mut self, number: usize) -> Result<()> {
        let Some(run) = self.run.as_mut().filter(|run| run.shown != number) else { return Ok(()) };
        if number >= run.simulations.len() {
            return Err(Error::input(format!("there is no replica {number}: the scene has {}", run.simulations.len())));
        }
        self.observer.note_change();
        run.show(number)
    }

    /// Lets a run that an error has stopped try again.
    pub fn resume(&mut self) {
        self.run.iter_mut().for_each(|run| run.culprits = None);
    }

    /// Stops the run. Errors that follow from the first one are not reported.
    pub fn halt(&mut self, error: Error) {
        if let Some(run) = self.run.as_mut().filter(|run| run.culprits.is_none()) {
            run.culprits = Some(error.particles().to_vec());
            self.notify(Report::Failure(error));
        }
    }

    fn report_mistake(&self, outcome: Result<()>) {
        outcome.unwrap_or_else(|error| self.notify(Report::Mistake(error)));
    }

    /// The first part of a round.
    pub(super) fn apply(&mut self, jobs: Vec<Job>, settings: Settings) {
        self.settings = settings;
        self.do_jobs(jobs);
    }

    pub(super) fn do_jobs(&mut self, jobs: Vec<Job>) {
        for job in jobs {
            let outcome = job(self);
            self.report_mistake(outcome);
            self.jobs += 1;
        }
        let outcome = self.finish_seeking();
        self.report_mistake(outcome);
    }

    /// The second: the steps or frames that are due. `waits` is whether a display frame waits for them.
    pub fn step(&mut self, waits: bool) {
        let (Some(run), settings) = (&mut self.run, &self.settings) else { return };
        let (single_steps, can_move) = (run.single_steps, run.can_move());
        if run.is_new && !waits {
            return;
        }
        let affordable = run.pacer.affordable(if waits { WAITING_FRAME } else { ROUND });
        let steps = match (settings.pace, &run.player) {
            _ if settings.paused || !can_move => {
                (run.metronome, run.stepped) = Default::default();
                if can_move { single_steps } else { 0 }
            }
            (Pace::Exactly(steps), _) => steps,
            (_, Some(_)) => {
                run.metronome.due(settings.frames_per_second, (settings.frames_per_second / FRAME_RATE).ceil() as u64)
            }
            (Pace::AtMost(steps), _) if waits => steps.min(affordable),
            (Pace::AtMost(steps), _) => run.metronome.due(steps as f64 * FRAME_RATE, affordable),
            (Pace::Fastest, _) => affordable,
        };
        run.single_steps = 0;
        if steps == 0 {
            return;
        }
        self.observer.note_change();
        let outcome = match &mut run.player {
            Some(player) => player.play(&mut run.simulations[run.shown], steps),
            None => {
                let prepared = self.prepare_steps(steps);
                self.report_mistake(prepared);
                self.run.as_mut().map_or(Ok(()), |run| run.advance(steps, &self.settings, waits))
            }
        };
        outcome.unwrap_or_else(|error| self.halt(error));
    }

    fn prepare_steps(&mut self, steps: u64) -> Result<()> {
        let pull = self.settings.pull.filter(|_| self.settings.generation == self.generation);
        if self.run.as_mut().is_some_and(|run| std::mem::replace(&mut run.is_pulled, pull.is_some())) || pull.is_some()
        {
            self.edit(|simulation| {
                let spring = pull.map(|pull| pull.spring(simulation, steps)).transpose()?;
                simulation.set_spring(spring.flatten())
            })?;
        }
        let Some(run) = &mut self.run else { return Ok(()) };
        if self.settings.keeps_past {
            let (past, present) = run.past();
            past.before_steps(present);
        }
        run.adjust_volume(steps)
    }

    /// The third: reports what has changed, and hands on a subject. Unless a display frame `waits` for them, readings that
    /// cost much are spaced out while it moves.
    pub fn observe(&mut self, waits: bool) {
        let Some(run) = &mut self.run else { return };
        let is_moving = !self.settings.paused && run.can_move();
        let may_skip = !std::mem::take(&mut run.is_new) && is_moving;
        let (simulation, player) = (&mut run.simulations[run.shown], run.player.as_ref());
        let stamp = player.map(|player| player.stamp);
        // A file does not tell its forces, its constraints or always its masses, so it has no energies and no temperature.
        if player.is_none() {
            match self.observer.observe(simulation, may_skip && !waits) {
                Ok(observation) => observation.into_iter().for_each(|own| self.notify(Report::Observed(own.into()))),
                Err(error) => self.halt(error),
            }
        }

        let Some(run) = &mut self.run else { return };
        let (description, simulation) = (run.description(), &mut run.simulations[run.shown]);
        let curves = self.settings.analyzes.then(|| self.observer.analyze(simulation)).flatten();
        let look = self.settings.look.as_ref().filter(|_| self.settings.generation == self.generation);
        let frame = run.player.as_ref().map(|player| player.timeline().position);
        let marked = run.culprits.as_deref().unwrap_or_default();
        let captured = self.observer.capture(simulation, (self.generation, look, marked), frame, may_skip);
        // After a blow-up the energies that colour the particles may fail too, which is no new error.
        let captured = if run.culprits.is_some() { Ok(()) } else { captured };

        let (step, time) = stamp.unwrap_or((simulation.step(), simulation.time()));
        let (simulation, controls) = (&run.simulations[run.shown], run.simulations[run.shown].controls());
        let overview = Overview {
            description,
            step,
            time,
            bounds: simulation.bounds(),
            stage: simulation.stages().first().map(|_| (simulation.stage().clone(), simulation.stage_progress())),
            groups: controls.groups,
            binning: controls.binning,
            precision: simulation.precision(),
            volume_goal: run.volume_goal,
            replica: [run.shown, run.simulations.len()],
            timeline: run.player.as_ref().map_or(run.past.timeline(), Player::timeline),
            is_paused: self.settings.paused || run.culprits.is_some(),
            is_moving: !self.settings.paused && run.can_move(),
            jobs: self.jobs,
            statistics: simulation.statistics(),
            passes: run.profile.passes(),
            observing: self.observer.observing,
        };
        curves.into_iter().for_each(|curves| self.notify(Report::Analyzed(curves)));
        self.report_mistake(captured);
        self.notify(Report::Overview(overview.into()));
    }

    /// A whole round on the simulation's own thread. Gives how long it may then rest, unless there is a new job.
    pub(super) fn round(&mut self, jobs: Vec<Job>, settings: Settings) -> Duration {
        let began = Instant::now();
        let is_on_gpu = self.peek().is_some_and(|simulation| matches!(simulation.device(), Device::Gpu(_)));
        let turn = self.observer.take_turn(is_on_gpu);
        let (pass, task) = (self.gate.pass(), self.tasks.begin_after(SLOW_ROUND, "Waiting for a slow step"));
        self.apply(jobs, settings);
        self.step(false);
        let is_counting = self.run.iter().flat_map(|run| &run.player).any(Player::is_counting);
        self.observe(false);
        drop((task, pass, turn));

        let Some(run) = &self.run else { return Duration::MAX };
        match (self.settings.paused || !run.can_move(), &run.player) {
            (false, None) if self.settings.pace == Pace::Fastest => Duration::ZERO,
            (false, _) => ROUND.saturating_sub(began.elapsed()),
            (true, _) if run.single_steps > 0 => Duration::ZERO,
            // The timeline grows while the frames are counted, and an analysis may have been put off.
            (true, _) if is_counting || (self.settings.analyzes && self.observer.owes_curves()) => {
                Duration::from_millis(100)
            }
            (true, _) => Duration::MAX,
        }
    }

    /// Leaves a `rest` out of what the next steps are paced by.
    pub(super) fn note_rest(&mut self, rest: Duration) {
        self.run.iter_mut().filter_map(|run| run.stepped.as_mut()).for_each(|stepped| *stepped += rest);
    }
}
