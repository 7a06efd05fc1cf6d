//! Small plots with their units on their axes.

use bevy_egui::egui::{self, Align2, Color32, FontId, Ui, vec2};
use egui_plot::{AxisHints, GridInput, GridMark, Line, Plot};

use super::style::PANEL_FILL;

/// A plot is about 240 points wide, and each line costs a software adapter several triangles.
const MOST_POINTS: usize = 160;

pub(super) struct Curve {
    pub color: Color32,
    pub points: Vec<[f64; 2]>,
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

/// The lowest and the highest of each run of points, if there are too many, so that the curve keeps its envelope.
fn thinned(points: Vec<[f64; 2]>) -> Vec<[f64; 2]> {
    if points.len() <= MOST_POINTS {
        return points;
    }
    let extremes = |run: &[[f64; 2]]| {
        let ends = |[low, high]: [[f64; 2]; 2], &point: &[f64; 2]| {
            [if point[1] < low[1] { point } else { low }, if point[1] >= high[1] { point } else { high }]
        };
        let [low, high] = run.iter().fold([run[0]; 2], ends);
        if low[0] <= high[0] { [low, high] } else { [high, low] }
    };
    points.chunks((2 * points.len()).div_ceil(MOST_POINTS)).flat_map(extremes).collect()
}

/// The titles stand at the ends of the axes. `height` is that of the part with the curves.
pub(super) fn plot(ui: &mut Ui, id: &str, height: f32, [x_title, y_title]: [&str; 2], curves: Vec<Curve>) {
    let font = FontId::proportional(9.5);
    let axis = |hints: AxisHints<'static>| {
        hints.tick_label_font(font.clone()).label_spacing(6.0..=8.0).formatter(|mark, _| {
            if mark.value.abs() < 1e6 { format!("{}", mark.value as f32) } else { format!("{:e}", mark.value as f32) }
        })
    };
    let plot = Plot::new(id)
        .height(height + 14.0)
        .show_background(false)
        .show_grid([false, true])
        .grid_color(Color32::from_gray(70))
        .x_grid_spacer(round_marks)
        .y_grid_spacer(round_marks)
        .grid_spacing(8.0..=60.0)
        .custom_x_axes(vec![axis(AxisHints::new_x())])
        .custom_y_axes(vec![axis(AxisHints::new_y()).min_thickness(44.0)])
        .sense(egui::Sense::hover());
    let shown = plot.allow_scroll(false).allow_zoom(false).allow_drag(false).show(ui, |plot| {
        curves
            .into_iter()
            .for_each(|Curve { color, points }| plot.line(Line::new("", thinned(points)).color(color).width(1.4)));
    });
    let frame = shown.transform.frame().shrink2(vec2(3.0, 1.0));
    for (title, corner) in [(x_title, Align2::RIGHT_BOTTOM), (y_title, Align2::LEFT_TOP)] {
        let text = ui.painter().layout_no_wrap(title.into(), FontId::proportional(10.5), ui.visuals().text_color());
        let rect = corner.align_size_within_rect(text.size(), frame);
        ui.painter().rect_filled(rect, 2.0, PANEL_FILL.gamma_multiply(0.9));
        ui.painter().galley(rect.min, text, Color32::PLACEHOLDER);
    }
}
