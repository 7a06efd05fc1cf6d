//! `jostle render`: pictures without a window.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use glam::{UVec2, Vec3};
use serde_json::json;

use super::options::{DeviceArguments, SceneArgument};
use super::terminal;
use crate::backend::Request;
use crate::error::{Error, Result};
use crate::gpu::{Gpu, GpuOptions};
use crate::output::resume_silently;
use crate::picture::{Camera, ColorBy, ColorMap, Look, Pacer, Quality, Renderer, Slice};
use crate::simulation::{Device, Simulation};

const LARGEST_SIDE: u32 = 16384;

/// Draw a scene to a PNG file, or to a numbered sequence, without a window
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jostle render melt --png melt.png --steps 500 --color-by speed
  jostle render melt --png frames/melt.png --steps 2000 --every 10")]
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
    /// Write a picture of the start and of every Kth step up to N
    #[arg(long, value_name = "K", requires = "steps", value_parser = clap::value_parser!(u64).range(1..))]
    every: Option<u64>,
    /// The picture's size in pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1920x1080", value_parser = size)]
    size: UVec2,
    #[command(flatten)]
    view: ViewArguments,
    /// Time the viewer's frames for so many seconds, and the steps alone for as long
    #[arg(long, value_name = "SECONDS", value_parser = positive, conflicts_with = "every")]
    benchmark: Option<f32>,
    #[command(flatten)]
    device: DeviceArguments,
    /// Print one JSON object for each picture or benchmark
    #[arg(long)]
    json: bool,
}

/// What replaces the scene's `view`.
#[derive(clap::Args)]
#[command(next_help_heading = "View")]
struct ViewArguments {
    /// What colours show
    #[arg(long, ignore_case = true, value_name = "WHAT")]
    color_by: Option<ColorBy>,
    /// The colour map for numbers
    #[arg(long, ignore_case = true, value_name = "MAP")]
    color_map: Option<ColorMap>,
    /// The values at the ends of the colour map
    #[arg(long, value_name = "LOW,HIGH", value_parser = numbers::<2>, allow_hyphen_values = true)]
    range: Option<[f32; 2]>,
    /// A factor on every radius
    #[arg(long, value_name = "FACTOR", value_parser = positive)]
    scale: Option<f32>,
    /// The camera's direction, in degrees
    #[arg(long, value_name = "AZIMUTH,ELEVATION", value_parser = numbers::<2>, allow_hyphen_values = true)]
    angles: Option<[f32; 2]>,
    /// Magnify the fitted box
    #[arg(long, value_name = "FACTOR", value_parser = positive)]
    zoom: Option<f32>,
    /// Cut the box across a normal, and keep a fraction of it
    #[arg(long, value_name = "X,Y,Z,KEEP", value_parser = numbers::<4>, allow_hyphen_values = true)]
    slice: Option<[f32; 4]>,
    /// Draw on white
    #[arg(long)]
    white: bool,
    /// Leave out the box's edges
    #[arg(long)]
    no_box: bool,
}

impl ViewArguments {
    fn apply(&self, look: Look) -> Look {
        Look {
            color_by: self.color_by.unwrap_or(look.color_by),
            color_map: self.color_map.unwrap_or(look.color_map),
            range: self
                .range
                .map(Into::into)
                .or(look.range.filter(|_| self.color_by.is_none_or(|by| by == look.color_by))),
            scale: self.scale.unwrap_or(look.scale),
            angles: self.angles.map_or(look.angles, Into::into),
            slice: self.slice.map(|[x, y, z, keep]| Slice { normal: Vec3::new(x, y, z), keep }).or(look.slice),
            zoom: self.zoom.unwrap_or(look.zoom),
            white: self.white || look.white,
            outline: look.outline && !self.no_box,
            ..look
        }
    }
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    let finite = |part: &str| part.trim().parse().ok().filter(|number: &f32| number.is_finite());
    let numbers: Option<Vec<f32>> = text.split(',').map(finite).collect();
    numbers.and_then(|numbers| numbers.try_into().ok()).ok_or(format!("expected {N} numbers with commas between them"))
}

fn positive(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|number| (1e-3..=1e4).contains(number)).ok_or("expected a number from 0.001 to 10000")
}

fn size(text: &str) -> Result<UVec2, String> {
    let side = |part: &str| part.parse().ok().filter(|pixels| (1..=LARGEST_SIDE).contains(pixels));
    let size = text.split_once(['x', 'X']).and_then(|(width, height)| Some(UVec2::new(side(width)?, side(height)?)));
    size.ok_or(format!("expected a size such as 1920x1080, with sides from 1 to {LARGEST_SIDE}"))
}

/// A simulation in front of a camera.
struct Studio {
    gpu: Gpu,
    simulation: Simulation,
    renderer: Renderer,
    look: Look,
    camera: Camera,
}

impl Studio {
    fn draw(&mut self, quality: Quality) -> Result<()> {
        self.camera.follow(&self.simulation.bounds(), quality.size.x as f32 / quality.size.y as f32);
        self.renderer.take(&mut self.simulation, self.look.color_by, &[])?;
        self.renderer.draw(&self.simulation, &self.look, &self.camera, quality)
    }

    /// Runs for `duration`, as the viewer does at its fastest if there is a `quality` to draw at.
    /// Gives the frames a second, the steps a second and the milliseconds that drawing a frame took.
    fn race(&mut self, duration: Duration, quality: Option<Quality>) -> Result<[f64; 3]> {
        let (start, first) = (Instant::now(), self.simulation.step());
        let (mut pacer, mut other, mut drawing, mut frames) = (Pacer::default(), Duration::ZERO, Duration::ZERO, 0.0);
        while start.elapsed() < duration {
            // Without pictures there is no frame to keep to.
            let steps = pacer.affordable(other) * if quality.is_some() { 1 } else { 8 };
            let before = Instant::now();
            self.simulation.advance(steps)?;
            let stepped = Instant::now();
            pacer.record(steps, stepped - before);
            if let Some(quality) = quality {
                self.simulation.observe(Request::TOTALS)?;
                let observed = Instant::now();
                self.draw(quality)?;
                (other, drawing) = (stepped.elapsed(), drawing + observed.elapsed());
            }
            frames += 1.0;
        }
        let (seconds, steps) = (start.elapsed().as_secs_f64(), (self.simulation.step() - first) as f64);
        Ok([frames / seconds, steps / seconds, 1e3 * drawing.as_secs_f64() / frames])
    }

    /// What every result holds, and then `more`.
    fn result(&self, more: serde_json::Value) -> serde_json::Value {
        let simulation = &self.simulation;
        let mut result = json!({
            "device": simulation.device().name(),
            "precision": simulation.precision().name(),
            "atoms": simulation.description().len(),
        });
        for (key, value) in more.as_object().into_iter().flatten() {
            result[key] = value.clone();
        }
        result
    }
}

pub(crate) fn run(arguments: Arguments) -> Result<()> {
    let Arguments { scene, png, steps, resume, every, size, view, benchmark, device, json } = arguments;
    let scene = device.load(&scene.scene)?;
    if let Some(png) = &png {
        prepare_folder(png)?;
    }
    let device = device.open()?;
    let gpu = match &device {
        Device::Gpu(gpu) => (**gpu).clone(),
        Device::Reference => Gpu::open(&GpuOptions::default())?,
    };
    let most_pixels = gpu.device.limits().max_storage_buffer_binding_size / 4;
    if u64::from(size.x.next_multiple_of(64)) * u64::from(size.y) > most_pixels {
        return Err(Error::input(format!("--size is too large: {} draws at most {most_pixels} pixels", gpu.info.name)));
    }
    let look = view.apply(scene.view.clone());
    let camera = Camera::new(scene.system.dimensions, &look);
    let mut studio = Studio { simulation: scene.start(&device)?, renderer: Renderer::new(&gpu)?, gpu, look, camera };
    drop(scene);

    if let Some(checkpoint) = resume {
        resume_silently(&mut studio.simulation, &checkpoint, steps)?;
    }
    let first = studio.simulation.step();
    let last = steps.unwrap_or(first);
    for number in 0..=every.map_or(0, |every| (last - first) / every) {
        let step = every.map_or(last, |every| first + number * every);
        studio.simulation.advance(step - studio.simulation.step())?;
        let Some(png) = &png else { continue };
        let path = every.map_or(png.clone(), |_| numbered(png, number));
        studio.draw(Quality::best(size))?;
        studio.renderer.picture()?.write_png(&path)?;
        let (step, name) = (studio.simulation.step(), path.to_string_lossy());
        let result = studio.result(json!({ "step": step, "png": name, "width": size.x, "height": size.y }));
        terminal::print(if json { result.to_string() } else { name.into_owned() })?;
    }
    benchmark.map_or(Ok(()), |seconds| measure(&mut studio, Duration::from_secs_f32(seconds), size, json))
}

fn measure(studio: &mut Studio, duration: Duration, size: UVec2, json: bool) -> Result<()> {
    let quality = Some(Quality::live(&studio.gpu, size));
    // The first frames compile shaders. The steps alone are timed on both sides, in case the system evolves.
    studio.race(duration / 4, quality)?;
    let [_, before, _] = studio.race(duration / 2, None)?;
    let [frames, steps, drawing] = studio.race(duration, quality)?;
    let [_, after, _] = studio.race(duration / 2, None)?;
    let alone = (before + after) / 2.0;
    if json {
        return terminal::print(studio.result(json!({
            "width": size.x,
            "height": size.y,
            "frames_per_second": frames,
            "steps_per_second": steps,
            "headless_steps_per_second": alone,
            "draw_milliseconds": drawing,
        })));
    }
    terminal::print(format_args!(
        "{frames:.1} frames/s at {}x{}, drawn in {drawing:.2} ms each\n{steps:.1} steps/s, {:.0}% of {alone:.1} without drawing",
        size.x,
        size.y,
        100.0 * steps / alone
    ))
}

/// Finds out before the run, not after it, whether there is a place for the picture.
fn prepare_folder(png: &Path) -> Result<()> {
    let refuse = |cause: String| Error::input(format!("cannot write {}: {cause}", png.display()));
    if png.is_dir() {
        return Err(refuse("it is a folder".into()));
    }
    png.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(|error| refuse(error.to_string()))
}

/// `melt.png` becomes `melt-00007.png`.
fn numbered(path: &Path, number: u64) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number:05}.png"));
    path.with_file_name(name)
}
