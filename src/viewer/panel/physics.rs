//! The temperature, the pressure and the time step of the present stage.

use bevy_egui::egui::{self, Slider, Ui};

use super::Viewer;
use super::style::{row, slider};
use crate::system::{Dynamics, Ramp, Stage, Units};

/// The relaxation time of a bath that is switched on here, in steps.
const BATH_STEPS: f64 = 200.0;
/// The ends of the pressure slider, times the compressibility. Matter bears far less tension than pressure.
const STRAINS: [f64; 2] = [-0.025, 0.5];

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer) {
    let measured = viewer.session.observation().map_or(0.0, |seen| seen.temperature);
    let first_dt = viewer.session.scene().and_then(|scene| scene.stages.iter().map(|stage| stage.dt).reduce(f64::max));
    let Some((simulation, first_dt)) = viewer.session.peek().zip(first_dt) else {
        ui.label("There is no stage to run.");
        return;
    };
    let (mut stage, progress) = (simulation.stage().clone(), simulation.stage_progress());
    let lj = simulation.description().units == Units::Lj;
    if matches!(stage.dynamics, Dynamics::Minimize { .. }) {
        ui.label("Minimising the energy.");
        return;
    }

    let bath = stage.dynamics.temperature();
    let hottest = bath.map_or(measured, |bath| bath.from.max(bath.to)).max(if lj { 0.5 } else { 100.0 });
    let usual = *viewer.panel.run.usual_temperature.get_or_insert(hottest);
    // Leaving the range alone while the slider moves keeps its end from running away.
    let top = (4.0 * usual).max(hottest.min(16.0 * usual));
    let mut temperature = bath.map_or(measured, |bath| bath.at(progress));
    let mut changed = slider(ui, "Temperature", Slider::new(&mut temperature, 0.0..=top));
    let mut has_bath = bath.is_some() || changed;
    if matches!(stage.dynamics, Dynamics::Nve | Dynamics::Langevin { .. }) {
        changed |= row(ui, "", |ui| ui.checkbox(&mut has_bath, "Langevin bath").changed());
    }
    if changed {
        // Some thermostats divide by the temperature.
        set_bath(&mut stage, has_bath.then_some(temperature.max(1e-3 * usual).into()));
    }
    changed |= pressure_slider(ui, &mut stage.dynamics, progress);
    changed |= slider(ui, "Time step", Slider::new(&mut stage.dt, first_dt / 20.0..=first_dt * 4.0).logarithmic(true));
    if changed {
        viewer.session.edit(move |simulation| {
            // Only these two belong to the sliders, and another edit may have changed the rest.
            simulation.set_stage(Stage { dynamics: stage.dynamics, dt: stage.dt, ..simulation.stage().clone() })
        });
    }
}

/// Gives whether it was moved.
fn pressure_slider(ui: &mut Ui, dynamics: &mut Dynamics, progress: f64) -> bool {
    let Dynamics::Npt { pressure, per_axis: None, compressibility, .. } = dynamics else {
        let note = if dynamics.pressure_target().is_some() { "set by the scene" } else { "set by an Npt stage" };
        row(ui, "Pressure", |ui| ui.label(egui::RichText::new(note).weak()));
        return false;
    };
    let mut value = pressure.at(progress);
    let [low, high] = STRAINS.map(|strain| strain / *compressibility);
    let range = low.min(value)..=high.max(value);
    let moved = slider(ui, "Pressure", Slider::new(&mut value, range));
    if moved {
        *pressure = value.into();
    }
    moved
}

fn set_bath(stage: &mut Stage, temperature: Option<Ramp>) {
    match (stage.dynamics.temperature_mut(), temperature) {
        (Some(bath), Some(temperature)) => *bath = temperature,
        (None, Some(temperature)) => {
            (stage.dynamics, stage.flow) = (Dynamics::Langevin { temperature, tau: BATH_STEPS * stage.dt }, None);
        }
        (_, None) => stage.dynamics = Dynamics::Nve,
    }
}
