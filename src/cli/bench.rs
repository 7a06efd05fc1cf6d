//! `jostle bench`: timed runs with no output.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::options::DeviceArguments;
use super::ranks::{self, RankArguments, Role};
use super::report::{Performance, Start};
use super::terminal::{self, significant};
use crate::backend::{Binning, Request};
use crate::engine::Team;
use crate::error::{Error, Result, suggestion};
use crate::gpu::StageTimes;
use crate::mpi::World;
use crate::scene::{self, Scene};
use crate::simulation::{Device, NO_STAGE, Simulation};

/// The most steps that are profiled. Timing each pass slows a step, so they come after the timed ones.
const PROFILED_STEPS: u64 = 100;

/// What runs when no name is given: the workloads that other engines are compared on.
const STANDARD: [&str; 8] =
    ["lj-32k", "lj-256k", "lj-1m", "lj-4m", "polymer-32k", "polymer-1m", "water-24k", "water-648k"];

/// Time the standard workloads, or scenes of your own
#[derive(clap::Args)]
#[command(after_help = format!("Workloads:
  {}

Examples:
  jostle bench lj-32k lj-1m
  jostle bench melt.ron --steps 2000 --binning radix --json", scene::workload_names().join(", ")))]
pub(crate) struct Arguments {
    /// Workloads or scenes
    #[arg(value_name = "NAME", default_values = STANDARD)]
    names: Vec<String>,
    /// The steps to time [default: the workload's own number]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    steps: Option<u64>,
    /// The steps to take before the clock starts
    #[arg(long, value_name = "N", default_value_t = 1000)]
    warm_up: u64,
    /// The sort that bins the particles, in place of the scene's
    #[arg(long, ignore_case = true, value_parser = binning_parser())]
    binning: Option<Binning>,
    #[command(flatten)]
    pub(super) ranks: RankArguments,
    #[command(flatten)]
    device: DeviceArguments,
    /// Print one JSON object for each workload
    #[arg(long)]
    json: bool,
}

fn binning_parser() -> impl TypedValueParser<Value = Binning> {
    PossibleValuesParser::new(["auto", "radix", "bucket", "merge"]).map(|name| match name.to_lowercase().as_str() {
        "radix" => Binning::Radix,
        "bucket" => Binning::Bucket,
        "merge" => Binning::Merge,
        _ => Binning::Auto,
    })
}

#[derive(Serialize)]
struct Outcome {
    name: String,
    /// The atoms and the bytes are those of them all.
    replicas: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    replicas_per_dispatch: Option<f64>,
    #[serde(flatten)]
    performance: Performance,
    bytes_per_atom: f64,
    /// `None` if the lists were never built during the timed steps.
    steps_per_rebuild: Option<f64>,
    #[serde(rename = "stages")]
    passes: StageTimes,
}

pub(crate) fn run(arguments: Arguments, world: &World) -> Result<()> {
    let Role::Leader(team) = ranks::take_role(world, &arguments.device, &false.into())? else { return Ok(()) };
    let workloads = scene::workload_names();
    let names: Vec<&str> = arguments.names.iter().map(String::as_str).collect();
    let known = || workloads.iter().copied().chain(scene::gallery().into_iter().map(|scene| scene.name));
    if let Some(name) = names.iter().find(|&&name| !known().any(|known| known == name) && !Path::new(name).exists()) {
        return Err(Error::input(format!("there is no workload or scene `{name}`{}", suggestion(name, known()))));
    }
    let (mut outcomes, mut gpu) = (Vec::new(), None);
    for name in names {
        let workload = if Path::new(name).is_file() { None } else { scene::workload(name) };
        if workload.is_some() && arguments.device.overrides() != Default::default() {
            return Err(Error::input(format!("the workload `{name}` is fixed, so it takes no `--set` or `--seed`")));
        }
        let scene = workload.map_or_else(|| arguments.device.load(Path::new(name)), Ok)?;
        // A hardware GPU serves every scene. Without one, the choice depends on the scene.
        let device = gpu.take().map_or_else(|| arguments.device.open(&scene.system), Ok)?;
        let outcome = measure(name, scene, &device, team.as_ref(), &arguments)?;
        gpu = Some(device).filter(|device| matches!(device, Device::Gpu(_)) && !device.is_software());
        if arguments.json { terminal::print_json(&outcome) } else { print_passes(&outcome) }?;
        outcomes.push(outcome);
        if terminal::is_closed() {
            break;
        }
    }
    if arguments.json { Ok(()) } else { print_table(&outcomes) }
}

fn measure(
    name: &str,
    mut scene: Scene,
    device: &Device,
    team: Option<&Team>,
    arguments: &Arguments,
) -> Result<Outcome> {
    let (last, earlier) = scene.stages.split_last().ok_or_else(|| Error::input(NO_STAGE).at(name, None, None))?;
    let (steps, last_index) = (arguments.steps.unwrap_or(last.steps), earlier.len());
    scene.precision = arguments.device.precision.unwrap_or(scene.precision);
    scene.binning = arguments.binning.unwrap_or(scene.binning);
    let mut all = match team {
        Some(_) if scene.replicas.is_some() => {
            return Err(Error::input(format!("`{name}` has replicas, which only `jostle run` shares out among ranks")));
        }
        Some(_) => vec![ranks::start(&scene, device, team)?],
        None => scene.start_replicas(device, 0..scene.replica_count())?,
    };
    drop(scene);

    // Only the last stage is timed: the others prepare its start.
    for simulation in &mut all {
        while simulation.stage_index() < last_index {
            let left = simulation.last_step() - simulation.stages()[last_index].steps - simulation.step();
            simulation.advance_within_stage(left.max(1))?;
        }
        simulation.get_ready()?;
    }
    Simulation::advance_together(&mut all, arguments.warm_up)?;
    let (rebuilds, start) = (all[0].statistics().rebuilds, Start::now(&all[0]));
    Simulation::advance_together(&mut all, steps)?;
    let mut performance = Performance::since(&start, &all[0]);
    let rebuilds = all[0].statistics().rebuilds - rebuilds;
    for simulation in &mut all {
        // The speed of a run that has blown up is no result.
        simulation.observe(Request::TOTALS)?;
        simulation.set_profiling(true)?;
    }
    Simulation::advance_together(&mut all, steps.min(PROFILED_STEPS))?;
    let simulation = &all[0];
    let bytes = match device {
        Device::Gpu(_) => performance.gpu_bytes,
        Device::Reference => simulation.statistics().host_bytes.values().sum(),
    };
    let bytes_per_atom = bytes as f64 / performance.atoms.max(1) as f64;
    (performance.atoms, performance.gpu_bytes) =
        (performance.atoms * all.len(), performance.gpu_bytes * all.len() as u64);
    Ok(Outcome {
        name: name.to_owned(),
        replicas: all.len(),
        replicas_per_dispatch: all
            .iter()
            .map(|own| own.statistics().replicas_per_dispatch)
            .sum::<Option<f64>>()
            .map(|sum| sum / all.len() as f64)
            .filter(|_| all.len() > 1),
        bytes_per_atom,
        steps_per_rebuild: (rebuilds > 0).then(|| performance.steps as f64 / rebuilds as f64),
        passes: simulation.statistics().stages,
        performance,
    })
}

fn print_passes(outcome: &Outcome) -> Result<()> {
    let total: f64 = outcome.passes.values().sum();
    let mut rows = vec![vec![outcome.name.clone(), "ms a step".into(), "share".into()]];
    rows.extend(outcome.passes.iter().map(|(pass, &milliseconds)| {
        let share = 100.0 * milliseconds / total.max(f64::MIN_POSITIVE);
        vec![format!("  {pass}"), format!("{milliseconds:.4}"), format!("{share:.1}%")]
    }));
    if outcome.passes.is_empty() { Ok(()) } else { terminal::print(format_args!("{}\n", terminal::table(&rows, 1))) }
}

fn print_table(outcomes: &[Outcome]) -> Result<()> {
    let header =
        ["workload", "atoms", "steps", "steps/s", "ns/day", "M atom-steps/s", "steps a rebuild", "bytes an atom"];
    let mut rows = vec![header.map(String::from).to_vec()];
    rows.extend(outcomes.iter().map(|Outcome { name, performance, bytes_per_atom, steps_per_rebuild, .. }| {
        let Performance { atoms, steps, steps_per_second, ns_per_day, .. } = *performance;
        vec![
            name.clone(),
            atoms.to_string(),
            steps.to_string(),
            significant(steps_per_second, 4),
            ns_per_day.map_or("-".into(), |rate| significant(rate, 4)),
            significant(steps_per_second * atoms as f64 / 1e6, 4),
            steps_per_rebuild.map_or("-".into(), |steps| format!("{steps:.1}")),
            format!("{bytes_per_atom:.0}"),
        ]
    }));
    let Some(Performance { device, precision, .. }) = outcomes.first().map(|outcome| &outcome.performance) else {
        return Ok(());
    };
    terminal::print(format_args!("On {device}, in {precision} precision:\n{}", terminal::table(&rows, 1)))
}
