//! Keeps the simulation off the GPU while a window's surface is configured.
//!
//! wgpu rejects the configuration if another thread submits work meanwhile. The thread that loads a scene does, and so
//! does the main world under pipelined rendering. The gate closes during extraction, when no main-world system runs.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;
use bevy::render::view::prepare_windows;
use bevy::render::{Extract, ExtractSchedule, Render, RenderApp};
use bevy::window::{PresentMode, RawHandleWrapper};

/// Whether it is closed.
#[derive(Resource, Clone, Default)]
pub(super) struct Gate(Arc<GateState>);

#[derive(Default)]
struct GateState {
    closed: Mutex<bool>,
    opened: Condvar,
    /// Held by a thread that has passed the gate.
    passage: Mutex<()>,
}

impl Gate {
    /// Waits until the gate is open, and keeps it from closing while `work` runs.
    pub fn pass<R>(&self, work: impl FnOnce() -> R) -> R {
        let _passage = lock(&self.0.passage);
        drop(self.0.opened.wait_while(lock(&self.0.closed), |closed| *closed));
        work()
    }

    fn close(&self) {
        if !*lock(&self.0.closed) {
            let _passage = lock(&self.0.passage);
            *lock(&self.0.closed) = true;
        }
    }

    fn open(&self) {
        *lock(&self.0.closed) = false;
        self.0.opened.notify_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn is_open(gate: Res<Gate>) -> bool {
    !*lock(&gate.0.closed)
}

pub(super) fn guard_surfaces(app: &mut App) {
    let gate = app.world().resource::<Gate>().clone();
    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        render_app
            .insert_resource(gate)
            .add_systems(ExtractSchedule, close_on_change)
            .add_systems(Render, (|gate: Res<Gate>| gate.open()).after(prepare_windows));
    }
}

type Surface = (Entity, UVec2, PresentMode);
type OpenWindows<'w, 's> = Query<'w, 's, (Entity, &'static Window), With<RawHandleWrapper>>;

fn close_on_change(gate: Res<Gate>, windows: Extract<OpenWindows>, mut before: Local<Vec<Surface>>) {
    let now: Vec<Surface> =
        windows.iter().map(|(entity, window)| (entity, window.physical_size(), window.present_mode)).collect();
    if now != *before {
        gate.close();
        *before = now;
    }
}
