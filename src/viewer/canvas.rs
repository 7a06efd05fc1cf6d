//! Draws the simulation into an image that the panel shows.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bevy::asset::RenderAssetUsages;
use bevy::prelude::*;
use bevy::render::extract_resource::{ExtractResource, ExtractResourcePlugin};
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::texture::GpuImage;
use bevy::render::{Render, RenderApp, RenderSystems};

use super::{Pace, Playback, Session, renderer_gpu};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::picture::{Camera, Look, Quality, Renderer, watchable_steps};
use crate::scene::Scene;
use crate::simulation::Simulation;

/// The fractions of the full resolution that a slow GPU falls back to while things move.
const RESOLUTIONS: [f32; 4] = [1.0, 0.8, 0.64, 0.5];
/// How long a moving picture may take before the resolution falls. A software GPU would never reach the usual time.
const DRAW_TIME: Duration = Duration::from_millis(18);
const SOFTWARE_DRAW_TIME: Duration = Duration::from_millis(80);
/// A picture that has stood for this long is drawn again at full resolution.
const SHARPEN_AFTER: Duration = Duration::from_millis(250);
/// Each ring around a marked particle costs a read from the device.
const MOST_RINGS: usize = 16;

/// What decides a picture.
#[derive(Clone, PartialEq)]
struct Subject {
    revision: u64,
    marked: Vec<u64>,
    look: Look,
    camera: Camera,
    size: UVec2,
}

#[derive(Resource)]
pub(super) struct Canvas {
    pub look: Look,
    pub camera: Camera,
    /// The size that the panel leaves for the picture, in pixels.
    pub size: UVec2,
    pub image: Handle<Image>,
    /// The part of the image that the last picture fills.
    pub filled: Vec2,
    /// Where the marked particles are.
    pub marks: Vec<Vec3>,
    pub draw_time: Duration,
    pub wants_screenshot: bool,
    /// The last screenshot, until the panel has announced it.
    pub screenshot: Option<PathBuf>,
    pub renderer: Option<Renderer>,
    /// The last picture's subject, when it was drawn, and whether at full resolution.
    drawn: Option<(Subject, Instant, bool)>,
    /// An index into [`RESOLUTIONS`].
    resolution: usize,
    generation: u64,
    /// What tells a scene that was reloaded from another one.
    scene: Option<(String, usize, Look)>,
}

impl FromWorld for Canvas {
    fn from_world(world: &mut World) -> Self {
        let look = Look::default();
        Self {
            camera: Camera::new(3, &look),
            look,
            size: UVec2::ZERO,
            image: world.resource_mut::<Assets<Image>>().add(blank_image(UVec2::ONE)),
            filled: Vec2::ZERO,
            marks: Vec::new(),
            draw_time: Duration::ZERO,
            wants_screenshot: false,
            screenshot: None,
            renderer: None,
            drawn: None,
            resolution: 0,
            generation: 0,
            scene: None,
        }
    }
}

fn blank_image(size: UVec2) -> Image {
    let size = wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 };
    let mut image = Image::new_uninit(
        size,
        wgpu::TextureDimension::D2,
        wgpu::TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::all(),
    );
    image.sampler = bevy::image::ImageSampler::linear();
    image
}

impl Canvas {
    /// The mean radius of the particles.
    pub fn radius(&self) -> f32 {
        self.renderer.as_ref().map_or(1.0, Renderer::mean_radius)
    }

    /// Takes the scene's view, unless the same scene has only started over. Gives whether it did.
    fn adopt(&mut self, scene: &Scene) -> bool {
        let identity = Some((scene.title.clone(), scene.system.dimensions, scene.view.clone()));
        let is_new = self.scene != identity;
        if is_new {
            (self.scene, self.look) = (identity, scene.view.clone());
            self.camera = Camera::new(scene.system.dimensions, &self.look);
        }
        self.drawn = None;
        self.renderer.iter_mut().for_each(Renderer::forget);
        is_new
    }

    fn redraw(&mut self, gpu: &Gpu, simulation: &mut Simulation, subject: Subject) -> Result<()> {
        let before = self.drawn.as_ref().map(|(subject, ..)| subject);
        let changed = before != Some(&subject);
        let blurred = self.drawn.as_ref().is_some_and(|(_, when, full)| !full && when.elapsed() > SHARPEN_AFTER);
        if !changed && !blurred {
            return Ok(());
        }
        let state = |subject: &Subject| (subject.revision, subject.look.color_by, subject.marked.clone());
        let moved = before.map(state) != Some(state(&subject));
        let (start, resolution) = (Instant::now(), if changed { RESOLUTIONS[self.resolution] } else { 1.0 });
        // What fails to draw is not tried again until something changes.
        self.drawn = Some((subject.clone(), start, true));
        let renderer = match &mut self.renderer {
            Some(renderer) => renderer,
            empty => empty.insert(Renderer::new(gpu)?),
        };
        if moved {
            renderer.take(simulation, subject.look.color_by, &subject.marked)?;
        }
        let size = (subject.size.as_vec2() * resolution).ceil().as_uvec2();
        renderer.draw(simulation, &subject.look, &subject.camera, Quality::live(gpu, size))?;
        self.marks.clear();
        for index in subject.marked.iter().take(MOST_RINGS).filter_map(|&id| simulation.description().index_of(id)) {
            self.marks.extend(renderer.particle(index)?.map(|view| view.position));
        }
        // Staying half a pixel inside keeps the filter from blending in what lies beyond.
        self.filled = if resolution == 1.0 { Vec2::ONE } else { (size.as_vec2() - 0.5) / subject.size.as_vec2() };
        self.drawn = Some((subject, Instant::now(), resolution == 1.0));
        if changed {
            self.adapt_resolution(gpu, start.elapsed());
        }
        Ok(())
    }

    fn adapt_resolution(&mut self, gpu: &Gpu, took: Duration) {
        let allowed = if gpu.info.device_type == wgpu::DeviceType::Cpu { SOFTWARE_DRAW_TIME } else { DRAW_TIME };
        // It takes two slow pictures in a row to step down.
        let last = std::mem::replace(&mut self.draw_time, took);
        if took.min(last) > allowed {
            self.resolution = (self.resolution + 1).min(RESOLUTIONS.len() - 1);
        } else if took.max(last) < allowed / 2 {
            self.resolution = self.resolution.saturating_sub(1);
        }
    }

    /// Writes the picture under the first free name in the working folder.
    fn save_screenshot(&mut self, simulation: &Simulation) -> Result<()> {
        let renderer = self.renderer.as_mut().ok_or_else(|| Error::run("nothing has been drawn yet"))?;
        renderer.draw(simulation, &self.look, &self.camera, Quality::best(self.size))?;
        self.filled = Vec2::ONE;
        let path = (1..)
            .map(|number| PathBuf::from(format!("jostle-{number:03}.png")))
            .find(|path| path.symlink_metadata().is_err());
        self.screenshot = path.map(|path| renderer.picture()?.write_png(&path).map(|()| path)).transpose()?;
        Ok(())
    }
}

/// The GPU that Bevy draws with.
#[derive(Resource)]
pub(super) struct Screen(Gpu);

/// The last picture, for the render world to copy into the image.
#[derive(Resource, Clone, Default, ExtractResource)]
pub(super) struct Pixels(Option<(AssetId<Image>, wgpu::Buffer, UVec2, u32)>);

pub(super) fn plugin(app: &mut App) {
    let find_screen = |world: &mut World| {
        if let Some(gpu) = renderer_gpu(world) {
            world.insert_resource(Screen(gpu));
        }
    };
    app.init_resource::<Canvas>()
        .init_resource::<Pixels>()
        .add_plugins(ExtractResourcePlugin::<Pixels>::default())
        .add_systems(PreStartup, find_screen);
    app.sub_app_mut(RenderApp).add_systems(Render, copy_to_image.in_set(RenderSystems::PrepareResources));
}

pub(super) fn draw(
    screen: Res<Screen>,
    mut canvas: ResMut<Canvas>,
    mut session: ResMut<Session>,
    mut playback: ResMut<Playback>,
    mut images: ResMut<Assets<Image>>,
    mut pixels: ResMut<Pixels>,
) {
    let size = canvas.size.min(UVec2::splat(screen.0.device.limits().max_texture_dimension_2d));
    let Some(scene) = session.scene().filter(|_| size.min_element() > 0) else { return };
    let started = std::mem::replace(&mut canvas.generation, session.generation) != session.generation;
    let is_new = started && canvas.adopt(scene);
    if images.get(&canvas.image).is_some_and(|image| image.size() != size) {
        images.insert(&canvas.image, blank_image(size)).ok();
    }
    let (revision, marked) = (session.revision, session.culprits().to_vec());
    let temperature = session.observation().map_or(0.0, |observation| observation.temperature);
    let Some(simulation) = session.peek() else { return };
    canvas.camera.follow(&simulation.bounds(), size.x as f32 / size.y as f32);
    let subject = Subject { revision, marked, look: canvas.look.clone(), camera: canvas.camera, size };
    let drawn = canvas.redraw(&screen.0, simulation, subject);
    let shot = if std::mem::take(&mut canvas.wants_screenshot) { canvas.save_screenshot(simulation) } else { Ok(()) };
    if is_new && matches!(playback.pace, Pace::AtMost(_)) {
        let watchable = || watchable_steps(simulation, temperature, canvas.radius().into());
        playback.pace = Pace::AtMost(canvas.look.steps_per_frame.unwrap_or_else(watchable));
    }
    // After a blow-up the energies that colour the particles may fail too, which is no new error.
    if !session.is_halted() {
        session.report(drawn);
    }
    session.report(shot);
    let picture = canvas.renderer.as_ref().and_then(Renderer::pixels);
    pixels.0 = picture.map(|(buffer, size, stride)| (canvas.image.id(), buffer.clone(), size, stride));
}

fn copy_to_image(
    pixels: Option<Res<Pixels>>,
    images: Res<RenderAssets<GpuImage>>,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
) {
    let Some(Pixels(Some((image, buffer, size, stride)))) = pixels.as_deref() else { return };
    let Some(GpuImage { texture, .. }) = images.get(*image) else { return };
    let size = size.min(UVec2::new(texture.width(), texture.height()));
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * stride), rows_per_image: None };
    let mut encoder = device.create_command_encoder(&default());
    encoder.copy_buffer_to_texture(
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.as_image_copy(),
        wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
    );
    queue.submit([encoder.finish()]);
}
