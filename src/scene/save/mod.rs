//! Writes a running simulation as a scene that goes on from there.
//!
//! The text follows from the system, not from the scene that started it, so it holds every change made since.

mod forces;
mod particles;
mod run;

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::{LARGEST_SCENE, Scene, read_text};
use crate::disk::{self, cannot_write};
use crate::error::{Error, Result};
use crate::formats;
use crate::simulation::Simulation;
use crate::system::System;

const HEADING: &str = "// Saved by jostle at step";
const AXES: [&str; 3] = ["X", "Y", "Z"];

impl Scene {
    /// Writes the present state of `simulation`, which this scene started, as a scene at `path` that runs the rest of
    /// its stages. The particles go into a data file beside it, or into the scene itself where they have properties
    /// that a data file cannot hold.
    ///
    /// The run goes on in the same ensemble, but not bit for bit as it does from a checkpoint.
    pub fn save(&self, simulation: &mut Simulation, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        disk::refuse_input(path, self.sources.iter().skip(1))?;
        simulation.system()?;
        let (system, data) = (simulation.description(), data_path(path));
        if (0..system.len()).any(|index| system.moments_of_inertia(index) != system.solid_moments(index)) {
            return Err(Error::input("this state cannot be a scene: only a GSD file holds its moments of inertia"));
        }
        let text = |builder: &str, listed: bool| self.text(simulation, builder, listed);

        // Nothing is replaced until the new scene is known to give the same system back.
        let trial = data.with_extension(format!("jostle-trial-{}.data", std::process::id()));
        let in_file = |name: &Path| text(&file_builder(name), false);
        let faithful = formats::write(&trial, system).and_then(|()| Self::parse(&in_file(&trial)?, path));
        let copy =
            |draft: &Path| File::open(&trial).and_then(|mut file| io::copy(&mut file, &mut File::create(draft)?));
        let kept = (faithful.is_ok_and(|saved| particles::agree(system, &saved.system)))
            .then(|| disk::replace(&data, |draft| copy(draft).map(drop).map_err(cannot_write(&data))));
        disk::remove(&trial).ok();
        let text = if kept.transpose()?.is_some() {
            in_file(&data)?
        } else {
            let text = text(&particles::list(system), true)?;
            let refuse = |error: Error| Error::input(format!("this state cannot be a scene: {}", error.message()));
            Self::parse(&text, path).map_err(refuse)?;
            text
        };
        disk::replace(path, |place| std::fs::write(place, text).map_err(cannot_write(path)))
    }

    /// The scene, with `builder` for its particles. A `listed` particle overrides its species, and not the reverse.
    fn text(&self, simulation: &Simulation, builder: &str, listed: bool) -> Result<String> {
        let (system, step) = (simulation.description(), simulation.step());
        let (bounds, special) = (&system.state.bounds, &system.special_bonds);
        let fields = [
            "version: 1".to_owned(),
            format!("title: {}", quote(&self.title)),
            format!("units: {:?}", system.units),
            format!("dimensions: {}", system.dimensions),
            format!("seed: {}", system.seed),
            format!("precision: {:?}", self.precision),
            format!("binning: {:?}", self.binning),
            format!(
                "box: (origin: {}, lengths: {}, tilt: {}, periodic: {})",
                tuple(bounds.origin.to_array()),
                tuple(bounds.lengths.to_array()),
                tuple(bounds.tilt.to_array()),
                tuple(bounds.periodic),
            ),
            format!("species: {}", block("{}", particles::species(system, listed))),
            format!(
                "particles: {}",
                block("[]", [builder.to_owned()].into_iter().chain(particles::exclusions(system)))
            ),
            format!("selections: {}", block("{}", particles::selections(system))),
            format!("special_bonds: (pair: {}, coulomb: {})", tuple(special.pair), tuple(special.coulomb)),
            format!("forces: {}", block("[]", forces::all(system, &self.tabulated)?)),
            format!("constraints: {}", block("[]", particles::constraints(system))),
            format!("remove_drift: {}", system.remove_drift),
            format!("run: {}", block("[]", run::stages(simulation))),
            format!(
                "output: {}",
                block("[]", self.outputs.iter().filter_map(|output| run::output(output, simulation)))
            ),
            format!("view: {}", super::view::write(&self.view)),
        ];
        Ok(format!("{HEADING} {step}.\nScene{}\n", block("()", fields)))
    }
}

/// The builder that reads a file beside the scene.
fn file_builder(path: &Path) -> String {
    format!("File(path: {})", quote(&path.file_name().unwrap_or_default().to_string_lossy()))
}

/// A name for the data file that is free, or that belongs to an earlier save of the same scene.
fn data_path(scene: &Path) -> PathBuf {
    let earlier = read_text(scene, LARGEST_SCENE).ok().filter(|text| text.starts_with(HEADING)).unwrap_or_default();
    let is_ours = |path: &Path| earlier.contains(&file_builder(path));
    let mut path = scene.with_extension("data");
    for number in 2.. {
        if path != scene && (!path.exists() || is_ours(&path)) {
            break;
        }
        path = scene.with_extension(format!("{number}.data"));
    }
    path
}

/// Text as a RON string, whose escapes are Rust's.
fn quote(text: &str) -> String {
    format!("{text:?}")
}

/// Items on one line.
fn joined(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn tuple(items: impl IntoIterator<Item = impl std::fmt::Debug>) -> String {
    format!("({})", joined(items.into_iter().map(|item| format!("{item:?}"))))
}

/// Items between two `brackets`, one to a line.
fn block(brackets: &str, items: impl IntoIterator<Item = String>) -> String {
    let lines: String = items.into_iter().map(|item| format!("\n    {},", item.replace('\n', "\n    "))).collect();
    format!("{}{lines}{}{}", &brackets[..1], if lines.is_empty() { "" } else { "\n" }, &brackets[1..])
}

fn ids<'a>(system: &'a System, atoms: &'a [u32]) -> impl Iterator<Item = u64> + 'a {
    atoms.iter().map(|&atom| system.particles.ids[atom as usize])
}

/// `name: "selection"`, if there is one.
fn selection_field(system: &System, name: &str, selection: Option<crate::system::Selection>) -> Option<String> {
    selection.map(|selection| format!("{name}: {}", quote(&system.selections[usize::from(selection.0)])))
}
