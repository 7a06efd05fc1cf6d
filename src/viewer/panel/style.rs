//! The theme, and the small pieces that all sections are made of.

use std::fmt::Debug;

use bevy_egui::egui::{self, Color32, RichText, Ui};

use super::clicks::add_slider;
use crate::picture::PALETTE;

pub(super) const ACCENT: Color32 = Color32::from_rgb(0x2f, 0x74, 0xc8);
pub(super) const ALARM: Color32 = Color32::from_rgb(0xff, 0x5c, 0x6c);
pub(super) const BRIGHT: Color32 = Color32::from_rgb(0xe8, 0xec, 0xf4);
pub(super) const PANEL_FILL: Color32 = Color32::from_rgb(0x16, 0x19, 0x21);
const LABEL_WIDTH: f32 = 78.0;

pub(super) fn apply(context: &egui::Context, is_filled_by_camera: bool) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.spacing.item_spacing = egui::vec2(6.0, 4.0);
        style.spacing.button_padding = egui::vec2(6.0, 2.0);
        style.spacing.slider_width = 104.0;
        // A slow adapter would spend whole frames on each fold.
        style.animation_time = 0.0;
        style.spacing.combo_height = 480.0;
        // A scroll bar would otherwise lie over the last digit of each reading.
        style.spacing.scroll.floating_allocated_width = 6.0;
        style.interaction.selectable_labels = false;
        let visuals = &mut style.visuals;
        visuals.panel_fill = if is_filled_by_camera { Color32::TRANSPARENT } else { PANEL_FILL };
        visuals.window_fill = Color32::from_rgb(0x1c, 0x20, 0x2a);
        visuals.extreme_bg_color = Color32::from_rgb(0x0e, 0x10, 0x16);
        visuals.selection.bg_fill = ACCENT;
        visuals.selection.stroke.color = Color32::WHITE;
        visuals.slider_trailing_fill = true;
        let widgets = &mut visuals.widgets;
        widgets.noninteractive.fg_stroke.color = Color32::from_rgb(0xa4, 0xad, 0xc0);
        widgets.noninteractive.bg_stroke.color = Color32::from_rgb(0x2a, 0x2f, 0x3c);
        widgets.inactive.fg_stroke.color = Color32::from_rgb(0xd0, 0xd6, 0xe2);
        for (widget, shade) in
            [(&mut widgets.inactive, 0x2a), (&mut widgets.hovered, 0x38), (&mut widgets.active, 0x44)]
        {
            widget.bg_fill = Color32::from_rgb(shade, shade + 6, shade + 22);
            widget.weak_bg_fill = widget.bg_fill;
            widget.corner_radius = 4.into();
        }
    });
}

pub(super) fn color([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

pub(super) fn series_color(index: usize) -> Color32 {
    color(PALETTE[index % PALETTE.len()])
}

/// A part of a panel that folds away. `contents` runs only while it is open.
pub(super) fn section(ui: &mut Ui, title: &str, open: bool, contents: impl FnOnce(&mut Ui)) {
    ui.separator();
    egui::CollapsingHeader::new(RichText::new(title).color(BRIGHT)).default_open(open).show_unindented(ui, contents);
}

/// The backing of what lies over the picture.
pub(super) fn overlay(ui: &Ui) -> egui::Frame {
    egui::Frame::new().fill(ui.visuals().extreme_bg_color.gamma_multiply(0.85)).corner_radius(5).inner_margin(6)
}

/// Buttons of equal width that fill a row, each with whether it is selected and whether it is enabled. Gives the place
/// of the one that was clicked.
pub(super) fn buttons(ui: &mut Ui, buttons: &[(&str, bool, bool)]) -> Option<usize> {
    let gaps = (buttons.len() - 1) as f32 * ui.spacing().item_spacing.x;
    let size = egui::vec2(((ui.available_width() - gaps) / buttons.len() as f32).floor(), 22.0);
    let button = |ui: &mut Ui, &(text, is_selected, is_enabled): &(&str, bool, bool)| {
        ui.add_enabled_ui(is_enabled, |ui| ui.add_sized(size, egui::Button::new(text).selected(is_selected)))
            .inner
            .clicked()
    };
    let clicked: Vec<bool> = ui.horizontal(|ui| buttons.iter().map(|own| button(ui, own)).collect()).inner;
    clicked.into_iter().position(|is_clicked| is_clicked)
}

/// A label, with widgets to its right.
pub(super) fn row<R>(ui: &mut Ui, label: &str, widgets: impl FnOnce(&mut Ui) -> R) -> R {
    let labelled = |ui: &mut Ui| {
        let size = egui::vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
        ui.allocate_ui_with_layout(size, egui::Layout::left_to_right(egui::Align::Center), |ui| {
            ui.set_min_width(LABEL_WIDTH);
            ui.add(egui::Label::new(label).truncate());
        });
        widgets(ui)
    };
    ui.horizontal(labelled).inner
}

/// A labelled slider that leaves a value outside its range alone. Gives whether it was moved.
pub(super) fn slider(ui: &mut Ui, label: &str, slider: egui::Slider) -> bool {
    slider_in(ui, label, "", slider)
}

/// The same for a number with a `unit`.
pub(super) fn slider_in(ui: &mut Ui, label: &str, unit: &str, slider: egui::Slider) -> bool {
    let slider = slider.clamping(egui::SliderClamping::Edits);
    // The first digits of a typed temperature or time step must not reach the run.
    let slider = slider.update_while_editing(false).custom_formatter(|value, _| number(value, 3));
    row(ui, label, |ui| {
        if !unit.is_empty() {
            ui.spacing_mut().slider_width = 86.0;
        }
        add_slider(ui, slider.suffix(if unit.is_empty() { String::new() } else { format!(" {unit}") }))
    })
}

/// A labelled list to choose from. Gives whether the choice changed.
pub(super) fn choice<T: Copy + Debug + PartialEq>(ui: &mut Ui, label: &str, value: &mut T, choices: &[T]) -> bool {
    let before = *value;
    row(ui, label, |ui| {
        egui::ComboBox::from_id_salt(label).width(150.0).selected_text(format!("{before:?}")).show_ui(ui, |ui| {
            for &choice in choices {
                ui.selectable_value(value, choice, format!("{choice:?}"));
            }
        })
    });
    *value != before
}

/// A line of a table: an optional dot of colour and a name on the left, and a value on the right.
pub(super) fn reading(ui: &mut Ui, dot: Option<Color32>, name: &str, value: &str) {
    let (mut rect, _) = ui.allocate_exact_size(egui::vec2(ui.available_width(), 13.0), egui::Sense::hover());
    let painter = ui.painter_at(rect.expand(2.0));
    if let Some(dot) = dot {
        painter.circle_filled(rect.left_center() + egui::vec2(4.0, 0.0), 3.5, dot);
        rect.min.x += 13.0;
    }
    let (text, figures) = (egui::FontId::proportional(12.5), egui::FontId::monospace(11.5));
    let taken = painter.text(rect.right_center(), egui::Align2::RIGHT_CENTER, value, figures, BRIGHT);
    let painter = painter.with_clip_rect(rect.expand(2.0).with_max_x(taken.left() - 4.0));
    painter.text(rect.left_center(), egui::Align2::LEFT_CENTER, name, text, ui.visuals().text_color());
}

/// `value` to so many significant digits.
pub(super) fn number(value: f64, digits: usize) -> String {
    steady(value, value.abs(), digits)
}

/// `value` with the decimals that give `largest` so many significant digits.
pub(super) fn steady(value: f64, largest: f64, digits: usize) -> String {
    match largest {
        0.0 => "0".to_owned(),
        1e-3..1e7 => {
            let decimals = (digits as f64 - 1.0 - largest.log10().floor()).max(0.0) as usize;
            format!("{value:.decimals$}")
        }
        _ => format!("{value:.*e}", digits - 1),
    }
}

pub(super) fn bytes(count: f64) -> String {
    let power = (count.max(1.0).log10() / 3.0).floor().min(4.0);
    format!("{} {}", number(count / 1e3_f64.powf(power), 3), ["B", "kB", "MB", "GB", "TB"][power as usize])
}
