//! Bevy plugins that run a simulation, and show it in a window or in an app's own 3D scene.
//!
//! [`SimulationPlugin`] works in any app, with or without a window or a renderer. [`ViewerPlugin`] adds the picture,
//! the panels and the mouse tools, and [`Particles3dPlugin`] draws the particles among an app's meshes.
//! [`SimulationSystems`] states the order of a display frame.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use jostle::viewer::{SimulationPlugin, ViewerPlugin};
//!
//! App::new().add_plugins((DefaultPlugins, SimulationPlugin::open("melt.ron"), ViewerPlugin::default())).run();
//! ```

mod actions;
mod app;
mod canvas;
mod entities;
mod frames;
mod gate;
mod host;
mod loading;
mod news;
mod panel;
mod particles_3d;
mod session;
mod status;
mod stepping;
mod tasks;
mod touch;
mod trails;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice, RenderQueue};
use bevy_egui::{EguiPlugin, EguiPrimaryContextPass};

pub use actions::Action;
pub(crate) use app::open_window;
pub use entities::{Body, ParticleId};
pub use host::HostState;
pub use news::{Failed, Observed, SceneStarted};
pub use particles_3d::{Particles3d, Particles3dPlugin};
pub use session::Session;
pub use stepping::Playback;
pub use tasks::Tasks;

use crate::gpu::Gpu;
pub use crate::live::{Pace, TaskStatus, Timeline};
use crate::simulation::Device;
use crate::system::Precision;

/// The parts of a display frame, which run in this order in [`Update`].
///
/// Unless the frame [waits](Playback::waits) for the steps, those go on in the background: `Step` passes on the edits and
/// the pace, and `Observe` picks up whatever has arrived. Under pipelined rendering the sets sit out a frame that starts
/// while a window's surface is being resized.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimulationSystems {
    /// The mouse and the app's own systems write [`Action`]s, and change the [`Session`], the [`HostState`] and [`Body`]
    /// entities.
    Edit,
    /// What changed goes to the device.
    Upload,
    /// The simulation takes the steps that the [`Playback`] asks for.
    Step,
    /// Energies come back, and so does the state if the app holds any of it.
    Observe,
    /// The next picture is asked for, and the last one is shown.
    Draw,
}

/// Runs a simulation, which the [`Session`] resource holds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SimulationPlugin {
    /// A scene file, a file of particles or the name of a built-in scene, to open at the start.
    pub scene: Option<PathBuf>,
    /// A scene or a file of particles that has the species and bonds, if `scene` is a trajectory.
    pub topology: Option<PathBuf>,
    /// Where to run. An app with a renderer shares the renderer's GPU, unless this is [`Device::Reference`].
    /// With `None` and no hardware GPU, each scene runs where [`Device::open_for`] would put it.
    pub device: Option<Device>,
    /// The precision, in place of each scene's.
    pub precision: Option<Precision>,
    /// Other values for the `params` and the seed of the scene that is opened at the start.
    pub overrides: crate::scene::Overrides,
    /// Takes the place of the renderer's GPU, so that the window's frames do not queue behind steps and pictures.
    pub(crate) own_gpu: Option<Gpu>,
}

/// The GPU that draws the particles.
#[derive(Resource)]
struct DrawingGpu(Gpu);

impl SimulationPlugin {
    /// Opens a scene at the start.
    pub fn open(scene: impl Into<PathBuf>) -> Self {
        Self { scene: Some(scene.into()), ..default() }
    }

    /// Sets the [`device`](Self::device).
    pub fn on(self, device: Device) -> Self {
        Self { device: Some(device), ..self }
    }

    fn insert_session(&self, app: &mut App) {
        let gpu = self.own_gpu.clone().or_else(|| renderer_gpu(app.world()));
        let device = match (&self.device, gpu.clone()) {
            (Some(Device::Reference), _) => Device::Reference,
            (_, Some(gpu)) => gpu.into(),
            (Some(device), None) => device.clone(),
            (None, None) => Device::choose(None, true, |reason| warn!("{reason}")).unwrap_or_else(|error| {
                warn!("the simulation runs on the CPU: {error}");
                Device::Reference
            }),
        };
        let (tasks, gate) =
            (app.world().resource::<Tasks>().0.clone(), app.world().resource::<gate::SurfaceGate>().0.clone());
        let starter =
            loading::Starter { best: device, is_named: self.device.is_some(), precision: self.precision, tasks, gate };
        let mut session = Session::new(starter);
        session.request = self.scene.clone().map(|path| {
            loading::Request::File(loading::File {
                path,
                topology: self.topology.clone(),
                overrides: self.overrides.clone(),
            })
        });
        app.insert_resource(session);
        gpu.into_iter().for_each(|gpu| _ = app.insert_resource(DrawingGpu(gpu)));
    }
}

impl Plugin for SimulationPlugin {
    fn build(&self, app: &mut App) {
        use SimulationSystems::{Draw, Edit, Observe, Step, Upload};
        #[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
        struct Gated;

        let has_renderer = app.get_sub_app(RenderApp).is_some();
        app.world_mut().get_resource_or_init::<Playback>().waits |= !has_renderer;
        app.add_plugins((actions::plugin, news::plugin))
            .init_resource::<gate::SurfaceGate>()
            .init_resource::<Tasks>()
            .init_resource::<HostState>()
            .init_resource::<loading::Loader>()
            .init_resource::<entities::Tracked>()
            .init_resource::<stepping::Wanted>()
            .init_resource::<stepping::Frame>()
            .configure_sets(Update, Gated.run_if(gate::is_open))
            .configure_sets(Update, (Edit, Upload, Step, Observe, Draw).chain().in_set(Gated))
            .add_systems(
                Update,
                (
                    (stepping::begin, loading::load, entities::clear, host::download)
                        .chain()
                        .in_set(Gated)
                        .before(Edit),
                    // It only queues work, so it need not miss its messages while the gate is closed.
                    actions::queue.after(Edit).before(Upload),
                    (host::upload, entities::upload, stepping::decide, stepping::upload).chain().in_set(Upload),
                    stepping::step.in_set(Step),
                    (host::download, entities::download, stepping::observe, news::relay).chain().in_set(Observe),
                    tasks::list_compilation,
                ),
            );
        // An app that is updated by hand never comes to `cleanup`.
        if !has_renderer {
            self.insert_session(app);
        }
    }

    // The renderer's device exists only once its own plugin has finished.
    fn cleanup(&self, app: &mut App) {
        if app.world().contains_resource::<RenderDevice>() || !app.world().contains_resource::<Session>() {
            self.insert_session(app);
        }
    }

    fn finish(&self, app: &mut App) {
        if self.own_gpu.is_none() {
            gate::guard_surfaces(app);
        }
    }
}

/// Draws the [`SimulationPlugin`]'s simulation in the primary window, with panels and mouse tools.
///
/// Add it after Bevy's `DefaultPlugins` and a [`SimulationPlugin`]. It uses the app's first camera, or spawns one.
/// In an app with no renderer it does nothing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ViewerPlugin {}

impl Plugin for ViewerPlugin {
    fn build(&self, app: &mut App) {
        if app.get_sub_app(RenderApp).is_none() {
            return;
        }
        if !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin { bindless_mode_array_size: None });
        }
        canvas::add_once(app);
        app.add_plugins(panel::plugin)
            .add_systems(PostStartup, spawn_camera)
            .add_systems(EguiPrimaryContextPass, panel::show);
    }
}

fn spawn_camera(mut commands: Commands, cameras: Query<(), With<Camera>>, mut panel: ResMut<panel::Panel>) {
    if cameras.is_empty() {
        let camera = Camera { clear_color: panel.leave_fill_to_camera().into(), ..default() };
        commands.spawn((Camera2d, camera, Msaa::Off, bevy::core_pipeline::tonemapping::Tonemapping::None));
    }
}

fn renderer_gpu(world: &World) -> Option<Gpu> {
    let device = world.get_resource::<RenderDevice>()?.wgpu_device().clone();
    let queue: &wgpu::Queue = world.get_resource::<RenderQueue>()?;
    let info: &wgpu::AdapterInfo = world.get_resource::<RenderAdapterInfo>()?;
    Some(Gpu::from_device(device, queue.clone(), info.clone()))
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/bevy.md")]
struct BevyGuide;
