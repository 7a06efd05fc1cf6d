//! The arguments that several commands share.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::terminal;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, GpuOptions};
use crate::run;
use crate::scene::{Loading, Overrides, Scene};
use crate::simulation::Device;
use crate::system::{Precision, System};

/// Where to compute, how exactly, and with which values.
#[derive(clap::Args, Clone, Debug, Default)]
pub(crate) struct DeviceArguments {
    /// An index or part of a name from `jostle devices`, or `reference` for the engine on the CPU
    #[arg(long, value_name = "NAME|INDEX")]
    pub device: Option<String>,
    /// The width of the arithmetic, in place of the scene's
    #[arg(long, ignore_case = true, value_parser = precision_parser())]
    pub precision: Option<Precision>,
    /// A value for one of the scene's `params`, such as T=0.45; it can be given several times
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_setting)]
    pub set: Vec<(String, f64)>,
    /// The seed, in place of the scene's
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

fn parse_setting(text: &str) -> Result<(String, f64), String> {
    let (name, value) = text.split_once('=').ok_or("write a name, `=` and a number, such as T=0.45")?;
    let number = value.trim().parse().ok().filter(|number: &f64| number.is_finite());
    Ok((name.trim().to_owned(), number.ok_or_else(|| format!("`{value}` is not a finite number"))?))
}

impl DeviceArguments {
    /// Opens the device for `system`, and says so if an adapter is passed over or the CPU has to stand in for a GPU.
    pub fn open(&self, system: &System) -> Result<Device> {
        let device = Device::choose(self.device.as_deref(), system.has_wgsl(), note_passed_over)?;
        // With no adapter at all, a scene that has WGSL is about to be refused.
        if !(system.has_wgsl() && matches!(device, Device::Reference)) {
            self.announce(&device);
        }
        Ok(device)
    }

    /// The same for one of the ranks on a node.
    pub fn open_for_rank(&self, system: &System, rank_on_node: usize) -> Result<Device> {
        // Without a name, only opening a GPU tells whether it would be taken.
        match (self.open(system)?, rank_on_node) {
            (Device::Gpu(first), 1..) => self.open_alike(&first.info().name, rank_on_node).map(Device::from),
            (first, _) => Ok(first),
        }
    }

    /// Opens a GPU of this `name`. The ranks on a node take turns over those, unless an index says which.
    pub fn open_alike(&self, name: &str, rank_on_node: usize) -> Result<Gpu> {
        let adapters: Vec<_> = Gpu::adapters().iter().map(wgpu::Adapter::get_info).collect();
        let index = self.device.as_ref().filter(|index| index.parse().is_ok_and(|index: usize| index < adapters.len()));
        let in_turn = || gpu_in_turn(adapters.iter().map(|info| (&info.name[..], info.backend)), name, rank_on_node);
        let adapter = index.cloned().or_else(|| Some(in_turn()?.to_string()));
        let adapter = adapter.ok_or_else(|| Error::input(format!("its node has no `{name}`, which rank 0 runs on")))?;
        Gpu::open(&GpuOptions { adapter: Some(adapter), ..GpuOptions::default() })
    }

    /// Says so if `device` stands in for a GPU that the user may have expected.
    pub fn announce(&self, device: &Device) {
        let place = match device {
            _ if self.device.is_some() => return,
            Device::Reference => "on the CPU (`--device reference`)".into(),
            _ if device.is_software() => format!("on the software adapter `{}`, which its WGSL needs", device.name()),
            Device::Gpu(_) => return,
        };
        notice_once(format!("there is no GPU to use, so this runs {place}"));
    }

    pub fn overrides(&self) -> Overrides {
        Overrides { params: self.set.iter().cloned().collect(), seed: self.seed, motion_seed: None }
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
        let scene = Scene::load_with(
            path,
            Loading { progress: &progress, as_first_release, overrides: Some(&self.overrides()), given: &[] },
        )?;
        drop(bar);
        self.adjust(scene)
    }

    /// Prints the warnings of a scene that has been read, and gives it the precision that was asked for.
    pub fn adjust(&self, mut scene: Scene) -> Result<Scene> {
        if !self.set.is_empty() && scene.system.params.is_empty() {
            return Err(Error::input("a file of particles has no `params` to set"));
        }
        scene.warnings.iter().for_each(|warning| terminal::notice(format_args!("warning: {warning}")));
        scene.precision = self.precision.unwrap_or(scene.precision);
        Ok(scene)
    }
}

/// The place among `adapters` of the GPU of this `name` whose `turn` it is. Each may be listed once for each backend.
fn gpu_in_turn<'a>(adapters: impl Iterator<Item = (&'a str, wgpu::Backend)>, name: &str, turn: usize) -> Option<usize> {
    let mut alike: Vec<_> = adapters.enumerate().filter(|(_, (own, _))| *own == name).collect();
    let (_, (_, backend)) = *alike.first()?;
    alike.retain(|(_, (_, own))| *own == backend);
    Some(alike[turn % alike.len()].0)
}

pub(super) fn note_passed_over(reason: String) {
    notice_once(reason);
}

/// One command can open a device several times.
fn notice_once(message: String) {
    static SAID: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let mut said = SAID.lock().unwrap_or_else(PoisonError::into_inner);
    if !said.contains(&message) {
        terminal::notice(format_args!("notice: {message}"));
        said.push(message);
    }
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

#[cfg(test)]
mod tests {
    use wgpu::Backend::{Dx12, Vulkan};

    #[test]
    fn the_ranks_of_a_node_take_turns_over_its_gpus_of_one_model() {
        let node = [("H100", Vulkan), ("T400", Vulkan), ("H100", Vulkan), ("H100", Dx12), ("llvmpipe", Vulkan)];
        let taken = [0, 1, 2, 3].map(|rank| super::gpu_in_turn(node.into_iter(), "H100", rank));
        assert_eq!(taken, [0, 2, 0, 2].map(Some));
        assert_eq!(super::gpu_in_turn(node.into_iter(), "A100", 1), None);
    }
}
