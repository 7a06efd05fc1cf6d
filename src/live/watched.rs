//! The simulations of one scene, and how they take a round's steps.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::edits::take_over_with_edits;
use super::pace::{Metronome, Pacer};
use super::past::{Past, Present};
use super::player::Player;
use super::profile::Profile;
use super::reports::{Description, Seek, Settings};
use crate::error::Result;
use crate::gpu::poll_until;
use crate::scene::{Replay, Scene};
use crate::simulation::{Device, Simulation};
use crate::system::System;

/// The volume changes by at most this share in a step, which is slow beside the particles' own motion, and in a round.
const STRAIN_PER_STEP: f64 = 2e-4;
const STRAIN_PER_ROUND: f64 = 0.02;

/// A scene that is ready to be watched.
pub(crate) struct Loaded {
    pub scene: Arc<Scene>,
    /// One for each replica.
    pub simulations: Vec<Simulation>,
    pub replay: Option<Replay>,
    /// Whether it is the present scene with other `params`, or the same trajectory read again.
    pub continues: bool,
}

impl Loaded {
    pub fn start(scene: Arc<Scene>, device: &Device) -> Result<Self> {
        let mut simulations = scene.start_replicas(device, 0..scene.replica_count())?;
        for (number, simulation) in simulations.iter_mut().enumerate().filter(|_| scene.replicas.is_some()) {
            simulation.replica = Some(number);
        }
        Ok(Self { scene, simulations, replay: None, continues: false })
    }
}

/// What starts afresh with each scene.
pub(super) struct Watched {
    pub scene: Arc<Scene>,
    pub simulations: Vec<Simulation>,
    pub shown: usize,
    pub description: Arc<Description>,
    pub player: Option<Player>,
    pub past: Past,
    /// Of several seeks in a round, such as a slider gives, only the last is made.
    pub seek: Option<Seek>,
    pub single_steps: u64,
    pub volume_goal: Option<f64>,
    pub is_pulled: bool,
    /// The particles that an error has stopped it for, if one has.
    pub culprits: Option<Vec<u64>>,
    /// Whether it has yet to be looked at, which comes before steps that may take long.
    pub is_new: bool,
    pub pacer: Pacer,
    pub metronome: Metronome,
    /// When the last steps ended, plus the time since then in which there was nothing to do.
    pub stepped: Option<Instant>,
    pub profile: Profile,
}

impl Watched {
    pub fn new(
        scene: Arc<Scene>,
        (simulations, shown): (Vec<Simulation>, usize),
        description: Arc<Description>,
        player: Option<Player>,
        past: Past,
    ) -> Self {
        let (seek, single_steps, volume_goal, is_pulled, culprits, pacer, metronome, stepped, profile) =
            Default::default();
        Self {
            scene,
            simulations,
            shown,
            description,
            player,
            past,
            seek,
            single_steps,
            volume_goal,
            is_pulled,
            culprits,
            is_new: true,
            pacer,
            metronome,
            stepped,
            profile,
        }
    }

    pub fn simulation(&mut self) -> &mut Simulation {
        &mut self.simulations[self.shown]
    }

    pub fn description(&mut self) -> Arc<Description> {
        let simulation = &self.simulations[self.shown];
        if self.description.revision != simulation.revision() {
            self.description = Description::new(simulation).into();
        }
        Arc::clone(&self.description)
    }

    /// The past, and the present that it is the past of.
    pub fn past(&mut self) -> (&mut Past, Present<'_>) {
        let description = Arc::clone(&self.description().system);
        (&mut self.past, Present { simulation: &mut self.simulations[self.shown], description, scene: &mut self.scene })
    }

    /// Turns to another replica, and leaves the last one as it would be if nobody had watched it.
    pub fn show(&mut self, number: usize) -> Result<()> {
        if std::mem::take(&mut self.profile.is_on) {
            self.simulation().set_profiling(false)?;
        }
        if std::mem::take(&mut self.is_pulled) {
            self.simulation().set_spring(None)?;
        }
        (self.shown, self.past, self.volume_goal) = (number, Past::default(), None);
        Ok(())
    }

    /// An error turns it to the replica that failed, which is the one that took the fewest steps.
    fn advance_replicas(&mut self, steps: u64) -> Result<()> {
        let firsts: Vec<u64> = self.simulations.iter().map(Simulation::step).collect();
        Simulation::advance_together(&mut self.simulations, steps).or_else(|error| {
            let taken = |&number: &usize| (self.simulations[number].step() - firsts[number], number != self.shown);
            let failed = (0..firsts.len()).min_by_key(taken).unwrap_or(self.shown);
            if failed != self.shown {
                self.show(failed)?;
            }
            Err(error.in_replica(failed))
        })
    }

    /// Whether Play would change anything.
    pub fn can_move(&self) -> bool {
        let simulation = &self.simulations[self.shown];
        let has_steps = !(simulation.stages().is_empty() || simulation.is_at_rest());
        self.culprits.is_none() && self.player.as_ref().map_or(has_steps, |player| player.timeline().last > 0)
    }

    /// Hands its state to the same scene with other `params`, unless those change how it starts and nothing else, or
    /// change the particles or the walls. Gives whether it did.
    pub fn hand_over(&mut self, new: &mut Loaded) -> bool {
        let (before, after) = (&self.scene.system, &new.scene.system);
        let is_same_later = (&before.forces, &before.particles, &self.scene.stages)
            == (&after.forces, &after.particles, &new.scene.stages);
        let walls =
            |system: &System| system.walls(|_| None).iter().map(|wall| (wall.point, wall.radius)).collect::<Vec<_>>();
        let fits = |(old, new): (&Simulation, &Simulation)| {
            old.is_open() || old.description().particles.ids == new.description().particles.ids
        };
        let continues = (&before.state.positions, before.state.bounds) == (&after.state.positions, after.state.bounds)
            && walls(before) == walls(after)
            && (!is_same_later || before.state.velocities == after.state.velocities)
            && self.simulations.len() == new.simulations.len()
            && self.simulations.iter().zip(&new.simulations).all(fits);
        continues
            && self.simulations.iter_mut().zip(&mut new.simulations).enumerate().all(|(number, (old, simulation))| {
                let given = self.scene.replicas.as_ref().map_or(&self.scene.system, |all| &all.scenes[number].system);
                take_over_with_edits(simulation, &new.scene, old, &given.forces).is_ok()
            })
    }

    /// Takes the box a little nearer to the volume that was asked for, as far as so many `steps` allow.
    pub fn adjust_volume(&mut self, steps: u64) -> Result<()> {
        let Some(goal) = self.volume_goal.take() else { return Ok(()) };
        let simulation = self.simulation();
        let wanted = goal / simulation.bounds().volume(simulation.description().dimensions);
        let most = 1.0 + (STRAIN_PER_STEP * steps as f64).min(STRAIN_PER_ROUND);
        let ratio = wanted.clamp(most.recip(), most);
        simulation.edit(|system| system.scale_volume(ratio))?;
        self.volume_goal = Some(goal).filter(|_| ratio != wanted);
        Ok(())
    }

    /// `waits` is whether a display frame waits for them, so that no other thread needs the device meanwhile.
    pub fn advance(&mut self, steps: u64, settings: &Settings, waits: bool) -> Result<()> {
        let simulation = &mut self.simulations[self.shown];
        let compilations = |simulation: &Simulation| match simulation.device() {
            Device::Gpu(gpu) => Some(gpu.kernels.compilations()[1]),
            Device::Reference => None,
        };
        // On the CPU timing costs nothing, but turning it on and off does.
        let is_timed = settings.times_passes && (compilations(simulation).is_none() || self.profile.is_due());
        if is_timed != simulation.controls().profile && (is_timed || std::mem::take(&mut self.profile.is_on)) {
            simulation.set_profiling(is_timed)?;
        }
        self.profile.is_on |= is_timed;

        let (began, first) = (Instant::now(), simulation.step());
        if settings.steps_all_replicas && self.simulations.len() > 1 {
            self.advance_replicas(steps)?;
        } else if waits {
            self.simulation().advance(steps)?;
        } else {
            self.simulation().submit_steps(steps);
            poll_until(|| self.simulation().poll())?;
        }
        let (simulation, took) = (&self.simulations[self.shown], began.elapsed());
        let other =
            self.stepped.replace(Instant::now()).map_or(Duration::ZERO, |then| began.saturating_duration_since(then));
        let (statistics, taken) = (simulation.statistics(), simulation.step() - first);
        if !compilations(simulation).is_some_and(|count| self.profile.was_compiling(count, statistics.rebuilds)) {
            self.pacer.record(steps, took, other);
            if is_timed && taken > 0 {
                self.profile.add(&statistics, taken);
            }
        }
        Ok(())
    }
}
