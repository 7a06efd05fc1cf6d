//! The thread that writes a run's files, so that stepping never waits for a disk that keeps up.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::JoinHandle;

use super::checkpoint::Checkpoint;
use super::open_files::OpenFiles;
use crate::backend::PendingState;
use crate::error::{Error, Result};
use crate::formats::Frame;
use crate::simulation::Observation;
use crate::system::{Selection, State, System};

/// How many jobs may wait, and how many of them may hold a copy of the state. A slower disk holds the run back.
const MOST_JOBS: usize = 1024;
const MOST_STATES: usize = 2;

/// A trajectory that is due a frame.
pub(super) struct FrameTarget {
    pub key: String,
    pub selection: Option<Selection>,
    pub per_atom: bool,
    /// Columns to write as attributes.
    pub labels: Vec<(String, Vec<f64>)>,
}

/// Work for the thread, which does it in order. Open files are named by [`Output::key`](super::Output::key).
pub(super) enum Job {
    Append {
        key: String,
        text: String,
    },
    Replace {
        key: String,
        text: String,
    },
    Frame {
        targets: Vec<FrameTarget>,
        state: PendingState,
        observation: Box<Observation>,
    },
    Checkpoint {
        paths: Vec<PathBuf>,
        checkpoint: Box<Checkpoint>,
    },
    /// The particles of the frames from here on.
    Particles(Box<System>),
    /// Answers once the jobs before it are done.
    Answer(SyncSender<()>),
    /// The last job of a run that ends in order.
    Release,
}

impl Job {
    fn holds_state(&self) -> bool {
        matches!(self, Self::Frame { .. } | Self::Checkpoint { .. } | Self::Particles(_))
    }
}

/// The stepping thread's end. Dropping it waits for all that was sent.
pub(super) struct Writer {
    /// The jobs, and a token for each one that holds a state.
    queues: Option<(SyncSender<Job>, SyncSender<()>)>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl Writer {
    /// Takes over `files`. Frames need the `system` for all but its state.
    pub fn start(files: OpenFiles, system: Option<System>) -> Result<Self> {
        let worker = Worker { files, system };
        let ((jobs, job_receiver), (tokens, token_receiver)) =
            (mpsc::sync_channel(MOST_JOBS), mpsc::sync_channel(MOST_STATES));
        let thread = std::thread::Builder::new()
            .name("writer".to_owned())
            .spawn(move || worker.run(&job_receiver, &token_receiver))
            .map_err(|error| Error::run(format!("cannot start a thread for the output: {error}")))?;
        Ok(Self { queues: Some((jobs, tokens)), thread: Some(thread) })
    }

    /// Queues a job, or gives the error that has stopped the thread.
    pub fn send(&mut self, job: Job) -> Result<()> {
        let queues = self.queues.as_ref();
        let sent = queues
            .is_some_and(|(jobs, tokens)| (!job.holds_state() || tokens.send(()).is_ok()) && jobs.send(job).is_ok());
        if sent { Ok(()) } else { self.finish() }
    }

    /// Waits until the jobs so far are done.
    pub fn wait(&mut self) -> Result<()> {
        let (answer, answered) = mpsc::sync_channel(1);
        self.send(Job::Answer(answer))?;
        answered.recv().or_else(|_| self.finish())
    }

    /// Gives the error that has stopped the thread, if one has, without waiting.
    pub fn check(&mut self) -> Result<()> {
        if self.thread.as_ref().is_some_and(JoinHandle::is_finished) { self.finish() } else { Ok(()) }
    }

    /// Waits until everything is on the disk.
    pub fn finish(&mut self) -> Result<()> {
        self.queues = None;
        let outcome = self.thread.take().and_then(|thread| thread.join().ok());
        outcome.unwrap_or_else(|| Err(Error::run("the output is no longer being written")))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // Either `finish` has reported already, or another error is on its way to the user.
        self.finish().ok();
    }
}

struct Worker {
    files: OpenFiles,
    system: Option<System>,
}

impl Worker {
    fn run(mut self, jobs: &Receiver<Job>, tokens: &Receiver<()>) -> Result<()> {
        while let Ok(first) = jobs.recv() {
            for job in std::iter::once(first).chain(jobs.try_iter()) {
                let held_state = job.holds_state();
                // The rows before a failure are kept, as far as the disk lets them be.
                self.work(job).inspect_err(|_| drop(self.files.flush_logs()))?;
                if held_state {
                    tokens.recv().ok();
                }
            }
            // With nothing else to do, let whoever follows a log see its latest rows.
            self.files.flush_logs()?;
        }
        self.files.sync().map(drop)
    }

    fn work(&mut self, job: Job) -> Result<()> {
        match job {
            Job::Append { key, text } => self.files.append(&key, &text),
            Job::Replace { key, text } => self.files.replace_text(&key, &text),
            Job::Frame { targets, state, observation } => self.write_frames(targets, state()?, &observation),
            Job::Checkpoint { paths, mut checkpoint } => {
                checkpoint.header.files.extend(self.files.sync()?);
                paths.iter().try_for_each(|path| self.files.write_checkpoint(path, &checkpoint))
            }
            Job::Particles(system) => {
                self.system = Some(*system);
                Ok(())
            }
            Job::Answer(answer) => {
                self.files.flush_logs()?;
                answer.send(()).ok();
                Ok(())
            }
            Job::Release => self.files.release(),
        }
    }

    fn write_frames(&mut self, targets: Vec<FrameTarget>, state: State, observation: &Observation) -> Result<()> {
        let system = self.system.as_mut().expect("there is a trajectory");
        system.state = state;
        let Observation { step, time, forces, torques, atom_energy, atom_virial, .. } = observation;
        for FrameTarget { key, selection, per_atom, labels } in targets {
            let own = (!labels.is_empty()).then(|| system.particles.attributes.clone());
            system.particles.attributes.extend(labels);
            let plain = Frame { step: *step, time: *time, selection, ..Frame::new(system) };
            let frame = if per_atom { Frame { forces, torques, atom_energy, atom_virial, ..plain } } else { plain };
            self.files.write_frame(&key, &frame)?;
            own.into_iter().for_each(|own| system.particles.attributes = own);
        }
        Ok(())
    }
}
