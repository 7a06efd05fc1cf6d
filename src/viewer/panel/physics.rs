//! The temperature, the pressure or the volume, and the time step of the present stage.

use bevy_egui::egui::{Slider, Ui};

use super::Viewer;
use super::style::{row, slider_in};
use super::units::Symbols;
use crate::live::Overview;
use crate::system::{Dynamics, Ramp, Stage, Units};
use crate::viewer::Action;

/// The relaxation time of a bath that is switched on here, in steps.
const BATH_STEPS: f64 = 200.0;
/// The ends of the pressure slider, times the compressibility. Matter bears far less tension than pressure.
const STRAINS: [f64; 2] = [-0.025, 0.5];
/// The volume slider reaches this factor each way.
const VOLUME_FACTOR: f64 = 4.0;

impl Viewer<'_> {
    fn edit_stage(&mut self, edit: impl FnOnce(&mut Stage) + Send + Sync + 'static) {
        self.edit(|simulation| {
            let mut stage = simulation.stage().clone();
            edit(&mut stage);
            simulation.set_stage(stage)
        });
    }
}

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, overview: &Overview) {
    let longest_dt =
        viewer.session.scene().and_then(|scene| scene.stages.iter().map(|stage| stage.dt).reduce(f64::max));
    let Some(((stage, progress), longest_dt)) = overview.stage.as_ref().zip(longest_dt) else {
        ui.label("There is no stage to run.");
        return;
    };
    if matches!(stage.dynamics, Dynamics::Minimize { .. }) {
        ui.label("Minimising the energy.");
        return;
    }
    let (system, units) = (&overview.description.system, Symbols::of(&overview.description.system));
    temperature(ui, viewer, (stage, *progress), system.units, &units.temperature);
    if let Dynamics::Npt { pressure, per_axis: None, compressibility, .. } = stage.dynamics {
        let ([low, high], present) = (STRAINS.map(|strain| strain / compressibility), pressure.at(*progress));
        let range = low.min(present)..=high.max(present);
        if let Some(value) = viewer
            .control("pressure", present, |value| slider_in(ui, "Pressure", &units.pressure, Slider::new(value, range)))
        {
            viewer.edit_stage(move |stage| {
                if let Dynamics::Npt { pressure, .. } = &mut stage.dynamics {
                    *pressure = value.into();
                }
            });
        }
    } else if !stage.changes_box() && overview.description.has_adjustable_volume {
        let present = overview.volume_goal.unwrap_or(overview.bounds.volume(system.dimensions));
        let usual = *viewer.panel.usual_volume.get_or_insert(present);
        let (name, range) =
            (if system.dimensions == 2 { "Area" } else { "Volume" }, usual / VOLUME_FACTOR..=usual * VOLUME_FACTOR);
        let moved = viewer.control("volume", present, |value| {
            slider_in(ui, name, &units.volume, Slider::new(value, range).logarithmic(true))
        });
        moved.into_iter().for_each(|volume| viewer.act(Action::SetVolume(volume)));
    }
    let range = longest_dt / 20.0..=longest_dt * 4.0;
    let moved = viewer.control("dt", stage.dt, |value| {
        slider_in(ui, "Time step", &units.time, Slider::new(value, range).logarithmic(true))
    });
    moved.into_iter().for_each(|dt| viewer.edit_stage(move |stage| stage.dt = dt));
}

fn temperature(ui: &mut Ui, viewer: &mut Viewer, (stage, progress): (&Stage, f64), units: Units, unit: &str) {
    let observation = viewer.records.figures.as_ref().and_then(|figures| figures.observation.as_ref());
    let (measured, bath) = (observation.map_or(0.0, |seen| seen.temperature), stage.dynamics.temperature());
    let hottest =
        bath.map_or(measured, |bath| bath.from.max(bath.to)).max(if units == Units::Lj { 0.5 } else { 100.0 });
    let usual = *viewer.panel.usual_temperature.get_or_insert(hottest);
    // Leaving the range alone while the slider moves keeps its end from running away.
    let (range, present) =
        (0.0..=(4.0 * usual).max(hottest.min(16.0 * usual)), bath.map_or(measured, |bath| bath.at(progress)));
    let mut wanted = viewer
        .control("temperature", present, |value| slider_in(ui, "Temperature", unit, Slider::new(value, range)))
        .map(Some);
    if matches!(stage.dynamics, Dynamics::Nve | Dynamics::Langevin { .. }) {
        let switched = viewer
            .switch("bath", bath.is_some(), |is_on| row(ui, "", |ui| ui.checkbox(is_on, "Langevin bath").changed()));
        wanted = wanted.or(switched.map(|is_on| is_on.then_some(present)));
    }
    // Some thermostats divide by the temperature.
    let wanted = wanted.map(|temperature| temperature.map(|temperature| Ramp::from(temperature.max(1e-3 * usual))));
    wanted.into_iter().for_each(|temperature| viewer.edit_stage(move |stage| set_bath(stage, temperature)));
}

fn set_bath(stage: &mut Stage, temperature: Option<Ramp>) {
    // The stage may have changed since the slider was shown.
    let may_switch = matches!(stage.dynamics, Dynamics::Nve | Dynamics::Langevin { .. });
    match (stage.dynamics.temperature_mut(), temperature) {
        (Some(bath), Some(temperature)) => *bath = temperature,
        _ if !may_switch => {}
        (None, Some(temperature)) => {
            (stage.dynamics, stage.flow) = (Dynamics::Langevin { temperature, tau: BATH_STEPS * stage.dt }, None);
        }
        (_, None) => stage.dynamics = Dynamics::Nve,
    }
}
