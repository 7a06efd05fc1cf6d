//! What `jostle run` drives: one run, or replicas.

use super::options::DeviceArguments;
use super::report::{Performance, Start, Summary};
use super::{ranks, signals, terminal};
use crate::engine::Team;
use crate::error::{Error, Result};
use crate::mpi::World;
use crate::run::{self, Options, Replicas, Run};
use crate::scene::Scene;
use crate::simulation::{Observation, Simulation};

pub(super) enum Job {
    One(Box<Run>),
    Many(Box<Replicas>),
}

impl Job {
    /// A scene with replicas shares them out among the ranks of `world`, and any other is divided among those of `team`.
    pub fn start(
        scene: Scene,
        options: Options,
        device: &DeviceArguments,
        world: &World,
        team: Option<&Team>,
    ) -> Result<Self> {
        let (stop, ranks, replicas) = (options.stop.clone(), world.ranks(), scene.replica_count());
        if scene.replicas.is_some() {
            if ranks > replicas {
                return Err(Error::input(format!(
                    "each of the {ranks} ranks needs a replica, since a replica is not divided in space; this scene has only {replicas}"
                )));
            }
            let open = || {
                device
                    .open_for_rank(&scene.system, world.rank_on_node())
                    .and_then(|device| signals::catch(&stop).map(|()| device))
            };
            return Ok(Self::Many(Box::new(scene.run_replicas_on(open, options, world.clone())?)));
        }
        let plan = scene.plan(options)?;
        let simulation = ranks::start(&scene, &device.open(&scene.system)?, team)?;
        drop(scene);
        signals::catch(&stop)?;
        let run = plan.start(simulation)?;
        run.notices().iter().for_each(|notice| terminal::notice(format_args!("notice: {notice}")));
        Ok(Self::One(Box::new(run)))
    }

    /// The one, or any of the replicas.
    pub fn simulation(&self) -> Result<&Simulation> {
        match self {
            Self::One(run) => Ok(run.simulation()),
            Self::Many(replicas) => replicas.simulation().ok_or_else(|| Error::run("none of its replicas could start")),
        }
    }

    /// The step and the time.
    pub fn moment(&self) -> (u64, f64) {
        match self {
            Self::One(run) => (run.simulation().step(), run.simulation().time()),
            Self::Many(replicas) => (replicas.step(), replicas.time()),
        }
    }

    pub fn last_step(&self) -> u64 {
        match self {
            Self::One(run) => run.last_step(),
            Self::Many(replicas) => replicas.last_step(),
        }
    }

    pub fn is_done(&self) -> bool {
        match self {
            Self::One(run) => run.is_done(),
            Self::Many(replicas) => replicas.is_done(),
        }
    }

    pub fn is_stopped(&self) -> bool {
        match self {
            Self::One(run) => run.is_stopped(),
            Self::Many(replicas) => replicas.is_stopped(),
        }
    }

    pub fn advance_briefly(&mut self) -> Result<()> {
        match self {
            Self::One(run) => run.advance_briefly(),
            Self::Many(replicas) => replicas.advance_briefly(),
        }
    }

    /// Prints the notices on the way.
    pub fn take_rows(&mut self) -> Vec<Observation> {
        match self {
            Self::One(run) => run.take_records().rows,
            Self::Many(replicas) => {
                replicas.take_notices().iter().for_each(|notice| terminal::notice(format_args!("notice: {notice}")));
                replicas.take_rows()
            }
        }
    }

    /// It comes with the last rows and the warnings.
    pub fn finish(&mut self, start: &Start) -> Result<(Summary, Vec<Observation>, Vec<String>)> {
        let (mut performance, params) = (
            Performance::between(start, self.moment(), self.simulation()?),
            self.simulation()?.description().params.clone(),
        );
        Ok(match self {
            Self::One(run) => {
                let run::Summary { last_step, complete, minimizations, averages, records, warnings, .. } =
                    run.finish()?;
                (
                    Summary { performance, last_step, complete, minimizations, averages, params, study: None },
                    records.rows,
                    warnings,
                )
            }
            Self::Many(replicas) => {
                let study = replicas.finish()?;
                performance.gpu_bytes *= study.replicas.len() as u64;
                let averages = if let [copies] = &study.combined[..] { copies.averages.clone() } else { Vec::new() };
                let shared = params
                    .into_iter()
                    .filter(|(name, value)| study.replicas.iter().all(|own| own.params[name] == *value));
                let (last_step, complete, warnings, params) =
                    (study.last_step, study.complete, study.warnings.clone(), shared.collect());
                (
                    Summary {
                        performance,
                        last_step,
                        complete,
                        minimizations: Vec::new(),
                        averages,
                        params,
                        study: Some(study),
                    },
                    self.take_rows(),
                    warnings,
                )
            }
        })
    }
}
