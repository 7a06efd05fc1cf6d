//! The window of `jostle [SCENE]`.

use std::path::Path;

use serde_json::Value;

use super::options::{DeviceArguments, note_passed_over};
use super::terminal;
use crate::error::Result;
use crate::picture::drawing_gpu;
use crate::scene::{Scene, gallery};
use crate::simulation::Device;
use crate::viewer::{SimulationPlugin, open_window};

/// Runs the viewer until it is closed, or gives what keeps a window from opening.
///
/// A mistake in a file that exists is shown in the window, so that it can be mended there and then.
pub(super) fn run(
    scene: &Path,
    topology: Option<&Path>,
    arguments: &DeviceArguments,
    json: bool,
) -> Result<Option<String>> {
    let is_in_gallery = gallery().iter().any(|known| Path::new(known.name) == scene);
    if !is_in_gallery && (!scene.exists() || scene.is_dir()) {
        // For its error, which suggests what was meant.
        Scene::load(scene)?;
    }
    // A software adapter can still draw. The plugin gives it only the scenes that need it, unless it is named.
    let device = Device::choose(arguments.device.as_deref(), true, note_passed_over)?;
    let gpu = match drawing_gpu(&device) {
        Ok(gpu) => gpu,
        Err(error) => return Ok(Some(format!("there is nothing to draw with ({error})"))),
    };
    let is_on_cpu = device.is_software() || matches!(device, Device::Reference);
    let device = Some(device).filter(|device| arguments.device.is_some() || !device.is_software());
    let simulation = SimulationPlugin {
        topology: topology.map(Into::into),
        device,
        precision: arguments.precision,
        overrides: arguments.overrides(),
        ..SimulationPlugin::open(scene)
    };
    let mut last_error = Value::Null;
    let on_status = move |status: &Value| {
        let is_new = std::mem::replace(&mut last_error, status["error"].clone()) != status["error"];
        if let Some(error) = status["error"].as_str().filter(|_| is_new) {
            terminal::notice(format_args!("error: {error}"));
        }
        if json {
            // The window is worth keeping without its reader.
            terminal::print(status).ok();
        }
    };
    match open_window(&gpu, simulation, on_status) {
        Ok(show) => {
            if is_on_cpu {
                arguments.announce(&Device::Reference);
            }
            show().map(|()| None)
        }
        Err(obstacle) => Ok(Some(obstacle)),
    }
}
