//! The arguments that several commands share.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::run;
use crate::scene::{Loading, Scene};
use crate::simulation::Device;
use crate::system::Precision;

/// Where to compute, and how exactly.
#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct DeviceArguments {
    /// An index or part of a name from `jostle devices`, or `reference` for plain f64 on the CPU
    #[arg(long, value_name = "NAME|INDEX")]
    pub device: Option<String>,
    /// The width of the arithmetic, in place of the scene's
    #[arg(long, ignore_case = true, value_parser = precision_parser())]
    pub precision: Option<Precision>,
}

impl DeviceArguments {
    /// Opens the device, and says so if an adapter is passed over or the reference has to stand in for a GPU.
    pub fn open(&self) -> Result<Device> {
        let device = Device::open_explaining(self.device.as_deref(), note_passed_over)?;
        if self.device.is_none() && matches!(device, Device::Reference) {
            let lack = if Gpu::adapters().is_empty() { "was found" } else { "can be used" };
            terminal::notice(format_args!(
                "notice: no GPU adapter {lack}, so this runs on the CPU (`--device reference`)"
            ));
        }
        Ok(device)
    }

    /// Reads a scene, prints its warnings, and gives it the precision that was asked for.
    pub fn load(&self, path: &Path) -> Result<Scene> {
        self.load_to_resume(path, None)
    }

    /// The same, for a run that may go on from a `checkpoint`: its scene is built as it was when the run began.
    pub fn load_to_resume(&self, path: &Path, checkpoint: Option<&Path>) -> Result<Scene> {
        const PARTS: u64 = 1000;
        let style =
            ProgressStyle::with_template("building {msg} {wide_bar} {percent}%").expect("the template is well formed");
        let bar = ProgressBar::new(PARTS).with_style(style).with_finish(ProgressFinish::AndClear);
        let progress = |builder: &'static str, part: f64| {
            bar.set_message(builder);
            bar.set_position((PARTS as f64 * part) as u64);
        };
        let as_first_release = checkpoint.is_some_and(run::began_in_first_release);
        let mut scene = Scene::load_with(path, Loading { progress: &progress, as_first_release })?;
        drop(bar);
        scene.warnings.iter().for_each(|warning| terminal::notice(format_args!("warning: {warning}")));
        scene.precision = self.precision.unwrap_or(scene.precision);
        Ok(scene)
    }
}

pub(super) fn note_passed_over(reason: String) {
    terminal::notice(format_args!("notice: {reason}"));
}

/// The scene that a command works on.
#[derive(clap::Args, Clone, Debug)]
pub(crate) struct SceneArgument {
    /// A scene file, or the name of a built-in scene
    #[arg(value_name = "SCENE", value_hint = clap::ValueHint::FilePath)]
    pub scene: PathBuf,
}

/// Fails if there is a file at `output`, unless `--overwrite` was given.
pub(super) fn refuse_to_replace(output: &Path, overwrite: bool) -> Result<()> {
    if overwrite || !output.is_file() {
        return Ok(());
    }
    Err(Error::input("this file exists already; use `--overwrite` to replace it, or another name")
        .at(output, None, None))
}

fn precision_parser() -> impl TypedValueParser<Value = Precision> {
    const ALL: [Precision; 3] = [Precision::Single, Precision::Mixed, Precision::Double];
    PossibleValuesParser::new(ALL.map(Precision::name))
        .map(|name| ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(&name)).unwrap_or_default())
}
