//! Steps and observations that are submitted now and picked up later.

use std::collections::VecDeque;

use super::{Observation, Simulation};
use crate::backend::Request;
use crate::error::Result;
use crate::gpu::Wait;

#[derive(Default)]
pub(super) struct Queue {
    jobs: VecDeque<Job>,
    observations: VecDeque<Observation>,
}

enum Job {
    Steps(u64),
    /// Steps that have begun: those that the backend has go up to `stop`, and the whole job up to `end`.
    Stepping {
        stop: u64,
        end: u64,
    },
    Observation(Request),
}

impl Simulation {
    /// Queues `steps` steps, as [`advance`](Self::advance) would take them. [`poll`](Self::poll) gets them going.
    ///
    /// Every other call that takes `&mut self` first [waits](Self::wait) for what is queued. Until then, calls such as
    /// [`step`](Self::step) may lag by all the steps of one submission. The bits are those of the blocking calls.
    pub fn submit_steps(&mut self, steps: u64) {
        self.queue.jobs.push_back(Job::Steps(steps));
    }

    /// Queues an [observation](Self::observe), for [`take_observation`](Self::take_observation).
    pub fn submit_observation(&mut self, request: Request) {
        self.queue.jobs.push_back(Job::Observation(request));
    }

    /// Hands the GPU as much of the queue as it can take, picks up what it has finished, and gives whether all is done.
    ///
    /// It does not wait for steps or observations. It does take the time to compile kernels, to begin a stage and to lay
    /// out a box that has changed much, and on the CPU engine it does the work itself. After an error the queue is empty,
    /// and the simulation stands at its last good step.
    pub fn poll(&mut self) -> Result<bool> {
        self.work(Wait::No)
    }

    /// Waits for all that is queued.
    pub fn wait(&mut self) -> Result<()> {
        self.work(Wait::UntilDone).map(drop)
    }

    /// The oldest submitted observation that has arrived and was not yet taken.
    pub fn take_observation(&mut self) -> Option<Observation> {
        self.queue.observations.pop_front()
    }

    fn work(&mut self, wait: Wait) -> Result<bool> {
        // A job may make calls that wait for the queue, which must then find it empty.
        let mut jobs = std::mem::take(&mut self.queue.jobs);
        while let Some(job) = jobs.pop_front() {
            if let Some(unfinished) = self.work_on(job, wait)? {
                jobs.push_front(unfinished);
                self.queue.jobs = jobs;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Gives what is left of `job`.
    fn work_on(&mut self, mut job: Job, wait: Wait) -> Result<Option<Job>> {
        loop {
            job = match job {
                Job::Steps(0) => return Ok(None),
                Job::Steps(steps) => {
                    let end = self.step().saturating_add(steps);
                    Job::Stepping { stop: self.submit_within_stage(end - self.step())?, end }
                }
                Job::Stepping { .. } if !self.backend.poll_steps(wait)? => return Ok(Some(job)),
                Job::Stepping { stop, end } => {
                    self.converged = self.step() < stop;
                    Job::Steps(if self.is_at_rest() { 0 } else { end - self.step() })
                }
                Job::Observation(request) => {
                    let Some(evaluation) = self.backend.poll_evaluation(request, wait)? else { return Ok(Some(job)) };
                    let observation = self.observation(evaluation)?;
                    self.queue.observations.push_back(observation);
                    return Ok(None);
                }
            };
        }
    }
}
