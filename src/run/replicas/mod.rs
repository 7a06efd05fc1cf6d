//! Many runs of one scene that step together, each with its files in a folder of its own.
//!
//! Under MPI each rank has some of the runs. All ranks make the same calls, and decide from what they last told each other.

mod archive;
mod check;
mod exchange;
mod meeting;
mod summary;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use archive::{Archive, Manifest, Shared};
pub(crate) use check::check_replicas;
use exchange::Exchange;
pub use exchange::ExchangeSummary;
use meeting::{Failure, Standing};
pub use summary::{ReplicaSummary, StudySummary};

use super::fingerprint::Fingerprint;
use super::stepping::Pace;
use super::{Options, Output, Plan, Run};
use crate::error::{Error, Result};
use crate::mpi::World;
use crate::simulation::{Observation, Simulation};
use crate::system::{Stage, System};

/// What one replica is to run.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    pub system: &'a System,
    pub stages: &'a [Stage],
    pub outputs: &'a [Output],
}

/// The replicas of a scene under way: advance them, and then [`finish`](Self::finish) them.
///
/// One that fails is stopped, and the others go on. Under exchange each [run](Self::runs) keeps its parameters and its
/// files, and the particles move between the runs.
pub struct Replicas {
    world: World,
    /// `None` for one that has failed, or that another rank has.
    runs: Vec<Option<Run>>,
    /// Where each stood at the last meeting. `None` for one that has failed.
    standings: Vec<Option<Standing>>,
    /// Those of this rank that have failed since.
    failed: Vec<Failure>,
    /// That of a failed run, to tell of the device when there is no other.
    retired: Option<Simulation>,
    /// The `params` of each.
    params: Vec<indexmap::IndexMap<String, f64>>,
    /// How many in a row have the same.
    copies: usize,
    exchange: Option<Exchange>,
    manifest: Manifest,
    shared: Shared,
    stop: Arc<AtomicBool>,
    /// Whether `stop` was set on any rank at the last meeting.
    is_stopped: bool,
    pace: Pace,
    /// What the caller has yet to take.
    rows: Vec<Observation>,
    notices: Vec<String>,
}

impl fmt::Debug for Replicas {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Replicas")
            .field("count", &self.runs.len())
            .field("step", &self.step())
            .finish_non_exhaustive()
    }
}

fn folder_of(out: &Path, number: usize) -> PathBuf {
    out.join(format!("replica-{number}"))
}

/// Each replica keeps its files and their locks open.
fn allow_many_files() {
    #[cfg(unix)]
    // SAFETY: all zeros are a valid `rlimit`, and the calls only read and write that one.
    unsafe {
        let mut limit: libc::rlimit = std::mem::zeroed();
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(10_240));
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}

/// The replicas that one of so many `ranks` has, out of `count`.
fn share_of(rank: usize, ranks: usize, count: usize) -> Range<usize> {
    (rank * count).div_ceil(ranks)..((rank + 1) * count).div_ceil(ranks)
}

impl Replicas {
    /// Checks and locks every file before it calls `simulations`, which gives one for each of this rank's `members`.
    pub(crate) fn start(
        members: &[Member],
        (copies, exchange): (usize, Option<u64>),
        inputs: &[PathBuf],
        (options, world): (Options, World),
        simulations: impl FnOnce(Range<usize>) -> Result<Vec<Simulation>>,
    ) -> Result<Self> {
        check_replicas(members, exchange)?;
        let checksums: Vec<u32> =
            members.iter().map(|own| Fingerprint::new(own.system, own.stages).checksum()).collect();
        let given =
            world.gather((checksums, options.out.display().to_string(), options.steps, options.resume.is_some()))?;
        if let Some(rank) = given.iter().position(|own| *own != given[0]) {
            return Err(Error::input(format!("rank {rank} has another scene or other flags than rank 0")));
        }
        allow_many_files();
        let share = share_of(world.rank(), world.ranks(), members.len());
        let archive = options.resume.as_deref().map(|path| Archive::read(path, members.len(), exchange)).transpose()?;
        let manifest = archive.as_ref().map_or_else(|| Manifest::new(members.len(), exchange), Archive::continued);
        let shared = Shared::take(&members[0], inputs, &options, (world.rank() == 0).then_some(&manifest))?;
        // Its refusal has the better advice, so it comes first.
        world.gather(())?;
        let plan = |number: usize| {
            let (Member { system, stages, outputs }, out) = (members[number], folder_of(&options.out, number));
            if manifest.failures[number].is_some() {
                return Ok(None);
            }
            let (held, resume) =
                archive.as_ref().map(|own| own.member(number, &shared.checkpoints_in(&out))).transpose()?.unzip();
            let plan =
                Plan::with((system, stages, outputs), inputs, Options { out, resume, ..options.clone() }, Some(held));
            plan.map(Some).map_err(|error| error.in_replica(number))
        };
        let plans: Vec<Option<Plan>> = share.clone().map(plan).collect::<Result<_>>()?;
        drop(archive);
        let simulations = simulations(share.clone())?;
        // No file changes until every rank has passed its checks.
        world.gather(())?;
        let stale = Some(folder_of(&options.out, members.len())).filter(|folder| folder.is_dir());
        let stale = stale.map(|folder| format!("{} is of another run, which had more replicas", folder.display()));
        let mut own = Self {
            world,
            runs: members.iter().map(|_| None).collect(),
            standings: Vec::new(),
            failed: Vec::new(),
            retired: None,
            params: members.iter().map(|member| member.system.params.clone()).collect(),
            exchange: exchange.map(|every| Exchange::new(every, members)),
            notices: manifest
                .failures
                .iter()
                .flatten()
                .map(|failure| format!("{failure}; it stays stopped"))
                .chain(stale)
                .collect(),
            copies,
            manifest,
            shared,
            stop: options.stop,
            is_stopped: false,
            pace: Pace::default(),
            rows: Vec::new(),
        };
        for ((number, plan), mut simulation) in share.zip(plans).zip(simulations) {
            simulation.replica = Some(own.manifest.walkers.replicas[number]);
            match plan {
                Some(plan) => match plan.start(simulation) {
                    Ok(run) => own.runs[number] = Some(run),
                    Err(error) => own.fail(number, error)?,
                },
                None => own.retired = Some(simulation),
            }
        }
        let notices: Vec<String> = own.runs.iter().flatten().flat_map(|run| run.notices().iter().cloned()).collect();
        own.notices.extend(indexmap::IndexSet::<String>::from_iter(own.world.gather(notices)?.concat()));
        own.shared.clear_answers()?;
        own.meet()?;
        own.save(None).map(|()| own)
    }

    /// The runs by the number of their folder. One that has failed is `None`.
    pub fn runs(&self) -> &[Option<Run>] {
        &self.runs
    }

    /// Any of this rank's, for what they all share. There is none if they all failed to start.
    pub(crate) fn simulation(&self) -> Option<&Simulation> {
        self.runs.iter().flatten().map(Run::simulation).chain(&self.retired).next()
    }

    fn unfinished(&self) -> impl Iterator<Item = &Standing> {
        self.standings.iter().flatten().filter(|own| own.step < own.last_step)
    }

    /// That of the hindmost with steps left, or else of the one that has taken most.
    fn pacemaker(&self) -> Standing {
        let ended = || self.standings.iter().flatten().max_by_key(|own| own.step);
        self.unfinished().min_by_key(|own| own.step).or_else(ended).copied().unwrap_or_default()
    }

    /// The step that all have reached, leaving aside those that ended before it.
    pub fn step(&self) -> u64 {
        self.pacemaker().step
    }

    /// The simulated time of one that is at that step.
    pub fn time(&self) -> f64 {
        self.pacemaker().time
    }

    /// The step at which the last of them ends.
    pub fn last_step(&self) -> u64 {
        self.standings.iter().flatten().map(|own| own.last_step).max().unwrap_or(0)
    }

    /// Whether each has ended or failed.
    pub fn is_done(&self) -> bool {
        self.unfinished().next().is_none()
    }

    /// Whether [`Options::stop`] was set when they last stepped.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    /// Hands out what the user should know since the last call, such as that a replica has failed.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Hands out the thermo rows since the last call, by step and then by [replica](Observation::replica).
    pub fn take_rows(&mut self) -> Vec<Observation> {
        self.rows.sort_by_key(|row| (row.step, row.replica));
        std::mem::take(&mut self.rows)
    }

    /// Takes `steps` steps of each, or fewer if they are done or stopped before.
    pub fn advance(&mut self, steps: u64) -> Result<()> {
        let target = self.step().saturating_add(steps);
        self.meet()?;
        while self.step() < target && !self.is_done() && !self.is_stopped {
            self.step_batch(target)?;
        }
        Ok(())
    }

    /// Steps for a fraction of a second at most: for a caller that shows progress.
    pub fn advance_briefly(&mut self) -> Result<()> {
        self.advance_briefly_towards(u64::MAX)
    }

    /// The same, but not past `step`.
    pub fn advance_briefly_towards(&mut self, step: u64) -> Result<()> {
        if self.is_done() || self.is_stopped || self.step() >= step { self.meet() } else { self.step_batch(step) }
    }

    /// The system in each of the [`runs`](Self::runs), with its present state.
    pub fn systems(&mut self) -> Result<Vec<Option<&System>>> {
        self.runs.iter_mut().map(|run| run.as_mut().map(Run::system).transpose()).collect()
    }

    /// What each of the [`runs`](Self::runs) gives to [`Run::observe`].
    pub fn observe(&mut self, request: crate::Request) -> Result<Vec<Option<Observation>>> {
        self.runs.iter_mut().map(|run| run.as_mut().map(|run| run.observe(request)).transpose()).collect()
    }

    fn foremost(&self) -> u64 {
        self.unfinished().map(|own| own.step).fold(self.step(), u64::max)
    }

    /// Replicas share their dispatches only while they are at one step, so those that have stopped short catch up first.
    fn step_batch(&mut self, limit: u64) -> Result<()> {
        let (step, foremost, started) = (self.step(), self.foremost(), Instant::now());
        if foremost == step {
            self.exchange()?;
        }
        let intervals =
            self.exchange.iter().map(|own| own.every).chain(self.shared.checkpoints.iter().map(|(_, every)| *every));
        let due = intervals.filter_map(|every| (step + 1).checked_next_multiple_of(every));
        let limit = due
            .chain([limit, if foremost > step { foremost } else { step.saturating_add(self.pace.0) }])
            .fold(u64::MAX, u64::min);

        let (mut legs, mut batches, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        for (number, run) in self.runs.iter_mut().enumerate() {
            let Some(run) = run.as_mut().filter(|run| !run.is_done() && run.simulation.step() < limit) else {
                continue;
            };
            match run.while_open(|run| run.begin_batch(limit)) {
                Ok(batch) => {
                    legs.push((&mut run.simulation, batch.leg));
                    batches.push((number, batch));
                }
                Err(error) => failed.push((number, error)),
            }
        }
        let taken = batches.iter().map(|(_, batch)| batch.leg.steps).max().unwrap_or(0);
        for ((number, batch), travelled) in batches.into_iter().zip(Simulation::travel(&mut legs)?) {
            let ended = self.runs[number].as_mut().map(|run| run.while_open(|run| run.end_batch(batch, travelled)));
            failed.extend(ended.and_then(Result::err).map(|error| (number, error)));
        }
        failed.into_iter().try_for_each(|(number, error)| self.fail(number, error))?;
        self.pace.follow(taken, started.elapsed());
        self.meet()?;
        if self.step() > step && !self.is_done() { self.save(Some(self.step())) } else { Ok(()) }
    }

    /// Gathers the replicas' checkpoints that are due at `step`, or all of them, into one file each.
    fn save(&mut self, step: Option<u64>) -> Result<()> {
        let due = |(_, every): &&(PathBuf, u64)| step.is_none_or(|step| step.is_multiple_of(*every));
        let paths: Vec<PathBuf> = self.shared.checkpoints.iter().filter(due).map(|(path, _)| path.clone()).collect();
        if paths.is_empty() {
            return Ok(());
        }
        for number in 0..self.runs.len() {
            // One that has ended early has not written that step's.
            let written =
                self.runs[number].as_mut().map(|run| if run.is_done() { run.checkpoint() } else { run.writer.wait() });
            written.and_then(Result::err).map_or(Ok(()), |error| self.fail(number, error))?;
        }
        self.meet()?;
        paths.iter().try_for_each(|path| self.shared.write_checkpoint(path, &self.manifest))?;
        // No rank may replace its own while they are being read.
        self.world.gather(()).map(drop)
    }

    /// Ends them at the present step: writes their files, the answers of free energies, and the checkpoints.
    pub fn finish(&mut self) -> Result<StudySummary> {
        // They must stand at one step, for a resumed run to exchange as this one would have.
        while self.foremost() > self.step() {
            self.step_batch(self.foremost())?;
        }
        let mut summaries = Vec::new();
        for number in 0..self.runs.len() {
            match self.runs[number].as_mut().map(Run::finish).transpose() {
                Ok(summary) => summaries.push(summary),
                Err(error) => self.fail(number, error).map(|()| summaries.push(None))?,
            }
        }
        for (run, summary) in self.runs.iter_mut().zip(&mut summaries) {
            run.iter_mut()
                .zip(summary)
                .for_each(|(run, summary)| run.records.rows = std::mem::take(&mut summary.records.rows));
        }
        self.meet()?;
        self.shared.checkpoints.iter().try_for_each(|(path, _)| self.shared.write_checkpoint(path, &self.manifest))?;
        let summary = self.summarise(summaries)?;
        self.shared.release();
        Ok(summary)
    }
}
