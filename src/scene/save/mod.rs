//! Writes a running simulation as a scene that goes on from there.
//!
//! The [`Spec`] follows from the system, not from the scene that started it, so it holds every change made since.

mod forces;
mod particles;
mod run;
mod view;

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::built::Scene;
use super::spec::{self, Bounds, Builder, ChargeOffset, Reference, Spec, SpecialBonds};
use super::text_file::{LARGEST_SCENE, SAVED_HEADING, read_text};
use crate::disk::{self, cannot_write};
use crate::error::{Error, Result};
use crate::formats;
use crate::simulation::Simulation;
use crate::system::System;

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
        let all = &all_particles(simulation);
        let (system, data) = (&*with_masses(all), data_path(path));
        if (0..system.len()).any(|index| system.moments_of_inertia(index) != system.solid_moments(index)) {
            return Err(Error::input("this state cannot be a scene: only a GSD file holds its moments of inertia"));
        }
        let text = |builder: Builder| -> Result<String> {
            Ok(format!(
                "{SAVED_HEADING} at step {}.\n{}",
                simulation.step(),
                self.spec(simulation, all, builder)?.to_ron()
            ))
        };

        // Nothing is replaced until the new scene is known to give the same system back.
        let trial = data.with_extension(format!("jostle-trial-{}.data", std::process::id()));
        let in_file = |name: &Path| text(file_builder(name));
        let faithful = formats::write(&trial, system).and_then(|()| Self::parse(&in_file(&trial)?, path));
        let copy =
            |draft: &Path| File::open(&trial).and_then(|mut file| io::copy(&mut file, &mut File::create(draft)?));
        let kept = (faithful.is_ok_and(|saved| particles::agree(all, &saved.system)))
            .then(|| disk::replace(&data, |draft| copy(draft).map(drop).map_err(cannot_write(&data))));
        disk::remove(&trial).ok();
        let text = if kept.transpose()?.is_some() {
            in_file(&data)?
        } else {
            let text = text(particles::list(system).into())?;
            let refuse = |error: Error| Error::input(format!("this state cannot be a scene: {}", error.message()));
            Self::parse(&text, path).map_err(refuse)?;
            text
        };
        disk::replace(path, |place| std::fs::write(place, text).map_err(cannot_write(path)))
    }

    /// The same for the simulation of a `run`.
    pub fn save_run(&self, run: &mut crate::run::Run, path: impl AsRef<Path>) -> Result<()> {
        self.save(&mut run.simulation, path)
    }

    /// The present state and the rest of the run, with `builder` for the particles.
    fn spec(&self, simulation: &Simulation, all: &System, builder: Builder) -> Result<Spec> {
        let (rigid, virtual_sites) = super::build::describe_bodies(all);
        let system = &*with_masses(all);
        let (bounds, special, run) = (system.state.bounds, system.special_bonds, run::stages(simulation));
        let left_out = simulation.stages().len() - run.len();
        let outer = Bounds::new().origin(bounds.origin).lengths(bounds.lengths).tilt(bounds.tilt);
        let attributes = system.particles.attributes.iter();
        let fitted = system.variables.sets.iter().filter(|(_, set)| !set.reference.is_empty());
        let offset = |(name, &value): (&String, &f64)| {
            let slopes =
                system.particles.charge_slopes.get(name).into_iter().flatten().copied().chain(std::iter::repeat(0.0));
            (name.clone(), ChargeOffset::new(value, slopes.take(system.len())))
        };
        Ok(Spec {
            title: Some(self.title.clone()),
            description: Some(self.description.clone()).filter(|text| !text.is_empty()),
            params: IndexMap::new(),
            units: system.units,
            dimensions: system.dimensions as u64,
            seed: system.seed,
            precision: self.precision,
            binning: self.binning,
            r#box: Some(outer.periodic(bounds.periodic)),
            species: particles::species(system, matches!(builder, Builder::List(_))),
            particles: [builder].into_iter().chain(particles::exclusions(system)).collect(),
            attributes: attributes.map(|(name, values)| (name.clone(), values.clone().into())).collect(),
            selections: particles::selections(system),
            variables: system.variables.formulas.clone(),
            references: fitted.map(|(name, set)| (name.clone(), Reference::List(set.reference.clone()))).collect(),
            velocities: None,
            special_bonds: Some(SpecialBonds { pair: special.pair, coulomb: special.coulomb }),
            forces: forces::all(system, &self.from_files)?,
            decouple: None,
            charge_offsets: system.charge_globals.iter().map(offset).collect(),
            derivatives: system.derivatives.clone(),
            constraints: particles::constraints(system),
            rigid,
            virtual_sites,
            hydrogen_mass: None,
            remove_drift: Some(system.remove_drift),
            run,
            replicas: None,
            output: self.outputs.iter().filter_map(|output| run::output(output, simulation, left_out)).collect(),
            view: view::describe(&self.view, all),
        })
    }
}

/// The particles that are present, and those that the rest of the run pours.
fn all_particles(simulation: &Simulation) -> Cow<'_, System> {
    let mut all = Cow::Borrowed(simulation.description());
    if let Some(waiting) = simulation.waiting_system() {
        all.to_mut().merge(&waiting.clone().hold_back(&simulation.stages()[simulation.stage_index()..]));
    }
    all
}

/// `system` with a mass for all that has none, which `virtual_sites` then takes away again.
fn with_masses(system: &System) -> Cow<'_, System> {
    let mut system = Cow::Borrowed(system);
    if system.allows_massless {
        let System { particles, species, virtual_sites, .. } = system.to_mut();
        let masses = particles.masses.iter_mut().chain(species.iter_mut().map(|species| &mut species.mass));
        masses.filter(|mass| **mass == 0.0).for_each(|mass| *mass = 1.0);
        virtual_sites.clear();
    }
    system
}

/// The builder that reads a file beside the scene.
fn file_builder(path: &Path) -> Builder {
    spec::File::new(path.file_name().unwrap_or_default()).into()
}

/// A name for the data file that is free, or that belongs to an earlier save of the same scene.
fn data_path(scene: &Path) -> PathBuf {
    let earlier = read_text(scene, LARGEST_SCENE).ok().filter(|text| text.starts_with(SAVED_HEADING));
    let earlier =
        earlier.and_then(|text| Spec::parse(&text, scene).ok()).map(|spec| spec.particles).unwrap_or_default();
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
