//! `jostle render`: pictures without a window.

mod benchmark;
mod files;
mod studio;
mod view;

use std::path::PathBuf;
use std::time::Duration;

use glam::UVec2;

use self::files::{Pictures, numbered};
use self::studio::Studio;
use self::view::{ViewArguments, positive};
use super::options::{DeviceArguments, SceneArgument};
use crate::error::{Error, Result};
use crate::run::{check_end, restore};
use crate::scene::Replay;

const LARGEST_SIDE: u32 = crate::picture::Painter::LARGEST_SIDE;

/// Draw a scene or a trajectory to a PNG file, or to a numbered sequence, without a window
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle render melt --png melt.png --steps 500 --color-by speed
  jostle render melt --png pictures/melt.png --steps 2000 --every 10
  jostle render run.dcd --topology protein.pdb --png pictures/run.png --every 5 --hide water")]
pub(crate) struct Arguments {
    #[command(flatten)]
    scene: SceneArgument,
    /// The file to write; a sequence has numbers before the extension
    #[arg(long, value_name = "FILE", required_unless_present = "benchmark")]
    png: Option<PathBuf>,
    /// Run up to step N first, counted from 0 also after --resume
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Start from a checkpoint of this scene
    #[arg(long, value_name = "CHECKPOINT")]
    resume: Option<PathBuf>,
    /// The frame of a trajectory, counted from 0, or back from the last, which is -1
    #[arg(long, value_name = "N", allow_negative_numbers = true, conflicts_with_all = ["steps", "resume", "every", "benchmark"])]
    frame: Option<i64>,
    /// A scene, a file of particles, or a PSF or Amber topology that has the species and bonds of a trajectory
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    topology: Option<PathBuf>,
    /// Write a numbered picture at every multiple of K steps up to N, or of every Kth frame of a trajectory
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    /// Replace pictures that exist
    #[arg(long)]
    overwrite: bool,
    /// The picture's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1920x1080", value_parser = size)]
    size: UVec2,
    /// Time the viewer's pictures for so many seconds, and the steps alone for as long
    #[arg(long, value_name = "SECONDS", value_parser = positive, conflicts_with = "every")]
    benchmark: Option<f32>,
    #[command(flatten)]
    device: DeviceArguments,
    /// Print one JSON object for each picture or benchmark
    #[arg(long)]
    json: bool,
    // It comes last, because its heading holds for all that follows.
    #[command(flatten)]
    view: ViewArguments,
}

fn size(text: &str) -> Result<UVec2, String> {
    let side = |part: &str| part.parse().ok().filter(|pixels| (1..=LARGEST_SIDE).contains(pixels));
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| Some(UVec2::new(side(width)?, side(height)?)));
    size.ok_or(format!("expected a size such as 1920x1080, with sides from 1 to {LARGEST_SIDE}"))
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let Arguments { scene, png, steps, resume, frame, topology, every, overwrite, size, benchmark, device, json, view } =
        arguments;
    let (scene, replay) = match Replay::open(&scene.scene, topology.as_deref(), None)? {
        Some((scene, replay)) => (device.adjust(scene)?, Some(replay)),
        None => (device.load_to_resume(&scene.scene, resume.as_deref())?, None),
    };
    let last_frame = match &replay {
        Some(_) if steps.is_some_and(|steps| steps > 0) || resume.is_some() || benchmark.is_some() => {
            return Err(Error::input(
                "a file of particles has no stage to run; choose its frames with `--frame` or `--every`",
            ));
        }
        Some(replay) => Some(last_frame(replay, frame, every.is_some())?),
        None if frame.is_some() => return Err(Error::input("a scene has no frames; use `--steps`")),
        None if every.is_some() && steps.is_none() => {
            return Err(Error::input("`--every` needs `--steps` to say where to stop"));
        }
        None => None,
    };
    let inputs: Vec<PathBuf> = scene.sources.iter().chain(&resume).cloned().collect();
    let pictures = png.map(|png| Pictures::lock(png, every.is_some(), inputs, overwrite)).transpose()?;
    let look = view.apply(scene.view.clone());
    let mut studio = Studio::new(&scene, replay, &device.open(&scene.system)?, look.clone(), size)?;
    if let Some(checkpoint) = resume {
        restore(&mut studio.simulation, &checkpoint)?;
        check_end(&checkpoint, studio.simulation.step(), steps)?;
    }
    let first = studio.simulation.step();
    let last = last_frame.or(steps).unwrap_or(first);
    match (&pictures, every) {
        (Some(pictures), Some(every)) => {
            // Numbers follow from steps, so that a resumed run adds to its sequence.
            let mut numbers = first.div_ceil(every)..=last / every;
            if numbers.is_empty() {
                return Err(Error::input(format!("no step from {first} to {last} is a multiple of `--every {every}`")));
            }
            // The part before a checkpoint may have ended with a picture of its step.
            let is_drawn = first > 0 && first.is_multiple_of(every) && numbered(&pictures.png, first / every).is_file();
            if is_drawn && !overwrite && numbers.start() < numbers.end() {
                numbers.next();
            }
            pictures.check_sequence(&numbers)?;
            numbers.try_for_each(|number| studio.shoot(number * every, &numbered(&pictures.png, number), json))?;
        }
        (Some(pictures), None) => studio.shoot(last, &pictures.png, json)?,
        (None, _) => studio.go_to(last).map(drop)?,
    }
    if let Some(pictures) = pictures {
        pictures.release();
    }
    let Some(seconds) = benchmark else { return Ok(()) };
    let result = json.then(|| studio.result());
    benchmark::run((scene, studio.simulation), (look, size), Duration::from_secs_f32(seconds), result)
}

/// The number of the `frame` that was asked for, or for a sequence that of the file's last.
fn last_frame(replay: &Replay, frame: Option<i64>, is_sequence: bool) -> Result<u64> {
    let frame = frame.unwrap_or(-i64::from(is_sequence));
    frame.try_into().or_else(|_| {
        let count = replay.counter()(&mut |_| true)?;
        count
            .checked_add_signed(frame)
            .ok_or_else(|| Error::input(format!("there is no frame {frame}: the file has {count}")))
    })
}
