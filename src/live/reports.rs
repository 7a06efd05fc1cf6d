//! What a live simulation is told, and what it tells.

use std::sync::Arc;
use std::time::Duration;

use super::analysis::Curves;
use super::pace::Pace;
use super::pull::Pull;
use crate::backend::{Binning, Statistics};
use crate::error::Error;
use crate::gpu::StageTimes;
use crate::picture::{Look, hideable, mean_radius};
use crate::scene::Scene;
use crate::simulation::{Observation, Simulation};
use crate::system::{Precision, SimulationBox, Stage, System};

/// What holds for every round until it is changed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub paused: bool,
    pub pace: Pace,
    /// The pace of a trajectory.
    pub frames_per_second: f64,
    pub keeps_past: bool,
    /// Whether the replicas that are not shown take steps too.
    pub steps_all_replicas: bool,
    pub times_passes: bool,
    pub analyzes: bool,
    /// The generation that `look` and `pull` are meant for.
    pub generation: u64,
    pub look: Option<Look>,
    pub pull: Option<Pull>,
}

impl Default for Settings {
    fn default() -> Self {
        let (paused, keeps_past, times_passes, analyzes, generation, look, pull) = Default::default();
        let (pace, frames_per_second, steps_all_replicas) = (Pace::Fastest, 20.0, true);
        Self {
            paused,
            pace,
            frames_per_second,
            keeps_past,
            steps_all_replicas,
            times_passes,
            analyzes,
            generation,
            look,
            pull,
        }
    }
}

pub(crate) enum Report {
    Started(Started),
    /// The run has gone to a moment of this scene, which may have other `params` than the one that it had.
    Rewound(Arc<Scene>),
    /// Each round ends with one.
    Overview(Box<Overview>),
    Observed(Box<Observation>),
    Analyzed(Curves),
    /// Something was refused, and the run goes on.
    Mistake(Error),
    /// The run has stopped at its last good step.
    Failure(Error),
    Notice(String),
}

#[derive(Clone)]
pub(crate) struct Started {
    pub scene: Arc<Scene>,
    /// It counts the simulations that began from their start. One that took over from the last keeps its number.
    pub generation: u64,
    pub is_trajectory: bool,
    /// The steps in a frame at which its motion can be followed.
    pub watchable_steps: u64,
}

/// The frames of a trajectory, or the moments that a run can be rewound to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "viewer", derive(bevy::prelude::Resource))]
#[non_exhaustive]
pub struct Timeline {
    /// The number of the earliest.
    pub first: u64,
    /// The number of the latest, which for a run is its present.
    pub last: u64,
    /// The number of the one that is shown.
    pub position: u64,
    /// Whether they are the frames of a file.
    pub is_trajectory: bool,
}

/// Where to go on the [`Timeline`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Seek {
    To(u64),
    By(i64),
    /// To just before the latest edit.
    Undo,
}

/// What follows from one revision of a simulation.
pub(crate) struct Description {
    pub(super) revision: u64,
    /// Without its state.
    pub system: Arc<System>,
    /// What a picture can leave out.
    pub hideable: Vec<String>,
    /// The mean radius that the particles are drawn with.
    pub radius: f32,
    pub has_adjustable_volume: bool,
}

impl Description {
    pub(super) fn new(simulation: &Simulation) -> Self {
        let system = simulation.description();
        Self {
            revision: simulation.revision(),
            system: system.without_state().into(),
            hideable: hideable(system),
            radius: mean_radius(system),
            has_adjustable_volume: system.confining_axes().any(),
        }
    }
}

/// All that a panel shows of a simulation, but for its energies.
#[derive(Clone)]
pub(crate) struct Overview {
    pub description: Arc<Description>,
    pub step: u64,
    pub time: f64,
    pub bounds: SimulationBox,
    /// The present stage, if there is any, and how far its ramps have come.
    pub stage: Option<(Stage, f64)>,
    pub groups: u32,
    pub binning: Binning,
    pub precision: Precision,
    /// The volume that the box is on its way to.
    pub volume_goal: Option<f64>,
    /// The replica that is shown, and how many there are.
    pub replica: [usize; 2],
    pub timeline: Timeline,
    /// Whether it has stopped, by wish or by an error, and whether it changes by itself.
    pub is_paused: bool,
    pub is_moving: bool,
    /// How many jobs it has done.
    pub jobs: u64,
    pub statistics: Statistics,
    pub passes: StageTimes,
    /// What the latest observation took.
    pub observing: Duration,
}
