//! `jostle render --benchmark`: what watching costs a simulation.

use std::time::{Duration, Instant};

use serde_json::json;

use super::studio::Studio;
use crate::backend::Request;
use crate::cli::terminal;
use crate::error::Result;
use crate::picture::Pacer;

/// Without pictures there is no display to keep up with, so one call takes the steps of this many display frames.
const UNWATCHED_FRAMES: u64 = 8;

struct Rates {
    frames_per_second: f64,
    steps_per_second: f64,
    draw_milliseconds: f64,
}

pub(super) fn run(studio: &mut Studio, duration: Duration, json: bool) -> Result<()> {
    // The first pictures compile shaders. The steps alone are timed on both sides, in case the system evolves.
    race(studio, duration / 4, true)?;
    let before = race(studio, duration / 2, false)?;
    let Rates { frames_per_second, steps_per_second, draw_milliseconds } = race(studio, duration, true)?;
    let after = race(studio, duration / 2, false)?;
    let alone = before.steps_per_second.midpoint(after.steps_per_second);
    if json {
        return terminal::print(studio.result(json!({
            "frames_per_second": frames_per_second,
            "steps_per_second": steps_per_second,
            "headless_steps_per_second": alone,
            "draw_milliseconds": draw_milliseconds,
        })));
    }
    let ([width, height], share) = (studio.size.to_array(), 100.0 * steps_per_second / alone.max(f64::MIN_POSITIVE));
    terminal::print(format_args!(
        "{frames_per_second:.1} frames/s at {width}x{height}, drawn in {draw_milliseconds:.2} ms each\n\
         {steps_per_second:.1} steps/s, {share:.0}% of {alone:.1} without drawing"
    ))
}

/// Runs for `duration` and at least one display frame: if `watched`, as the viewer does at its fastest.
fn race(studio: &mut Studio, duration: Duration, watched: bool) -> Result<Rates> {
    let (start, first) = (Instant::now(), studio.simulation.step());
    let (mut pacer, mut other, mut drawing, mut frames) = (Pacer::default(), Duration::ZERO, Duration::ZERO, 0.0);
    while frames == 0.0 || start.elapsed() < duration {
        let steps = pacer.affordable(other) * if watched { 1 } else { UNWATCHED_FRAMES };
        let before = Instant::now();
        studio.simulation.advance(steps)?;
        let stepped = Instant::now();
        pacer.record(steps, stepped - before);
        if watched {
            studio.simulation.observe(Request::TOTALS)?;
            let observed = Instant::now();
            studio.draw_live()?;
            (other, drawing) = (stepped.elapsed(), drawing + observed.elapsed());
        }
        frames += 1.0;
    }
    let seconds = start.elapsed().as_secs_f64();
    Ok(Rates {
        frames_per_second: frames / seconds,
        steps_per_second: (studio.simulation.step() - first) as f64 / seconds,
        draw_milliseconds: 1e3 * drawing.as_secs_f64() / frames,
    })
}
