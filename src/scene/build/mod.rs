//! From a [`Spec`] to a [`Scene`]: the system, its stages and its outputs.

mod alchemy;
mod attributes;
mod bodies;
mod constraints;
mod forces;
mod geometry;
mod hydrogens;
mod ineffective;
mod inputs;
mod later;
mod loading;
mod lookup;
mod outputs;
mod particles;
mod region;
mod report;
mod selection;
mod stages;
mod variables;
mod velocities;
mod view;

use std::path::Path;

pub(super) use bodies::describe as describe_bodies;
pub(super) use forces::describe as describe_force;
pub(crate) use loading::Loading;
pub(super) use lookup::ids;
pub(super) use region::describe as describe_region;
pub(super) use selection::describe as describe_selection;

use self::forces::Setting;
use self::inputs::Inputs;
use self::particles::Built;
use self::report::Report;
use super::built::Scene;
use super::spec::{Source, Spec};
use crate::engine;
use crate::error::Result;
use crate::system::SpecialBonds;

/// Checks and builds a whole scene, whose input files are relative to `folder`.
///
/// One that jostle saved (`is_saved`) gets a warning, and no error, for what does no harm to a run.
pub(super) fn scene(spec: &Spec, source: Source, folder: &Path, is_saved: bool, loading: Loading) -> Result<Scene> {
    spec.check(&source)?;
    let as_first_release = loading.as_first_release;
    let (report, inputs) = (Report::new(source, is_saved || as_first_release), Inputs::new(folder, loading.given));

    let Built { mut system, species, columns, mut sections, water, heading } =
        particles::build(spec, &report, &inputs, loading)?;
    system.params.clone_from(&spec.params);
    system.remove_drift = spec.remove_drift.unwrap_or(system.remove_drift);
    if let Some(given) = &spec.special_bonds {
        if spec.has_force_field() {
            return Err(
                report.error(given, "an OpenMM or Amber system brings its own exceptions; remove `special_bonds`")
            );
        }
        system.special_bonds = SpecialBonds { pair: given.pair, coulomb: given.coulomb };
    }
    bodies::add_virtual_sites(&report, &mut system, &spec.virtual_sites)?;
    system.state.place(&system.virtual_sites);
    attributes::define_all(&report, &species, &mut system, &columns, &spec.attributes)?;
    selection::define_all(&report, &species, &mut system, &spec.selections)?;

    variables::define_all(&report, &inputs, &mut system, spec)?;
    alchemy::add_offsets(&report, &mut system, &spec.charge_offsets)?;

    if as_first_release {
        report.pass_on(forces::relax_sections(&mut sections));
    }
    forces::name_styles(spec, &mut sections);
    let poured = stages::poured(&report, &species, &system, &spec.run)?;
    let setting = Setting {
        report: &report,
        inputs: &inputs,
        species: &species,
        declared: &spec.species,
        sections: &sections,
        water,
        poured: &poured,
        as_first_release,
    };
    let (listed, from_files) = forces::add_all(&setting, &mut system, spec)?;
    constraints::add_all(&report, &mut system, &spec.constraints, as_first_release)?;
    if let Some(mass) = &spec.hydrogen_mass {
        hydrogens::repartition(&report, &mut system, mass)?;
    }
    if let Some(rigid) = &spec.rigid {
        bodies::add_bodies(&report, &species, &mut system, rigid)?;
    }
    forces::check_coverage(&report, &system, spec, &listed)?;
    if let Some(given) = &spec.decouple {
        alchemy::decouple(&report, &species, &mut system, given)?;
    }
    variables::add_derivatives(&report, &mut system, &spec.derivatives)?;
    variables::check_params(&report, &system, spec)?;
    system.variables.check(&system).map_err(report.blame(&spec.variables))?;
    engine::check(&system).map_err(report.blame(&spec.forces))?;

    let stages = stages::build(&report, &species, &mut system, &spec.run)?;
    stages.first().into_iter().for_each(|first| _ = system.begin_globals(first));
    ineffective::check(&report, &system, spec, heading)?;
    let outputs = outputs::build(&report, &species, &mut system, spec)?;
    system.seed = loading.overrides.and_then(|own| own.motion_seed).unwrap_or(system.seed);
    if let Some(velocities) = &spec.velocities {
        velocities::set(&mut system, stages.first(), velocities);
    }
    let view = view::build(&report, &system, &spec.view)?;

    Ok(Scene {
        title: spec.title.clone().unwrap_or_default(),
        description: spec.description.clone().unwrap_or_default(),
        origin: None,
        system,
        stages,
        outputs,
        precision: spec.precision,
        binning: spec.binning,
        warnings: report.into_warnings(),
        sources: inputs.into_paths(),
        from_files,
        replicas: None,
        view,
    })
}
