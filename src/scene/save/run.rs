//! The rest of a run, and its outputs, as scene text.

use super::{AXES, joined, quote, selection_field, tuple};
use crate::measure::Stages;
use crate::run::{Measurement, Output, Spacing};
use crate::scene::stages::DEFORMATIONS;
use crate::simulation::Simulation;
use crate::system::{Dynamics, Ramp, Stage, System};

/// What is left of the present stage, and those after it. A last stage that is over runs once more as it ended.
pub(super) fn stages(simulation: &Simulation) -> Vec<String> {
    let Some(later) = simulation.stages().get(simulation.stage_index() + 1..) else { return Vec::new() };
    let (system, present) = (simulation.description(), simulation.stage());
    let to_come = later.iter().fold(0_u64, |sum, stage| sum.saturating_add(stage.steps));
    let left = simulation.last_step().saturating_sub(simulation.step()).saturating_sub(to_come).min(present.steps);
    let steps = if left == 0 && later.is_empty() { present.steps } else { left };
    let first = (steps > 0 || later.is_empty() || !present.globals.is_empty())
        .then(|| stage(system, present, steps, present.progress(present.steps - left)));
    first.into_iter().chain(later.iter().map(|later| stage(system, later, later.steps, 0.0))).collect()
}

/// A stage of `steps` steps whose ramps start where they stand at `progress`.
fn stage(system: &System, stage: &Stage, steps: u64, progress: f64) -> String {
    let ramp = |ramp: Ramp| match ramp.at(progress) {
        from if from == ramp.to || progress == 1.0 => format!("{:?}", ramp.to),
        from => tuple([from, ramp.to]),
    };
    let (kind, own) = match stage.dynamics {
        Dynamics::Minimize { tolerance } => ("Minimize", Some(format!("tolerance: {tolerance:?}"))),
        Dynamics::Nve => ("Nve", None),
        Dynamics::Langevin { tau, .. } => ("Langevin", Some(format!("tau: {tau:?}"))),
        Dynamics::NoseHoover { tau, .. } => ("NoseHoover", Some(format!("tau: {tau:?}"))),
        Dynamics::Bussi { tau, .. } => ("Bussi", Some(format!("tau: {tau:?}"))),
        Dynamics::Npt { tau, pressure, tau_p, compressibility, coupling, .. } => {
            let barostat = format!("tau_p: {tau_p:?}, compressibility: {compressibility:?}, coupling: {coupling:?}");
            ("Npt", Some(format!("tau: {tau:?}, pressure: {}, {barostat}", ramp(pressure))))
        }
        Dynamics::Brownian { friction, propulsion, rotational_diffusion: turning, .. } => (
            "Brownian",
            Some(format!("friction: {friction:?}, propulsion: {propulsion:?}, rotational_diffusion: {turning:?}")),
        ),
    };
    let rates =
        |rates: [f64; 6]| joined(DEFORMATIONS.iter().zip(rates).map(|(name, rate)| format!("{name}: {rate:?}")));
    let globals = joined(stage.globals.iter().map(|(name, &value)| format!("{}: {}", quote(name), ramp(value))));
    let fields = [
        Some(format!("steps: {steps}")),
        (kind != "Minimize").then(|| format!("dt: {:?}", stage.dt)),
        stage.dynamics.temperature().map(|temperature| format!("temperature: {}", ramp(temperature))),
        own,
        selection_field(system, "frozen", stage.frozen),
        stage.remap_frozen.filter(|_| stage.changes_box_around_frozen()).map(|on| format!("remap_frozen: {on}")),
        selection_field(system, "thermostatted", stage.thermostatted),
        stage.deform.map(|deform| format!("deform: ({})", rates(deform))),
        (!globals.is_empty()).then(|| format!("globals: {{ {globals} }}")),
    ];
    format!("{kind}({})", joined(fields.into_iter().flatten()))
}

/// An output for the rest of the run, unless it is a table of a stage that is over.
pub(super) fn output(output: &Output, simulation: &Simulation) -> Option<String> {
    let system = simulation.description();
    let (kind, own, spacing, selection) = match *output {
        Output::Thermo { every, .. } => ("Thermo", None, Spacing::Every(every), None),
        Output::Checkpoint { every, .. } => ("Checkpoint", None, Spacing::Every(every), None),
        Output::Trajectory { spacing, selection, per_atom, .. } => {
            ("Trajectory", Some(format!("per_atom: {per_atom}")), spacing, selection)
        }
        Output::Measurement { ref measurement, spacing, start, selection, .. } => {
            let (kind, own, stages) = measurement_fields(measurement);
            let start = format!("start: {}", start.saturating_sub(simulation.step()));
            let span = match stages {
                Stages::Latest => None,
                Stages::All => Some(start),
                Stages::Only(stage) => {
                    let left_out = simulation.stages().len() - self::stages(simulation).len();
                    Some(format!("{start}, stage: {}", stage.checked_sub(left_out)? + 1))
                }
            };
            (kind, Some(joined(own.into_iter().chain(span))).filter(|fields| !fields.is_empty()), spacing, selection)
        }
    };
    let spacing = match spacing {
        Spacing::Every(every) => format!("every: {every}"),
        Spacing::Logarithmic { per_decade, cycle } => format!("per_decade: {per_decade}, cycle: {cycle:?}"),
    };
    let path = output.path().map(|path| format!("path: {}", quote(&path.to_string_lossy())));
    let fields = [path, Some(spacing), own, selection_field(system, "selection", selection)];
    Some(format!("{kind}({})", joined(fields.into_iter().flatten())))
}

/// Its kind, its own fields, and the stages that it samples.
fn measurement_fields(measurement: &Measurement) -> (&'static str, Option<String>, Stages) {
    match *measurement {
        Measurement::Rdf { cutoff, bins, stages } => ("Rdf", Some(format!("cutoff: {cutoff:?}, bins: {bins}")), stages),
        Measurement::DensityProfile { axis, bins, stages } => {
            ("DensityProfile", Some(format!("axis: {}, bins: {bins}", AXES[axis])), stages)
        }
        Measurement::Msd { remove_drift } => ("Msd", remove_drift.map(|on| format!("remove_drift: {on}")), Stages::All),
        Measurement::PressureTensor => ("PressureTensor", None, Stages::All),
        Measurement::Gyration => ("Gyration", None, Stages::All),
        Measurement::NematicOrder => ("NematicOrder", None, Stages::All),
        Measurement::BondLength => ("BondLength", None, Stages::All),
    }
}
