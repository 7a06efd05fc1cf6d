//! What the core is to hold for a system under its controls. Nothing here needs a GPU.

use crate::backend::Controls;
use crate::engine::capabilities::Capabilities;
use crate::engine::config::Options;
use crate::engine::core::{Contents, Plan};
use crate::engine::domain::Share;
use crate::engine::dynamics::{self, Methods};
use crate::engine::forces::{ForceField, check_grid, suit_groups};
use crate::engine::layout::{GroupSurvey, Layout, Survey};
use crate::engine::neighbors::{Groups, Links, terms_of};
use crate::engine::schedule::Phase;
use crate::engine::size_classes::SizeClasses;
use crate::engine::store::PropertyTable;
use crate::engine::store::values::{Values, reaches};
use crate::error::Result;
use crate::system::{BondedLaw, Dynamics, Force, Interaction, Precision, Stage, System};

/// Along a protein a push falls to under a third from one bond to the next, and has to fall by 10⁻⁶.
const FIRST_HALO: u32 = 12;

pub(super) fn plan(
    system: &System,
    controls: &Controls,
    layout: Layout,
    precision: Precision,
    capabilities: Capabilities,
    share: Option<&Share>,
) -> Result<(Plan, Methods)> {
    let methods = Methods::new(dynamics::all(), system, controls, precision == Precision::Double);
    let (forces, count) = (&system.forces, system.len());
    let mut specials = if system.cutoff() > 0.0 { system.special_pairs() } else { Vec::new() };
    let groups = || share.map_or_else(|| Groups::new(system), |share| Groups { members: share.groups.clone() });
    let groups = layout.groups.map(|_| groups().tables(count, &mut specials));
    let contents = Contents {
        field: force_field(system, controls, &methods),
        dimensions: system.dimensions,
        capacity: share.map_or(count, |share| share.capacity as usize),
        tags: count,
        properties: PropertyTable::of(system)?,
        shaped: !system.particles.shapes.is_empty(),
        attributes: dynamics::attributes(system),
        values: Values::new(system, precision == Precision::Double, has_reaches(system)),
        links: Links::default().fill(forces, layout.has_images(), count, &specials, terms_of(forces))?,
        groups,
        options: Options {
            tracks_slots: methods.joins(Phase::Constrain)
                || !system.virtual_sites.is_empty()
                || system.has_variables()
                || share.is_some_and(|share| share.spread.is_some()),
            moves: true,
            state_bytes: methods.states.bytes.len(),
            rank: share.map(|share| share.rank),
            ..Options::default()
        },
    };
    Ok((Plan::new(contents, layout, precision, capabilities)?, methods))
}

pub(super) fn force_field<'a>(system: &'a System, controls: &'a Controls, methods: &Methods) -> ForceField<'a> {
    let (stage, has_inertia) = (&controls.stage, methods.needs().has_inertia());
    ForceField {
        units: system.units,
        forces: &system.forces,
        groups: controls.groups,
        ramps: Some(&stage.globals),
        derivatives: &system.derivatives,
        thermostat_dt: (has_inertia && stage.dt > 0.0).then_some(stage.dt),
        whole: controls.whole,
    }
}

pub(super) fn layout(
    system: &System,
    stage: &Stage,
    precision: Precision,
    capabilities: Capabilities,
) -> Result<Layout> {
    layout_at(system, stage, (precision, capabilities), None, false)
}

/// The same for speeds of this `temperature`. With `any_box`, it suits each box that is within the latitude.
pub(super) fn layout_at(
    system: &System,
    stage: &Stage,
    (precision, capabilities): (Precision, Capabilities),
    temperature: Option<f64>,
    any_box: bool,
) -> Result<Layout> {
    let lightest = system.lightest_mass();
    let survey = Survey {
        bounds: system.state.bounds,
        positions: &system.state.positions,
        images: &system.state.images,
        dimensions: system.dimensions,
        cutoff: system.cutoff(),
        typical_cutoff: has_reaches(system).then(|| 2.1 * reaches(system).sum::<f64>() / system.len() as f64),
        stride: stride(system, stage, temperature, lightest).map(|stride| stride * weight_of_rebuilds(system, stage)),
        box_changes: stage.changes_box() || any_box,
        shears: stage.deform.is_some() || stage.is_flexible(),
        // A rank with its own halos has two slots for some tags.
        groups: survey_groups(system, stage, precision, temperature).filter(|_| capabilities.ranks != 1),
        classes: SizeClasses::of(system).filter(|_| !has_reaches(system) && capabilities.ranks == 0),
    };
    // Halos that are deep enough for f64 would hold most of a network, and a minimiser has its own use for faults.
    // Ranks cannot take a step again.
    let has_patches = precision != Precision::Double
        && capabilities.ranks == 0
        && !matches!(stage.dynamics, Dynamics::Minimize { .. });
    Ok(Layout {
        halo: if has_patches { FIRST_HALO } else { 0 },
        box_changes: stage.changes_box(),
        ..Layout::new(&survey, capabilities)?
    })
}

/// Whether the lists follow each particle's own size.
pub(super) fn has_reaches(system: &System) -> bool {
    !system.particles.reaches.is_empty()
}

/// Whether lists of this `layout` have all pairs of the forces of `system`, in a form that these can use.
pub(super) fn suits(layout: &Layout, system: &System) -> bool {
    system.cutoff() == layout.cutoff
        && (layout.groups.is_none() || suit_groups(&system.forces))
        && layout.groups.is_none_or(|groups| !groups.sites || groups.count as usize == Groups::new(system).len())
        && layout.classes.is_none_or(|classes| classes.sizes.cover(system))
}

/// Whether the lists can be of groups. Those are for molecules in a periodic box, and find forces in f32.
pub(super) fn allows_groups(system: &System, stage: &Stage, precision: Precision) -> bool {
    // A label's top bit must be free.
    let has_short_labels = system.len().next_power_of_two() * system.species.len().next_power_of_two() <= 1 << 31;
    precision != Precision::Double
        && system.dimensions == 3
        && system.state.bounds.periodic == [true; 3]
        && system.cutoff() > 0.0
        && has_short_labels
        && !stage.changes_box_around_frozen()
        // Their steps sum no shear stress.
        && !stage.is_flexible()
        && suit_groups(&system.forces)
        && system.bonded_pairs().next().is_some()
}

fn survey_groups(
    system: &System,
    stage: &Stage,
    precision: Precision,
    temperature: Option<f64>,
) -> Option<GroupSurvey> {
    let groups = allows_groups(system, stage, precision).then(|| Groups::new(system))?;
    let (sum, largest) =
        groups.radii(&system.state).fold((0.0, 0.0), |(sum, most), radius| (sum + radius, radius.max(most)));
    let lightest = groups
        .centres()
        .map(|centre| system.particles.masses[centre])
        .filter(|&mass| mass > 0.0)
        .fold(f64::INFINITY, f64::min);
    Some(GroupSurvey {
        count: groups.len(),
        mean_radius: sum / groups.len() as f64,
        largest_radius: largest,
        sites: groups.have_sites(),
        mixed: groups.are_bonded(system),
        stride: stride(system, stage, temperature, lightest),
    })
}

/// How much rebuilds count against the pairs of a step, relative to a plain pair force with anchors that do not lead.
fn weight_of_rebuilds(system: &System, stage: &Stage) -> f64 {
    let lifetime = match stage.dynamics {
        Dynamics::Brownian { .. } => 1.0,
        _ if system.bonded_pairs().next().is_some() => 1.1,
        _ => 1.55,
    };
    // The embedded-atom method walks the lists twice.
    let is_eam = system.forces.iter().any(|force| matches!(force.interaction, Interaction::Eam(_)));
    1.0 / lifetime / if is_eam { 2.0 } else { 1.0 }
}

/// About how far the fastest particle goes in a step, if the `lightest` has this mass.
fn stride(system: &System, stage: &Stage, temperature: Option<f64>, lightest: f64) -> Option<f64> {
    let (units, masses, count) = (system.units, &system.particles.masses, system.len().max(2) as f64);
    let twice_kinetic: f64 =
        masses.iter().zip(&system.state.velocities).map(|(mass, velocity)| mass * velocity.length_squared()).sum();
    // kT, as mass × velocity².
    let thermal = match temperature.or(stage.dynamics.temperature().map(|ramp| ramp.from.max(ramp.to))) {
        Some(temperature) => temperature * units.boltzmann() / units.inertia(),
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
    let (plan, mut methods) =
        plan(system, &controls, layout(system, stage, precision, capabilities)?, precision, capabilities, None)?;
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
