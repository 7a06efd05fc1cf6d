//! How the particles are to be shown, and the exchange with the thread that draws them.

use std::time::Duration;

use bevy::asset::RenderAssetUsages;
use bevy::image::ImageSampler;
use bevy::prelude::*;
use bevy::winit::{EventLoopProxyWrapper, WinitUserEvent};

use super::news::{Latest, Notice, SceneStarted};
use super::stepping::Wanted;
use super::{DrawingGpu, Pace, Playback, Session, SimulationSystems};
use crate::gpu::shaders::ParticleView;
use crate::live::{Drawing, Order, Probe};
use crate::picture::{Camera, Impostors, Look, Pixels};

/// How the particles are to be shown.
#[derive(Resource)]
pub(super) struct Canvas {
    pub look: Look,
    pub camera: Camera,
    /// The size that the panel leaves for the picture, in pixels.
    pub size: UVec2,
    pub lists_impostors: bool,
    pub wants_screenshot: bool,
    /// The [place](Camera) at which to look for a particle.
    pub pointer: Option<Vec2>,
    /// The ids of the particles whose places are wanted.
    pub followed: Vec<u64>,
    /// What tells a scene that was reloaded from another one.
    scene: Option<(String, usize, Look)>,
}

impl Default for Canvas {
    fn default() -> Self {
        let (look, size, lists_impostors, wants_screenshot, pointer, followed, scene): (Look, _, _, _, _, _, _) =
            Default::default();
        Self { camera: Camera::new(3, &look), look, size, lists_impostors, wants_screenshot, pointer, followed, scene }
    }
}

impl Canvas {
    /// The look, with the camera's direction and the pace as they are now.
    pub fn present_view(&self, pace: Pace) -> Look {
        let mut look = self.look.clone();
        if !self.camera.flat {
            look.angles = self.camera.angles();
        }
        if let Pace::AtMost(steps @ 1..) = pace {
            look.steps_per_frame = Some(steps);
        }
        look
    }
}

/// What has been drawn last.
#[derive(Resource, Default)]
pub(super) struct Shown {
    pub image: Option<Handle<Image>>,
    /// How many pictures there have been, and what the latest took.
    pub pictures: u64,
    pub draw_time: Duration,
    pub impostors: Option<Impostors>,
    /// The values at the ends of the colour map.
    pub value_range: Vec2,
    pub probe: Option<Probe>,
    pub step: u64,
    /// The followed particles that exist, with their ids.
    pub followed: Vec<(u64, ParticleView)>,
}

impl Shown {
    pub fn particle(&self, id: u64) -> Option<&ParticleView> {
        self.followed.iter().find(|own| own.0 == id).map(|own| &own.1)
    }
}

#[derive(Resource)]
pub(super) struct DrawingThread(Drawing);

/// Either plugin that draws needs it, and an app may have both.
pub(super) fn add_once(app: &mut App) {
    if !app.world().contains_resource::<Canvas>() {
        app.init_resource::<Canvas>().init_resource::<Shown>().add_systems(PreStartup, start_drawing).add_systems(
            Update,
            (adopt_view, exchange.run_if(resource_exists::<DrawingThread>)).chain().in_set(SimulationSystems::Draw),
        );
    }
}

fn start_drawing(
    mut commands: Commands,
    mut session: ResMut<Session>,
    gpu: Option<Res<DrawingGpu>>,
    event_loop: Option<Res<EventLoopProxyWrapper>>,
) {
    let Some(gpu) = gpu else { return };
    // An app that sleeps between events must hear of a new picture.
    let proxy = event_loop.map(|event_loop| (**event_loop).clone());
    let wake = move || proxy.iter().for_each(|proxy| _ = proxy.send_event(WinitUserEvent::WakeUp));
    let drawing = Drawing::new(&gpu.0, session.starter.tasks.clone(), session.starter.gate.clone(), wake);
    session.runner().connect(&drawing);
    commands.insert_resource(DrawingThread(drawing));
}

/// Takes a new scene's view, unless the same scene has only started over.
pub(super) fn adopt_view(
    mut started: MessageReader<SceneStarted>,
    session: Res<Session>,
    mut canvas: ResMut<Canvas>,
    mut shown: ResMut<Shown>,
    mut playback: ResMut<Playback>,
) {
    let (Some(started), Some(scene)) = (started.read().last(), session.scene()) else { return };
    (shown.probe, shown.followed) = Default::default();
    // The sliders follow the values of the `params`, which are no part of how it looks.
    let identity =
        Some((scene.title.clone(), scene.system.dimensions, Look { sliders: default(), ..scene.view.clone() }));
    if canvas.scene != identity {
        (canvas.scene, canvas.look) = (identity, scene.view.clone());
        canvas.camera = Camera::new(scene.system.dimensions, &canvas.look);
        if let Pace::AtMost(steps) = &mut playback.pace {
            *steps = canvas.look.steps_per_frame.unwrap_or(started.watchable_steps);
        }
    }
}

pub(super) fn exchange(
    (drawing, gpu): (Res<DrawingThread>, Res<DrawingGpu>),
    (mut canvas, mut shown, mut images): (ResMut<Canvas>, ResMut<Shown>, ResMut<Assets<Image>>),
    (mut session, mut wanted, latest): (ResMut<Session>, ResMut<Wanted>, Res<Latest>),
    mut notices: MessageWriter<Notice>,
) {
    if let Some(overview) = &latest.overview {
        let size = canvas.size.min(UVec2::splat(gpu.0.device.limits().max_texture_dimension_2d));
        let size = Some(size).filter(|size| size.min_element() > 0);
        size.into_iter().for_each(|size| canvas.camera.follow(&overview.bounds, size.x as f32 / size.y as f32));
        (wanted.generation, wanted.look) = (session.generation(), Some(canvas.look.clone()));
        drawing.0.order(Order {
            generation: session.generation(),
            look: canvas.look.clone(),
            camera: Some(canvas.camera),
            size,
            lists_impostors: canvas.lists_impostors,
            is_moving: overview.is_moving,
            pointer: canvas.pointer,
            followed: canvas.followed.clone(),
        });
    }
    if std::mem::take(&mut canvas.wants_screenshot) {
        drawing.0.save_screenshot();
    }

    let drawn = drawing.0.take();
    if let Some((pixels, took)) = drawn.picture {
        let handle = shown.image.get_or_insert_with(|| images.reserve_handle());
        images.insert(&*handle, image(pixels, canvas.size)).ok();
        (shown.pictures, shown.draw_time) = (shown.pictures + 1, took);
    }
    if let Some((step, followed)) = drawn.followed {
        (shown.step, shown.followed, shown.probe) = (step, followed, drawn.probe);
    }
    drawn.value_range.into_iter().for_each(|range| shown.value_range = range);
    drawn.impostors.into_iter().for_each(|impostors| shown.impostors = Some(impostors));
    notices.write_batch(drawn.screenshot.map(|path| Notice(format!("Saved {}", path.display()))));
    drawn.error.into_iter().for_each(|error| _ = session.report::<()>(Err(error)));
}

fn image(Pixels { size, bytes }: Pixels, shown_at: UVec2) -> Image {
    // Filtering would cost a software adapter much, and changes nothing at the picture's own size.
    let sampler = if size == shown_at { ImageSampler::nearest() } else { ImageSampler::linear() };
    let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let mut image = Image::new(size, wgpu::TextureDimension::D2, bytes, format, RenderAssetUsages::RENDER_WORLD);
    image.sampler = sampler;
    image
}
