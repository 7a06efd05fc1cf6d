//! Lends a live simulation to a thread of its own, and takes it back for whoever needs it at once.

use std::sync::mpsc::{Receiver, Sender, TryIter, channel};
use std::thread::JoinHandle;
use std::time::Instant;

use super::drawing::Drawing;
use super::locks::{Gate, Monitor};
use super::reports::{Report, Settings};
use super::rounds::{Job, Live};
use super::tasks::TaskList;
use crate::error::Result;

pub(crate) struct Runner {
    /// One of these two holds the simulation.
    here: Option<Box<Live>>,
    thread: Option<JoinHandle<Box<Live>>>,
    inbox: Monitor<Inbox>,
    /// Jobs wait here until they can go with the settings of the same display frame.
    queued: Vec<Job>,
    jobs: u64,
    reports: (Sender<Report>, Receiver<Report>),
    tasks: TaskList,
    gate: Gate,
}

#[derive(Default)]
struct Inbox {
    jobs: Vec<Job>,
    settings: Settings,
    has_news: bool,
    is_recalled: bool,
}

impl Runner {
    pub fn new(tasks: TaskList, gate: Gate) -> Self {
        Self {
            here: None,
            thread: None,
            inbox: Monitor::default(),
            queued: Vec::new(),
            jobs: 0,
            reports: channel(),
            tasks,
            gate,
        }
    }

    pub fn queue(&mut self, job: impl FnOnce(&mut Live) -> Result<()> + Send + 'static) {
        self.queued.push(Box::new(job));
        self.jobs += 1;
    }

    /// How many jobs have been queued. An [`Overview`](super::Overview) says how many of them it follows.
    pub fn jobs(&self) -> u64 {
        self.jobs
    }

    pub fn connect(&mut self, drawing: &Drawing) {
        let link = drawing.link.clone();
        self.queue(move |live| {
            live.connect(link);
            Ok(())
        });
    }

    /// The simulation, as soon as its thread has ended the present round.
    pub fn recall(&mut self) -> &mut Live {
        if let Some(thread) = self.thread.take() {
            self.inbox.change(|inbox| inbox.is_recalled = true);
            let mut live = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            // Jobs that were passed on come before whatever the caller does next.
            let jobs = std::mem::take(&mut *self.inbox.lock()).jobs;
            live.do_jobs(jobs);
            self.here = Some(live);
        }
        self.here.get_or_insert_with(|| Live::new(self.reports.0.clone(), self.tasks.clone(), self.gate.clone()).into())
    }

    /// Does the queued jobs on this thread.
    pub fn apply(&mut self, settings: Settings) {
        self.recall();
        let jobs = std::mem::take(&mut self.queued);
        self.recall().apply(jobs, settings);
    }

    /// The same under the settings that it has.
    pub fn finish_jobs(&mut self) {
        self.recall();
        let jobs = std::mem::take(&mut self.queued);
        self.recall().do_jobs(jobs);
    }

    /// Passes on the queued jobs, and lets the rounds go on by themselves under these `settings`. It does not wait.
    pub fn run(&mut self, settings: Settings) {
        if self.thread.as_ref().is_none_or(JoinHandle::is_finished) {
            self.recall();
        }
        self.inbox.change(|inbox| {
            inbox.has_news |= !self.queued.is_empty() || inbox.settings != settings;
            inbox.jobs.append(&mut self.queued);
            inbox.settings = settings;
        });
        if let Some(live) = self.here.take() {
            let inbox = self.inbox.clone();
            self.thread = Some(std::thread::spawn(move || serve(live, &inbox)));
        }
    }

    /// Those that have arrived.
    pub fn reports(&self) -> TryIter<'_, Report> {
        self.reports.1.try_iter()
    }
}

fn serve(mut live: Box<Live>, inbox: &Monitor<Inbox>) -> Box<Live> {
    loop {
        let (jobs, settings) = inbox.change(|inbox| {
            inbox.has_news = false;
            (std::mem::take(&mut inbox.jobs), inbox.settings.clone())
        });
        let (rest, ended) = (live.round(jobs, settings), Instant::now());
        if inbox.wait_for(rest, |inbox| inbox.has_news || inbox.is_recalled).is_recalled {
            return live;
        }
        live.note_rest(ended.elapsed());
    }
}

impl Drop for Runner {
    // A driver that is unloaded while a thread uses it crashes.
    fn drop(&mut self) {
        self.recall();
    }
}
