//! When the `jostle` command's window draws a frame. On a software adapter each one takes the CPU from the steps.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use bevy::prelude::*;
use bevy::winit::{EventLoopProxyWrapper, UpdateMode, WinitSettings, WinitUserEvent};

use super::news::Latest;
use super::{Playback, Session, Tasks};
use crate::live::Overview;

/// A frame follows input and each new picture. Bevy's own timer would take two frames each time, so it is not used.
const UPDATE_MODE: UpdateMode = UpdateMode::Reactive {
    wait: Duration::from_secs(3600),
    react_to_device_events: false,
    react_to_user_events: true,
    react_to_window_events: true,
};
/// Without either, a frame comes after this long: while an answer is awaited, and otherwise, to look for saved files.
const WHILE_AWAITING: Duration = Duration::from_millis(50);
const WHILE_IDLE: Duration = Duration::from_millis(500);
/// Presenting does not always wait for the display.
const SHORTEST_FRAME: Duration = Duration::from_millis(6);

pub(super) fn plugin(app: &mut App) {
    let proxy = (**app.world().resource::<EventLoopProxyWrapper>()).clone();
    let (alarm, waits) = channel();
    std::thread::spawn(move || {
        let mut wait = WHILE_AWAITING;
        loop {
            match waits.recv_timeout(wait) {
                Ok(next) => wait = next,
                Err(RecvTimeoutError::Timeout) if proxy.send_event(WinitUserEvent::WakeUp).is_ok() => wait = WHILE_IDLE,
                Err(_) => return,
            }
        }
    });
    app.insert_resource(WinitSettings { focused_mode: UPDATE_MODE, unfocused_mode: UPDATE_MODE })
        .insert_resource(Alarm(alarm))
        .add_systems(Last, (rest, set_alarm).chain());
}

/// Takes the time after which the next frame is due.
#[derive(Resource)]
struct Alarm(Sender<Duration>);

fn set_alarm(
    alarm: Res<Alarm>,
    session: Res<Session>,
    latest: Res<Latest>,
    playback: Res<Playback>,
    tasks: Res<Tasks>,
) {
    let is_behind = |overview: &Overview| {
        // While it moves, the next picture brings the answer.
        overview.is_paused != (playback.paused || session.is_halted()) || !(latest.is_settled || overview.is_moving)
    };
    let is_awaiting =
        session.is_loading() || (session.scene().is_some() && latest.overview.as_ref().is_none_or(is_behind));
    // Frames would only take the processor from work that is known to be slow.
    let wait = if !is_awaiting { WHILE_IDLE } else { WHILE_AWAITING * if tasks.running().is_empty() { 1 } else { 4 } };
    alarm.0.send(wait).ok();
}

fn rest(mut last: Local<Option<Instant>>) {
    std::thread::sleep(last.map_or(Duration::ZERO, |last| SHORTEST_FRAME.saturating_sub(last.elapsed())));
    *last = Some(Instant::now());
}
