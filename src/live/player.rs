//! Plays the frames of a trajectory, while another thread counts them.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::Sender;

use super::reports::{Report, Seek, Timeline};
use super::tasks::TaskList;
use crate::error::Result;
use crate::scene::Replay;
use crate::simulation::Simulation;

pub(super) struct Player {
    replay: Replay,
    frame: u64,
    /// The step and the time of that frame.
    pub stamp: (u64, f64),
    count: Arc<Count>,
    tasks: TaskList,
}

struct Count {
    frames: AtomicU64,
    /// Set by the counter at the end of the file, or by the player to stop it.
    is_over: AtomicBool,
}

impl Player {
    /// Until they are counted, it takes the frames to go up to `last`.
    pub fn new(replay: Replay, last: u64, tasks: &TaskList) -> Self {
        let count = Arc::new(Count { frames: (last + 1).into(), is_over: false.into() });
        Self { replay, frame: 0, stamp: (0, 0.0), count, tasks: tasks.clone() }
    }

    /// A damaged file plays as far as it is whole, and the damage is among the `reports`.
    pub fn start_counting(&self, reports: Sender<Report>) {
        let (count, counter, task) =
            (Arc::clone(&self.count), self.replay.counter(), self.tasks.begin("Counting frames"));
        std::thread::spawn(move || {
            let mut whole = 0;
            let counted = counter(&mut |frames| {
                whole = frames;
                count.frames.fetch_max(frames, Relaxed);
                task.report(format!("Counting frames: {frames} so far"), None);
                !count.is_over.load(Relaxed)
            });
            count.frames.store(whole, Relaxed);
            if let (Err(error), false) = (counted, count.is_over.swap(true, Relaxed)) {
                reports.send(Report::Mistake(error)).ok();
            }
        });
    }

    pub fn is_counting(&self) -> bool {
        !self.count.is_over.load(Relaxed)
    }

    pub fn timeline(&self) -> Timeline {
        let last = self.count.frames.load(Relaxed).saturating_sub(1).max(self.frame);
        Timeline { first: 0, last, position: self.frame, is_trajectory: true }
    }

    pub fn show(&mut self, simulation: &mut Simulation, frame: u64) -> Result<()> {
        let label = format!("Reading up to frame {frame}");
        let task = self.tasks.begin(&label);
        self.stamp = self.replay.show(frame, simulation, |part| task.report(&label, Some(part)))?;
        self.frame = frame;
        Ok(())
    }

    pub fn seek(&mut self, simulation: &mut Simulation, seek: Seek) -> Result<()> {
        let frame = match seek {
            Seek::To(frame) => frame,
            Seek::By(frames) => self.frame.saturating_add_signed(frames),
            Seek::Undo => self.frame.saturating_sub(1),
        };
        self.show(simulation, if self.is_counting() { frame } else { frame.min(self.timeline().last) })
    }

    /// Goes on by so many `frames`, and from the last to the first.
    pub fn play(&mut self, simulation: &mut Simulation, frames: u64) -> Result<()> {
        let (starts_over, last) = (!self.is_counting(), self.timeline().last);
        self.show(
            simulation,
            if starts_over && self.frame == last { 0 } else { self.frame.saturating_add(frames).min(last) },
        )
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        self.count.is_over.store(true, Relaxed);
    }
}
