//! Passes on what the simulation reports, as messages and as resources that change only when there is something new.

use bevy::prelude::*;

use super::Session;
use crate::error::Error;
use crate::live::{Curves, Overview, Report, Timeline};
use crate::simulation::Observation;

/// Another scene has started, or the same one has started over.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct SceneStarted {
    /// The steps in a frame at which its motion can be followed by eye.
    pub watchable_steps: u64,
}

/// New energies have arrived. A frame may bring none, or several.
#[derive(Message, Clone, Debug, Deref)]
pub struct Observed(pub Observation);

/// A scene or an edit was refused, or the run has [stopped](Session::is_halted).
#[derive(Message, Clone, Debug, Deref)]
pub struct Failed(pub Error);

/// A short message for the user.
#[derive(Message)]
pub(super) struct Notice(pub String);

/// The state of the simulation after its latest round.
#[derive(Resource, Default)]
pub(super) struct Latest {
    pub overview: Option<Overview>,
    pub curves: Curves,
    /// Whether the overview follows every edit that has been asked for.
    pub is_settled: bool,
}

pub(super) fn plugin(app: &mut App) {
    app.add_message::<SceneStarted>()
        .add_message::<Observed>()
        .add_message::<Failed>()
        .add_message::<Notice>()
        .init_resource::<Latest>()
        .init_resource::<Timeline>();
}

pub(super) fn relay(
    mut session: ResMut<Session>,
    (mut latest, mut timeline): (ResMut<Latest>, ResMut<Timeline>),
    (mut started, mut observed): (MessageWriter<SceneStarted>, MessageWriter<Observed>),
    (mut failed, mut notices): (MessageWriter<Failed>, MessageWriter<Notice>),
    mut generation: Local<u64>,
) {
    for report in std::mem::take(&mut session.news) {
        match report {
            Report::Started(new) if std::mem::replace(&mut *generation, new.generation) != new.generation => {
                *latest = Latest::default();
                started.write(SceneStarted { watchable_steps: new.watchable_steps });
            }
            Report::Started(_) | Report::Rewound(_) => {}
            Report::Overview(overview) => {
                timeline.set_if_neq(overview.timeline);
                latest.overview = Some(*overview);
            }
            Report::Observed(observation) => _ = observed.write(Observed(*observation)),
            Report::Analyzed(curves) => latest.curves = curves,
            Report::Mistake(error) | Report::Failure(error) => _ = failed.write(Failed(error)),
            Report::Notice(notice) => _ = notices.write(Notice(notice)),
        }
    }
    let jobs = session.runner().jobs();
    let is_settled = !session.is_loading() && latest.overview.as_ref().is_none_or(|overview| overview.jobs == jobs);
    latest.map_unchanged(|latest| &mut latest.is_settled).set_if_neq(is_settled);
}
