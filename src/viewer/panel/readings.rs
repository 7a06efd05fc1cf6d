//! Energies, temperature, pressure, the virial and the structure, as numbers and plots.

use std::collections::VecDeque;

use bevy_egui::egui::{self, Color32, Ui};
use egui_plot::{GridInput, GridMark, Line, Plot};

use super::Viewer;
use super::style::{BRIGHT, number, reading, section, series_color};
use crate::measure::TENSOR_COMPONENTS;
use crate::simulation::Observation;

const HISTORY: usize = 600;

/// The latest observations, one for each step that ended a frame.
#[derive(Default)]
pub(super) struct History(VecDeque<Observation>);

impl History {
    pub fn record(&mut self, observation: &Observation) {
        self.0.pop_back_if(|last| last.step == observation.step);
        self.0.push_back(observation.clone());
        if self.0.len() > HISTORY {
            self.0.pop_front();
        }
    }

    fn curve(&self, name: &str, color: Color32, value: impl Fn(&Observation) -> Option<f64>) -> Curve {
        let points = self.0.iter().filter_map(|seen| Some([seen.step as f64, value(seen)?])).collect();
        Curve { name: name.to_owned(), color, points }
    }
}

struct Curve {
    name: String,
    color: Color32,
    points: Vec<[f64; 2]>,
}

impl Curve {
    fn show_latest(&self, ui: &mut Ui) {
        let latest = self.points.last().map_or(String::new(), |point| number(point[1], 6));
        reading(ui, Some(self.color), &self.name, &latest);
    }
}

/// Up to four round values, which is what a low plot has room for.
fn round_marks(input: GridInput) -> Vec<GridMark> {
    let (low, high) = input.bounds;
    let least = (high - low) / 3.6;
    let decade = 10_f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 2.5, 4.0, 5.0].into_iter().map(|digit| digit * decade);
    let step_size = steps.find(|&step| step >= least).unwrap_or(10.0 * decade);
    let marks =
        (0..5).map(|index| GridMark { value: ((low / step_size).ceil() + f64::from(index)) * step_size, step_size });
    marks.filter(|mark| mark.value <= high).collect()
}

fn plot(ui: &mut Ui, name: &str, height: f32, with_x_axis: bool, curves: Vec<Curve>) {
    let plot = Plot::new(name).height(height).show_axes([with_x_axis, true]).show_grid([false, true]);
    let plot = plot
        .grid_color(Color32::from_gray(70))
        .x_grid_spacer(round_marks)
        .y_grid_spacer(round_marks)
        .grid_spacing(8.0..=60.0)
        .sense(egui::Sense::hover());
    let y_axis = egui_plot::AxisHints::new_y().min_thickness(44.0).label_spacing(6.0..=8.0);
    let y_axis = y_axis.tick_label_font(egui::FontId::proportional(9.5)).formatter(|mark, _| {
        if mark.value.abs() < 1e6 { format!("{}", mark.value as f32) } else { format!("{:e}", mark.value as f32) }
    });
    plot.custom_y_axes(vec![y_axis]).allow_scroll(false).allow_zoom(false).allow_drag(false).show(ui, |plot| {
        for Curve { name, color, points } in curves {
            plot.line(Line::new(name, points).color(color).width(1.4));
        }
    });
}

/// A plot against the step, under the latest value of each curve.
fn chart(ui: &mut Ui, name: &str, height: f32, curves: Vec<Curve>) {
    for curve in &curves {
        curve.show_latest(ui);
    }
    plot(ui, name, height, false, curves);
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let particles = viewer.session.peek().map_or(0, |simulation| simulation.description().len());
    let history = &viewer.panel.run.history;
    let Some(latest) = history.0.back() else { return };
    reading(ui, None, "Particles", &particles.to_string());
    reading(ui, None, "Step", &latest.step.to_string());
    reading(ui, None, "Time", &number(latest.time, 6));
    section(ui, "Energy", true, |ui| {
        let mut curves = vec![
            history.curve("Total", BRIGHT, |seen| Some(seen.total)),
            history.curve("Kinetic", series_color(1), |seen| Some(seen.kinetic)),
            history.curve("Potential", series_color(0), |seen| Some(seen.potential)),
        ];
        // A lone term is the potential.
        for (index, name) in latest.terms.keys().enumerate().filter(|_| latest.terms.len() > 1) {
            curves.push(history.curve(name, series_color(2 + index), |seen| seen.terms.get(name).copied()));
        }
        chart(ui, "energy", 84.0, curves);
    });
    section(ui, "Temperature and pressure", true, |ui| {
        chart(
            ui,
            "temperature",
            44.0,
            vec![history.curve("Temperature", series_color(3), |seen| Some(seen.temperature))],
        );
        chart(ui, "pressure", 44.0, vec![history.curve("Pressure", series_color(6), |seen| Some(seen.pressure))]);
    });
    section(ui, "Virial", true, |ui| {
        let curve = |index: usize| {
            history.curve(TENSOR_COMPONENTS[index], series_color(index), |seen| Some(seen.virial[index]))
        };
        let curves: Vec<Curve> = (0..6).map(curve).collect();
        ui.columns(2, |columns| {
            curves.iter().enumerate().for_each(|(index, curve)| curve.show_latest(&mut columns[index / 3]))
        });
        plot(ui, "virial", 56.0, false, curves);
    });
    section(ui, "Structure", false, |ui| {
        viewer.analysis.wanted = true;
        let analysis = &viewer.analysis;
        for (name, color, points) in [("g(r)", 2, &analysis.pair_distribution), ("Speeds", 1, &analysis.speeds)] {
            ui.label(name);
            plot(
                ui,
                name,
                100.0,
                true,
                vec![Curve { name: name.to_owned(), color: series_color(color), points: points.clone() }],
            );
        }
    });
}
