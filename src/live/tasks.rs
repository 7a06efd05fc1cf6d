//! The slow work that is under way, for a window to show.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use super::locks::Monitor;

/// Something slow that is under way in the background.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TaskStatus {
    /// What is being done, for people to read.
    pub label: String,
    /// How far it has come, from 0 to 1, if that is known.
    pub progress: Option<f32>,
}

/// Clones share the list.
#[derive(Clone, Default)]
pub(crate) struct TaskList(Monitor<Vec<(Instant, Weak<Mutex<TaskStatus>>)>>);

/// It is listed until it is dropped.
pub(crate) struct Task(Arc<Mutex<TaskStatus>>);

impl TaskList {
    /// What is over at once is not worth a flash on the screen.
    const DELAY: Duration = Duration::from_millis(150);

    pub fn begin(&self, label: impl Into<String>) -> Task {
        self.begin_after(Self::DELAY, label)
    }

    /// The same for what is worth showing only after this `delay`.
    pub fn begin_after(&self, delay: Duration, label: impl Into<String>) -> Task {
        let task = Arc::new(Mutex::new(TaskStatus { label: label.into(), progress: None }));
        let mut list = self.0.lock();
        list.retain(|(_, task)| task.strong_count() > 0);
        list.push((Instant::now() + delay, Arc::downgrade(&task)));
        Task(task)
    }

    pub fn running(&self) -> Vec<TaskStatus> {
        let list = self.0.lock();
        let shown = list.iter().filter(|(from, _)| *from <= Instant::now()).filter_map(|(_, task)| task.upgrade());
        shown.map(|task| task.lock().unwrap_or_else(PoisonError::into_inner).clone()).collect()
    }
}

impl Task {
    pub fn report(&self, label: impl Into<String>, progress: Option<f32>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = TaskStatus { label: label.into(), progress };
    }
}
