//! From a scene to a simulation, or to a run with its outputs.

use std::ops::Range;
use std::path::Path;

use super::build::Loading;
use super::built::{ReplicaScenes, Scene};
use super::footprint;
use crate::engine::{Replica, Team};
use crate::error::{Error, Result};
use crate::mpi::World;
use crate::run::{self, Member, Options, Plan, Replicas, Run};
use crate::simulation::{Company, Device, Simulation};

impl Scene {
    /// Puts a copy of the system on `device`, ready for step 0. Only [`run`](Self::run) writes the scene's outputs.
    pub fn start(&self, device: &Device) -> Result<Simulation> {
        self.start_with(device, None)
    }

    /// The same, divided among the ranks of a `team` if there is one.
    pub(crate) fn start_with(&self, device: &Device, team: Option<&Team>) -> Result<Simulation> {
        self.start_member(self, device, team.cloned().map_or(Company::None, Company::Ranks))
    }

    /// Starts `member`, which is this scene or one of its replicas, in this one's precision.
    fn start_member(&self, member: &Self, device: &Device, company: Company) -> Result<Simulation> {
        footprint::check_start(&member.system, device)?;
        let mut simulation =
            Simulation::among(member.system.clone(), member.stages.clone(), device, self.precision, company)?;
        simulation.set_binning(self.binning).map(|()| simulation)
    }

    /// Starts or resumes a run of all its replicas, each with its files in a folder of its own. A scene without
    /// `replicas` counts as one.
    pub fn run_replicas(&self, device: &Device, options: Options) -> Result<Replicas> {
        self.run_replicas_on(|| Ok(device.clone()), options, World::default())
    }

    /// The same, but the `device` is opened only once the files have passed their checks.
    pub(crate) fn run_replicas_on(
        &self,
        device: impl FnOnce() -> Result<Device>,
        options: Options,
        world: World,
    ) -> Result<Replicas> {
        let (scenes, grouping) = self
            .replicas
            .as_ref()
            .map_or((std::slice::from_ref(self), (1, None)), |own| (&own.scenes, (own.copies, own.exchange)));
        let members: Vec<Member> = scenes.iter().map(Self::as_member).collect();
        Replicas::start(&members, grouping, &self.sources, (options, world), |share| {
            self.start_replicas(&device()?, share)
        })
    }

    /// The number of its replicas, which is 1 if it has no `replicas`.
    pub(crate) fn replica_count(&self) -> usize {
        self.replicas.as_ref().map_or(1, |own| own.scenes.len())
    }

    /// Puts a `share` of the replicas on `device`, in this scene's precision.
    pub(crate) fn start_replicas(&self, device: &Device, share: Range<usize>) -> Result<Vec<Simulation>> {
        let Some(ReplicaScenes { scenes, .. }) = &self.replicas else { return Ok(vec![self.start(device)?]) };
        let start = |(scene, replica)| self.start_member(scene, device, Company::Replicas(replica));
        let all: Vec<_> = scenes.iter().map(|scene| (&scene.system, &scene.stages[..])).collect();
        scenes[share.clone()].iter().zip(Replica::some_of(&all, share.len())).map(start).collect()
    }

    pub(super) fn as_member(&self) -> Member<'_> {
        Member { system: &self.system, stages: &self.stages, outputs: &self.outputs }
    }

    /// Starts or resumes a run of the scene with its outputs, as `jostle run` does. For a scene with `replicas`, use
    /// [`run_replicas`](Self::run_replicas).
    pub fn run(&self, device: &Device, options: Options) -> Result<Run> {
        self.plan(options)?.start(self.start(device)?)
    }

    /// The part of [`run`](Self::run) that needs no device: checks the outputs and the checkpoint, and locks the files.
    pub fn plan(&self, options: Options) -> Result<Plan> {
        if self.replicas.is_some() {
            return Err(Error::input("this scene has `replicas`, which `Scene::run_replicas` runs"));
        }
        Plan::new(&self.system, &self.stages, &self.outputs, &self.sources, options)
    }

    /// The same for a `simulation` that this scene started, and that may have been changed since.
    pub fn plan_for(&self, simulation: &Simulation, options: Options) -> Result<Plan> {
        Plan::new(&simulation.with_waiting(), simulation.stages(), &self.outputs, &self.sources, options)
    }

    /// Checks the outputs for a run in the folder `out`, as `jostle check` does. It touches no file.
    pub fn check_outputs(&self, out: impl AsRef<Path>) -> Result<()> {
        run::check(&self.outputs, &self.system, &self.stages, out.as_ref(), &self.sources)
    }

    /// As [`load`](Self::load), but builds the scene as the release did that began the run of `checkpoint`.
    pub fn load_to_resume(path: impl AsRef<Path>, checkpoint: impl AsRef<Path>) -> Result<Self> {
        let as_first_release = run::began_in_first_release(checkpoint.as_ref());
        Self::load_with(path.as_ref(), Loading { as_first_release, ..Loading::default() })
    }
}
