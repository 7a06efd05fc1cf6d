//! What the readings are made from: the recent observations, and figures that stand still long enough to be read.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bevy::prelude::{MessageReader, Res, ResMut, Resource};

use crate::live::Overview;
use crate::simulation::Observation;
use crate::viewer::canvas::Shown;
use crate::viewer::news::Latest;
use crate::viewer::stepping::Frame;
use crate::viewer::{Observed, SceneStarted, Session};

const HISTORY: usize = 900;
/// While the simulation moves, figures change this often, and rates are counted over at least that long.
const FIGURE_INTERVAL: Duration = Duration::from_millis(500);
const RATE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Resource, Default)]
pub(super) struct Records {
    /// In ascending step.
    history: VecDeque<Observation>,
    replica: usize,
    pub figures: Option<Figures>,
    pub rates: Rates,
}

/// What the numbers in the panel are of.
pub(super) struct Figures {
    pub overview: Overview,
    pub observation: Option<Observation>,
    /// The time of the upload, the read-back and the picture.
    pub times: [Duration; 3],
    taken: Instant,
}

#[derive(Default)]
pub(super) struct Rates {
    /// When the present interval began, with the step, the rebuilds, the bytes uploaded and the pictures by then.
    start: Option<(Instant, [u64; 4])>,
    pub steps_per_second: f64,
    pub pictures_per_second: f64,
    pub bytes_per_second: f64,
    pub rebuild_interval: Option<f64>,
    /// The steps since the last interval that held a rebuild.
    unrebuilt_steps: f64,
}

impl Records {
    /// The observations up to the step that is shown, and not those that a rewind has left ahead of it.
    pub fn history(&self, step: u64) -> impl Iterator<Item = &Observation> + Clone {
        self.history.iter().take_while(move |seen| seen.step <= step)
    }
}

impl Rates {
    fn count(&mut self, now: [u64; 4]) {
        let Some((then, before)) = self.start else { return self.start = Some((Instant::now(), now)) };
        // Slow steps need a longer interval.
        if then.elapsed() < RATE_INTERVAL * if now[0] == before[0] { 4 } else { 1 } {
            return;
        }
        self.start = Some((Instant::now(), now));
        let [steps, rebuilds, uploaded, pictures] =
            [0, 1, 2, 3].map(|count| now[count].saturating_sub(before[count]) as f64);
        [self.steps_per_second, self.bytes_per_second, self.pictures_per_second] =
            [steps, uploaded, pictures].map(|count| count / then.elapsed().as_secs_f64());
        self.unrebuilt_steps += steps;
        if rebuilds > 0.0 && self.unrebuilt_steps > 0.0 {
            self.rebuild_interval = Some(std::mem::take(&mut self.unrebuilt_steps) / rebuilds);
        }
    }
}

pub(super) fn keep(
    mut records: ResMut<Records>,
    (mut started, mut observed): (MessageReader<SceneStarted>, MessageReader<Observed>),
    (session, latest, shown, frame): (Res<Session>, Res<Latest>, Res<Shown>, Res<Frame>),
) {
    let replica = latest.overview.as_ref().map_or(records.replica, |overview| overview.replica[0]);
    if started.read().count() > 0 || replica != records.replica {
        *records = Records { replica, ..Records::default() };
    }
    let Some(overview) = &latest.overview else { return };
    // Looking at the past leaves the record of what came after it.
    let is_looking_back = overview.timeline.position < overview.timeline.last;
    for Observed(seen) in observed.read().filter(|seen| !is_looking_back && seen.replica.unwrap_or(0) == replica) {
        while records.history.pop_back_if(|last| last.step >= seen.step).is_some() {}
        records.history.push_back(seen.clone());
    }
    let excess = records.history.len().saturating_sub(HISTORY);
    records.history.drain(..excess);

    records.rates.count([
        overview.step,
        overview.statistics.rebuilds,
        overview.statistics.bytes_uploaded,
        shown.pictures,
    ]);
    if !overview.is_moving || records.figures.as_ref().is_none_or(|figures| figures.taken.elapsed() > FIGURE_INTERVAL) {
        let (observation, times) = (session.observation().cloned(), [frame.upload, frame.read_back, shown.draw_time]);
        records.figures = Some(Figures { overview: overview.clone(), observation, times, taken: Instant::now() });
    }
}
