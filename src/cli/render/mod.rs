//! `jostle render`: pictures without a window.

mod benchmark;
mod files;
mod studio;
mod view;

use std::path::{Path, PathBuf};
use std::time::Duration;

use glam::UVec2;
use serde_json::json;

use self::files::{Pictures, numbered};
use self::studio::Studio;
use self::view::{ViewArguments, positive};
use super::options::{DeviceArguments, SceneArgument};
use super::terminal;
use crate::error::{Error, Result};
use crate::run::{check_end, restore};

const LARGEST_SIDE: u32 = crate::picture::Painter::LARGEST_SIDE;

/// Draw a scene to a PNG file, or to a numbered sequence, without a window
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle render melt --png melt.png --steps 500 --color-by speed
  jostle render melt --png pictures/melt.png --steps 2000 --every 10")]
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
    /// Write a numbered picture at every multiple of K steps up to N
    #[arg(long, value_name = "K", requires = "steps", value_parser = clap::value_parser!(u64).range(1..))]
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
    let Arguments { scene, png, steps, resume, every, overwrite, size, benchmark, device, json, view } = arguments;
    let scene = device.load_to_resume(&scene.scene, resume.as_deref())?;
    let inputs: Vec<PathBuf> = scene.sources.iter().chain(&resume).cloned().collect();
    let pictures = png.map(|png| Pictures::lock(png, every.is_some(), inputs, overwrite)).transpose()?;
    let look = view.apply(scene.view.clone());
    let device = device.open(&scene.system)?;
    let mut studio = Studio::new(scene, &device, look, size)?;
    if let Some(checkpoint) = resume {
        restore(&mut studio.simulation, &checkpoint)?;
        check_end(&checkpoint, studio.simulation.step(), steps)?;
    }
    let first = studio.simulation.step();
    let last = steps.unwrap_or(first);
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
            for number in numbers {
                studio.advance_to(number * every)?;
                shoot(&mut studio, &numbered(&pictures.png, number), json)?;
            }
        }
        (pictures, _) => {
            studio.advance_to(last)?;
            pictures.as_ref().map_or(Ok(()), |pictures| shoot(&mut studio, &pictures.png, json))?;
        }
    }
    if let Some(pictures) = pictures {
        pictures.release();
    }
    benchmark.map_or(Ok(()), |seconds| benchmark::run(&mut studio, Duration::from_secs_f32(seconds), json))
}

fn shoot(studio: &mut Studio, path: &Path, json: bool) -> Result<()> {
    studio.picture()?.write_png(path)?;
    let name = path.to_string_lossy();
    match json {
        true => terminal::print(studio.result(json!({ "step": studio.simulation.step(), "png": name }))),
        false => terminal::print(name),
    }
}
