//! Lets a quick click move a slider, also where frames are slow.
//!
//! egui's sliders heed only a button that is down at the end of a frame, so a release that comes in the same frame as
//! its press is put off until the next.

use bevy_egui::egui::{self, Event, Rect, Slider, Ui};

#[derive(Default)]
pub(super) struct SliderClicks {
    /// Where the sliders of the last pass are.
    sliders: Vec<Rect>,
    put_off: Vec<Event>,
}

impl egui::Plugin for SliderClicks {
    fn debug_name(&self) -> &'static str {
        "slider clicks"
    }

    fn input_hook(&mut self, _: &egui::Context, input: &mut egui::RawInput) {
        input.events.splice(..0, self.put_off.drain(..));
        let presses_slider = |event: &Event| matches!(*event, Event::PointerButton { pos, pressed: true, .. } if self.sliders.iter().any(|own| own.contains(pos)));
        if let Some(press) = input.events.iter().position(presses_slider) {
            self.put_off = input.events.split_off(press + 1);
        }
        self.sliders.clear();
    }
}

/// Adds a slider, and gives whether it was moved.
pub(super) fn add_slider(ui: &mut Ui, slider: Slider) -> bool {
    let response = ui.add(slider);
    ui.ctx().with_plugin(|clicks: &mut SliderClicks| clicks.sliders.push(response.rect));
    response.changed()
}
