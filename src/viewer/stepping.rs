//! Whether and how fast the simulation moves, and whether a display frame waits for it.

use std::time::{Duration, Instant};

use bevy::prelude::{Deref, DerefMut, Res, ResMut, Resource};

use super::entities::Tracked;
use super::{HostState, Session};
use crate::live::{Pace, Settings};

/// Whether and how fast the simulation moves.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Playback {
    /// Whether it stands still, but for `single_steps`.
    pub paused: bool,
    /// Its speed when it is not paused.
    pub pace: Pace,
    /// The speed of a trajectory, unless the pace is [`Pace::Exactly`].
    pub frames_per_second: f64,
    /// Steps to take while paused, or frames of a trajectory to go on by.
    pub single_steps: u64,
    /// Whether each frame waits for its steps and their energies. If not, they go on in the background.
    ///
    /// It starts out true in an app with no renderer. A frame also waits under [`Pace::Exactly`], while the
    /// [`HostState`] is enabled, and while there is any [`Body`](super::Body).
    pub waits: bool,
    /// Whether a run keeps moments to be rewound to. The [`ViewerPlugin`](super::ViewerPlugin) sets it.
    pub rewindable: bool,
    /// Whether the replicas that are not shown take steps too.
    pub steps_all_replicas: bool,
}

impl Default for Playback {
    fn default() -> Self {
        let Settings { paused, frames_per_second, steps_all_replicas, .. } = Settings::default();
        Self {
            paused,
            pace: Pace::AtMost(5),
            frames_per_second,
            single_steps: 0,
            waits: false,
            rewindable: false,
            steps_all_replicas,
        }
    }
}

/// The settings of the next rounds. The panel, the canvas and the mouse each write their own.
#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct Wanted(Settings);

/// The present display frame.
#[derive(Resource, Default)]
pub(super) struct Frame {
    pub waits: bool,
    /// The time that it has spent on transfers.
    pub upload: Duration,
    pub read_back: Duration,
}

pub(super) fn begin(mut frame: ResMut<Frame>, playback: Res<Playback>, host: Res<HostState>, tracked: Res<Tracked>) {
    *frame = Frame::default();
    decide(frame, playback, host, tracked);
}

pub(super) fn decide(mut frame: ResMut<Frame>, playback: Res<Playback>, host: Res<HostState>, tracked: Res<Tracked>) {
    frame.waits = playback.waits || matches!(playback.pace, Pace::Exactly(_)) || host.enabled || !tracked.is_empty();
}

pub(super) fn upload(
    mut session: ResMut<Session>,
    mut playback: ResMut<Playback>,
    mut wanted: ResMut<Wanted>,
    mut frame: ResMut<Frame>,
) {
    if let steps @ 1.. = playback.single_steps {
        playback.single_steps = 0;
        session.queue(move |live| {
            live.add_single_steps(steps);
            Ok(())
        });
    }
    let Playback { paused, pace, frames_per_second, rewindable, steps_all_replicas, .. } = *playback;
    let (paused, keeps_past) = (paused || session.is_halted(), rewindable);
    wanted.0 =
        Settings { paused, pace, frames_per_second, keeps_past, steps_all_replicas, ..std::mem::take(&mut wanted.0) };
    if frame.waits {
        let start = Instant::now();
        session.runner().apply(wanted.clone());
        frame.upload += start.elapsed();
    }
}

pub(super) fn step(mut session: ResMut<Session>, wanted: Res<Wanted>, frame: Res<Frame>) {
    if frame.waits { session.live().step(true) } else { session.runner().run(wanted.clone()) }
}

pub(super) fn observe(mut session: ResMut<Session>, frame: Res<Frame>) {
    if frame.waits {
        session.live().observe(true);
    }
    session.collect();
}
