//! Energies, temperature, pressure, variables, the virial and the structure, as numbers and plots.

use bevy_egui::egui::{self, Align2, Color32, Rect, Ui};

use super::Viewer;
use super::plots::{Curve, plot};
use super::records::Figures;
use super::style::{BRIGHT, reading, section, series_color, steady};
use super::units::{Symbols, quantity, titled};
use crate::measure::TENSOR_COMPONENTS;
use crate::simulation::Observation;

/// Something that each observation may hold.
struct Series<'a> {
    name: &'a str,
    color: Color32,
    value: Box<Reader<'a>>,
}

type Reader<'a> = dyn Fn(&Observation) -> Option<f64> + 'a;

fn series<'a>(name: &'a str, color: Color32, value: impl Fn(&Observation) -> Option<f64> + 'a) -> Series<'a> {
    Series { name, color, value: Box::new(value) }
}

/// The recent observations, and the one whose figures are shown.
struct Readings<'a> {
    history: Vec<&'a Observation>,
    figures: &'a Figures,
    units: Symbols,
}

impl<'a> Readings<'a> {
    fn new(viewer: &'a Viewer) -> Option<Self> {
        let (figures, step) = (viewer.records.figures.as_ref()?, viewer.latest.overview.as_ref()?.step);
        Some(Self {
            history: viewer.records.history(step).collect(),
            figures,
            units: Symbols::of(&figures.overview.description.system),
        })
    }

    /// The decimals follow the largest recent value, so that they do not come and go.
    fn show_figure(&self, ui: &mut Ui, series: &Series, has_dot: bool, unit: &str) {
        let Some(value) = self.figures.observation.as_ref().and_then(&series.value) else { return };
        let largest = self
            .history
            .iter()
            .filter_map(|seen| (series.value)(seen))
            .fold(value.abs(), |most, own| own.abs().max(most));
        reading(ui, has_dot.then_some(series.color), series.name, &format!("{} {unit}", steady(value, largest, 5)));
    }

    /// Against the time, or against the step where no time passes.
    fn show_plot(&self, ui: &mut Ui, height: f32, all: &[Series], unit: &str) {
        let has_time = self.history.first().map(|first| first.time) != self.history.last().map(|last| last.time);
        let curve = |series: &Series| {
            let point = |seen: &&Observation| {
                Some([if has_time { seen.time } else { seen.step as f64 }, (series.value)(seen)?])
            };
            Curve { color: series.color, points: self.history.iter().filter_map(point).collect() }
        };
        let x_title = if has_time { titled("time", &self.units.time) } else { "step".into() };
        plot(ui, all[0].name, height, [&x_title, unit], all.iter().map(curve).collect());
    }

    fn show_chart(&self, ui: &mut Ui, height: f32, all: &[Series], unit: &str) {
        all.iter().for_each(|series| self.show_figure(ui, series, true, unit));
        self.show_plot(ui, height, all, unit);
    }

    fn show_clock(&self, ui: &mut Ui) {
        let Figures { overview, observation, .. } = self.figures;
        let (step, time) = observation.as_ref().map_or((overview.step, overview.time), |seen| (seen.step, seen.time));
        reading(ui, None, "Step", &step.to_string());
        reading(ui, None, "Time", &quantity(time, 6, &self.units.time));
    }

    fn is_run(&self) -> bool {
        !self.figures.overview.timeline.is_trajectory
    }
}

fn total() -> Series<'static> {
    series("Total", BRIGHT, |seen| Some(seen.total))
}

fn temperature() -> Series<'static> {
    series("Temperature", series_color(3), |seen| Some(seen.temperature))
}

fn pressure() -> Series<'static> {
    series("Pressure", series_color(6), |seen| Some(seen.pressure))
}

/// The main readings in a corner of the `picture`, for a window that has no room for their panel.
pub(super) fn show_main(context: &egui::Context, picture: Rect, viewer: &Viewer) {
    let Some(readings) = Readings::new(viewer) else { return };
    let area = egui::Area::new("main readings".into()).pivot(Align2::RIGHT_TOP).interactable(false).fade_in(false);
    area.order(egui::Order::Background).fixed_pos(picture.right_top() + egui::vec2(-8.0, 8.0)).show(context, |ui| {
        super::style::overlay(ui).show(ui, |ui| {
            ui.set_width(205.0);
            readings.show_clock(ui);
            let (units, energy) = (&readings.units, Series { name: "Energy", ..total() });
            let all = [(temperature(), &units.temperature), (pressure(), &units.pressure), (energy, &units.energy)];
            all.iter()
                .filter(|_| readings.is_run())
                .for_each(|(series, unit)| readings.show_figure(ui, series, false, unit));
        });
    });
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let Some(readings) = Readings::new(viewer) else { return };
    let (Figures { overview, observation, .. }, units, is_run) = (readings.figures, &readings.units, readings.is_run());
    let system = &overview.description.system;
    reading(ui, None, "Particles", &system.len().to_string());
    readings.show_clock(ui);
    let volume = overview.bounds.volume(system.dimensions);
    reading(ui, None, if system.dimensions == 2 { "Area" } else { "Volume" }, &quantity(volume, 5, &units.volume));

    if let Some(seen) = observation.as_ref().filter(|seen| !seen.variables.is_empty()) {
        section(ui, "Variables", true, |ui| {
            for (index, name) in seen.variables.keys().enumerate() {
                let unit = system.variables.formulas.get(name).map_or("", |formula| units.of_variable(formula));
                readings.show_chart(
                    ui,
                    44.0,
                    &[series(name, series_color(index), |seen| seen.variables.get(name).copied())],
                    unit,
                );
            }
        });
    }
    if let Some(seen) = observation {
        section(ui, "Energy", true, |ui| {
            let mut all = vec![
                total(),
                series("Kinetic", series_color(1), |seen| Some(seen.kinetic)),
                series("Potential", series_color(0), |seen| Some(seen.potential)),
            ];
            // A lone term is the potential.
            for (index, name) in seen.terms.keys().enumerate().filter(|_| seen.terms.len() > 1) {
                all.push(series(name, series_color(2 + index), |seen| seen.terms.get(name).copied()));
            }
            readings.show_chart(ui, 76.0, &all, &units.energy);
        });
        section(ui, "Temperature and pressure", true, |ui| {
            readings.show_chart(ui, 44.0, &[temperature()], &units.temperature);
            readings.show_chart(ui, 44.0, &[pressure()], &units.pressure);
        });
        section(ui, "Virial", true, |ui| {
            let component = |index: usize| {
                series(TENSOR_COMPONENTS[index], series_color(index), move |seen| Some(seen.virial[index]))
            };
            let all: Vec<Series> = (0..6).map(component).collect();
            // A long unit leaves no room for two columns.
            let columns = if units.energy.chars().count() > 2 { 1 } else { 2 };
            ui.columns(columns, |uis| {
                all.iter().enumerate().for_each(|(index, own)| {
                    readings.show_figure(&mut uis[index * columns / 6], own, true, &units.energy)
                });
            });
            readings.show_plot(ui, 50.0, &all, &units.energy);
        });
    }

    let mut is_open = false;
    section(ui, "Structure and speeds", false, |ui| {
        let (curves, curve) =
            (&viewer.latest.curves, |color, points: &Vec<[f64; 2]>| Curve { color, points: points.clone() });
        is_open = true;
        plot(
            ui,
            "g(r)",
            90.0,
            [&titled("r", &units.length), "g(r)"],
            vec![curve(series_color(2), &curves.pair_distribution)],
        );
        if is_run {
            reading(
                ui,
                Some(series_color(1)),
                if curves.is_of_groups { "Speeds of centres of mass" } else { "Speeds" },
                "",
            );
            if !curves.maxwell.is_empty() {
                reading(ui, Some(BRIGHT), "Maxwell's, at this temperature", "");
            }
            let axes = [titled("speed", &units.speed), format!("probability ({}/{})", units.time, units.length)];
            plot(
                ui,
                "speeds",
                90.0,
                [&axes[0], &axes[1]],
                vec![curve(series_color(1), &curves.speeds), curve(BRIGHT, &curves.maxwell)],
            );
        }
    });
    drop(readings);
    viewer.wanted.analyzes = is_open;
}
