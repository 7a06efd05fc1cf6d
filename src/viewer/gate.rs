//! Keeps the simulation off the GPU while a window's surface is configured.
//!
//! wgpu rejects the configuration if another thread submits work meanwhile. Those that load, step and draw do, and so
//! does the main world under pipelined rendering. The gate closes during extraction, when no main-world system runs.

use bevy::prelude::*;
use bevy::render::view::prepare_windows;
use bevy::render::{Extract, ExtractSchedule, Render, RenderApp};
use bevy::window::{PresentMode, RawHandleWrapper};

use crate::live::Gate;

#[derive(Resource, Clone, Default)]
pub(super) struct SurfaceGate(pub Gate);

pub(super) fn is_open(gate: Res<SurfaceGate>) -> bool {
    gate.0.is_open()
}

pub(super) fn guard_surfaces(app: &mut App) {
    let gate = app.world().resource::<SurfaceGate>().clone();
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render_app
            .insert_resource(gate)
            .add_systems(ExtractSchedule, close_on_change)
            .add_systems(Render, (|gate: Res<SurfaceGate>| gate.0.open()).after(prepare_windows));
    }
}

type Surface = (Entity, UVec2, PresentMode);
type OpenWindows<'w, 's> = Query<'w, 's, (Entity, &'static Window), With<RawHandleWrapper>>;

fn close_on_change(gate: Res<SurfaceGate>, windows: Extract<OpenWindows>, mut before: Local<Vec<Surface>>) {
    let now: Vec<Surface> =
        windows.iter().map(|(entity, window)| (entity, window.physical_size(), window.present_mode)).collect();
    if now != *before {
        gate.0.close();
        *before = now;
    }
}
