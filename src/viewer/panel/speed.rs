//! Where the time and the memory go.

use std::time::{Duration, Instant};

use bevy_egui::egui::{self, RichText, Ui};
use indexmap::IndexMap;

use super::Viewer;
use super::style::{bytes, choice, number, reading, row, section, series_color};
use crate::backend::Binning;
use crate::gpu::StageTimes;
use crate::simulation::Simulation;

/// Counts per second, measured about once a second.
#[derive(Default)]
pub(super) struct Rates {
    /// When the present interval began, with the step, the rebuilds and the bytes uploaded by then.
    start: Option<(Instant, [u64; 3])>,
    frames: u32,
    frames_per_second: f64,
    steps_per_second: f64,
    rebuild_interval: Option<f64>,
    /// The steps since the last interval that held a rebuild.
    unrebuilt_steps: f64,
    bytes_per_frame: f64,
}

impl Rates {
    pub fn record(&mut self, simulation: &Simulation) {
        self.frames += 1;
        if self.start.is_some_and(|(then, _)| then.elapsed() < Duration::from_secs(1)) {
            return;
        }
        let statistics = simulation.statistics();
        let now = [simulation.step(), statistics.rebuilds, statistics.bytes_uploaded];
        let frames = f64::from(std::mem::take(&mut self.frames));
        if let Some((then, before)) = self.start.replace((Instant::now(), now)) {
            let [steps, rebuilds, uploaded] = [0, 1, 2].map(|count| now[count].saturating_sub(before[count]) as f64);
            let seconds = then.elapsed().as_secs_f64();
            (self.frames_per_second, self.steps_per_second) = (frames / seconds, steps / seconds);
            self.bytes_per_frame = uploaded / frames;
            self.unrebuilt_steps += steps;
            if rebuilds > 0.0 && self.unrebuilt_steps > 0.0 {
                self.rebuild_interval = Some(std::mem::take(&mut self.unrebuilt_steps) / rebuilds);
            }
        }
    }
}

fn milliseconds(time: Duration) -> f64 {
    1e3 * time.as_secs_f64()
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let Some(simulation) = viewer.session.peek() else { return };
    let (statistics, particles) = (simulation.statistics(), simulation.description().len());
    let device = format!("{}, {} precision", simulation.device().name(), simulation.precision().name());
    section(ui, "Time per step", true, |ui| {
        viewer.timings.wanted = true;
        let mut binning =
            viewer.panel.run.binning.or(viewer.session.scene().map(|scene| scene.binning)).unwrap_or_default();
        if choice(ui, "Sort", &mut binning, &[Binning::Auto, Binning::Radix, Binning::Bucket, Binning::Merge]) {
            viewer.panel.run.binning = Some(binning);
            viewer.session.edit(move |simulation| simulation.set_binning(binning));
            viewer.timings.forget_passes();
        }
        passes(ui, &viewer.timings.passes());
    });
    section(ui, "Speed and transfers", true, |ui| {
        let (rates, last) = (&viewer.panel.run.rates, viewer.timings.last);
        reading(ui, None, "Steps per second", &number(rates.steps_per_second, 3));
        reading(ui, None, "Frames per second", &number(rates.frames_per_second, 2));
        reading(
            ui,
            None,
            "Steps between rebuilds",
            &rates.rebuild_interval.map_or("-".into(), |steps| number(steps, 3)),
        );
        for (name, time) in [
            ("Upload", last.upload),
            ("Read-back", last.read_back),
            ("Energies", last.observing),
            ("Drawing", viewer.canvas.draw_time),
        ] {
            reading(ui, None, &format!("{name} per frame"), &format!("{:.2} ms", milliseconds(time)));
        }
        reading(ui, None, "Uploaded per frame", &bytes(rates.bytes_per_frame));
        reading(ui, None, "Uploaded in all", &bytes(statistics.bytes_uploaded as f64));
        row(ui, "Host-driven", |ui| ui.checkbox(&mut viewer.host.enabled, "Copy particles every frame"));
        ui.label(RichText::new(device).weak().small());
    });
    section(ui, "Memory", false, |ui| {
        memory(ui, "On the device", &statistics.device_bytes, particles);
        memory(ui, "On the host", &statistics.host_bytes, particles);
    });
}

/// A stacked bar, and a table in the same colours.
fn passes(ui: &mut Ui, passes: &StageTimes) {
    let total: f64 = passes.values().sum();
    if total <= 0.0 {
        ui.label(RichText::new("No step has been timed yet.").weak());
        return;
    }
    let (bar, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 14.0), egui::Sense::hover());
    let mut left = bar.left();
    for (index, time) in passes.values().enumerate() {
        let right = left + bar.width() * (time / total) as f32;
        ui.painter().rect_filled(bar.with_min_x(left).with_max_x(right), 0.0, series_color(index));
        left = right;
    }
    for (index, (name, time)) in passes.iter().enumerate() {
        reading(ui, Some(series_color(index)), name, &format!("{time:.4} ms {:3.0}%", 100.0 * time / total));
    }
    reading(ui, None, "All", &format!("{total:.4} ms     "));
}

fn memory(ui: &mut Ui, place: &str, buffers: &IndexMap<String, u64>, particles: usize) {
    let total = buffers.values().sum::<u64>() as f64;
    reading(ui, None, place, &format!("{}, {} each", bytes(total), bytes(total / particles.max(1) as f64)));
    ui.indent(place, |ui| {
        for (name, &size) in buffers {
            reading(ui, None, name, &bytes(size as f64));
        }
    });
}
