//! `jostle run`: a scene's stages and output, without a window.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::job::Job;
use super::options::{DeviceArguments, SceneArgument};
use super::ranks::{self, RankArguments, Role};
use super::report::{Report, Start};
use super::{signals, terminal};
use crate::engine::Team;
use crate::error::{Error, Result};
use crate::mpi::World;
use crate::run::{Options, Output};
use crate::scene::Scene;

/// Run a scene without a window
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle run melt.ron --out results
  jostle run melt.ron --out results --resume results/melt.checkpoint
  jostle run melt.ron --steps 500 --device reference --json")]
pub(crate) struct Arguments {
    #[command(flatten)]
    scene: SceneArgument,
    /// End at step N, counted from 0 also after --resume; past the last stage, that stage goes on
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Go on from a checkpoint, and append to the output as it was then
    #[arg(long, value_name = "CHECKPOINT")]
    resume: Option<PathBuf>,
    /// The folder for the output [default: the working folder]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    out: Option<PathBuf>,
    /// Replace the output of an earlier run
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    device: DeviceArguments,
    #[command(flatten)]
    pub(super) ranks: RankArguments,
    /// Print one JSON object for each row, and then the summary
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: Arguments, world: &World) -> Result<()> {
    let Arguments { scene, steps, resume, out, overwrite, device, json, .. } = arguments;
    let options = Options { out: out.unwrap_or_default(), steps, resume, overwrite, ..Options::default() };
    if world.rank() > 0 {
        signals::catch(&options.stop)?;
    }
    let mut team = match ranks::take_role(world, &device, &options.stop)? {
        Role::Leader(team) => team,
        Role::Replicas => None,
        Role::Done => return Ok(()),
    };
    let scene = device.load_to_resume(&scene.scene, options.resume.as_deref())?;
    team.take_if(|_| scene.replicas.is_some()).into_iter().for_each(Team::dismiss_to_replicas);
    execute(scene, options, (&device, world, team.as_ref()), json, Duration::MAX)
}

/// What stands in for the viewer: a few seconds of the scene, with no files written.
pub(super) fn briefly(mut scene: Scene, device: &DeviceArguments, json: bool) -> Result<()> {
    const MOST_STEPS: u64 = 1000;
    (scene.outputs, scene.replicas) = (vec![Output::thermo(MOST_STEPS / 10)], None);
    let steps = scene.stages.iter().map(|stage| stage.steps).reduce(u64::saturating_add);
    let options = Options { steps: steps.map(|steps| steps.min(MOST_STEPS)), ..Options::default() };
    execute(scene, options, (device, &World::default(), None), json, Duration::from_secs(5))
}

fn execute(
    scene: Scene,
    options: Options,
    (device, world, team): (&DeviceArguments, &World, Option<&Team>),
    json: bool,
    limit: Duration,
) -> Result<()> {
    let checkpoint = scene.outputs.iter().find(|output| matches!(output, Output::Checkpoint { .. }));
    let checkpoint = checkpoint.and_then(Output::path).map(|path| options.out.join(path));
    let writes_files = scene.outputs.iter().any(|output| output.path().is_some());
    let (report, has_replicas, stop) =
        (Report::new(json, &scene.system), scene.replicas.is_some(), options.stop.clone());
    let mut job = Job::start(scene, options, device, world, team)?;

    let start = Start::at(job.moment());
    let template = "{msg} {wide_bar} {human_pos}/{human_len} steps, {eta} left";
    // It draws on standard error, and only if that is a terminal.
    let bar = if terminal::is_muted() { ProgressBar::hidden() } else { ProgressBar::new(job.last_step()) }
        .with_style(ProgressStyle::with_template(template).expect("the template is well formed"))
        .with_position(job.moment().0)
        .with_finish(ProgressFinish::AndClear);
    bar.reset_eta();
    // A row that cannot be printed stops the run, which is sound and still gets its checkpoint.
    let (mut printed, mut has_given_up) = (report.header(has_replicas), false);
    loop {
        let rows = job.take_rows();
        if printed.is_ok() && !rows.is_empty() {
            printed = bar.suspend(|| report.rows(&rows));
        }
        // With its reader gone, a run goes on only for the sake of its files.
        if printed.is_err() || (terminal::is_closed() && !writes_files) || start.instant.elapsed() > limit {
            has_given_up = true;
            stop.store(true, Ordering::Relaxed);
        }
        stop.fetch_or(team.is_some_and(Team::is_signalled), Ordering::Relaxed);
        if job.is_done() || job.is_stopped() {
            break;
        }
        job.advance_briefly()?;
        bar.set_message(job.simulation()?.stage().dynamics.name());
        bar.set_length(job.last_step());
        bar.set_position(job.moment().0);
    }
    drop(bar);
    let (summary, rows, warnings) = job.finish(&start)?;
    printed?;
    report.rows(&rows)?;
    warnings.iter().for_each(|warning| terminal::notice(format_args!("warning: {warning}")));
    report.summary(&summary)?;
    let last_step = summary.last_step;
    let has_given_up = if has_replicas { world.gather(has_given_up)?[0] } else { has_given_up };
    if has_given_up {
        return Ok(());
    } else if !job.is_done() {
        return Err(Error::run(match checkpoint {
            Some(path) => format!("stopped by a signal at step {last_step}; go on with `--resume {}`", path.display()),
            None => format!("stopped by a signal at step {last_step}; with a `Checkpoint` output it could be resumed"),
        }));
    }
    let faults = summary
        .study
        .iter()
        .flat_map(|study| study.replicas.iter().filter_map(|own| own.error.clone()).chain(study.refusals.clone()));
    faults.reduce(|all, fault| format!("{all}\n{fault}")).map_or(Ok(()), |all| Err(Error::run(all)))
}
