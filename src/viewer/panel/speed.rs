//! Where the time and the memory go.

use std::time::Duration;

use bevy_egui::egui::{self, RichText, Ui};
use indexmap::IndexMap;

use super::Viewer;
use super::style::{bytes, choice, number, reading, row, section, series_color};
use crate::backend::Binning;
use crate::gpu::StageTimes;
use crate::simulation::Device;

const SORTS: [Binning; 4] = [Binning::Auto, Binning::Radix, Binning::Bucket, Binning::Merge];

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let Some((overview, [upload, read_back, drawing])) =
        viewer.records.figures.as_ref().map(|own| (own.overview.clone(), own.times))
    else {
        return;
    };
    let (statistics, particles) = (&overview.statistics, overview.description.system.len());
    if overview.stage.is_some() {
        section(ui, "Time per step", true, |ui| {
            viewer.wanted.times_passes = true;
            if matches!(viewer.session.device(), Device::Gpu(_)) {
                choose_sort(ui, viewer);
            }
            passes(ui, &overview.passes);
        });
    }
    section(ui, "Speed and transfers", true, |ui| {
        let rates = &viewer.records.rates;
        if overview.stage.is_some() {
            reading(ui, None, "Steps per second", &number(rates.steps_per_second, 3));
            reading(
                ui,
                None,
                "Steps between rebuilds",
                &rates.rebuild_interval.map_or("-".into(), |steps| number(steps, 3)),
            );
        }
        reading(ui, None, "Pictures per second", &number(rates.pictures_per_second, 2));
        let milliseconds = |time: Duration| format!("{:.2} ms", 1e3 * time.as_secs_f64());
        reading(ui, None, "A picture", &milliseconds(drawing));
        reading(ui, None, "The energies", &milliseconds(overview.observing));
        if upload + read_back > Duration::ZERO {
            reading(ui, None, "Upload per frame", &milliseconds(upload));
            reading(ui, None, "Read-back per frame", &milliseconds(read_back));
        }
        reading(ui, None, "Uploaded per second", &bytes(rates.bytes_per_second));
        reading(ui, None, "Uploaded in all", &bytes(statistics.bytes_uploaded as f64));
        let mut is_enabled = viewer.host.enabled;
        if row(ui, "Host-driven", |ui| ui.checkbox(&mut is_enabled, "Copy particles every frame").changed()) {
            viewer.host.enabled = is_enabled;
        }
        ui.label(
            RichText::new(format!("{}, {} precision", viewer.session.device().name(), overview.precision.name()))
                .weak()
                .small(),
        );
    });
    section(ui, "Memory", false, |ui| {
        memory(ui, "On the device", &statistics.device_bytes, particles);
        memory(ui, "On the host", &statistics.host_bytes, particles);
    });
}

fn choose_sort(ui: &mut Ui, viewer: &mut Viewer) {
    let present = viewer.latest.overview.as_ref().map_or(Binning::Auto, |overview| overview.binning);
    let chosen = viewer.control("sort", (present as usize) as f64, |number| {
        let mut sort = SORTS[*number as usize];
        let changed = choice(ui, "Sort", &mut sort, &SORTS);
        *number = (sort as usize) as f64;
        changed
    });
    chosen.into_iter().for_each(|number| viewer.edit(move |simulation| simulation.set_binning(SORTS[number as usize])));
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
