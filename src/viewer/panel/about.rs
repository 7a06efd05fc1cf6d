//! What a scene says of itself, its `params`, and its replicas.

use bevy_egui::egui::{Slider, Ui};

use super::Viewer;
use super::clicks::add_slider;
use super::style::{number, reading, row, section, slider};
use crate::live::Overview;
use crate::viewer::Action;

pub(super) fn show(ui: &mut Ui, viewer: &mut Viewer, overview: &Overview) {
    let Some(scene) = viewer.session.shared_scene() else { return };
    if !scene.description.trim().is_empty() {
        section(ui, "About", true, |ui| {
            let lines: Vec<&str> = scene.description.lines().map(str::trim).collect();
            lines
                .split(|line| line.is_empty())
                .filter(|lines| !lines.is_empty())
                .for_each(|lines| _ = ui.label(lines.join(" ")));
        });
    }
    let params = &overview.description.system.params;
    if !params.is_empty() && !overview.timeline.is_trajectory {
        section(ui, "Parameters", true, |ui| {
            for (name, &present) in params {
                let Some((_, &(low, high))) = scene.sliders().find(|slider| slider.0 == name) else {
                    reading(ui, None, name, &number(present, 4));
                    continue;
                };
                let moved = viewer.control(&format!("param {name}"), present, |value| {
                    slider(ui, name, Slider::new(value, low..=high))
                });
                moved.into_iter().for_each(|value| viewer.act(Action::SetParam(name.clone(), value)));
            }
        });
    }
    let [shown, count] = overview.replica;
    if count > 1 {
        section(ui, "Replicas", true, |ui| {
            let choose = |number: &mut f64| {
                row(ui, "Shown", |ui| add_slider(ui, Slider::new(number, 0.0..=(count - 1) as f64).integer()))
            };
            let chosen = viewer.control("replica", shown as f64, choose);
            chosen.into_iter().for_each(|number| viewer.act(Action::ShowReplica(number as usize)));
            row(ui, "", |ui| ui.checkbox(&mut viewer.playback.steps_all_replicas, format!("Run all {count}")));
        });
    }
}

/// Shows the replica that is `offset` places from the present one.
pub(super) fn browse_replicas(viewer: &mut Viewer, offset: isize) {
    if let Some([shown, count]) = viewer.latest.overview.as_ref().map(|overview| overview.replica) {
        viewer.act(Action::ShowReplica((shown as isize + offset).rem_euclid(count as isize) as usize));
    }
}
