//! The app that the `jostle` command opens.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::ecs::system::NonSendMarker;
use bevy::image::{CompressedImageFormats, ImageSampler, ImageType};
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::error_handler::{ErrorType, RenderError, RenderErrorHandler, RenderErrorPolicy};
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::renderer::{RenderAdapter, RenderAdapterInfo, RenderInstance, RenderQueue, WgpuWrapper};
use bevy::render::settings::RenderCreation;
use bevy::window::WindowCreated;
use bevy::winit::WINIT_WINDOWS;
use serde_json::Value;

use super::{Session, SimulationPlugin, ViewerPlugin, frames, status};
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::live::Report;

/// Builds the app, which draws the particles on `gpu`, or gives the reason why no window can be opened.
///
/// `on_status` hears of the state of the window whenever it has changed, ten times a second at most.
pub(crate) fn open_window(
    gpu: &Gpu,
    simulation: SimulationPlugin,
    on_status: impl FnMut(&Value) + Send + Sync + 'static,
) -> std::result::Result<impl FnOnce() -> Result<()>, String> {
    // The window has a device of its own, so that its frames never queue behind a slow step or picture.
    let simulation = SimulationPlugin { own_gpu: Some(gpu.clone()), ..simulation };
    let gpu = gpu.open_twin().map_err(|error| error.to_string())?;
    let (instance, adapter) = gpu.origin().ok_or("the device has no adapter")?;
    let render_creation = RenderCreation::manual(
        gpu.device.clone().into(),
        RenderQueue(Arc::new(WgpuWrapper::new(gpu.queue.clone()))),
        RenderAdapterInfo(WgpuWrapper::new(gpu.info.clone())),
        RenderAdapter(Arc::new(WgpuWrapper::new(adapter.clone()))),
        RenderInstance(Arc::new(WgpuWrapper::new(instance.clone()))),
    );
    let window =
        Window { title: "jostle".into(), name: Some("jostle".into()), resolution: (1440, 900).into(), ..default() };
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(RenderPlugin { render_creation, ..default() })
        .set(LogPlugin { level: Level::ERROR, filter: String::new(), ..default() })
        // A frame has little to do, so a second thread would add only a frame of lag.
        .disable::<PipelinedRenderingPlugin>();

    let mut app = App::new();
    without_panic(|| _ = app.add_plugins(plugins))?;
    app.add_plugins((simulation, ViewerPlugin::default(), frames::plugin))
        .insert_resource(RenderErrorHandler(survive))
        .add_systems(Update, (set_icon, fit_to_screen, set_title))
        .add_systems(Last, status::report(on_status));
    Ok(move || match app.run() {
        AppExit::Error(code) if code.get() != INTERRUPTED => Err(Error::device("the window had to close")),
        _ => Ok(()),
    })
}

/// The exit code that Bevy gives Ctrl-C.
const INTERRUPTED: u8 = 130;

/// Bevy panics if it cannot reach the display. This gives the message instead.
fn without_panic(work: impl FnOnce()) -> std::result::Result<(), String> {
    let hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| ()));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    std::panic::set_hook(hook);
    outcome.map_err(|payload| {
        let message = payload.downcast_ref::<String>().map_or("", String::as_str);
        let cause =
            message.rsplit_once("error: ").map_or(message, |(_, cause)| cause.trim_end_matches([' ', '}', ')']));
        format!("the display cannot be opened ({cause})")
    })
}

/// Shows a rejected command as an error. Only the loss of the device leaves nothing to show it with.
fn survive(error: &RenderError, world: &mut World, _: &mut World) -> RenderErrorPolicy {
    if error.ty == ErrorType::DeviceLost {
        world.write_message(AppExit::error());
        return RenderErrorPolicy::StopRendering;
    }
    let error = Error::device(format!("the GPU reported an error ({:?}): {}", error.ty, error.description));
    world.resource_mut::<Session>().take_in(Report::Failure(error));
    RenderErrorPolicy::Ignore
}

fn set_icon(mut created: MessageReader<WindowCreated>, _main_thread: NonSendMarker) {
    let icon = || {
        let (bytes, format) = (include_bytes!("../../assets/icon.png"), ImageType::Extension("png"));
        let (none, usages) = (CompressedImageFormats::NONE, RenderAssetUsages::MAIN_WORLD);
        let image = Image::from_buffer(bytes, format, none, true, ImageSampler::Default, usages).ok()?;
        let size = image.size();
        winit::window::Icon::from_rgba(image.data?, size.x, size.y).ok()
    };
    for created in created.read() {
        WINIT_WINDOWS
            .with_borrow(|windows| windows.get_window(created.window).map(|window| window.set_window_icon(icon())));
    }
}

/// Shrinks a new window that its screen cannot hold, since not every desktop does.
fn fit_to_screen(
    mut created: MessageReader<WindowCreated>,
    mut window: Single<&mut Window>,
    _main_thread: NonSendMarker,
) {
    for created in created.read() {
        let monitor = WINIT_WINDOWS.with_borrow(|windows| windows.get_window(created.window)?.current_monitor());
        let Some(screen) = monitor.map(|monitor| UVec2::new(monitor.size().width, monitor.size().height)) else {
            continue;
        };
        // A server with no outputs reports a screen of one pixel.
        if screen.min_element() > 1 && window.physical_size().cmpgt(screen).any() {
            // The rest is for the title bar and the desktop's own panels.
            let size = window.physical_size().min(screen * 9 / 10);
            window.resolution.set_physical_resolution(size.x, size.y);
        }
    }
}

fn set_title(session: Res<Session>, mut window: Single<&mut Window>) {
    let title = session.scene().map(|scene| scene.title.as_str()).filter(|title| !title.is_empty());
    let title = title.map_or("jostle".to_owned(), |title| format!("{} - jostle", title.replace('\0', " ")));
    if window.title != title {
        window.title = title;
    }
}
