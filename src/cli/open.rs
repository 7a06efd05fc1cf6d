//! `jostle [SCENE]`: the viewer, or a short run where no window can open.

use std::path::PathBuf;

use super::options::DeviceArguments;
use super::terminal;
use crate::error::{Error, Result};
use crate::scene;

#[derive(clap::Args)]
#[group(id = "open")]
pub(crate) struct Arguments {
    /// A scene file, a file of particles, a trajectory, or the name of a built-in scene, to open in the viewer
    #[arg(value_name = "SCENE", value_hint = clap::ValueHint::FilePath)]
    pub scene: Option<PathBuf>,
    /// A scene, a file of particles, or a PSF or Amber topology that has the species and bonds of a trajectory
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub topology: Option<PathBuf>,
    #[command(flatten)]
    pub device: DeviceArguments,
    /// Print the window's state as JSON whenever it changes, or the rows of the run that stands in for it
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let default = || scene::gallery().first().map(|scene| PathBuf::from(scene.name));
    let path = arguments.scene.or_else(default).ok_or_else(|| Error::input("name a scene"))?;
    let obstacle = match missing_display() {
        Some(obstacle) => obstacle.to_owned(),
        #[cfg(not(feature = "viewer"))]
        None => "this build has no viewer".to_owned(),
        #[cfg(feature = "viewer")]
        None => match super::view::run(&path, arguments.topology.as_deref(), &arguments.device, arguments.json)? {
            Some(obstacle) => obstacle,
            None => return Ok(()),
        },
    };
    let scene = arguments.device.load(&path)?;
    terminal::notice(format_args!(
        "notice: {obstacle}, so here is a short headless run; `jostle run` does a whole one"
    ));
    super::run::briefly(scene, &arguments.device, arguments.json)
}

/// Why there is no display, if so. The window system is X11 on all but Windows and macOS.
fn missing_display() -> Option<&'static str> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    if cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") {
        None
    } else if is_set("WAYLAND_DISPLAY") {
        Some("there is no display for the viewer, which needs XWayland under Wayland (`DISPLAY` is not set)")
    } else {
        Some("there is no display")
    }
}
