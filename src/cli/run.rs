//! `jostle run`: a scene's stages and output, without a window.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::options::{DeviceArguments, SceneArgument};
use super::report::{Performance, Report, Start, Summary};
use super::{signals, terminal};
use crate::error::{Error, Result};
use crate::run::{self, Options, Output, Run};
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
    /// Print one JSON object for each row, and then the summary
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let Arguments { scene, steps, resume, out, overwrite, device, json } = arguments;
    let scene = device.load_to_resume(&scene.scene, resume.as_deref())?;
    let options = Options { out: out.unwrap_or_default(), steps, resume, overwrite, ..Options::default() };
    execute(scene, options, &device, Report { json }, Duration::MAX)
}

/// What stands in for the viewer: a few seconds of the scene, with no files written.
pub(super) fn briefly(mut scene: Scene, device: &DeviceArguments, json: bool) -> Result<()> {
    const MOST_STEPS: u64 = 1000;
    scene.outputs = vec![Output::thermo(MOST_STEPS / 10)];
    let steps = scene.stages.iter().map(|stage| stage.steps).reduce(u64::saturating_add);
    let options = Options { steps: steps.map(|steps| steps.min(MOST_STEPS)), ..Options::default() };
    execute(scene, options, device, Report { json }, Duration::from_secs(5))
}

fn execute(scene: Scene, options: Options, device: &DeviceArguments, report: Report, limit: Duration) -> Result<()> {
    let checkpoint = scene.outputs.iter().find(|output| matches!(output, Output::Checkpoint { .. }));
    let checkpoint = checkpoint.and_then(Output::path).map(|path| options.out.join(path));
    let writes_files = scene.outputs.iter().any(|output| output.path().is_some());
    let stop = options.stop.clone();
    let plan = scene.plan(options)?;
    let simulation = scene.start(&device.open(&scene.system)?)?;
    drop(scene);

    signals::catch(&stop)?;
    let mut run = plan.start(simulation)?;
    run.notices().iter().for_each(|notice| terminal::notice(format_args!("notice: {notice}")));

    let start = Start::now(run.simulation());
    // With its reader gone, a run goes on only for the sake of its files.
    let gives_up = || (terminal::is_closed() && !writes_files) || start.instant.elapsed() > limit;
    let printed = match report.header().and_then(|()| report.rows(&run.take_records().rows)) {
        Ok(()) => step_until(&mut run, report, gives_up)?,
        failed => failed,
    };
    let performance = Performance::since(&start, run.simulation());

    let run::Summary { last_step, complete, minimizations, averages, records, warnings, .. } = run.finish()?;
    printed?;
    report.rows(&records.rows)?;
    warnings.iter().for_each(|warning| terminal::notice(format_args!("warning: {warning}")));
    report.summary(&Summary { performance, last_step, complete, minimizations, averages })?;
    if complete || !run.is_stopped() {
        return Ok(());
    }
    Err(Error::run(match checkpoint {
        Some(path) => format!("stopped by a signal at step {last_step}; go on with `--resume {}`", path.display()),
        None => format!("stopped by a signal at step {last_step}; with a `Checkpoint` output it could be resumed"),
    }))
}

/// The inner error is that a row could not be printed. The run is sound then, and still gets its checkpoint.
fn step_until(run: &mut Run, report: Report, gives_up: impl Fn() -> bool) -> Result<Result<()>> {
    let template = "{msg} {wide_bar} {human_pos}/{human_len} steps, {eta} left";
    // It draws on standard error, and only if that is a terminal.
    let bar = ProgressBar::new(run.last_step())
        .with_style(ProgressStyle::with_template(template).expect("the template is well formed"))
        .with_position(run.simulation().step())
        .with_finish(ProgressFinish::AndClear);
    bar.reset_eta();
    while !run.is_done() && !run.is_stopped() && !gives_up() {
        run.advance_briefly()?;
        let rows = run.take_records().rows;
        if !rows.is_empty()
            && let Err(error) = bar.suspend(|| report.rows(&rows))
        {
            return Ok(Err(error));
        }
        bar.set_message(run.simulation().stage().dynamics.name());
        bar.set_length(run.last_step());
        bar.set_position(run.simulation().step());
    }
    Ok(Ok(()))
}
