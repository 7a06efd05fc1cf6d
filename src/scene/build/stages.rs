//! The scene's `run`.

use glam::DVec3;

use super::lookup::SpeciesNames;
use super::random::{Purpose, Stream};
use super::report::Report;
use super::selection;
use crate::error::{Result, suggestion};
use crate::scene::spec;
use crate::system::{Dynamics, Force, Interaction, Stage, System};

/// Each costs a GPU some milliseconds, however few its steps.
const MOST_STAGES: usize = 10_000;

/// The system gains the selections that the stages spell out, and headings if one of them propels its particles.
pub(super) fn build(
    report: &Report,
    species: &SpeciesNames,
    system: &mut System,
    run: &[spec::Stage],
) -> Result<Vec<Stage>> {
    let mut lengths = system.state.bounds.lengths;
    let mut stages = Vec::new();
    let advice = "a ramp `(from, to)` changes a temperature, a pressure or a global within one stage";
    report.limit(run, MOST_STAGES, "stages", advice)?;
    for given in run {
        let stage = build_stage(report, species, system, given)?;
        if matches!(stage.dynamics, Dynamics::Brownian { propulsion, .. } if propulsion != 0.0) {
            give_headings(system);
        }
        system.check_stage(&stage).map_err(report.blame(given))?;
        if let Some(rates) = stage.deform {
            lengths += DVec3::from_slice(&rates) * stage.dt * stage.steps as f64;
            if lengths.min_element() <= 0.0 {
                let message = "`deform` shrinks the box to nothing before this stage ends; lower the rate";
                return Err(report.error(given, message));
            }
        }
        if stage.dynamics.temperature().is_some() && system.forces.iter().any(is_thermostat) {
            report.warn(given, "`Dpd` brings its own thermostat, so this stage has two; `Nve` is the usual choice");
        }
        stages.push(stage);
    }
    Ok(stages)
}

fn is_thermostat(force: &Force) -> bool {
    matches!(&force.interaction, Interaction::Pair(pair) if pair.dpd_temperature.is_some_and(|bath| bath > 0.0))
}

fn build_stage(report: &Report, species: &SpeciesNames, system: &mut System, given: &spec::Stage) -> Result<Stage> {
    let (mut stage, thermostatted) = given.kind.lower(given.steps);
    stage.frozen = selection::resolve(report, species, system, given.frozen.as_ref())?;
    stage.thermostatted = selection::resolve(report, species, system, thermostatted)?;
    stage.remap_frozen = given.remap_frozen;
    if stage.remap_frozen.is_some() && !stage.changes_box_around_frozen() {
        let message = "`remap_frozen` has no effect without `frozen` and a box that changes, by `Npt` or `deform`";
        return Err(report.error(&given.remap_frozen, message));
    }
    if let spec::StageKind::Minimize(spec::Minimize { pressure: None, coupling: coupling @ Some(_), .. }) = &given.kind
    {
        return Err(report.error(coupling, "`coupling` has no effect without a `pressure` for the box to relax to"));
    }
    let globals = system.forces.iter().filter_map(|force| force.interaction.globals()).flatten();
    let known = globals.map(|(name, _)| name.as_str());
    if let Some(name) = given.globals.keys().find(|name| !known.clone().any(|known| known == *name)) {
        return Err(report.error(name, format!("no force has a global `{name}`{}", suggestion(name, known))));
    }
    stage.globals.clone_from(&given.globals);
    Ok(stage)
}

/// Turns each particle at random, unless the builders have turned some.
fn give_headings(system: &mut System) {
    if system.state.orientations.is_empty() {
        let mut stream = Stream::new(system.seed ^ system.salt(), Purpose::Headings, [0, 0]);
        system.state.orientations = (0..system.len()).map(|_| stream.rotation(system.dimensions)).collect();
        system.state.angular_momenta = vec![DVec3::ZERO; system.len()];
    }
}
