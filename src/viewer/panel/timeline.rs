//! The slider along the foot of the picture: the frames of a trajectory, or the recent past of a run.

use bevy_egui::egui::{self, Align2, Rect, RichText, Slider};

use super::Viewer;
use super::clicks::add_slider;
use super::style::{BRIGHT, overlay};
use crate::live::{Overview, Timeline};
use crate::viewer::Action;

/// What it takes of the picture's height.
pub(super) const HEIGHT: f32 = 36.0;
/// What its buttons and its label take of the width.
const OTHER_WIDTH: f32 = 200.0;

pub(super) fn show(context: &egui::Context, picture: Rect, viewer: &mut Viewer, overview: &Overview) {
    let Timeline { first, last, position, is_trajectory } = overview.timeline;
    if is_trajectory && first == last {
        return;
    }
    let area = egui::Area::new("timeline".into()).pivot(Align2::LEFT_BOTTOM).fade_in(false);
    area.fixed_pos(picture.left_bottom() + egui::vec2(8.0, -8.0)).show(context, |ui| {
        overlay(ui).show(ui, |ui| {
            ui.set_width((picture.width() - 28.0).max(OTHER_WIDTH));
            ui.horizontal(|ui| {
                ui.spacing_mut().slider_width = (picture.width() - 28.0 - OTHER_WIDTH).max(40.0);
                for (text, places) in [("⏴", -1), ("⏵", 1)] {
                    if ui.button(text).clicked() {
                        viewer.act(Action::SeekBy(places));
                    }
                }
                // A run that has no past yet stands at the slider's end all the same.
                let range = (first as f64).min(last as f64 - 1.0)..=last as f64;
                let seek = |place: &mut f64| {
                    add_slider(ui, Slider::new(place, range).integer().smart_aim(false).show_value(false))
                };
                viewer
                    .control("timeline", position as f64, seek)
                    .into_iter()
                    .for_each(|place| viewer.act(Action::Seek(place as u64)));
                let label = match (is_trajectory, position == last) {
                    (true, _) => format!("frame {position} of {last}"),
                    (false, true) => "now".into(),
                    (false, false) => format!("step {}", overview.step),
                };
                if !is_trajectory
                    && ui.button("Undo").on_hover_text("Go back to just before the latest change").clicked()
                {
                    viewer.act(Action::Undo);
                }
                ui.label(RichText::new(label).color(BRIGHT));
            });
        });
    });
}
