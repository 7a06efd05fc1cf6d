//! Draws the latest subject on a thread of its own, as well as the GPU can while things move, and better once they stop.

use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use glam::{UVec2, Vec2};

use super::locks::{Gate, Monitor, Turn, Turns};
use super::tasks::TaskList;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::gpu::shaders::ParticleView;
use crate::picture::{Camera, Impostors, Look, Picture, Pixels, Quality, Renderer, Subject};

/// How a picture is drawn.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    /// Ray-cast at this fraction of the resolution.
    Occluded(f32),
    /// The same with no ambient occlusion and no smooth edges.
    Plain(f32),
    /// Rasterised on the CPU, which is many times as quick as a software adapter.
    Raster,
}

/// The best, and then what a slow GPU falls back to while things move.
const LEVELS: [Level; 6] = [
    Level::Occluded(1.0),
    Level::Occluded(0.8),
    Level::Occluded(0.64),
    Level::Occluded(0.5),
    Level::Plain(0.5),
    Level::Plain(0.35),
];
/// How long a moving picture may take before the level falls.
const DRAW_TIME: Duration = Duration::from_millis(18);
/// A picture that has stood for this long is drawn again at the first level.
const SHARPEN_AFTER: Duration = Duration::from_millis(250);
/// Steps may queue behind a picture that is this quick, so that the GPU has work while the host records more.
const QUICK_PICTURE: Duration = Duration::from_millis(7);

/// In pixels, so that small particles can be hit.
const PICKING_REACH: i32 = 3;

/// What is wanted of each subject.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Order {
    /// Subjects of other generations are left alone.
    pub generation: u64,
    pub look: Look,
    pub camera: Option<Camera>,
    /// The size of the picture, if one is wanted.
    pub size: Option<UVec2>,
    pub lists_impostors: bool,
    pub is_moving: bool,
    /// The [place](Camera) at which to look for a particle.
    pub pointer: Option<Vec2>,
    /// The ids of the particles to read back.
    pub followed: Vec<u64>,
}

impl Order {
    fn looks_like(&self, other: &Self) -> bool {
        (self.generation, &self.look, self.camera, self.size)
            == (other.generation, &other.look, other.camera, other.size)
            && self.lists_impostors == other.lists_impostors
    }
}

/// The particle at a place in the picture, with its id.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub place: Vec2,
    pub particle: Option<(u64, ParticleView)>,
}

/// What has been done since it was last [taken](Drawing::take).
#[derive(Default)]
pub(crate) struct Drawn {
    /// With the time that it took.
    pub picture: Option<(Pixels, Duration)>,
    pub impostors: Option<Impostors>,
    /// The values at the ends of the colour map.
    pub value_range: Option<Vec2>,
    pub probe: Option<Probe>,
    /// The step, and those of the followed particles that exist, with their ids.
    pub followed: Option<(u64, Vec<(u64, ParticleView)>)>,
    pub screenshot: Option<PathBuf>,
    pub error: Option<Error>,
}

#[derive(Default)]
struct Tray {
    order: Order,
    /// With its generation.
    subject: Option<(u64, Subject)>,
    spare: Option<Subject>,
    wants_screenshot: bool,
    drawn: Drawn,
    ends: bool,
}

/// The simulation's side of a [`Drawing`].
#[derive(Clone)]
pub(super) struct Link {
    pub gpu: Gpu,
    tray: Monitor<Tray>,
    turns: Turns,
}

impl Link {
    pub fn take_turn(&self) -> Turn {
        self.turns.take()
    }

    /// Whether a subject waits to be drawn.
    pub fn has_subject(&self) -> bool {
        self.tray.lock().subject.is_some()
    }

    pub fn take_spare(&self) -> Option<Subject> {
        self.tray.lock().spare.take()
    }

    pub fn hand_over(&self, generation: u64, subject: Subject) {
        self.tray.change(|tray| tray.subject = Some((generation, subject)));
    }
}

pub(crate) struct Drawing {
    pub(super) link: Link,
    thread: Option<JoinHandle<()>>,
}

impl Drawing {
    /// `on_drawn` is called whenever there is something to [take](Self::take).
    pub fn new(gpu: &Gpu, tasks: TaskList, gate: Gate, on_drawn: impl Fn() + Send + 'static) -> Self {
        let link = Link { gpu: gpu.clone(), tray: Monitor::default(), turns: Turns::default() };
        let own = link.clone();
        let thread = std::thread::spawn(move || match DrawThread::new(own.clone(), tasks, gate) {
            Ok(thread) => thread.serve(on_drawn),
            Err(error) => own.tray.lock().drawn.error = Some(error),
        });
        Self { link, thread: Some(thread) }
    }

    pub fn order(&self, order: Order) {
        self.link.tray.change(|tray| tray.order = order);
    }

    /// Asks for the picture at its best, under the first free name in the working folder.
    pub fn save_screenshot(&self) {
        self.link.tray.change(|tray| tray.wants_screenshot = true);
    }

    /// No further picture is drawn until the last has been taken.
    pub fn take(&self) -> Drawn {
        self.link.tray.change(|tray| std::mem::take(&mut tray.drawn))
    }
}

impl Drop for Drawing {
    fn drop(&mut self) {
        self.link.tray.change(|tray| tray.ends = true);
        self.thread.take().map(JoinHandle::join);
    }
}

/// What the thread keeps.
struct DrawThread {
    link: Link,
    tasks: TaskList,
    gate: Gate,
    renderer: Renderer,
    subject: Option<(u64, Subject)>,
    /// The order that was last worked on.
    order: Order,
    /// An index into [`LEVELS`], and what the last picture at such a level took.
    level: usize,
    took: Duration,
    /// When the last picture was drawn, if it was not at its best.
    blurred: Option<Instant>,
}

impl DrawThread {
    fn new(link: Link, tasks: TaskList, gate: Gate) -> Result<Self> {
        let (renderer, (subject, order, level, took, blurred)) = (Renderer::new(&link.gpu)?, Default::default());
        Ok(Self { link, tasks, gate, renderer, subject, order, level, took, blurred })
    }

    fn serve(mut self, on_drawn: impl Fn()) {
        loop {
            let has_news = |tray: &Tray| tray.subject.is_some() || tray.order != self.order || tray.wants_screenshot;
            let mut tray = self
                .link
                .tray
                .wait_for(SHARPEN_AFTER, |tray| tray.ends || (tray.drawn.picture.is_none() && has_news(tray)));
            let sharpens = !tray.order.is_moving && self.blurred.is_some_and(|since| since.elapsed() >= SHARPEN_AFTER);
            if tray.ends {
                return;
            } else if tray.drawn.picture.is_some() || !(sharpens || has_news(&tray)) {
                continue;
            }
            let before = std::mem::replace(&mut self.order, tray.order.clone());
            let has_changed = tray.subject.is_some() || !self.order.looks_like(&before);
            if let Some(subject) = tray.subject.take() {
                tray.spare = self.subject.replace(subject).map(|(_, old)| old);
            }
            let wants_screenshot = std::mem::take(&mut tray.wants_screenshot);
            drop(tray);
            if before.generation != self.order.generation {
                self.renderer.forget();
            }
            let moving = if self.link.gpu.is_software() { Level::Raster } else { LEVELS[self.level] };
            let level = if has_changed { Some(moving) } else { sharpens.then_some(LEVELS[0]) };
            if let Err(error) = self.work(level, has_changed, wants_screenshot, &on_drawn) {
                self.link.tray.lock().drawn.error = Some(error);
            }
        }
    }

    /// Draws at `level` if there is one, and then reads back what was asked for.
    fn work(
        &mut self,
        level: Option<Level>,
        has_changed: bool,
        wants_screenshot: bool,
        on_drawn: &dyn Fn(),
    ) -> Result<()> {
        let Self { link, renderer, order, .. } = self;
        let subject = self.subject.as_mut().filter(|(generation, _)| *generation == order.generation);
        let (Some((_, subject)), Some(camera)) = (subject, &order.camera) else { return Ok(()) };
        let (mut turn, _pass) = (Some(link.turns.take()), self.gate.pass());
        if order.lists_impostors && has_changed {
            let impostors = renderer.list_impostors(subject, &order.look, camera)?;
            link.tray.lock().drawn.impostors = Some(impostors);
            on_drawn();
        }
        let Some(size) = order.size else { return Ok(()) };
        if wants_screenshot {
            let _task = self.tasks.begin("Saving the picture");
            let pixels = renderer.draw_whole(subject, &order.look, camera, Quality::best(size))?;
            let path = (1..)
                .map(|number| PathBuf::from(format!("jostle-{number:03}.png")))
                .find(|path| path.symlink_metadata().is_err());
            let saved = path.map(|path| Picture::from(pixels).write_png(&path).map(|()| path)).transpose()?;
            link.tray.lock().drawn.screenshot = saved;
        }
        let mut picture = None;
        if let Some(level) = level {
            let live = |resolution: f32| Quality::live(&link.gpu, (size.as_vec2() * resolution).ceil().as_uvec2());
            let may_go_on = |is_last: bool| {
                if is_last
                    && has_changed
                    && self.took < QUICK_PICTURE
                    && order.pointer.is_none()
                    && order.followed.is_empty()
                {
                    turn = None;
                }
                // Only a picture that sharpens the last one gives way.
                let tray = link.tray.lock();
                !tray.ends
                    && (has_changed
                        || (tray.subject.is_none() && tray.order.looks_like(order) && !link.turns.is_wanted()))
            };
            let (began, _task) = (Instant::now(), self.tasks.begin_after(Duration::from_secs(1), "Drawing"));
            self.blurred = None;
            let pixels = match level {
                Level::Occluded(resolution) => {
                    renderer.draw(subject, (&order.look, camera, live(resolution)), may_go_on)?
                }
                Level::Plain(resolution) => renderer.draw(
                    subject,
                    (&order.look, camera, Quality { samples: 1, rays: 0, ..live(resolution) }),
                    may_go_on,
                )?,
                Level::Raster => Some(renderer.rasterize(subject, &order.look, camera, size)?),
            };
            picture = pixels.map(|pixels| (pixels, began.elapsed()));
            self.blurred = (level != LEVELS[0] || picture.is_none()).then(Instant::now);
            if has_changed {
                let last = std::mem::replace(&mut self.took, began.elapsed());
                self.level = next_level(self.level, [last, self.took]);
            }
        }

        let mut indices: Vec<usize> = order.followed.iter().filter_map(|&id| subject.index_of(id)).collect();
        let picked = order.pointer.map(|place| renderer.pick(subject, place, PICKING_REACH)).transpose()?.flatten();
        indices.extend(picked);
        let ids = indices.iter().map(|&index| subject.id_of(index));
        let mut particles: Vec<_> = ids.zip(renderer.particles(subject, &indices)?).collect();
        let mut tray = link.tray.lock();
        tray.drawn.probe = order.pointer.map(|place| Probe { place, particle: picked.and_then(|_| particles.pop()) });
        (tray.drawn.followed, tray.drawn.value_range) = (Some((subject.step, particles)), Some(renderer.value_range()));
        tray.drawn.picture = picture;
        drop(tray);
        on_drawn();
        Ok(())
    }
}

/// It takes two slow pictures in a row to go down a level, and two quick ones to go up.
fn next_level(level: usize, [before, latest]: [Duration; 2]) -> usize {
    match (before.min(latest) > DRAW_TIME, before.max(latest) < DRAW_TIME / 2) {
        (true, _) => (level + 1).min(LEVELS.len() - 1),
        (_, true) => level.saturating_sub(1),
        _ => level,
    }
}
