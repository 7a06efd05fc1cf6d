//! The state of the window as JSON, which `jostle SCENE --json` prints.

use std::time::{Duration, Instant};

use bevy::prelude::{Res, ResMut};
use serde_json::{Value, json};

use super::canvas::Canvas;
use super::{Playback, Session};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

/// A system that tells `on_status` of each new state.
pub(super) fn report(
    mut on_status: impl FnMut(&Value) + Send + Sync + 'static,
) -> impl FnMut(ResMut<Session>, Res<Playback>, Res<Canvas>) {
    let (mut last, mut when) = (Value::Null, Instant::now());
    move |mut session, playback, canvas| {
        if when.elapsed() < SHORTEST_INTERVAL {
            return;
        }
        let status = describe(&mut session, &playback, &canvas);
        if status != last {
            on_status(&status);
            (last, when) = (status, Instant::now());
        }
    }
}

fn describe(session: &mut Session, playback: &Playback, canvas: &Canvas) -> Value {
    let simulation = session.peek().map(|simulation| &*simulation);
    let precision = simulation.map(|simulation| simulation.precision().name());
    let atoms = simulation.map(|simulation| simulation.description().len());
    let bath = simulation
        .and_then(|simulation| Some(simulation.stage().dynamics.temperature()?.at(simulation.stage_progress())));
    let observation = session.observation();
    json!({
        "device": session.device().name(),
        "precision": precision,
        "title": session.scene().map(|scene| &scene.title),
        "atoms": atoms,
        "loading": session.is_loading(),
        "paused": playback.paused || session.is_halted(),
        "step": observation.map(|seen| seen.step),
        "temperature": observation.map(|seen| seen.temperature),
        "bath_temperature": bath,
        "potential": observation.map(|seen| seen.potential),
        "kinetic": observation.map(|seen| seen.kinetic),
        "picture": canvas.size.to_array(),
        "error": session.error().map(ToString::to_string),
        "culprits": session.culprits(),
    })
}
