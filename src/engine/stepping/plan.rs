//! What the core is to hold for a system under its controls. Nothing here needs a GPU.

use crate::backend::Controls;
use crate::engine::capabilities::Capabilities;
use crate::engine::config::Options;
use crate::engine::core::{Contents, Plan};
use crate::engine::dynamics::{self, Methods};
use crate::engine::forces::{ForceField, check_grid};
use crate::engine::layout::{Layout, Survey};
use crate::engine::neighbors::{Links, terms_of};
use crate::engine::schedule::Phase;
use crate::engine::store::PropertyTable;
use crate::error::Result;
use crate::system::{BondedLaw, Dynamics, Force, Interaction, Precision, Stage, System};

pub(super) fn plan(
    system: &System,
    controls: &Controls,
    layout: Layout,
    precision: Precision,
    capabilities: Capabilities,
) -> Result<(Plan, Methods)> {
    let methods = Methods::new(dynamics::all(), system, controls, precision == Precision::Double);
    let (forces, count) = (&system.forces, system.len());
    let specials = if system.cutoff() > 0.0 { system.special_pairs() } else { Vec::new() };
    let contents = Contents {
        field: force_field(system, controls, &methods),
        dimensions: system.dimensions,
        capacity: count,
        properties: PropertyTable::of(system)?,
        shaped: !system.particles.shapes.is_empty(),
        attributes: dynamics::attributes(&system.state),
        links: Links::default().fill(forces, layout.has_images(), count, &specials, terms_of(forces))?,
        options: Options {
            tracks_slots: methods.joins(Phase::Constrain),
            state_bytes: methods.states.bytes.len(),
            ..Options::default()
        },
    };
    Ok((Plan::new(contents, layout, precision, capabilities)?, methods))
}

pub(super) fn force_field<'a>(system: &'a System, controls: &'a Controls, methods: &Methods) -> ForceField<'a> {
    let (stage, needs) = (&controls.stage, methods.needs());
    let has_inertia = !(needs.borrows_velocities || needs.draws_velocities);
    ForceField {
        units: system.units,
        forces: &system.forces,
        groups: controls.groups,
        ramps: Some(&stage.globals),
        thermostat_dt: (has_inertia && stage.dt > 0.0).then_some(stage.dt),
    }
}

pub(super) fn layout(system: &System, stage: &Stage, capabilities: Capabilities) -> Result<Layout> {
    let survey = Survey {
        bounds: system.state.bounds,
        positions: &system.state.positions,
        images: &system.state.images,
        dimensions: system.dimensions,
        cutoff: system.cutoff(),
        stride: stride(system, stage),
        box_changes: stage.changes_box(),
        shears: stage.deform.is_some(),
    };
    Layout::new(&survey, capabilities)
}

/// About how far the fastest particle goes in a step.
fn stride(system: &System, stage: &Stage) -> Option<f64> {
    let (units, masses, count) = (system.units, &system.particles.masses, system.len().max(2) as f64);
    let lightest = masses.iter().copied().fold(f64::INFINITY, f64::min);
    let twice_kinetic: f64 =
        masses.iter().zip(&system.state.velocities).map(|(mass, velocity)| mass * velocity.length_squared()).sum();
    // kT, as mass × velocity².
    let thermal = match stage.dynamics.temperature() {
        Some(ramp) => ramp.from.max(ramp.to) * units.boltzmann() / units.inertia(),
        None => twice_kinetic / (system.dimensions as f64 * count),
    };
    let extreme = (2.0 * count.ln()).sqrt() + 0.5;
    match stage.dynamics {
        // A random walk gains less than its steps' length on average.
        Dynamics::Brownian { friction, propulsion, .. } => {
            Some(0.3 * extreme * (2.0 * thermal / friction * stage.dt).sqrt() + propulsion.abs() * stage.dt)
        }
        // A cold start tells nothing about the speeds to come.
        _ if thermal == 0.0 || matches!(stage.dynamics, Dynamics::Minimize { .. }) => None,
        _ => Some(extreme * (thermal / lightest).sqrt() * stage.dt),
    }
}

/// The WGSL of the kernel that finds the forces and takes a step.
pub(crate) fn wgsl(system: &System, stage: &Stage, precision: Precision) -> Result<String> {
    let (controls, capabilities) = (Controls::new(stage.clone()), Capabilities::default());
    let (plan, mut methods) = plan(system, &controls, layout(system, stage, capabilities)?, precision, capabilities)?;
    methods.configure(system, &controls, &plan.config, system.state.bounds);
    let source = methods.step_source(system, &plan.config, &plan.code, methods.wanted_in_step());
    source.validate()?;
    let text = source.text();
    let mut lines: Vec<&str> = text.lines().collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    Ok(lines.join("\n") + "\n")
}

/// Checks users' WGSL and the size of a PME grid.
pub(crate) fn check(system: &System) -> Result<()> {
    let is_snippet = |force: &Force| match &force.interaction {
        Interaction::Bonded(force) => matches!(force.law, BondedLaw::Wgsl { .. }),
        _ => false,
    };
    if system.forces.iter().any(is_snippet) {
        wgsl(system, &Stage::new(Dynamics::Nve, 0, 0.0), Precision::Mixed)?;
    }
    check_grid(system)
}
