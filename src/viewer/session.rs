//! An app's way to its simulation: the scene, the latest observation and the latest error.

use std::path::PathBuf;
use std::sync::Arc;

use bevy::platform::cell::SyncCell;
use bevy::prelude::Resource;

use super::loading::{File, Request, Starter};
use crate::error::{Error, Result};
use crate::live::{Live, Loaded, Report, Runner, Seek, Started};
use crate::scene::Scene;
use crate::simulation::{Device, Observation, Simulation};

/// The running simulation. No mistake ends it: the last good state stays, and [`error`](Self::error) says why.
///
/// Most systems need not borrow it. They can write an [`Action`](super::Action), and read [`Observed`](super::Observed).
#[derive(Resource)]
pub struct Session {
    runner: SyncCell<Runner>,
    pub(super) starter: Starter,
    /// What the loader is to work on next.
    pub(super) request: Option<Request>,
    pub(super) is_reading: bool,
    /// The scenes that have been loaded, and have yet to take the place of the present one.
    installing: usize,
    started: Option<Started>,
    observation: Option<Observation>,
    /// The latest thing that was refused.
    pub(super) mistake: Option<Error>,
    /// What keeps the simulation from stepping.
    pub(super) failure: Option<Error>,
    /// What has been reported, and is still to be passed on to the app.
    pub(super) news: Vec<Report>,
}

impl Session {
    pub(super) fn new(starter: Starter) -> Self {
        let runner = SyncCell::new(Runner::new(starter.tasks.clone(), starter.gate.clone()));
        let (request, is_reading, installing, started, observation, mistake, failure, news) = Default::default();
        Self { runner, starter, request, is_reading, installing, started, observation, mistake, failure, news }
    }

    /// Loads a scene file, a file of particles or a built-in scene in the background, and again whenever one of its files
    /// is saved.
    pub fn open(&mut self, scene: impl Into<PathBuf>) {
        self.request = Some(Request::File(File { path: scene.into(), ..File::default() }));
    }

    /// Starts a scene at once, which blocks while its shaders compile.
    pub fn start(&mut self, scene: Scene) -> Result<()> {
        let scene = self.starter.adjusted(scene);
        let loaded = Loaded::start(Arc::clone(&scene), self.starter.device(Some(&scene)))?;
        (self.request, self.is_reading) = (Some(Request::Nothing), false);
        self.install(loaded, true);
        Ok(())
    }

    /// Starts the present scene over, in the background. A scene that is on its way goes first.
    pub fn reset(&mut self) {
        match self.started.clone().filter(|_| !self.is_loading()) {
            Some(Started { is_trajectory: true, .. }) => self.seek(Seek::To(0)),
            Some(Started { scene, .. }) => self.request = Some(Request::Restart(scene)),
            None => {}
        }
    }

    /// Whether a scene is on its way. Until it arrives, the old one goes on.
    pub fn is_loading(&self) -> bool {
        self.is_reading || self.is_installing() || !matches!(self.request, None | Some(Request::Nothing))
    }

    /// The device of the scene that is running, or else the one that most scenes would get.
    pub fn device(&self) -> &Device {
        if self.is_trajectory() { &Device::Reference } else { self.starter.device(self.scene()) }
    }

    /// The scene that is running.
    pub fn scene(&self) -> Option<&Scene> {
        self.started.as_ref().map(|started| &*started.scene)
    }

    /// The simulation, to read or to change from a system in one of the [sets](super::SimulationSystems).
    ///
    /// If steps are under way in the background, it waits for them. [`edit`](Self::edit) does not.
    pub fn simulation(&mut self) -> Option<&mut Simulation> {
        self.live().simulation()
    }

    /// Queues a change, which is made before the next steps. Any system may call this.
    pub fn edit(&mut self, edit: impl FnOnce(&mut Simulation) -> Result<()> + Send + 'static) {
        self.queue(|live| live.edit(edit));
    }

    /// The latest energies. Where frames [wait](super::Playback::waits), they are those at the end of the latest frame.
    pub fn observation(&self) -> Option<&Observation> {
        self.observation.as_ref()
    }

    /// The latest mistake in a scene, an edit or the run.
    pub fn error(&self) -> Option<&Error> {
        self.mistake.as_ref().or(self.failure.as_ref())
    }

    /// Forgets the error, which lets a run that it stopped try again.
    pub fn dismiss_error(&mut self) {
        self.mistake = None;
        if self.failure.take().is_some() {
            self.queue(|live| {
                live.resume();
                Ok(())
            });
        }
    }

    /// Whether an error has stopped the run. It takes no step until that is [dismissed](Self::dismiss_error).
    pub fn is_halted(&self) -> bool {
        self.failure.is_some()
    }

    pub(super) fn is_installing(&self) -> bool {
        self.installing > 0
    }

    pub(super) fn shared_scene(&self) -> Option<Arc<Scene>> {
        self.started.as_ref().map(|started| Arc::clone(&started.scene))
    }

    /// See [`Started::generation`].
    pub(super) fn generation(&self) -> u64 {
        self.started.as_ref().map_or(0, |started| started.generation)
    }

    pub(super) fn is_trajectory(&self) -> bool {
        self.started.as_ref().is_some_and(|started| started.is_trajectory)
    }

    /// The ids of the particles that stopped the run.
    pub(super) fn culprits(&self) -> &[u64] {
        self.failure.as_ref().map_or(&[], Error::particles)
    }

    pub(super) fn runner(&mut self) -> &mut Runner {
        self.runner.get()
    }

    /// Waits for the round that is under way, if one is.
    pub(super) fn live(&mut self) -> &mut Live {
        self.runner().recall();
        self.collect();
        self.runner().recall()
    }

    /// Queues a job for the present simulation. If another has started by its turn, it is dropped.
    pub(super) fn queue(&mut self, job: impl FnOnce(&mut Live) -> Result<()> + Send + 'static) {
        let generation = self.generation();
        self.runner().queue(move |live| if live.generation() == generation { job(live) } else { Ok(()) });
    }

    pub(super) fn seek(&mut self, seek: Seek) {
        self.dismiss_error();
        self.queue(move |live| live.seek(seek));
    }

    /// Puts a scene in the place of the present one: at once if the caller `waits`, or else after the present round.
    pub(super) fn install(&mut self, loaded: Loaded, waits: bool) {
        self.installing += 1;
        self.runner().queue(|live| live.install(loaded));
        if waits {
            self.runner().finish_jobs();
            self.collect();
        }
    }

    /// Takes in the reports that have arrived.
    pub(super) fn collect(&mut self) {
        let reports: Vec<Report> = self.runner().reports().collect();
        reports.into_iter().for_each(|report| self.take_in(report));
    }

    pub(super) fn take_in(&mut self, report: Report) {
        match &report {
            Report::Started(started) => {
                self.observation
                    .take_if(|_| self.started.as_ref().is_none_or(|old| old.generation != started.generation));
                (self.started, self.mistake, self.failure) = (Some(started.clone()), None, None);
                self.installing -= 1;
            }
            Report::Rewound(scene) => self.started.iter_mut().for_each(|started| started.scene = Arc::clone(scene)),
            Report::Observed(observation) => self.observation = Some(Observation::clone(observation)),
            Report::Mistake(error) => self.mistake = Some(error.clone()),
            // Errors that follow from the first one do not replace it.
            Report::Failure(_) if self.is_halted() => return,
            Report::Failure(error) => (self.failure, self.mistake) = (Some(error.clone()), None),
            Report::Overview(_) | Report::Analyzed(_) | Report::Notice(_) => {}
        }
        self.news.push(report);
    }

    /// Keeps the error.
    pub(super) fn report<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.take_in(Report::Mistake(error))).ok()
    }
}
