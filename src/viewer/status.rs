//! The state of the window as JSON, which `jostle SCENE --json` prints.

use std::time::{Duration, Instant};

use bevy::ecs::system::SystemParam;
use bevy::prelude::Res;
use serde_json::{Value, json};

use super::canvas::{Canvas, Shown};
use super::news::Latest;
use super::{Playback, Session};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

#[derive(SystemParam)]
pub(super) struct Window<'w> {
    session: Res<'w, Session>,
    latest: Res<'w, Latest>,
    playback: Res<'w, Playback>,
    canvas: Res<'w, Canvas>,
    shown: Res<'w, Shown>,
}

/// A system that tells `on_status` of each new state.
pub(super) fn report(mut on_status: impl FnMut(&Value) + Send + Sync + 'static) -> impl FnMut(Window) {
    let (mut last, mut when) = (Value::Null, Instant::now());
    move |window| {
        if when.elapsed() < SHORTEST_INTERVAL {
            return;
        }
        let status = describe(&window);
        if status != last {
            on_status(&status);
            (last, when) = (status, Instant::now());
        }
    }
}

fn describe(Window { session, latest, playback, canvas, shown }: &Window) -> Value {
    let (overview, observation) = (latest.overview.as_ref(), session.observation());
    let system = overview.map(|overview| &overview.description.system);
    let bath = overview.and_then(|overview| {
        let (stage, progress) = overview.stage.as_ref()?;
        Some(stage.dynamics.temperature()?.at(*progress))
    });
    let timeline = overview.map(|overview| overview.timeline);
    json!({
        "device": session.device().name(),
        "precision": overview.map(|overview| overview.precision.name()),
        "title": session.scene().map(|scene| &scene.title),
        "atoms": system.map(|system| system.len()),
        "loading": session.is_loading() || (session.scene().is_some() && overview.is_none()),
        // It is not paused until the steps that were under way have ended.
        "paused": session.is_halted() || overview.map_or(playback.paused, |overview| overview.is_paused),
        "step": observation.map(|seen| seen.step).or(overview.map(|overview| overview.step)),
        "temperature": observation.map(|seen| seen.temperature),
        "bath_temperature": bath,
        "potential": observation.map(|seen| seen.potential),
        "kinetic": observation.map(|seen| seen.kinetic),
        "volume": overview.map(|overview| overview.bounds.volume(overview.description.system.dimensions)),
        "params": system.map(|system| &system.params),
        "replica": overview.filter(|overview| overview.replica[1] > 1).map(|overview| overview.replica[0]),
        "timeline": timeline.map(|own| json!({ "first": own.first, "last": own.last, "position": own.position })),
        "picture": canvas.size.to_array(),
        "pictures": shown.pictures,
        "error": session.error().map(ToString::to_string),
        "culprits": session.culprits(),
    })
}
