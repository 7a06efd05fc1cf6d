//! `jostle render --benchmark`: what watching costs a simulation, with the viewer's own threads but no window.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use glam::UVec2;
use serde_json::{Value, json};

use crate::cli::terminal;
use crate::error::{Error, Result};
use crate::live::{Drawing, Gate, Loaded, Order, Report, Runner, Settings, TaskList};
use crate::picture::{Camera, Look, drawing_gpu};
use crate::scene::Scene;
use crate::simulation::Simulation;

/// The first pictures compile shaders, and find out what the GPU can afford.
const WARM_UP_PICTURES: u32 = 10;

#[derive(Default)]
struct Tally {
    pictures: u32,
    /// Those at less than the size that was asked for.
    reduced: u32,
    drawing: Duration,
    step: u64,
}

/// `result` holds the keys that every result has.
pub(super) fn run(
    (scene, mut simulation): (Scene, Simulation),
    (look, size): (Look, UVec2),
    duration: Duration,
    mut result: Option<Value>,
) -> Result<()> {
    // The steps alone are timed on both sides, in case the system evolves.
    steps_per_second(&mut simulation, duration / 4)?;
    let before = steps_per_second(&mut simulation, duration / 2)?;

    let mut camera = Camera::new(simulation.description().dimensions, &look);
    camera.follow(&simulation.bounds(), size.x as f32 / size.y as f32);
    let ((on_drawn, drawn), gpu) = (channel(), drawing_gpu(simulation.device())?);
    let drawing = Drawing::new(&gpu, TaskList::default(), Gate::default(), move || _ = on_drawn.send(()));
    let mut runner = Runner::new(TaskList::default(), Gate::default());
    runner.connect(&drawing);
    runner.recall().install(Loaded {
        scene: Arc::new(scene),
        simulations: vec![simulation],
        replay: None,
        continues: false,
    })?;
    let generation = runner.recall().generation();
    drawing.order(Order {
        generation,
        look: look.clone(),
        camera: Some(camera),
        size: Some(size),
        is_moving: true,
        ..Order::default()
    });
    runner.run(Settings { generation, look: Some(look), keeps_past: true, ..Settings::default() });

    let watch = |is_done: &dyn Fn(&Tally) -> bool| watch(&runner, (&drawing, &drawn), size, is_done);
    let (first, began) = (watch(&|tally| tally.pictures >= WARM_UP_PICTURES)?.step, Instant::now());
    let Tally { pictures, reduced, drawing: drawn_in, step } =
        watch(&|tally| tally.pictures > 0 && began.elapsed() >= duration)?;
    let seconds = began.elapsed().as_secs_f64();
    drop(drawing);
    let simulation = runner.recall().peek().ok_or_else(|| Error::run("the simulation was lost"))?;
    let alone = before.midpoint(steps_per_second(simulation, duration / 2)?);

    let (frames, watched) = (f64::from(pictures) / seconds, step.saturating_sub(first) as f64 / seconds);
    let draw_milliseconds = 1e3 * drawn_in.as_secs_f64() / f64::from(pictures);
    if let Some(result) = &mut result {
        result["frames_per_second"] = json!(frames);
        result["steps_per_second"] = json!(watched);
        result["headless_steps_per_second"] = json!(alone);
        result["draw_milliseconds"] = json!(draw_milliseconds);
        result["reduced_frames"] = json!(reduced);
        return terminal::print(result);
    }
    let ([width, height], share) = (size.to_array(), 100.0 * watched / alone.max(f64::MIN_POSITIVE));
    let reduced = if reduced == 0 { String::new() } else { format!(", {reduced} of {pictures} at a lower resolution") };
    terminal::print(format_args!(
        "{frames:.1} frames/s at {width}x{height}{reduced}, drawn in {draw_milliseconds:.2} ms each\n\
         {watched:.1} steps/s, {share:.0}% of {alone:.1} without drawing"
    ))
}

/// Takes pictures as a window would, until the tally `is_done`.
fn watch(
    runner: &Runner,
    (drawing, drawn): (&Drawing, &Receiver<()>),
    size: UVec2,
    is_done: &dyn Fn(&Tally) -> bool,
) -> Result<Tally> {
    let mut tally = Tally::default();
    while !is_done(&tally) {
        drawn.recv_timeout(Duration::from_millis(100)).ok();
        let drawn = drawing.take();
        drawn.error.map_or(Ok(()), Err)?;
        if let Some((pixels, took)) = drawn.picture {
            tally.pictures += 1;
            tally.reduced += u32::from(pixels.size != size);
            tally.drawing += took;
        }
        for report in runner.reports() {
            match report {
                Report::Overview(overview) if !overview.is_moving => {
                    return Err(Error::input("the run has come to rest, so there are no steps to time"));
                }
                Report::Overview(overview) => tally.step = overview.step,
                Report::Mistake(error) | Report::Failure(error) => return Err(error),
                _ => {}
            }
        }
    }
    Ok(tally)
}

/// Takes steps for about `duration`, in calls that are long enough to keep a GPU busy.
fn steps_per_second(simulation: &mut Simulation, duration: Duration) -> Result<f64> {
    let (began, first, mut steps) = (Instant::now(), simulation.step(), 1);
    while simulation.step() == first || began.elapsed() < duration {
        let call = Instant::now();
        simulation.advance(steps)?;
        steps *= if call.elapsed() < duration / 8 { 2 } else { 1 };
        if simulation.is_at_rest() {
            break;
        }
    }
    Ok((simulation.step() - first) as f64 / began.elapsed().as_secs_f64())
}
