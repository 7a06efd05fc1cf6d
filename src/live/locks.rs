//! How the threads of a live simulation wait for each other.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A value that threads share, and whose changes they can wait for. Clones share it.
#[derive(Default)]
pub(super) struct Monitor<T>(Arc<(Mutex<T>, Condvar)>);

impl<T> Clone for Monitor<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Monitor<T> {
    /// For what nobody waits for.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let outcome = change(&mut self.lock());
        self.0.1.notify_all();
        outcome
    }

    pub fn wait_until(&self, is_ready: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        self.0.1.wait_while(self.lock(), |value| !is_ready(value)).unwrap_or_else(PoisonError::into_inner)
    }

    /// The same, but for `longest` at most.
    pub fn wait_for(&self, longest: Duration, is_ready: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        let waited = self.0.1.wait_timeout_while(self.lock(), longest, |value| !is_ready(value));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// Keeps threads off a GPU while a window's surface is configured, since wgpu rejects that if they submit work meanwhile.
#[derive(Clone, Default)]
pub(crate) struct Gate(Monitor<Passage>);

#[derive(Default)]
struct Passage {
    is_closed: bool,
    /// The threads that have passed and are still at work.
    inside: usize,
}

/// Keeps a [`Gate`] from closing.
pub(crate) struct Pass(Monitor<Passage>);

impl Gate {
    /// Waits until it is open. A thread must not ask again while it holds a pass.
    pub fn pass(&self) -> Pass {
        self.0.wait_until(|passage| !passage.is_closed).inside += 1;
        Pass(self.0.clone())
    }

    /// Waits for the threads that hold a pass.
    pub fn close(&self) {
        self.0.lock().is_closed = true;
        drop(self.0.wait_until(|passage| passage.inside == 0));
    }

    pub fn open(&self) {
        self.0.change(|passage| passage.is_closed = false);
    }

    pub fn is_open(&self) -> bool {
        !self.0.lock().is_closed
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.change(|passage| passage.inside -= 1);
    }
}

/// A ticket lock, by which steps and pictures take turns on one GPU. Otherwise each of a picture's submissions would
/// wait behind a batch of steps, and neither could tell its own cost.
#[derive(Clone, Default)]
pub(super) struct Turns(Monitor<Tickets>);

#[derive(Default)]
struct Tickets {
    given: u64,
    served: u64,
}

pub(super) struct Turn(Monitor<Tickets>);

impl Turns {
    pub fn take(&self) -> Turn {
        let ticket = self.0.change(|tickets| {
            tickets.given += 1;
            tickets.given - 1
        });
        drop(self.0.wait_until(|tickets| tickets.served == ticket));
        Turn(self.0.clone())
    }

    /// Whether a thread waits for the one whose turn it is.
    pub fn is_wanted(&self) -> bool {
        let tickets = self.0.lock();
        tickets.given > tickets.served + 1
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.change(|tickets| tickets.served += 1);
    }
}
