//! Builds scenes on a thread of their own, and notices when their files are saved.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use bevy::prelude::{Res, ResMut, Resource};
use indexmap::IndexMap;

use super::Session;
use super::stepping::Frame;
use crate::backend;
use crate::error::{Error, Result};
use crate::live::{Gate, Loaded, TaskList};
use crate::scene::{GalleryScene, Loading, Overrides, Replay, Scene};
use crate::simulation::Device;
use crate::system::Precision;

/// The time between two looks at the files.
const LOOK_INTERVAL: Duration = Duration::from_millis(200);

/// What to load.
#[derive(Clone)]
pub(super) enum Request {
    File(File),
    /// The same, since one of its files was saved.
    Reload(File),
    BuiltIn(GalleryScene),
    Restart(Arc<Scene>),
    /// The present scene with these values.
    Params(IndexMap<String, f64>),
    /// The app has started a scene itself, so any load and the files are given up.
    Nothing,
}

#[derive(Clone, Default)]
pub(super) struct File {
    pub path: PathBuf,
    pub topology: Option<PathBuf>,
    pub overrides: Overrides,
}

/// A file's time of change and its length, if it exists.
type Stamp = Option<(SystemTime, u64)>;

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Where and how scenes are started.
#[derive(Clone)]
pub(super) struct Starter {
    pub best: Device,
    /// Whether the app asked for it. If not, a software adapter gets only the scenes that need it.
    pub is_named: bool,
    pub precision: Option<Precision>,
    pub tasks: TaskList,
    pub gate: Gate,
}

impl Starter {
    pub fn device(&self, scene: Option<&Scene>) -> &Device {
        let is_needed = self.is_named || scene.is_some_and(|scene| scene.system.has_wgsl());
        if self.best.is_software() && !is_needed { &Device::Reference } else { &self.best }
    }

    pub fn adjusted(&self, mut scene: Scene) -> Arc<Scene> {
        scene.precision = self.precision.unwrap_or(scene.precision);
        scene.into()
    }

    /// `present` is the latest scene that was loaded, leaving out trajectories with no topology of their own.
    fn load(&self, request: Request, present: Option<Arc<Scene>>) -> Result<Loaded> {
        let task = self.tasks.begin("Reading the scene");
        let progress = |builder: &'static str, part: f64| task.report(format!("Building {builder}"), Some(part as f32));
        let loading = Loading { progress: &progress, ..Loading::default() };
        let scene = match (&request, present) {
            (Request::File(file) | Request::Reload(file), present) => {
                let replay = Replay::open(&file.path, file.topology.as_deref(), present.as_deref());
                if let Some((scene, replay)) = replay?.filter(|_| file.overrides.params.is_empty()) {
                    // A trajectory takes no steps, so a GPU would only add a transfer.
                    let loaded = Loaded::start(scene.into(), &Device::Reference)?;
                    return Ok(Loaded {
                        replay: Some(replay),
                        continues: matches!(request, Request::Reload(_)),
                        ..loaded
                    });
                }
                self.adjusted(Scene::load_with(&file.path, Loading { overrides: Some(&file.overrides), ..loading })?)
            }
            (Request::BuiltIn(scene), _) => {
                self.adjusted(Scene::parse_with(scene.text, format!("{}.ron", scene.name).as_ref(), loading)?)
            }
            (Request::Restart(scene), _) => Arc::clone(scene),
            (Request::Params(params), Some(present)) => params.iter().try_fold(present, |scene, (name, &value)| {
                // A slider does not know which parameters are counts.
                let rounded = |error: Error| scene.with_param(name, value.round()).map_err(|_| error);
                scene.with_param(name, value).or_else(rounded).map(Arc::new)
            })?,
            (Request::Params(_) | Request::Nothing, _) => return Err(Error::input("there is no scene")),
        };

        task.report("Starting the simulation", None);
        let _pass = self.gate.pass();
        let mut loaded = Loaded::start(Arc::clone(&scene), self.device(Some(&scene)))?;
        // Compiling here lets the old scene go on meanwhile. What fails now fails again once this one is shown, with the
        // particles at fault.
        if loaded.simulations[0].observe(backend::Request::TOTALS).is_ok() && !scene.stages.is_empty() {
            loaded.simulations[0].get_ready().ok();
        }
        Ok(Loaded { continues: matches!(request, Request::Params(_)), ..loaded })
    }
}

#[derive(Resource, Default)]
pub(super) struct Loader {
    /// The file that was asked for last, whether or not it could be loaded.
    file: Option<File>,
    watched: Vec<(PathBuf, Stamp)>,
    looked: Option<Instant>,
    /// One load runs at a time, and only the latest request waits.
    waiting: Option<Request>,
    running: Option<(Request, JoinHandle<Result<Loaded>>)>,
    /// See [`Starter::load`].
    latest: Option<Arc<Scene>>,
}

impl Loader {
    fn request(&mut self, request: Request) {
        match (&request, &mut self.waiting) {
            (Request::File(file), _) => {
                (self.file, self.watched) = (Some(file.clone()), vec![(file.path.clone(), stamp(&file.path))])
            }
            (Request::Reload(_), _) => self.watched.iter_mut().for_each(|(path, seen)| *seen = stamp(path)),
            (Request::BuiltIn(_) | Request::Nothing, _) => (self.file, self.watched) = (None, Vec::new()),
            (Request::Params(more), Some(Request::Params(params))) => return params.extend(more.clone()),
            // The parameters are those of a scene that is about to go.
            (Request::Params(_), Some(_)) => return,
            (Request::Params(_), None)
                if self.running.as_ref().is_some_and(|(own, _)| !matches!(own, Request::Params(_))) =>
            {
                return;
            }
            (Request::Params(_) | Request::Restart(_), _) => {}
        }
        self.waiting = Some(request);
    }

    fn is_busy(&self) -> bool {
        !matches!((&self.waiting, &self.running), (Some(Request::Nothing), _) | (None, None))
    }

    /// Gives the outcome of a load that has just ended, unless a later request has outdated it.
    fn finish(&mut self) -> Option<Result<Loaded>> {
        let (request, thread) = self.running.take_if(|(_, thread)| thread.is_finished())?;
        let outcome = thread.join().unwrap_or_else(|_| Err(Error::run("loading the scene crashed")));
        // A slider that is still moving should be followed meanwhile, and so should a file that is still being written.
        if !matches!(self.waiting, None | Some(Request::Params(_) | Request::Reload(_))) {
            return None;
        } else if matches!(request, Request::File(_) | Request::Reload(_)) {
            self.watch(&outcome);
        }
        if let Some(loaded) =
            outcome.as_ref().ok().filter(|own| !own.replay.as_ref().is_some_and(|own| own.lacks_topology))
        {
            self.latest = Some(Arc::clone(&loaded.scene));
        }
        Some(outcome)
    }

    /// Watches the files that a scene read, or adds the one that holds its mistake.
    fn watch(&mut self, outcome: &Result<Loaded>) {
        let files = match outcome {
            Ok(loaded) => loaded.scene.sources.clone(),
            Err(error) => error.place().map(|place| place.path.clone()).into_iter().collect(),
        };
        if outcome.is_ok() {
            self.watched.retain(|(known, _)| files.contains(known));
        }
        for file in files {
            if self.watched.iter().all(|(known, _)| *known != file) {
                self.watched.push((file.clone(), stamp(&file)));
            }
        }
    }

    fn look_at_files(&mut self) {
        if self.looked.is_none_or(|then| then.elapsed() > LOOK_INTERVAL) {
            self.looked = Some(Instant::now());
            let is_saved = self.watched.iter().any(|(path, seen)| stamp(path) != *seen);
            let is_on_its_way = matches!(self.waiting, Some(Request::File(_)));
            self.file
                .clone()
                .filter(|_| is_saved && !is_on_its_way)
                .into_iter()
                .for_each(|file| self.request(Request::Reload(file)));
        }
    }
}

impl Drop for Loader {
    // A driver that is unloaded while a thread compiles shaders crashes.
    fn drop(&mut self) {
        self.running.take().map(|(_, thread)| thread.join());
    }
}

pub(super) fn load(mut session: ResMut<Session>, mut loader: ResMut<Loader>, frame: Res<Frame>) {
    // The app may have started a scene itself.
    if !(session.is_installing() || session.is_trajectory()) {
        loader.latest = session.shared_scene();
    }
    session.request.take().into_iter().for_each(|request| loader.request(request));
    if let Some(loaded) = loader.finish().and_then(|outcome| session.report(outcome)) {
        session.install(loaded, frame.waits);
    }
    loader.look_at_files();
    // Scenes must not pile up behind a slow round.
    if loader.running.is_none()
        && !session.is_installing()
        && let Some(request) = loader.waiting.take().filter(|request| !matches!(request, Request::Nothing))
    {
        let (starter, own, present) = (session.starter.clone(), request.clone(), loader.latest.clone());
        loader.running = Some((request, std::thread::spawn(move || starter.load(own, present))));
    }
    session.is_reading = loader.is_busy();
}
